package paper

import (
	"fmt"
	"slices"

	"github.com/witan/witan/internal/research/studies/chart"
	"github.com/witan/witan/sim"
)

// nine returns the strategies that the paper names.
func nine() (names []string) {
	for _, s := range sim.Strategies() {
		if s.Paper {
			names = append(names, s.Name)
		}
	}
	return names
}

// bestReach is one objector and a full panel for blast, which does worse with more. The others stop by themselves.
func bestReach(strategy string) int {
	if strategy == "blast" {
		return deployed.Panel + 1
	}
	return sim.DefaultReach
}

func (s *study) best(strategy string, catch float64) sim.Result {
	return s.sample(strategy, catch, bestReach(strategy))
}

func (s *study) strategies() Panel {
	names := nine()
	slices.Reverse(names)
	c := chart.Chart{
		X: chart.Axis{Label: "promotion rate ÷ ceiling", Log: true, Min: 0.02, Max: 2}, Y: chart.Axis{Label: "strategy", Names: names},
		Parameters: s.sampledSetting() + "; blast at R = 32",
	}
	highest, by := 0.0, ""
	for i, q := range []float64{0.5, 0.6, 0.7} {
		ceiling := s.rates(deployed, crowd(q, 0)).PoisonCeiling
		series := chart.Series{Name: fmt.Sprintf("q = %.1f, ceiling %s", q, sci(ceiling, 3)), Style: chart.Dots, Colour: i}
		for row, name := range names {
			p := chart.Sampled(0, s.best(name, q).PoisonPromoted)
			series.Points = append(series.Points, chart.Point{X: p.Y / ceiling, Y: float64(row) + 0.22*float64(1-i), Low: p.Low / ceiling, High: p.High / ceiling, Bound: p.Bound})
			if exact, _ := s.solve(attack(name, q, bestReach(name))); exact/ceiling > highest {
				highest, by = exact/ceiling, name
			}
		}
		c.Series = append(c.Series, series)
	}
	c.Series = append(c.Series, chart.Series{Name: "the ceiling", Style: chart.Dashed, Colour: chart.Grey, Points: []chart.Point{{X: 1, Y: -0.49}, {X: 1, Y: float64(len(names)) - 0.51}}})
	return Panel{
		Title: "Nine strategies against the ceiling", Label: Reconstructed, chart: c,
		Method: "The paper names its strategies without defining them, so these are our reconstructions; “peer sim strategies” lists them. The rate for bank-and-resubmit is per claim. A strategy that all but attains the ceiling can be sampled a little above it, so the table gives the exact value. All points share one seed, so their sampling errors go together.",
		Claims: []Claim{{"the highest rate, as a share of its ceiling", "below 1", fmt.Sprintf("short of 1 by %s, with %s", sci(1-highest, 2), by), Reconstructed}},
	}
}

func (s *study) frontier() Panel {
	c := chart.Chart{X: chart.Axis{Label: "honest looks per attempt", Min: 0, Max: 35}, Y: chart.Axis{Label: "chance of promotion", Log: true, Min: 5e-6, Max: 2e-2}, Parameters: s.sampledSetting() + "; blast at R = 32"}
	plot := func(name string, r sim.Result) {
		c.Series = append(c.Series, chart.Series{Name: name, Style: chart.Dots, Colour: len(c.Series), Points: []chart.Point{chart.Sampled(r.Exposure, r.PoisonPromoted)}})
	}
	for _, name := range nine() {
		switch name {
		case "stop-on-reject":
			plot("stop-on-reject, and bank-and-resubmit per claim", s.best(name, catch))
		case "bank-and-resubmit":
		default:
			plot(name, s.best(name, catch))
		}
	}
	plot("blast at R = 12", s.sample("blast", catch, 12))
	bounds := s.rates(deployed, crowd(catch, 0))
	c.Series = append(c.Series, level("ceiling", chart.Dashed, bounds.PoisonCeiling, 0, 35))

	blast, blastLooks := s.solve(attack("blast", catch, 12))
	reactive, reactiveLooks := s.solve(attack("stop-on-reject", catch, 12))
	seated, _ := s.solve(attack("self-dispute+panel-reserved", catch, deployed.Panel+1))
	return Panel{
		Title: "Exposure against success", Label: Reconstructed, chart: c,
		Method: "The comparison at R = 12 needs no reconstruction: both rates are powers of 1 − q. The paper's ratio of successes is sampled, from a number of trials that the caption does not give. Blast succeeds 17 times in a million there, so even six million trials would leave a standard error of 10%, which is the size of the gap.",
		Claims: []Claim{
			{"exposure at R = 12, blast ÷ stop-on-reject", "7.2×", fmt.Sprintf("%.3f×", blastLooks/reactiveLooks), Exact},
			{"success at R = 12, stop-on-reject ÷ blast", "42.8× (sampled)", fmt.Sprintf("%.2f×", reactive/blast), Exact},
			{"two strategies each attain one route", "yes", fmt.Sprintf("stop-on-reject gets %.0f%% of the ordinary route, and self-dispute+panel-reserved %.0f%% of the panel route",
				100*reactive/(bounds.PoisonCeiling-bounds.PanelFloor), 100*seated/bounds.PanelFloor), Reconstructed},
		},
	}
}
