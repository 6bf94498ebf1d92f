package quorum

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
)

// Goal is what [Tune] aims for. A zero limit takes its default.
type Goal struct {
	Hostile  int     `json:"hostile"`  // f
	Ceiling  float64 `json:"ceiling"`  // for poison; default 1e-4
	Eviction float64 `json:"eviction"` // wrongful, under attack; default 1e-3
	Stuck    float64 `json:"stuck"`    // benign claims left unsettled; default 0.15
	Effort   float64 `json:"effort"`   // verdicts per benign claim; default 60
}

// Proposal is Tune's answer.
type Proposal struct {
	Params Params `json:"rule"`
	Rates  Rates  `json:"rates"`
	Goal   Goal   `json:"goal"` // with its defaults filled in
	Met    bool   `json:"met"`  // every part of the goal
	// Impossible means that no rule at all has a ceiling within the goal, whatever its effort.
	Impossible bool     `json:"impossible,omitempty"`
	Notes      []string `json:"notes,omitempty"` // what is missed and why, and advice on outside support
}

const (
	tuneWeights = 4   // heavier objections let a few false rejects block everything
	tuneCounts  = 200 // the largest quorum and evict tried

	nearFloor = 1.1 // this close to a blind spot's floor, a higher quorum only costs effort

	outsiders      = 30   // models outside the largest family that make outside support workable
	personCatch    = 0.85 // reviewers this good make it workable in any number
	fooledFamilyOK = 0.01
)

// Tune proposes parameters of the margin rule: those with the least effort that meet the goal. Where none
// do, it keeps the limits on stuck claims and effort, and comes as near to both risks as it can.
func Tune(pop Population, goal Goal) (Proposal, error) {
	goal = Goal{goal.Hostile, cmp.Or(goal.Ceiling, 1e-4), cmp.Or(goal.Eviction, 1e-3), cmp.Or(goal.Stuck, 0.15), cmp.Or(goal.Effort, 60)}
	err := cmp.Or(pop.Validate(), probability("ceiling", goal.Ceiling), probability("eviction", goal.Eviction), probability("stuck", goal.Stuck))
	switch voters := cmp.Or(pop.Voters(), tuneCounts); {
	case err != nil:
		return Proposal{}, err
	case !(goal.Effort > 0):
		return Proposal{}, impossible("effort is %v: it must be positive", goal.Effort)
	case goal.Hostile < 0 || goal.Hostile >= min(voters, tuneCounts):
		return Proposal{}, impossible("hostile is %d: with these voters it must be from 0 to %d", goal.Hostile, min(voters, tuneCounts)-1)
	}
	t := tuner{newModel(pop), goal, map[Params][2]float64{}}
	floor, why := t.floor()
	if pop.Blind > 0 && floor > goal.Ceiling {
		t.goal.Ceiling = nearFloor * floor
	}
	best, ok := t.best(0)
	if !ok {
		return Proposal{}, ErrTooLarge
	}
	best, advice := t.support(best)
	if best.Outside > 0 && pop.blindShare() > pop.Blind {
		// The quorum was fitted to outvote a family's blind spot, which outside support now stops.
		if lower, ok := t.best(best.Outside); ok && slices.Compare(t.cost(lower), t.cost(best)) < 0 {
			best = lower
		}
	}
	if best.Outside > 0 {
		advice = fmt.Sprintf("Outside support %d holds the ceiling to %.2g even if one family is wholly fooled.", best.Outside, RoundUp(t.fooled(best), 2))
	}
	rates, err := t.rates(best)
	if err != nil {
		return Proposal{}, err
	}
	missed := goal.missed(rates)
	proposal := Proposal{Params: best, Rates: rates, Goal: goal, Met: len(missed) == 0, Impossible: floor > goal.Ceiling}
	if proposal.Impossible { // so the ceiling is the first that is missed
		missed[0] = fmt.Sprintf("No rule can meet the goal of %.2g for the poison ceiling: %s. This one has %.2g.", goal.Ceiling, why, RoundUp(rates.PoisonCeiling, 2))
	}
	proposal.Notes = append(missed, advice)
	return proposal, nil
}

// floor returns a ceiling below which no rule gets that can confirm anything, and the reason.
func (t tuner) floor() (float64, string) {
	unanimous := 0.0
	if voters := t.Voters(); voters > 0 && voters <= maxCount {
		unanimous = t.overPoisons(func(m *model) float64 {
			return m.climb(maxWeight, voters-t.goal.Hostile, m.worstFirst(misses, t.goal.Hostile, -1))
		})
	}
	switch seen := t.Evidence; {
	case t.Blind <= t.goal.Ceiling:
		return unanimous, fmt.Sprintf("even if all %d voters had to accept, the ceiling would be %.2g. That takes more voters, better ones, or ones whose errors are less alike", t.Voters(), RoundUp(unanimous, 2))
	case seen != nil && t.Blind*float64(len(seen.Poison)) < 1:
		return max(t.Blind, unanimous), fmt.Sprintf("a sample of %s cannot rule out a blind spot that all reviewers share, so one of %s is assumed. Measure about %.0f, each with several reviewers", count(len(seen.Poison), "poisoned item"), percent(t.Blind), 1/t.goal.Ceiling)
	}
	return max(t.Blind, unanimous), fmt.Sprintf("%s of poison fools every reviewer, and no count of their verdicts can tell it from good content. That takes reviewers of another kind, or better evidence", percent(t.Blind))
}

type tuner struct {
	*model
	goal    Goal
	efforts map[Params][2]float64 // verdicts and stuck
}

// least returns the first n from lo to hi for which ok holds, or hi+1. It probes small n first, as they are cheap.
func least(lo, hi int, ok func(int) bool) int {
	for span := 1; lo <= hi; span *= 2 {
		top := min(hi, lo+span-1)
		if ok(top) {
			return lo + sort.Search(top-lo, func(i int) bool { return ok(lo + i) })
		}
		lo = top + 1
	}
	return hi + 1
}

// best returns the cheapest fit of any weight, unless the lightest is already too large to compute.
func (t tuner) best(outside int) (best Params, ok bool) {
	var bestCost []float64
	for weight := 1; weight <= tuneWeights; weight++ {
		t.work = 0
		p := t.fit(weight, outside)
		cost := t.cost(p)
		if t.work > maxWork && bestCost == nil {
			break
		}
		if t.work <= maxWork && p.Validate() == nil && (bestCost == nil || slices.Compare(cost, bestCost) < 0) {
			best, bestCost = p, cost
		}
	}
	t.work = 0
	return best, bestCost != nil
}

// fit finds evict and quorum for one weight. Each decides one risk alone, so they are found apart.
func (t tuner) fit(weight, outside int) Params {
	f := t.goal.Hostile
	p := Params{Rule: Margin, Quorum: f + 1, Weight: weight, Outside: outside, Hostile: f}
	voters := cmp.Or(t.Voters(), maxVoters)

	// Honest voters must stay able to evict poison that the hostile ones accept.
	deepest := max(weight*f+1, min(tuneCounts, weight*(voters-f)-f))
	aim := t.goal.Eviction
	if p.Evict = deepest; (!t.Independent() || t.Evidence != nil) && t.eviction(p) > aim {
		aim = 1.5 * t.eviction(p) // correlation sets a floor, near which a deeper threshold only costs effort
	}
	p.Evict = min(deepest, least(weight*f+1, deepest, func(e int) bool {
		p.Evict = e
		return t.eviction(p) <= aim
	}))
	highest := min(tuneCounts, voters)
	lowest := max(f+1, outside, min(2, voters)) // an author's own accept is no confirmation
	p.Quorum = least(lowest, highest, func(n int) bool {
		p.Quorum = n
		return t.burden(p) > 1 || t.ceiling(p, 0) <= t.goal.Ceiling
	})
	if p.Quorum > highest || p.Quorum > lowest && t.burden(p) > 1 {
		p.Quorum--
	}
	return p
}

func (t tuner) effort(p Params) (verdicts, stuck float64) {
	if _, ok := t.efforts[p]; !ok {
		verdicts, stuck, _ = t.benign(p)
		t.efforts[p] = [2]float64{verdicts, stuck}
	}
	return t.efforts[p][0], t.efforts[p][1]
}

// burden is stuck claims or effort, whichever is worse, as a multiple of its limit.
func (t tuner) burden(p Params) float64 {
	verdicts, stuck := t.effort(p)
	return max(stuck/t.goal.Stuck, verdicts/t.goal.Effort)
}

// cost orders candidates: by burden and then by the worse risk where they exceed the goal, and then by effort.
func (t tuner) cost(p Params) []float64 {
	verdicts, stuck := t.effort(p)
	risk := max(1, t.ceiling(p, 0)/t.goal.Ceiling, t.eviction(p)/t.goal.Eviction)
	if risk > 1 {
		risk *= 1 + 100*stuck // once a goal is missed anyway, a little less risk is not worth many more stuck claims
	}
	return []float64{max(1, t.burden(p)), risk, verdicts}
}

// support adds outside support where there are outsiders enough to give it, or else says why not.
func (t tuner) support(p Params) (Params, string) {
	if len(t.Families) < 2 {
		return p, "All voters are one family, so a blind spot that they share defeats any quorum. Add people or another model."
	}
	others := slices.SortedStableFunc(slices.Values(t.Families), func(a, b Family) int { return b.Voters - a.Voters })[1:]
	n := Population{Families: others}.Voters()
	if n != 0 && n < outsiders && slices.ContainsFunc(others, func(f Family) bool { return f.Catch < personCatch }) {
		return p, fmt.Sprintf("No outside support: with %s outside the largest family it would leave too many claims stuck. It needs about %d models, or people.", count(n, "voter"), outsiders)
	}
	sighted := model{t.facing(noFamily), t.memo}
	sighted.Evidence = nil
	enough := func(p Params) bool { return sighted.fooled(p) <= fooledFamilyOK }
	if byFamily := t.blindShare() - t.Blind; byFamily > 0 {
		// It must then stop those blind spots with no help from the quorum.
		enough = func(p Params) bool {
			p.Quorum = p.Outside
			return sighted.fooled(p) <= min(fooledFamilyOK, (t.goal.Ceiling-t.Blind)/byFamily/2)
		}
	}
	with := p
	with.Outside = least(p.Hostile+1, p.Quorum, func(k int) bool {
		with.Outside = k
		return t.burden(with) > 1 || enough(with)
	})
	if with.Outside > p.Quorum || t.burden(with) > 1 {
		with.Outside--
	}
	if t.work > maxWork {
		return p, "Outside support may help, but is too large to tune exactly here: try it with peer sim run."
	}
	if with.Outside <= p.Hostile {
		return p, "No outside support: it would break the limit on stuck claims or effort."
	}
	return with, ""
}

func (g Goal) missed(r Rates) (notes []string) {
	for _, part := range []struct {
		name       string
		got, limit float64
	}{
		{"The poison ceiling", r.PoisonCeiling, g.Ceiling},
		{"Wrongful eviction", r.WrongfulEviction, g.Eviction},
		{"The share of benign claims stuck", r.BenignStuck, g.Stuck},
		{"The number of verdicts per claim", r.BenignVerdicts, g.Effort},
	} {
		if part.got > part.limit {
			notes = append(notes, fmt.Sprintf("%s is %.2g, above the goal of %.2g: that takes more voters or better reviewers.", part.name, RoundUp(part.got, 2), part.limit))
		}
	}
	return notes
}
