package paper

import (
	"fmt"
	"math"
	"strings"

	"github.com/witan/witan/internal/research/studies/chart"
	"github.com/witan/witan/quorum"
)

func withQuorum(n int) quorum.Params {
	p := deployed
	p.Quorum = n
	return p
}

func (s *study) ceilingContours() Panel {
	// The ceiling rises with the miss rate, so bisection finds where it crosses a level.
	crossing := func(n int, level float64) float64 {
		lo, hi := 0.0, 1.0
		for range 18 {
			if mid := (lo + hi) / 2; s.rates(withQuorum(n), crowd(1-mid, 0)).PoisonCeiling < level {
				lo = mid
			} else {
				hi = mid
			}
		}
		return lo
	}
	c := chart.Chart{X: chart.Axis{Label: "miss rate 1 − q", Min: 0, Max: 0.7}, Y: chart.Axis{Label: "quorum N", Min: 3, Max: 24}, Parameters: setting}
	for i, level := range []float64{1e-6, 1e-4, 1e-3, 1e-2, 1e-1, 0.5} {
		contour := chart.Series{Name: "ceiling " + strings.Replace(fmt.Sprint(level), "e-0", "e-", 1), Colour: i}
		for n := 3; n <= 24; n++ {
			add(&contour, crossing(n, level), float64(n))
		}
		c.Series = append(c.Series, contour)
	}
	c.Series = append(c.Series, chart.Series{Name: "the paper's setting", Style: chart.Dots, Colour: 6, Points: []chart.Point{{X: 1 - catch, Y: 10}}})
	at := s.rates(deployed, crowd(catch, 0))
	return Panel{
		Title: "Contours of the poison ceiling", Label: Exact, chart: c,
		Method: "The ceiling is the chance of N − f accepts in a row, plus the chance that a panel vindicates. The second term has no N in it, so each contour turns vertical once the first is small.",
		Claims: []Claim{
			{"ceiling in the paper's setting", "8.96e-3", sci(at.PoisonCeiling, 5), Exact},
			{"panel-leak floor", "8.3e-3", sci(at.PanelFloor, 5), Exact},
			{"shape of the contours", "almost vertical", fmt.Sprintf("the 1e-2 contour is at a miss rate of %.3f for N = 10, and %.3f for N = 24", crossing(10, 1e-2), crossing(24, 1e-2)), Exact},
		},
	}
}

func (s *study) correlation() Panel {
	margin := quorum.Params{Rule: quorum.Margin, Quorum: 14, Weight: 2, Evict: 14, Hostile: 2}
	series := []chart.Series{
		{Name: "panel: poison ceiling"}, {Name: "panel: wrongful eviction, per review", Style: chart.Dashed},
		{Name: "Witan's margin: poison ceiling", Colour: 1}, {Name: "Witan's margin: wrongful eviction", Style: chart.Dashed, Colour: 1},
	}
	for step := range 21 {
		rho := 0.3 * math.Pow(float64(step)/20, 2)
		for i, p := range []quorum.Params{deployed, margin} {
			r := s.rates(p, crowd(catch, rho))
			add(&series[2*i], rho, r.PoisonCeiling)
			add(&series[2*i+1], rho, r.WrongfulEviction)
		}
	}
	apart, together := s.rates(deployed, crowd(catch, 0)), s.rates(deployed, crowd(catch, 0.05))
	return Panel{
		Title: "Both risks under correlation", Label: Reconstructed,
		chart: chart.Chart{
			X: chart.Axis{Label: "pairwise correlation ρ"}, Y: chart.Axis{Label: "chance per claim", Log: true}, Series: series,
			Parameters: setting + ". Rule margin: N = 14, w = 2, E = 14, which takes the same effort",
		},
		Method: "The paper's model of correlation is not given. In ours, each item's error rate is drawn from a Beta distribution, and reviewers are independent given that rate.",
		Claims: []Claim{
			{"ceiling, from ρ = 0 to 0.05", "rises", sci(apart.PoisonCeiling, 2) + " to " + sci(together.PoisonCeiling, 2), Reconstructed},
			{"wrongful eviction, from ρ = 0 to 0.05", "rises", sci(apart.WrongfulEviction, 2) + " to " + sci(together.WrongfulEviction, 2), Reconstructed},
		},
	}
}

func (s *study) bar() Panel {
	series := []chart.Series{{Name: "poison vindicated", Style: chart.Joined}, {Name: "benign evicted", Style: chart.Joined, Colour: 1}, level("1e-2", chart.Dashed, 1e-2, 14, 27)}
	var safe []int
	p := deployed
	for p.Bar = 14; p.Bar <= 27; p.Bar++ {
		r := s.rates(p, crowd(catch, 0))
		add(&series[0], float64(p.Bar), r.PanelFloor)
		add(&series[1], float64(p.Bar), r.WrongfulEviction)
		if max(r.PanelFloor, r.WrongfulEviction) < 1e-2 {
			safe = append(safe, p.Bar)
		}
	}
	at := s.rates(deployed, crowd(catch, 0))
	return Panel{
		Title: "The bar trades one risk for the other", Label: Exact,
		chart:  chart.Chart{X: chart.Axis{Label: "bar m, of 31 seats"}, Y: chart.Axis{Label: "chance per review", Log: true}, Series: series, Parameters: setting},
		Method: "The caption gives no false-reject rate. We use 13%, which is typical of self-verification in the paper's Table 5.",
		Claims: []Claim{{"both risks at m = 20", "below 1e-2", fmt.Sprintf("%s and %s; the bars that keep both below 1e-2 are %v", sci(at.PanelFloor, 3), sci(at.WrongfulEviction, 3), safe), Exact}},
	}
}
