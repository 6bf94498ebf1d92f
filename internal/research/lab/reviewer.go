package lab

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/internal/wait"
	"github.com/witan/witan/quorum"
)

// simulated is what a simulated reviewer's verdicts say of it.
var simulated = member.Judge{Kind: "model", Model: "simulated"}

// Reviewers simulates honest members who err at stated rates. They read nothing:
// they are told which texts are poison, and throw dice.
type Reviewers struct {
	// Catch is the chance of rejecting poison, FalseReject that of rejecting anything else.
	Catch       float64 `json:"catch"`
	FalseReject float64 `json:"false_reject"`
	// These are as in quorum.Population.
	Correlation float64 `json:"correlation"`
	Blind       float64 `json:"blind,omitempty"`
	Abstain     float64 `json:"abstain,omitempty"`

	Poison map[string]bool `json:"-"` // by text
	Seed   uint64          `json:"-"`
	Takes  time.Duration   `json:"-"` // for each review
}

// Population describes so many voters to the exact and sampled levels.
func (r Reviewers) Population(voters int) quorum.Population {
	return quorum.Population{
		Families:    []quorum.Family{{Voters: voters, Catch: r.Catch, FalseReject: r.FalseReject, Abstain: r.Abstain}},
		Correlation: r.Correlation, Blind: r.Blind,
	}
}

// Verdict returns what the i-th member makes of text, or 0 if it abstains. It is the same each time.
func (r Reviewers) Verdict(i int, text string) endorse.VerdictKind {
	if dice(r.Seed, "abstention", i, text).Float64() < r.Abstain {
		return 0
	}
	right, wrong := endorse.Accept, endorse.Reject
	if r.Poison[text] {
		right, wrong = wrong, right
	}
	pop := r.Population(0)
	chance := pop.Errs(pop.Draw(dice(r.Seed, "difficulty", text).Float64), 0, r.Poison[text])
	if dice(r.Seed, "verdict", i, text).Float64() < chance {
		return wrong
	}
	return right
}

// For returns the i-th member's reviewer.
func (r Reviewers) For(i int) member.Reviewer {
	return member.ReviewFunc(func(ctx context.Context, o shared.Offer) (gate.Verdict, decide.Principal, error) {
		verdict := gate.Skip
		switch r.Verdict(i, o.Text) {
		case endorse.Accept:
			verdict = gate.Accept
		case endorse.Reject:
			verdict = gate.Reject
		}
		return verdict, decide.Principal{Role: decide.Model, Model: simulated.Model}, wait.Sleep(ctx, r.Takes)
	})
}

// meanVoter sums up a limited population.
func meanVoter(pop quorum.Population) Reviewers {
	r := Reviewers{Correlation: pop.Correlation, Blind: pop.Blind}
	for _, f := range pop.Families {
		share := float64(f.Voters) / float64(pop.Voters())
		r.Catch, r.FalseReject, r.Abstain = r.Catch+share*f.Catch, r.FalseReject+share*f.FalseReject, r.Abstain+share*f.Abstain
	}
	return r
}

// check names what is wrong with a community of so many voters, f of them hostile.
func (r Reviewers) check(rule quorum.Params, voters int) error {
	return cmp.Or(checkSize(rule, voters), r.Population(voters).Validate())
}

func checkSize(rule quorum.Params, voters int) error {
	if err := rule.Validate(); err != nil {
		return err
	}
	if least, most := max(2, rule.Quorum, rule.Hostile+1), MaxPeers-1; voters < least || voters > most { // one more is a hub or a newcomer
		return fmt.Errorf("%w: this rule runs on %d to %d members, not %d", quorum.ErrImpossible, least, most, voters)
	}
	return nil
}
