package quorum

import (
	"cmp"
	"slices"
)

// Family is a group of voters with the same error rates, and the unit of outside support. Its rates are
// among the verdicts that it signs.
type Family struct {
	Name        string  `json:"name"`
	Voters      int     `json:"voters"`       // hostile ones included; 0 is unlimited
	Catch       float64 `json:"catch"`        // q: the chance that an honest voter rejects poison that is in no blind spot of its own
	FalseReject float64 `json:"false_reject"` // the chance that it rejects benign content
	// Blind is the share of all poison that fools every voter of this family, and is no harder for the others.
	Blind float64 `json:"blind,omitempty"`
	// Correlation, if set, is ρ between two of its voters. Each item then has a difficulty for this family
	// alone, in place of the common one.
	Correlation float64 `json:"correlation,omitempty"`
	// Abstain is the chance that a voter looks and signs nothing.
	Abstain float64 `json:"abstain,omitempty"`
}

// Population is who votes, and how they err.
type Population struct {
	Families []Family `json:"families"`
	// Correlation is ρ, between two voters of one family on one item. Each item has a difficulty, the same
	// for all families, which spreads every error rate into a Beta distribution with the same mean.
	Correlation float64 `json:"correlation"`
	// Blind is the share of all poison that fools every voter. No item is in two blind spots.
	Blind float64 `json:"blind,omitempty"`
	// Seats is how many seats of a panel hostile voters can take. Nil is the worst case: all f.
	Seats *int `json:"seats,omitempty"`
	// Evidence, if set, keeps every risk from being lower than it is on those verdicts.
	Evidence *Evidence `json:"-"`
}

// Validate names the first value that is out of range, in an error that wraps [ErrImpossible].
func (pop Population) Validate() error {
	if len(pop.Families) == 0 {
		return impossible("the population has no voters")
	}
	for _, f := range pop.Families {
		if err := cmp.Or(probability("catch", f.Catch), probability("false-reject", f.FalseReject),
			probability("family-blind", f.Blind), probability("family-correlation", f.Correlation), probability("abstain", f.Abstain)); err != nil {
			return err
		}
		if f.Voters < 0 || f.Voters > maxVoters || pop.Voters() > maxVoters {
			return impossible("members is %d: it must be from 1 to %d in all, or 0 for unlimited", f.Voters, maxVoters)
		}
		if f.Abstain == 1 && f.Voters == 0 {
			return impossible("abstain is 1, so unlimited voters would look for ever: lower it, or give members")
		}
		if (f.Voters == 0) != (pop.Families[0].Voters == 0) {
			return impossible("some families have a size and others are unlimited: give every family a size, or none")
		}
	}
	if pop.Seats != nil && *pop.Seats < 0 {
		return impossible("seats is %d: it must not be negative", *pop.Seats)
	}
	if err := cmp.Or(probability("correlation", pop.Correlation), probability("blind", pop.Blind)); err != nil {
		return err
	}
	if sum := pop.blindShare(); sum > 1+1e-9 {
		return impossible("the blind spots add up to %.3g: they are separate shares of poison, so at most 1", sum)
	}
	return nil
}

func probability(name string, p float64) error {
	if !(p >= 0 && p <= 1) { // NaN too
		return impossible("%s is %v: it must be from 0 to 1", name, p)
	}
	return nil
}

// Voters returns the number of voters, or 0 if it is unlimited.
func (pop Population) Voters() int {
	n := 0
	for _, f := range pop.Families {
		n += f.Voters
	}
	return n
}

// A lineup is the order in which honest voters look.
type lineup struct {
	rates   []float64 // by family: the chance of the wrong verdict
	order   []int     // the family of each look
	endless bool      // the order repeats for ever
	hostile int       // voters who do not look
	skip    int       // a family that does not look, unless it is negative
}

func misses(f Family) float64       { return 1 - f.Catch }
func falseRejects(f Family) float64 { return f.FalseReject }

// abstentions returns each family's chance of abstaining, or nil if nobody does.
func (pop Population) abstentions() (chances []float64) {
	if slices.ContainsFunc(pop.Families, func(f Family) bool { return f.Abstain > 0 }) {
		for _, f := range pop.Families {
			chances = append(chances, f.Abstain)
		}
	}
	return chances
}

// worstFirst is an attacker's best order: the most error-prone look first, and the hostile voters stand
// in for the most reliable. Voters of the family skip, if it is not negative, do not look.
func (pop Population) worstFirst(errs func(Family) float64, hostile, skip int) lineup {
	l := lineup{hostile: hostile, skip: skip}
	for _, f := range pop.Families {
		l.rates = append(l.rates, errs(f))
	}
	return pop.reorder(l)
}

// reorder puts a lineup in the worst order for its rates.
func (pop Population) reorder(l lineup) lineup {
	var families []int
	for g := range pop.Families {
		if g != l.skip {
			families = append(families, g)
		}
	}
	slices.SortStableFunc(families, func(a, b int) int { return cmp.Compare(l.rates[b], l.rates[a]) })
	l.order = nil
	if l.endless = len(families) > 0 && (pop.Voters() == 0 || !pop.Independent() && pop.Families[families[0]].Voters >= manyVoters); l.endless {
		l.order = families[:1]
		return l
	}
	for _, g := range families {
		l.order = append(l.order, slices.Repeat([]int{g}, pop.Families[g].Voters)...)
	}
	l.order = l.order[:max(0, len(l.order)-l.hostile)]
	return l
}

// inTurn spreads each family's voters evenly through the order.
func (pop Population) inTurn(errs func(Family) float64) lineup {
	type turn struct {
		at     float64
		family int
	}
	l := lineup{endless: pop.Voters() == 0, skip: -1}
	var turns []turn
	for g, f := range pop.Families {
		l.rates = append(l.rates, errs(f))
		n := max(1, f.Voters)
		for i := range n {
			turns = append(turns, turn{(float64(i) + 0.5) / float64(n), g})
		}
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Compare(a.at, b.at) })
	for _, t := range turns {
		l.order = append(l.order, t.family)
	}
	return l
}
