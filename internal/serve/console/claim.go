package console

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/quorum"
)

func init() {
	page("claim", "community", people.Reader, colleague.claim)
	form("dispute", people.Reviewer, colleague.dispute)
	form("replace", people.Reviewer, colleague.replace)
}

// A seat is what this peer, and the person at it, can do in the community.
type seat struct {
	// Offers means that the person may sign, and the peer is a member. Votes means that it has a vote too.
	Offers, Votes bool
	// Steward means that the person is an owner, and the peer a steward.
	Owner, Steward bool
	// voter means that the peer has a vote, whoever is looking.
	voter bool
}

func (u colleague) seatAmong(members []member.Peer) seat {
	s := seat{Owner: u.Person().Is(people.Owner)}
	if i := slices.IndexFunc(members, func(m member.Peer) bool { return m.Self }); i >= 0 {
		active := members[i].State == "active"
		s.voter, s.Offers, s.Steward = active && members[i].Voter != "", active && u.MaySign(), s.Owner && members[i].Steward
		s.Votes = s.Offers && s.voter
	}
	return s
}

type claimRow struct {
	member.ClaimSummary
	Seat seat
	// Over means that it has expired or been replaced, so that no verdict can bring it back.
	Over bool
	// Blind hides the tally, because the claim still waits for this peer's verdict.
	Blind bool
}

func rowOf(c member.ClaimSummary, s seat) claimRow {
	over := c.Expired || c.ReplacedBy != ""
	open := c.Status == quorum.Candidate.String() || c.Status == quorum.Disputed.String()
	return claimRow{c, s, over, s.voter && c.Own == "" && c.HasText && open && !over}
}

type claimPage struct {
	member.Explanation
	Seat        seat
	Over, Blind bool
	Corrections []claimRow
	Score       *chart
}

// MayDispute reports whether a dispute would be signed, and could change anything.
func (p claimPage) MayDispute() bool {
	return p.Seat.Votes && !p.Blind && !p.Over && p.Status != quorum.Evicted.String() && p.Own != quorum.Dispute.String() && p.Own != quorum.Withdraw.String()
}

// MayReplace is false for a claim that has been replaced, since a second successor would be the first one's rival.
func (p claimPage) MayReplace() bool { return p.Seat.Offers && p.ReplacedBy == "" && p.Use != "" }

func (u colleague) claim(query url.Values) (any, error) {
	explained, err := u.Explain(query.Get("id"))
	if err != nil {
		return nil, err
	}
	members, err := u.Members()
	if err != nil {
		return nil, err
	}
	row := rowOf(explained.ClaimSummary, u.seatAmong(members))
	p := claimPage{Explanation: explained, Seat: row.Seat, Over: row.Over, Blind: row.Blind && !query.Has("tally"), Score: drawScore(explained)}
	corrections, err := u.Corrections(explained.ID, maxCorrections)
	for _, c := range corrections {
		p.Corrections = append(p.Corrections, rowOf(c, row.Seat))
	}
	return p, err
}

// drawScore plots the rule's own steps between its thresholds.
func drawScore(e member.Explanation) *chart {
	c := &chart{Title: "Score after each verdict", XLabel: "verdicts"}
	marks := map[string]int{"confirmed": e.Rule.Quorum, "evicted": -e.Rule.Evict}
	if e.Rule.Rule == quorum.Panel {
		c.Title, marks = "Accepts that count, after each verdict", map[string]int{"confirmed": e.Rule.Quorum, "vindicated": e.Rule.Bar}
	}
	xs, ys := []float64{0}, []float64{0}
	for i, step := range e.Steps {
		xs, ys = append(xs, float64(i+1)), append(ys, float64(step.Score))
	}
	c.x, c.y = scale{high: float64(max(len(e.Steps), 4))}, scale{low: slices.Min(ys), high: slices.Max(ys)}
	for _, level := range marks {
		c.y.low, c.y.high = min(c.y.low, float64(level)), max(c.y.high, float64(level))
	}
	c.y.low, c.y.high = c.y.low-1, c.y.high+1
	c.XTicks, c.YTicks = wholeTicks(c.x, c.across), wholeTicks(c.y, c.up)
	for _, name := range []string{"confirmed", "vindicated", "evicted"} {
		if level, ok := marks[name]; ok {
			c.Marks = append(c.Marks, tick{c.up(float64(level)), fmt.Sprintf("%s at %d", name, level), name})
		}
	}
	walk := c.addLine("walk", xs, ys)
	for i, step := range e.Steps {
		walk.Dots = append(walk.Dots, dot{c.across(xs[i+1]), c.up(ys[i+1]), step.Verdict})
	}
	return c
}

func (u colleague) dispute(r *http.Request) (outcome, error) {
	id := r.PostFormValue("id")
	if claim, err := u.Claim(id); err == nil && claim.Own == quorum.Dispute.String() && u.MaySign() {
		return outcome{}, stale{"This peer has already disputed the claim.", link("claim", "id", id)}
	}
	claim, err := u.Dispute(id, r.PostFormValue("reason"))
	return outcome{Message: "Disputed. Each peer suspends the claim as it hears of this.", Next: link("claim", "id", claim.ID)}, err
}

func (u colleague) replace(r *http.Request) (outcome, error) {
	offer := owner.Replacement{Claim: r.PostFormValue("id"), Text: typed(r, "text"), Expires: strings.TrimSpace(r.PostFormValue("expires"))}
	ask := question{Title: "Send exactly this to every member?", Yes: "Sign and send"}
	if (strings.TrimSpace(offer.Text) == "") != r.PostForm.Has("retract") {
		return outcome{}, fmt.Errorf("%w: either give the new text, or leave it empty and tick the box to retract", gate.ErrInvalid)
	} else if r.PostForm.Has("retract") {
		offer.Text, ask.Title = "", "Ask every member to retract this claim?"
	}
	preview, err := u.PreviewReplace(offer)
	if err != nil {
		return outcome{}, err
	}
	if old, err := u.Claim(offer.Claim); err != nil {
		return outcome{}, err
	} else if old.ReplacedBy != "" {
		return outcome{}, fmt.Errorf("%w: this claim has been replaced meanwhile; copy your text, and correct its replacement instead", gate.ErrInvalid)
	}
	ask.Text, ask.Warnings = offer.Text, visible.Cautions(offer.Text)
	for _, warning := range preview.Warnings {
		if !slices.Contains(ask.Warnings, warning) {
			ask.Warnings = append(ask.Warnings, warning)
		}
	}
	if ask, ok := unconfirmed(r, ask); ok {
		return ask, nil
	}
	claim, err := u.Replace(offer)
	return outcome{Message: "Offered. The old claim is hidden once this one is confirmed.", Next: link("claim", "id", claim.ID)}, err
}
