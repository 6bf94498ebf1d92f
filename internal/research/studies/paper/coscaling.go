package paper

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/witan/witan/internal/research/studies/chart"
	"github.com/witan/witan/quorum"
)

var sizes = []int{smallest, 24, 60, 120, 300, 1000, 3000, 10000}

const (
	smallest   = 12  // members
	catalogue  = 122 // claims, at the smallest size
	scalingRho = 0.05
	mostEffort = 100 // verdicts per claim, however many members could give them
)

// A regime is one way for a community to grow.
type regime struct {
	name  string
	grows bool // claims grow in step with members
	rho   float64
	steps []step
}

type step struct {
	members int
	quorum.Proposal
	perMember float64 // reviews
}

func (s step) note() string { return fmt.Sprintf("%v; %.2g stuck", s.Params, s.Rates.BenignStuck) }

func (s *study) scale() []regime {
	if s.scaled == nil {
		for _, r := range []regime{{name: "fixed catalogue"}, {name: "claims grow with members", grows: true}, {name: "fixed catalogue, ρ = 0.05", rho: scalingRho}} {
			for _, members := range sizes {
				r.steps = append(r.steps, s.retune(r, members))
			}
			s.scaled = append(s.scaled, r)
		}
	}
	return s.scaled
}

// retune aims for both risks to be 1/M², under one limit: no member does more reviews than the smallest
// community could ask of it, which is one for each of its claims.
func (s *study) retune(r regime, members int) step {
	m, claims := float64(members), float64(catalogue)
	if r.grows {
		claims *= m / smallest
	}
	pop := quorum.Population{Families: []quorum.Family{{Voters: members, Catch: catch, FalseReject: falseReject}}, Correlation: r.rho}
	goal := quorum.Goal{Hostile: 2, Ceiling: 1 / (m * m), Eviction: 1 / (m * m), Effort: min(mostEffort, catalogue*m/claims)}
	tuned := compute(s, func() (quorum.Proposal, error) { return quorum.Tune(pop, goal) })
	return step{members, tuned, tuned.Rates.BenignVerdicts * claims / m}
}

// floor is the least that the larger risk can be among unlimited correlated voters. An item's walk drifts
// up or down by its own error rate, so those on the wrong side of the weight are lost under any quorum.
func floor(rho float64) float64 {
	pop := quorum.Population{Correlation: rho}
	above := func(mean, rate float64) float64 { // the share of items whose error rate is above this one
		lo, hi := 0.0, 1.0
		for range 50 {
			if mid := (lo + hi) / 2; pop.ErrorRate(mean, mid) > rate {
				lo = mid
			} else {
				hi = mid
			}
		}
		return lo
	}
	least := math.Inf(1)
	for w := 1.0; w <= 10; w++ {
		least = min(least, max(above(1-catch, w/(w+1)), above(falseReject, 1/(w+1))))
	}
	return least
}

const scalingSetting = "Rule margin, re-tuned at each size; f = 2, q = 0.6, 13% false rejects; 122 claims at 12 members; exact values"

func (r regime) change(of func(step) string) string {
	return of(r.steps[0]) + " to " + of(r.steps[len(r.steps)-1])
}

func (r regime) risks() string {
	return fmt.Sprintf("poison ceiling %s; wrongful eviction %s",
		r.change(func(s step) string { return sci(s.Rates.PoisonCeiling, 2) }), r.change(func(s step) string { return sci(s.Rates.WrongfulEviction, 2) }))
}

// effort names a peak between the ends too: the claim under test is that effort does not rise.
func (r regime) effort() string {
	reviews := func(s step) string { return fmt.Sprintf("%.3g", s.perMember) }
	peak := slices.MaxFunc(r.steps, func(a, b step) int { return cmp.Compare(a.perMember, b.perMember) })
	if peak.perMember > 1.01*max(r.steps[0].perMember, r.steps[len(r.steps)-1].perMember) {
		return fmt.Sprintf("%s, after a rise to %s at %d members", r.change(reviews), reviews(peak), peak.members)
	}
	return r.change(reviews)
}

func (s *study) scalingRisk() Panel {
	c := chart.Chart{X: chart.Axis{Label: "members M", Log: true}, Y: chart.Axis{Label: "chance per claim", Log: true}, Parameters: scalingSetting}
	var evictions []chart.Series
	regimes := s.scale()
	for i, r := range regimes {
		poison, evicted := chart.Series{Name: r.name + ": poison ceiling", Style: chart.Joined, Colour: i}, chart.Series{Name: r.name + ": wrongful eviction", Style: chart.Dashed, Colour: i}
		for _, step := range r.steps {
			poison.Points = append(poison.Points, chart.Point{X: float64(step.members), Y: step.Rates.PoisonCeiling, Note: step.note()})
			evicted.Points = append(evicted.Points, chart.Point{X: float64(step.members), Y: step.Rates.WrongfulEviction, Note: step.note()})
		}
		c.Series, evictions = append(c.Series, poison), append(evictions, evicted)
	}
	c.Series = append(append(c.Series, level("ρ = 0.05: floor of the larger risk, unlimited voters", chart.Line, floor(scalingRho), 12, 10000)), evictions...)
	return Panel{
		Title: "Co-scaling: both risks as the community grows", Label: Reconstructed, chart: c,
		Method: "The paper's assumptions for this claim are not given. At each size we run the tuner of “peer community tune”, aiming for both risks to be 1/M², with at most 122 reviews a member and 100 a claim. The CSV has the rule that it chose. Without correlation, the two curves of wrongful eviction all but coincide. The attacker may show a claim to every member. Correlated communities of middling size get under the floor only with a quorum of over half their voters, which leaves about one benign claim in seven stuck; the limit of 100 reviews ends that.",
		Claims: []Claim{
			{"from 12 to 10,000 members, with a fixed catalogue", "both risks fall", regimes[0].risks(), Reconstructed},
			{"when claims grow in step with members", "not stated", regimes[1].risks() + ": there are no more verdicts for each claim, so the quorum cannot rise", Reconstructed},
			{"with correlated reviewers", "not stated", fmt.Sprintf("%s: among unlimited voters no margin rule gets both below %s", regimes[2].risks(), sci(floor(scalingRho), 2)), Reconstructed},
		},
	}
}

func (s *study) scalingEffort() Panel {
	c := chart.Chart{X: chart.Axis{Label: "members M", Log: true}, Y: chart.Axis{Label: "reviews per member", Log: true}, Parameters: scalingSetting}
	var claims []Claim
	for i, r := range s.scale() {
		effort := chart.Series{Name: r.name, Style: chart.Joined, Colour: i}
		for _, step := range r.steps {
			effort.Points = append(effort.Points, chart.Point{X: float64(step.members), Y: step.perMember, Note: step.note()})
		}
		c.Series = append(c.Series, effort)
		claims = append(claims, Claim{"reviews per member: " + r.name, "not stated", r.effort(), Reconstructed})
	}
	claims[0].Paper = "do not rise"
	return Panel{
		Title: "Co-scaling: effort as the community grows", Label: Reconstructed, chart: c, Claims: claims,
		Method: "Effort is the verdicts that settle a benign claim, times the claims, shared among the members. The rules are those of the panel above.",
	}
}
