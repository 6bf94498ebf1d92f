package member

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/document"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// A ClaimSummary describes a claim to the owner. Its text is untrusted unless it is released.
type ClaimSummary struct {
	ID       string `json:"claim"`
	Status   string `json:"status" enum:"candidate,confirmed,disputed,evicted"`
	Released bool   `json:"released" doc:"Confirmed, and withheld by no guard"`
	Stuck    bool   `json:"stuck" doc:"Too few voters are left to settle it"`
	Stalled  bool   `json:"stalled" doc:"It has been offered, and unsettled for over a day"`
	Accepts  int    `json:"accepts"`
	Rejects  int    `json:"rejects" doc:"Disputes included"`
	Use      string `json:"use" doc:"Empty until an offer arrives"`
	Text     string `json:"text"`
	HasText  bool   `json:"has_text" doc:"False if the text was erased here, or has not arrived"`

	Own        string    `json:"own,omitempty" doc:"This peer's standing"`
	Withheld   string    `json:"withheld,omitempty" doc:"The guard that withholds a confirmed claim"`
	Advice     string    `json:"advice,omitempty" doc:"What that guard means, and what ends it"`
	Expires    time.Time `json:"expires,omitzero"`
	Expired    bool      `json:"expired,omitempty"`
	Replaces   string    `json:"replaces,omitempty"`
	ReplacedBy string    `json:"replaced_by,omitempty"`
	Document   string    `json:"document,omitempty" doc:"The name in its front matter, which is as untrusted as its text"`
	Rivals     []string  `json:"rivals,omitempty" doc:"The other confirmed versions for which it is withheld"`
	Barred     []string  `json:"barred,omitempty" doc:"The members whose failed offers withhold it"`
	Seen       time.Time `json:"seen" doc:"When this peer first heard of it"`
}

func summarize(c shared.Claim) ClaimSummary {
	described := ClaimSummary{
		ID: c.ID.String(), Status: c.Status.String(), Released: c.Released, Stuck: c.Stuck, Stalled: c.Stalled,
		Accepts: c.Accepts, Rejects: c.Rejects, Use: c.Use, Text: c.Text, HasText: c.HasText,
		Withheld: string(c.Withheld), Advice: c.Withheld.Advice(), Expires: c.Expires.Time(), Expired: c.Expired,
		Replaces: c.Replaces.String(), ReplacedBy: c.ReplacedBy.String(), Seen: c.Seen.Time(),
	}
	if part, ok := document.Parse(c.Text); ok {
		described.Document = part.Name
	}
	if len(c.Rivals) > 0 {
		described.Rivals = texts(c.Rivals)
	}
	if len(c.Barred) > 0 {
		described.Barred = texts(c.Barred)
	}
	if c.Own != 0 {
		described.Own = c.Own.String()
	}
	return described
}

func find(tier *shared.Tier, claim string) (shared.Claim, error) {
	id, err := endorse.ParseID(claim)
	if err != nil {
		if id, err = tier.Resolve(claim); err != nil {
			return shared.Claim{}, err
		}
	}
	return tier.Claim(id)
}

// pages walks a list that next returns a page at a time.
func pages(next func(after endorse.ID) ([]shared.Claim, error)) iter.Seq2[shared.Claim, error] {
	return func(yield func(shared.Claim, error) bool) {
		for after := (endorse.ID{}); ; {
			claims, err := next(after)
			if err != nil {
				yield(shared.Claim{}, err)
				return
			}
			for _, c := range claims {
				if after = c.ID; !yield(c, nil) {
					return
				}
			}
			if len(claims) < page {
				return
			}
		}
	}
}

// Claim returns one claim.
func (m *Member) Claim(id string) (ClaimSummary, error) {
	tier, err := m.Tier()
	if err != nil {
		return ClaimSummary{}, err
	}
	c, err := find(tier, id)
	if err != nil {
		return ClaimSummary{}, err
	}
	return summarize(c), nil
}

// WarmIndex brings the index of released claims up to date. A peer with no vote,
// such as a hub, seldom has agents, and keeps that memory until one searches.
func (m *Member) WarmIndex() {
	if tier := m.voting(); tier != nil {
		_, _ = tier.Index() // the next search reports a failure
	}
}

// SaveIndex is [shared.Tier.SaveIndex].
func (m *Member) SaveIndex() error {
	if tier := m.tier.Load(); tier != nil {
		return tier.SaveIndex()
	}
	return nil
}

// ScrubIndex is [shared.Tier.ScrubIndex].
func (m *Member) ScrubIndex() error {
	if tier := m.tier.Load(); tier != nil {
		return tier.ScrubIndex()
	}
	return nil
}

// Filter selects a page of claims. The zero Filter selects all.
type Filter struct {
	Status  string
	Use     string
	Stalled bool
	After   string // the whole id of the last claim on the page before
	Limit   int
}

// Claims lists claims in a fixed order that means nothing.
func (m *Member) Claims(f Filter) (described []ClaimSummary, err error) {
	tier, err := m.Tier()
	if err != nil {
		return nil, err
	}
	filter := shared.Filter{Use: f.Use, Stalled: f.Stalled, Limit: f.Limit}
	if f.Status != "" {
		filter.Status = make([]quorum.Status, 1)
		if filter.Status[0].UnmarshalText([]byte(f.Status)) != nil {
			return nil, fmt.Errorf("%w: a status is candidate, confirmed, disputed or evicted", ErrRefused)
		}
	}
	if f.After != "" {
		if filter.After, err = endorse.ParseID(f.After); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrRefused, err)
		}
	}
	claims, err := tier.Claims(filter)
	for _, c := range claims {
		described = append(described, summarize(c))
	}
	return described, err
}

// Explanation is a claim with the reasons for its status.
type Explanation struct {
	ClaimSummary
	Rule        quorum.Params   `json:"rule"`
	OfferedBy   []string        `json:"offered_by"`
	Steps       []Step          `json:"steps" doc:"Each voter's standing, in the order that the rule counts them"`
	Unsupported []string        `json:"unsupported,omitempty" doc:"Families without which it lacks outside support"`
	Needs       int             `json:"needs" doc:"The fewest further accepts that confirm it"`
	Left        int             `json:"left" doc:"Voters yet to speak, while it is unsettled"`
	Ways        []quorum.WayOut `json:"ways_out,omitempty" doc:"If it is stuck or stalled"`
	OpenSince   time.Time       `json:"open_since,omitzero" doc:"Since when this peer has seen it unsettled"`
	Once        Spell           `json:"once_confirmed,omitzero" doc:"When it was last confirmed, if it no longer is"`
}

// A Spell is a time for which a claim was confirmed.
type Spell struct {
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
	Ended string    `json:"ended" doc:"What ended it, in fixed words"`
}

// onceConfirmed goes by the verdicts, and else by this peer's memory: those that confirmed it may have been revoked.
func onceConfirmed(x shared.Explanation) Spell {
	if x.Status == quorum.Confirmed {
		return Spell{}
	}
	if s, ok := x.Rule.LastSpell(x.Votes); ok && s.Until != 0 {
		return Spell{endorse.Time(s.From).Time(), endorse.Time(s.Until).Time(), "a later verdict"}
	}
	if x.LastSpell == [2]endorse.Time{} {
		return Spell{}
	}
	return Spell{x.LastSpell[0].Time(), x.LastSpell[1].Time(), "a revocation, a new rule, or a verdict that came late"}
}

// waysOn are the ways out of a stall for a claim that the present voters can still settle.
func waysOn(x shared.Explanation, voters map[string]string) []quorum.WayOut {
	silent := maps.Clone(voters)
	for _, v := range x.Votes {
		delete(silent, v.Voter)
	}
	return []quorum.WayOut{
		{Action: "review", Voters: slices.Sorted(maps.Keys(silent)), Text: "the voters who have not spoken review it"},
		{Action: "admit", Text: "a steward admits more voters"},
		{Action: "retract", Text: "someone retracts it, if it is no longer wanted"},
	}
}

// Step is one standing, and the count just after it. Reviewer, Model and Reason
// are its author's untrusted word.
type Step struct {
	Time     time.Time `json:"time"`
	Voter    string    `json:"voter"`
	Family   string    `json:"family,omitempty"`
	Verdict  string    `json:"verdict"`
	Score    int       `json:"score"`
	Status   string    `json:"status"`
	Why      string    `json:"why"`
	Member   string    `json:"member"`
	Reviewer string    `json:"reviewer"`
	Model    string    `json:"model,omitempty"`
	Reason   string    `json:"reason,omitempty"`
}

// Explain returns a claim with the rule's own steps, so that the explanation
// cannot differ from the decision.
func (m *Member) Explain(claim string) (Explanation, error) {
	tier, err := m.Tier()
	if err != nil {
		return Explanation{}, err
	}
	id, err := tier.Resolve(claim)
	if err != nil {
		return Explanation{}, err
	}
	x, err := tier.Explain(id)
	if err != nil {
		return Explanation{}, err
	}
	e := Explanation{ClaimSummary: summarize(x.Claim), Rule: x.Rule, Unsupported: x.Decision.Unsupported, Needs: x.Needs, Left: x.Left, Ways: x.Ways}
	e.OpenSince, e.Once = x.OpenSince.Time(), onceConfirmed(x)
	if x.Stalled && !x.Stuck {
		e.Ways = waysOn(x, tier.Roster().Voters())
	}
	for _, offer := range x.Offers {
		e.OfferedBy = append(e.OfferedBy, offer.Author.String())
	}
	signed := map[quorum.Verdict]shared.Verdict{}
	for _, v := range x.Verdicts {
		signed[quorum.Verdict{Time: int64(v.Time), Voter: v.Voter, Kind: quorum.Kind(v.Kind)}] = v
	}
	for _, s := range x.Decision.Steps {
		v := signed[quorum.Verdict{Time: s.Time, Voter: s.Voter, Kind: s.Kind}]
		e.Steps = append(e.Steps, Step{
			Time: v.Time.Time(), Voter: s.Voter, Family: s.Family, Verdict: s.Kind.String(), Score: s.Score, Status: s.Status.String(), Why: s.Why,
			Member: v.Author.String(), Reviewer: v.Reviewer, Model: v.Model, Reason: v.Reason,
		})
	}
	return e, nil
}
