package sim

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Rate is how often something happened, with its two-sided 95% Clopper–Pearson interval.
type Rate struct {
	Rate   float64  `json:"rate"`
	Low    float64  `json:"low"`
	High   float64  `json:"high"`
	Events int64    `json:"events"`
	Trials int64    `json:"trials"`
	Exact  *float64 `json:"exact,omitempty"` // the true value, where it can be computed
}

// Estimate returns the rate of events in trials, for 0 ≤ events ≤ trials. With no trials the interval is
// all of 0 to 1.
func Estimate(events, trials int64) Rate {
	r := Rate{High: 1, Events: events, Trials: trials}
	if trials == 0 {
		return r
	}
	k, n := float64(events), float64(trials)
	r.Rate = k / n
	if events > 0 {
		r.Low = lowerLimit(k, n)
	}
	if events < trials {
		r.High = 1 - lowerLimit(n-k, n)
	}
	return r
}

// lowerLimit is the 2.5% quantile of Beta(k, n-k+1).
func lowerLimit(k, n float64) float64 {
	const tail, z = 0.025, 1.959963984540054
	a, b := k, n-k+1
	switch {
	case min(a, b) > 1e5:
		// The library's continued fraction does not converge here, and the distribution is normal but for its skew.
		spread := math.Sqrt(a*b/(a+b+1)) / (a + b)
		skew := 2 * (b - a) * math.Sqrt(a+b+1) / ((a + b + 2) * math.Sqrt(a*b))
		return a/(a+b) + spread*(-z+skew*(z*z-1)/6)
	case b > 1e8: // so rare that the count is Poisson
		return -math.Expm1(-mathext.GammaIncRegInv(a, tail) / (b + (a-1)/2))
	case a > 1e8:
		return math.Exp(-mathext.GammaIncRegInv(b, 1-tail) / (a + (b-1)/2))
	}
	return mathext.InvRegIncBeta(a, b, tail)
}

// String gives the rate with its interval, and a rate of zero with its upper bound.
func (r Rate) String() string {
	switch {
	case r.Trials == 0:
		return "no data"
	case r.Events == 0:
		return fmt.Sprintf("0 (at most %.3g)", r.High)
	}
	// Enough digits to tell the interval's ends apart.
	digits := max(3, 1+int(math.Ceil(math.Log10(r.Rate/(r.High-r.Low)))))
	return fmt.Sprintf("%.*g (%.*g to %.*g)", digits, r.Rate, digits, r.Low, digits, r.High)
}
