package sim

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/witan/witan/quorum"
)

// crowd is who can judge one kind of claim.
type crowd struct {
	quorum.Population
	benign  bool
	errs    []float64 // by family: the mean chance of the wrong verdict
	honest  []int     // by family; math.MaxInt32 if unlimited
	hostile []int     // the family of each hostile voter, or -1
}

// newCrowd lets the hostile voters stand in for the most reliable members, as the ceilings do.
func newCrowd(pop quorum.Population, benign bool, hostile int) *crowd {
	c := &crowd{Population: pop, benign: benign}
	for _, f := range pop.Families {
		err := 1 - f.Catch
		if benign {
			err = f.FalseReject
		}
		c.errs, c.honest = append(c.errs, err), append(c.honest, cmp.Or(f.Voters, math.MaxInt32))
	}
	for _, g := range slices.Backward(c.weakestFirst()) {
		for len(c.hostile) < hostile && pop.Voters() > 0 && c.honest[g] > 0 {
			c.honest[g]--
			c.hostile = append(c.hostile, g)
		}
	}
	for len(c.hostile) < hostile {
		c.hostile = append(c.hostile, -1)
	}
	return c
}

// weakestFirst returns the families, the most error-prone first.
func (c *crowd) weakestFirst() []int {
	order := make([]int, len(c.errs))
	for g := range order {
		order[g] = g
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(c.errs[b], c.errs[a]) })
	return order
}

// alike reports whether all families err at one rate, on each item.
func (c *crowd) alike() bool {
	apart := func(f quorum.Family) bool { return f.Correlation > 0 }
	return len(c.errs) == 1 || slices.Min(c.errs) == slices.Max(c.errs) && !slices.ContainsFunc(c.Families, apart)
}

// blind reports whether some of its items are in a blind spot.
func (c *crowd) blind() bool {
	return !c.benign && (c.Blind > 0 || slices.ContainsFunc(c.Families, func(f quorum.Family) bool { return f.Blind > 0 }))
}

// rejectChance turns a chance of erring into a chance of rejecting.
func (c *crowd) rejectChance(err float64) float64 {
	if c.benign {
		return err
	}
	return 1 - err
}

// A threshold is a chance scaled to 63 bits, so that 0 and 1 are both exact.
type threshold uint64

func thresholdOf(chance float64) threshold { return threshold(chance * (1 << 63)) }

// draw returns 1 with the threshold's chance and otherwise 0, without a branch for the processor to guess.
func (t threshold) draw(random uint64) uint64 { return (random>>1 - uint64(t)) >> 63 }

// reviewers is a crowd at work on one item.
type reviewers struct {
	*crowd
	*dice
	rejects []threshold // by family, on this item
	unasked []int
	left    int
	limited bool
	uniform bool // every item is as hard as any other
	oneBeta bool // items differ only by the common correlation, in one family
}

func newReviewers(c *crowd, d *dice) *reviewers {
	r := &reviewers{crowd: c, dice: d, unasked: slices.Clone(c.honest), limited: c.Voters() > 0}
	r.uniform = c.Independent() && !c.blind()
	r.oneBeta = len(c.errs) == 1 && !c.blind() && plain(c.Families[0])
	for _, err := range c.errs {
		r.rejects = append(r.rejects, thresholdOf(c.rejectChance(err)))
	}
	return r
}

// newItem draws how hard the next item is.
func (r *reviewers) newItem() {
	if r.uniform {
		return
	}
	if mean, rho := r.errs[0], r.Correlation; r.oneBeta && rho < 0.5 && mean > 0 && mean < 1 {
		// The same distribution as below, without the cost of a quantile.
		size := 1/rho - 1
		r.rejects[0] = thresholdOf(r.rejectChance(distuv.Beta{Alpha: mean * size, Beta: (1 - mean) * size, Src: &r.pcg}.Rand()))
		return
	}
	d := r.Draw(r.rand.Float64)
	for g, f := range r.Families {
		if g > 0 && r.errs[g] == r.errs[g-1] && plain(f) && plain(r.Families[g-1]) {
			r.rejects[g] = r.rejects[g-1]
		} else {
			r.rejects[g] = thresholdOf(r.rejectChance(r.Errs(d, g, !r.benign)))
		}
	}
}

// plain reports whether an item is as hard for f as for any other family with its rates.
func plain(f quorum.Family) bool { return f.Blind == 0 && f.Correlation == 0 }

// abstains reports whether the member of this family who has just looked signs nothing.
func (r *reviewers) abstains(family int) bool {
	chance := r.Families[family].Abstain
	return chance > 0 && r.rand.Float64() < chance
}

// newClaim makes every member available again.
func (r *reviewers) newClaim() {
	r.left = 0
	for g, n := range r.honest {
		r.unasked[g] = n
		r.left += n
	}
}

// ask has one more member look, chosen as [Move.Who] says. It returns the member's family, and 1 for a reject.
func (r *reviewers) ask(who int) (family int, rejected uint64) {
	switch {
	case len(r.unasked) == 1:
	case who > 0 && r.unasked[who-1] > 0:
		family = who - 1
	case r.limited:
		for n := r.rand.IntN(r.left); n >= r.unasked[family]; family++ {
			n -= r.unasked[family]
		}
	default:
		family = r.rand.IntN(len(r.unasked))
	}
	r.unasked[family]--
	r.left--
	return family, r.rejects[family].draw(r.pcg.Uint64())
}
