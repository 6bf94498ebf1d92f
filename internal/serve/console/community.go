package console

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/quorum"
)

func init() {
	page("community", "community", people.Owner, user.community)
	page("claim", "community", people.Owner, user.claim)
	page("member", "community", people.Owner, user.member)
	form("dispute", people.Owner, user.dispute)
	form("replace", people.Owner, user.replace)
	form("invite", people.Owner, user.invite)
	form("remove", people.Owner, user.remove)
	page("safety", "safety", people.Owner, user.safety)
}

type communityPage struct {
	// Charter is nil if the peer is in no community.
	Charter *member.Charter
	Status  string
	Counts  []statusCount
	Claims  []claimRow
	More    string
	Members []member.Peer
	Steward bool
}

type statusCount struct {
	Status string
	Claims int
}

type claimRow struct {
	member.ClaimSummary
	// Blind hides the tally, because the claim still waits for this peer's verdict.
	Blind bool
}

func blind(claim member.ClaimSummary, members []member.Peer) bool {
	votes := slices.ContainsFunc(members, func(m member.Peer) bool { return m.Self && m.Voter != "" })
	return votes && claim.Own == "" && claim.HasText &&
		(claim.Status == quorum.Candidate.String() || claim.Status == quorum.Disputed.String())
}

func stewards(members []member.Peer) bool {
	return slices.ContainsFunc(members, func(m member.Peer) bool { return m.Self && m.Steward })
}

func (u user) community(query url.Values) (any, error) {
	charter, err := u.Charter()
	if errors.Is(err, member.ErrNoCommunity) {
		return communityPage{}, nil
	} else if err != nil {
		return nil, err
	}
	p := communityPage{Charter: &charter, Status: query.Get("status")}
	if p.Members, err = u.Members(); err != nil {
		return nil, err
	}
	p.Steward = stewards(p.Members)
	counts, err := u.CountClaims()
	if err != nil {
		return nil, err
	}
	for _, status := range []quorum.Status{quorum.Candidate, quorum.Confirmed, quorum.Disputed, quorum.Evicted} {
		p.Counts = append(p.Counts, statusCount{status.String(), counts[status]})
	}
	const rows = pageRows / 2
	claims, err := u.Claims(member.Filter{Status: p.Status, After: query.Get("after"), Limit: rows + 1})
	if len(claims) > rows {
		claims = claims[:rows]
		p.More = with("community", query, "after", claims[rows-1].ID)
	}
	for _, claim := range claims {
		p.Claims = append(p.Claims, claimRow{claim, blind(claim, p.Members)})
	}
	return p, err
}

type claimPage struct {
	member.Explanation
	Blind bool
	Score *chart
}

func (u user) claim(query url.Values) (any, error) {
	explained, err := u.Explain(query.Get("id"))
	if err != nil {
		return nil, err
	}
	members, err := u.Members()
	return claimPage{explained, blind(explained.ClaimSummary, members) && !query.Has("tally"), drawScore(explained)}, err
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

func (u user) dispute(r *http.Request) (outcome, error) {
	id := r.PostFormValue("id")
	if claim, err := u.Claim(id); err == nil && claim.Own == quorum.Dispute.String() {
		return outcome{}, stale{"This peer has already disputed the claim.", link("claim", "id", id)}
	}
	claim, err := u.Dispute(id, r.PostFormValue("reason"))
	return outcome{Message: "Disputed. Each peer suspends the claim as it hears of this.", Next: link("claim", "id", claim.ID)}, err
}

func (u user) replace(r *http.Request) (outcome, error) {
	// Browsers send every line break as CRLF, whatever was typed.
	text := strings.ReplaceAll(r.PostFormValue("text"), "\r\n", "\n")
	if (strings.TrimSpace(text) == "") != r.PostForm.Has("retract") {
		return outcome{}, fmt.Errorf("%w: either give the new text, or leave it empty and tick the box to retract", gate.ErrInvalid)
	}
	if r.PostForm.Has("retract") {
		text = ""
	}
	claim, err := u.Share(owner.ShareRequest{Text: text, Replaces: r.PostFormValue("id"), Expires: strings.TrimSpace(r.PostFormValue("expires"))})
	return outcome{Message: "Offered. The old claim is hidden once this one is confirmed.", Next: link("claim", "id", claim.ID)}, err
}

func (u user) invite(r *http.Request) (outcome, error) {
	uses, err := strconv.Atoi(r.PostFormValue("uses"))
	if err != nil || uses < 1 {
		return outcome{}, fmt.Errorf("%w: the number of uses must be 1 or more", gate.ErrInvalid)
	}
	seat := member.Seat{Voter: r.PostFormValue("voter"), Family: r.PostFormValue("family"), Hub: r.PostForm.Has("hub")}
	invitation, err := u.Invite(owner.InviteRequest{Seat: seat, Uses: uses})
	message := append([]string{"Send this command privately. It is shown only once"}, invitation.Warnings...)
	return outcome{Message: visible.Line(strings.Join(message, "; "), 0) + ".", Secret: "peer community join " + invitation.Text}, err
}

type memberPage struct {
	member.Peer
	Removable bool
}

func (u user) member(query url.Values) (any, error) {
	members, err := u.Members()
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(members, func(m member.Peer) bool { return m.ID == query.Get("id") })
	if i < 0 {
		return nil, member.ErrUnknownMember
	}
	return memberPage{members[i], stewards(members) && !members[i].Self && members[i].State != "revoked"}, nil
}

func (u user) remove(r *http.Request) (outcome, error) {
	remove, message := u.RevokeMember, "Revoked. Its votes are undone"
	if r.PostFormValue("how") == "retire" {
		remove, message = u.RetireMember, "Retired. Its earlier votes still count"
	}
	removal, err := remove(r.PostFormValue("id"))
	return outcome{Message: strings.Join(append([]string{message}, removal.Warnings...), "; ") + ".", Next: "community"}, err
}
