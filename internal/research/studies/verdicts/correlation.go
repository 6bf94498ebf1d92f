package verdicts

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
)

// Correlation is how far two reviewers' errors on one item go together, with a 95% interval.
type Correlation struct {
	Rho  float64 `json:"rho"`
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

func (c *Correlation) String() string {
	if c == nil {
		return "no data"
	}
	return fmt.Sprintf("%.3f (%.3f to %.3f)", c.Rho, c.Low, c.High)
}

// Pair is the correlation of two reviewers over the items that both judged. Its interval is Fisher's, which
// is only approximate for yes-or-no data.
type Pair struct {
	Reviewers [2]string `json:"reviewers"`
	Items     int       `json:"items"`
	Correlation
}

// surprise is how far a verdict is from its reviewer's mean. Measuring from each reviewer's own mean keeps
// differences in skill from passing for correlation.
func surprise(v Verdict, mean float64) float64 {
	if v.Kind.Objects() {
		return 1 - mean
	}
	return -mean
}

// rho pools the covariance of all pairs of verdicts on one item. It is NaN without such pairs.
func rho(items []*Item, reviewers int) float64 {
	means, spreads := make([]float64, reviewers), make([]float64, reviewers)
	for i, s := range scores(items, reviewers) {
		means[i], spreads[i] = s.rate(), math.Sqrt(s.rate()*(1-s.rate()))
	}
	var covariance, most float64
	for _, item := range items {
		var surprises, spread float64 // of the item's verdicts so far
		for _, v := range item.Verdicts {
			s := surprise(v, means[v.Reviewer])
			covariance, most = covariance+s*surprises, most+spreads[v.Reviewer]*spread
			surprises, spread = surprises+s, spread+spreads[v.Reviewer]
		}
	}
	return max(-1, min(1, covariance/most))
}

// correlate gives rho a percentile interval by resampling whole items, visiting about budget verdicts.
func correlate(items []*Item, reviewers, budget int) *Correlation {
	c := &Correlation{Rho: rho(items, reviewers), Low: -1, High: 1}
	if math.IsNaN(c.Rho) {
		return nil
	}
	if len(items) < leastShared { // resamples of so few would agree with each other, and claim a certainty
		return c
	}
	work := reviewers
	for _, item := range items {
		work += len(item.Verdicts)
	}
	dice := rand.New(rand.NewPCG(1, 1)) // one file, one answer
	resample := make([]*Item, len(items))
	var rhos []float64
	for range min(2000, max(200, budget/work)) {
		for i := range resample {
			resample[i] = items[dice.IntN(len(items))]
		}
		if r := rho(resample, reviewers); !math.IsNaN(r) {
			rhos = append(rhos, r)
		}
	}
	if slices.Sort(rhos); len(rhos) > 0 {
		c.Low, c.High = rhos[len(rhos)/40], rhos[len(rhos)-1-len(rhos)/40]
	}
	return c
}

func (l *Log) pairs() []Pair {
	n, pairs := len(l.Reviewers), []Pair{}
	if n > maxPaired {
		return pairs
	}
	type sums struct{ n, ab, aa, bb float64 }
	all := make([]sums, n*n)
	poison, benign := l.split()
	for _, items := range [][]*Item{poison, benign} {
		means := scores(items, n)
		for _, item := range items {
			for _, a := range item.Verdicts {
				for _, b := range item.Verdicts {
					if s := &all[a.Reviewer*n+b.Reviewer]; a.Reviewer < b.Reviewer {
						x, y := surprise(a, means[a.Reviewer].rate()), surprise(b, means[b.Reviewer].rate())
						*s = sums{s.n + 1, s.ab + x*y, s.aa + x*x, s.bb + y*y}
					}
				}
			}
		}
	}
	for i, s := range all {
		if s.n >= leastShared && s.aa*s.bb > 0 {
			r := max(-1, min(1, s.ab/math.Sqrt(s.aa*s.bb)))
			z, margin := math.Atanh(r), 1.96/math.Sqrt(s.n-3)
			names := [2]string{l.Reviewers[i/n].Name, l.Reviewers[i%n].Name}
			pairs = append(pairs, Pair{names, int(s.n), Correlation{r, math.Tanh(z - margin), math.Tanh(z + margin)}})
		}
	}
	slices.SortStableFunc(pairs, func(a, b Pair) int { return cmp.Compare(b.Rho, a.Rho) })
	return pairs
}
