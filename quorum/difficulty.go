package quorum

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// Difficulty is how hard one item is for each family. With [Population.Errs] it defines what blind spots
// and correlations mean, for whoever samples them.
type Difficulty struct {
	fooled int       // whose blind spot it is in: a family, allFamilies or noFamily
	common float64   // the fraction of all items that are harder
	own    []float64 // the same, for each family with a correlation of its own
}

const (
	noFamily    = -1
	allFamilies = -2
)

// Draw returns the difficulty of a random item. Uniform gives numbers from 0 up to 1.
func (pop Population) Draw(uniform func() float64) Difficulty {
	d := Difficulty{fooled: noFamily, common: uniform()}
	if pop.blindShare() > 0 {
		u := uniform()
		for fooled, share := range pop.blindSpots() {
			if u -= share; u < 0 {
				d.fooled = fooled
				break
			}
		}
	}
	if pop.ownDifficulties() {
		for range pop.Families {
			d.own = append(d.own, uniform())
		}
	}
	return d
}

// Errs returns the chance that a verdict signed by a voter of the given family is wrong, on one item.
func (pop Population) Errs(d Difficulty, family int, poison bool) float64 {
	f := pop.Families[family]
	mean := f.FalseReject
	if poison {
		if d.fooled == allFamilies || d.fooled == family {
			return 1
		}
		mean = misses(f)
	}
	if f.Correlation > 0 {
		return rateAt(mean, f.Correlation, d.own[family])
	}
	return pop.ErrorRate(mean, d.common)
}

// Poisons splits poison by the blind spot that it is in. It yields each part's population, which has no
// blind spot but catches nothing where it is fooled, with that part's share.
func (pop Population) Poisons() iter.Seq2[Population, float64] {
	return func(yield func(Population, float64) bool) {
		for fooled, share := range pop.blindSpots() {
			if !yield(pop.facing(fooled), share) {
				return
			}
		}
	}
}

// facing returns the population as it judges poison that is in one blind spot, or in none.
func (pop Population) facing(fooled int) Population {
	pop.Blind, pop.Families = 0, slices.Clone(pop.Families)
	for g := range pop.Families {
		if pop.Families[g].Blind = 0; fooled == allFamilies || fooled == g {
			pop.Families[g].Catch = 0
		}
	}
	return pop
}

// blindSpots yields who is fooled, and by what share of poison.
func (pop Population) blindSpots() iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		if pop.Blind > 0 && !yield(allFamilies, pop.Blind) {
			return
		}
		for g, f := range pop.Families {
			if f.Blind > 0 && !yield(g, f.Blind) {
				return
			}
		}
		if rest := 1 - pop.blindShare(); rest > 0 {
			yield(noFamily, rest)
		}
	}
}

// blindShare is the share of poison that is in some blind spot.
func (pop Population) blindShare() float64 {
	sum := pop.Blind
	for _, f := range pop.Families {
		sum += f.Blind
	}
	return sum
}

func (pop Population) ownDifficulties() bool {
	return slices.ContainsFunc(pop.Families, func(f Family) bool { return f.Correlation > 0 })
}

// Independent reports whether, outside blind spots, one voter's error says nothing about another's.
func (pop Population) Independent() bool { return pop.Correlation == 0 && !pop.ownDifficulties() }

func (pop Population) correlationOf(family int) float64 {
	return cmp.Or(pop.Families[family].Correlation, pop.Correlation)
}

// separateDifficulties counts the difficulties that an item has for the voters of a lineup.
func (pop Population) separateDifficulties(l lineup) int {
	own, common := 0, 0
	for g, f := range pop.Families {
		switch {
		case g == l.skip, l.rates[g] == 0, l.rates[g] == 1:
		case f.Correlation > 0:
			own++
		case pop.Correlation > 0:
			common = 1
		}
	}
	return max(1, own+common)
}

// A stratum is the error rates on one share of items.
type stratum struct {
	share float64
	rates []float64
}

// strata splits the hardest part of all items by how hard they are, hardest first, so that an average over
// them integrates the Beta distributions with these means.
func (m *model) strata(means []float64, part float64) []stratum {
	rho := 0.0
	for g := range means {
		rho = max(rho, m.correlationOf(g))
	}
	if rho < faint {
		return []stratum{{1, means}}
	}
	shares := logisticShares(rho, m.stride)
	if m.Correlation > allOrNothing && !m.ownDifficulties() {
		shares = sharesBetween(means)
	}
	var all []stratum
	for share, harder := range shares {
		rates := make([]float64, len(means))
		for g, mean := range means {
			key := [3]float64{mean, m.correlationOf(g), harder * part}
			rate, ok := m.quantiles[key]
			if !ok {
				rate = rateAt(key[0], key[1], key[2])
				m.quantiles[key] = rate
			}
			rates[g] = rate
		}
		all = append(all, stratum{share, rates})
	}
	return all
}

// logisticShares yields each share of items with the fraction of all items that are harder. Rare items
// decide a small ceiling, so the shares are even on the logistic scale: they shrink towards both ends.
func logisticShares(rho, stride float64) iter.Seq2[float64, float64] {
	return func(yield func(float64, float64) bool) {
		step := stride * min(0.125, max(0.004, (1/rho-1)/2)) // near ρ = 1 the rate leaps from 0 to 1
		for z := -36.0; z < 18; z += step {
			harder := 1 / (1 + math.Exp(-z))
			if !yield(step*harder*(1-harder), harder) {
				return
			}
		}
	}
}

// sharesBetween is for rates that leap from 1 to 0 at their means.
func sharesBetween(means []float64) iter.Seq2[float64, float64] {
	return func(yield func(float64, float64) bool) {
		edges := slices.Compact(slices.Sorted(slices.Values(append([]float64{0, 1}, means...))))
		for i := 1; i < len(edges) && yield(edges[i]-edges[i-1], (edges[i]+edges[i-1])/2); i++ {
		}
	}
}

const (
	faint        = 1e-7  // a correlation whose spread is below what the integration resolves
	allOrNothing = 0.999 // the correlation above which an item fools either everyone or no one
)

// ErrorRate returns a voter's chance of the wrong verdict on one item, given its mean chance and the
// fraction of all items that are harder. It defines what [Population.Correlation] means.
func (pop Population) ErrorRate(mean, harder float64) float64 {
	return rateAt(mean, pop.Correlation, harder)
}

func rateAt(mean, rho, harder float64) float64 {
	switch {
	case mean == 0 || mean == 1 || rho < faint:
		return mean
	case rho > allOrNothing && harder < mean:
		return 1
	case rho > allOrNothing:
		return 0
	}
	size := 1/rho - 1
	return 1 - mathext.InvRegIncBeta((1-mean)*size, mean*size, harder)
}
