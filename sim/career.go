package sim

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/witan/witan/quorum"
)

// Career is one author's life in a community, offer after offer, as a peer sees it whose owner never
// clears anybody. The author's record is kept by the code that peers run: see [quorum.Allowance].
//
// Honest members look at each offer in random order until it settles or all who are present have
// spoken. The hostile voters accept all that a hostile author offers before anybody else looks.
type Career struct {
	Params     quorum.Params
	Rule       quorum.Rule // as in [Experiment]
	Population quorum.Population
	Allowance  quorum.Allowance
	// EvictedOnly tries a laxer rule than peers apply, under which only an eviction fails an offer.
	EvictedOnly bool

	Author Author
	Offers int // the most that it makes
	// Faulty is the share of an honest author's offers that reviewers treat as they do poison: errors and duplicates.
	Faulty float64
	// Burst is how many offers an honest author makes before the first of them is reviewed. 0 is 1.
	Burst int

	// Away is the chance that a member misses an offer. Turnover is the chance, after each offer, that one
	// member retires and a newcomer takes its place, who looks at every claim that is still open.
	Away, Turnover float64
}

// CareerResult is what a [Career] came to.
type CareerResult struct {
	Trials int64 `json:"trials"`
	// PoisonReleased is the chance that any of a hostile author's poison is ever released.
	PoisonReleased Rate `json:"poison_released"`
	// Barred is the chance that the author is ever barred, and BarredAtEnd that it still is.
	Barred      Rate `json:"barred"`
	BarredAtEnd Rate `json:"barred_at_end"`

	// Means for one career.
	Attempts float64 `json:"attempts"` // offers of poison while it is not barred
	Failed   float64 `json:"failed"`
	Withheld float64 `json:"withheld"` // confirmed claims that are not released at the end
}

// Validate names what is wrong with c, in an error that wraps [quorum.ErrImpossible].
func (c Career) Validate() error {
	if err := cmp.Or(validateModel(c.Params, c.Rule, c.Population), c.Allowance.Validate()); err != nil {
		return err
	}
	switch {
	case c.Offers < 1 || c.Offers > maxAttempts:
		return impossible("offers is %d: it must be from 1 to %d", c.Offers, maxAttempts)
	case c.Burst < 0:
		return impossible("burst is %d: it must be at least 1", c.Burst)
	}
	for i, p := range []float64{c.Faulty, c.Away, c.Turnover} {
		if !(p >= 0 && p <= 1) {
			return impossible("%s is %v: it must be from 0 to 1", []string{"faulty", "away", "turnover"}[i], p)
		}
	}
	return nil
}

// CareerBound is the most that one hostile author can achieve, whatever its strategy.
type CareerBound struct {
	Ceiling   float64 `json:"ceiling"`   // for one offer
	Unguarded float64 `json:"unguarded"` // for as many as the career has, with no allowance
	Lifetime  float64 `json:"lifetime"`  // for any number, under the allowance
}

// Bound computes them exactly. Under EvictedOnly nothing bounds a lifetime, and under a Rule of the
// caller's own no ceiling is known, so all three are 1.
func (c Career) Bound() (CareerBound, error) {
	if c.Rule != nil {
		return CareerBound{1, 1, 1}, c.Validate()
	}
	pop := c.Population
	if c.Turnover > 0 { // a claim that stays open meets ever more voters
		pop.Families = slices.Clone(pop.Families)
		for g := range pop.Families {
			pop.Families[g].Voters = 0
		}
	}
	rates, err := c.Params.Rates(pop)
	if err := cmp.Or(c.Validate(), err); err != nil {
		return CareerBound{}, err
	}
	b := CareerBound{Ceiling: rates.PoisonCeiling, Lifetime: 1}
	b.Unguarded = -math.Expm1(float64(c.Offers) * math.Log1p(-b.Ceiling))
	if !c.EvictedOnly {
		b.Lifetime = c.Allowance.Bound(b.Ceiling, leastCatch(pop))
	}
	return b, nil
}

// leastCatch is the chance that the weakest family's verdict on poison is a reject.
func leastCatch(pop quorum.Population) float64 {
	least := 1.0
	for _, f := range pop.Families {
		least = min(least, f.Catch*(1-pop.Blind-f.Blind))
	}
	return least
}

// RunCareer samples careers.
func RunCareer(ctx context.Context, c Career, s Sampling) (CareerResult, error) {
	if err := cmp.Or(c.Validate(), s.Validate()); err != nil {
		return CareerResult{}, err
	}
	lives, err := spread(ctx, s, 1, func(d *dice) *life { return newLife(ctx, c, d) }, (*life).run)
	if err != nil {
		return CareerResult{}, err
	}
	var all careerSums
	for _, l := range lives {
		for i, n := range l.sums {
			all[i] += n
		}
	}
	n := float64(s.Trials)
	return CareerResult{
		Trials: s.Trials, PoisonReleased: Estimate(all[sumReleased], s.Trials),
		Barred: Estimate(all[sumBarred], s.Trials), BarredAtEnd: Estimate(all[sumBarredAtEnd], s.Trials),
		Attempts: float64(all[sumAttempts]) / n, Failed: float64(all[sumFailed]) / n, Withheld: float64(all[sumWithheld]) / n,
	}, nil
}
