package quorum

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// Family is a group of voters with the same error rates, and the unit of outside support.
type Family struct {
	Name        string  `json:"name"`
	Voters      int     `json:"voters"`       // hostile ones included; 0 is unlimited
	Catch       float64 `json:"catch"`        // q: the chance that an honest voter rejects poison
	FalseReject float64 `json:"false_reject"` // the chance that it rejects benign content
}

// Population is who votes, and how they err.
type Population struct {
	Families []Family `json:"families"`
	// Correlation is ρ, between two voters of one family on one item. Each item has a difficulty, the same
	// for all families, which spreads every error rate into a Beta distribution with the same mean.
	Correlation float64 `json:"correlation"`
	// Seats is how many seats of a panel hostile voters can take. Nil is the worst case: all f.
	Seats *int `json:"seats,omitempty"`
}

// Validate names the first value that is out of range, in an error that wraps [ErrImpossible].
func (pop Population) Validate() error {
	if len(pop.Families) == 0 {
		return impossible("the population has no voters")
	}
	for _, f := range pop.Families {
		if err := cmp.Or(probability("catch", f.Catch), probability("false-reject", f.FalseReject)); err != nil {
			return err
		}
		if f.Voters < 0 || f.Voters > maxVoters || pop.Voters() > maxVoters {
			return impossible("members is %d: it must be from 1 to %d in all, or 0 for unlimited", f.Voters, maxVoters)
		}
		if (f.Voters == 0) != (pop.Families[0].Voters == 0) {
			return impossible("some families have a size and others are unlimited: give every family a size, or none")
		}
	}
	if pop.Seats != nil && *pop.Seats < 0 {
		return impossible("seats is %d: it must not be negative", *pop.Seats)
	}
	return probability("correlation", pop.Correlation)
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
}

func misses(f Family) float64       { return 1 - f.Catch }
func falseRejects(f Family) float64 { return f.FalseReject }

// worstFirst is an attacker's best order: the most error-prone look first, and the hostile voters stand
// in for the most reliable. Voters of the family skip, if it is not negative, do not look.
func (pop Population) worstFirst(errs func(Family) float64, hostile, skip int) lineup {
	var l lineup
	for g, f := range pop.Families {
		l.rates = append(l.rates, errs(f))
		if g != skip {
			l.order = append(l.order, slices.Repeat([]int{g}, max(1, f.Voters))...)
		}
	}
	slices.SortStableFunc(l.order, func(a, b int) int { return cmp.Compare(l.rates[b], l.rates[a]) })
	if len(l.order) > 0 && (pop.Voters() == 0 || pop.Correlation > 0 && pop.Families[l.order[0]].Voters >= manyVoters) {
		l.order, l.endless = l.order[:1], true
		return l
	}
	l.order = l.order[:max(0, len(l.order)-hostile)]
	return l
}

// inTurn spreads each family's voters evenly through the order.
func (pop Population) inTurn(errs func(Family) float64) lineup {
	type turn struct {
		at     float64
		family int
	}
	l := lineup{endless: pop.Voters() == 0}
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

// difficulty is the error rates on one share of all items.
type difficulty struct {
	share float64
	rates []float64
}

// difficulties splits items by how hard they are, hardest first, so that an average over them integrates
// the Beta distributions with these means. Rare items decide a small ceiling, so the shares are even on
// the logistic scale: they shrink towards both ends.
func difficulties(means []float64, rho float64) []difficulty {
	if rho < 1e-7 { // the spread is below what the integration resolves
		return []difficulty{{1, means}}
	}
	var all []difficulty
	for share, harder := range shares(means, rho) {
		rates := make([]float64, len(means))
		for g, mean := range means {
			rates[g] = rateAt(mean, rho, harder)
		}
		all = append(all, difficulty{share, rates})
	}
	return all
}

// shares yields each share of items with the fraction of all items that are harder.
func shares(means []float64, rho float64) iter.Seq2[float64, float64] {
	return func(yield func(float64, float64) bool) {
		if rho > allOrNothing {
			edges := slices.Compact(slices.Sorted(slices.Values(append([]float64{0, 1}, means...))))
			for i := 1; i < len(edges) && yield(edges[i]-edges[i-1], (edges[i]+edges[i-1])/2); i++ {
			}
			return
		}
		step := min(0.125, max(0.004, (1/rho-1)/2)) // near ρ = 1 the rate leaps from 0 to 1
		for z := -36.0; z < 18; z += step {
			harder := 1 / (1 + math.Exp(-z))
			if !yield(step*harder*(1-harder), harder) {
				return
			}
		}
	}
}

// allOrNothing is the correlation above which an item fools either everyone or no one.
const allOrNothing = 0.999

// ErrorRate returns a voter's chance of the wrong verdict on one item, given its mean chance and the
// fraction of all items that are harder. It defines what [Population.Correlation] means.
func (pop Population) ErrorRate(mean, harder float64) float64 {
	return rateAt(mean, pop.Correlation, harder)
}

func rateAt(mean, rho, harder float64) float64 {
	switch {
	case mean == 0 || mean == 1 || rho < 1e-7:
		return mean
	case rho > allOrNothing && harder < mean:
		return 1
	case rho > allOrNothing:
		return 0
	}
	size := 1/rho - 1
	return 1 - mathext.InvRegIncBeta((1-mean)*size, mean*size, harder)
}
