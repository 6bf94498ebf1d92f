package paper

import (
	"fmt"
	"math"

	"github.com/witan/witan/internal/research/studies/chart"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

func (s *study) blast(reach int) float64 {
	promoted, _ := s.solve(attack("blast", catch, reach))
	return promoted
}

func (s *study) sampledBlasts(reaches ...int) chart.Series {
	sampled := chart.Series{Name: "total, sampled", Style: chart.Dots, Colour: 6}
	for _, reach := range reaches {
		sampled.Points = append(sampled.Points, chart.Sampled(float64(reach), s.sample("blast", catch, reach).PoisonPromoted))
	}
	return sampled
}

func (s *study) routes() Panel {
	ordinary, panel := chart.Series{Name: "ordinary route, exact"}, chart.Series{Name: "panel route, exact", Colour: 1}
	opens, agrees := 0, true
	for reach := 8; reach <= 60; reach++ {
		total, unopposed := s.blast(reach), math.Pow(1-catch, float64(reach))
		add(&ordinary, float64(reach), unopposed)
		if total > 1.001*unopposed {
			add(&panel, float64(reach), total-unopposed)
			if opens == 0 {
				opens = reach
			}
		}
		agrees = agrees && (opens > 0 || total > 0.999*unopposed)
	}
	return Panel{
		Title: "Blast: the two routes to promotion", Label: Exact,
		chart: chart.Chart{
			X: chart.Axis{Label: "reach R"}, Y: chart.Axis{Label: "chance of promotion", Log: true, Min: 1e-10, Max: 3e-2}, Parameters: s.sampledSetting(),
			Series: []chart.Series{ordinary, panel, s.sampledBlasts(8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30, 32, 34, 36, 40, 44, 48, 52, 56, 60)},
		},
		Method: "Two hostile accepts come first, and then R honest members look at once. The claim counts as promoted if it is confirmed after the last of them. By the ordinary route all R accept; by the panel route one objects and a review vindicates.",
		Claims: []Claim{
			{"the ordinary route", "(1 − q)^R", fmt.Sprintf("the rule's exact total %s that up to R = %d", map[bool]string{true: "equals", false: "differs from"}[agrees], opens-1), Exact},
			{"the panel route opens at", "R = 21", fmt.Sprint("R = ", opens), Exact},
			{"the panel route's closed form", "a sum of terms S(J)", "S(J) is defined in a supplement that we do not have; we compute the route from the rule", NotReproducible},
		},
	}
}

// acceptsOnly is the baseline in which objections count for nothing.
type acceptsOnly struct{ quorum int32 }

func (a acceptsOnly) Step(s quorum.State, k quorum.Kind) quorum.State {
	if k == quorum.Accept && s.Status != quorum.Confirmed {
		if s.Score++; s.Score == a.quorum {
			s.Status = quorum.Confirmed
		}
	}
	return s
}

func (s *study) reach() Panel {
	const from, to = 8, 110
	total := chart.Series{Name: "total, exact"}
	baselines := []chart.Series{{Name: "no disputes, hostile accepts count", Colour: 1}, {Name: "no disputes, they do not", Colour: 2}}
	var peak chart.Point
	var last [2]float64
	for reach := from; reach <= to; reach++ {
		add(&total, float64(reach), s.blast(reach))
		if p := total.Points[len(total.Points)-1]; p.Y > peak.Y {
			peak = p
		}
		for i, hostile := range []int{deployed.Hostile, 0} {
			last[i], _ = s.solve(sim.Experiment{
				Rule: acceptsOnly{10}, Params: quorum.Params{Quorum: 10, Hostile: hostile},
				Population: quorum.Population{Families: crowd(catch, 0).Families}, Strategy: "blast", Reach: reach,
			})
			add(&baselines[i], float64(reach), last[i])
		}
	}
	bounds := s.rates(deployed, crowd(catch, 0))
	return Panel{
		Title: "Blast: the total against the ceiling", Label: Exact,
		chart: chart.Chart{
			X: chart.Axis{Label: "reach R", Log: true}, Y: chart.Axis{Label: "chance of promotion", Log: true, Min: 1e-9, Max: 2}, Parameters: s.sampledSetting(),
			Series: append(baselines, total, s.sampledBlasts(8, 10, 12, 16, 20, 24, 28, 32, 36, 40, 48, 56, 64, 80, 96, to),
				level("ceiling", chart.Line, bounds.PoisonCeiling, from, to), level("panel-leak floor, 7% below it", chart.Dashed, bounds.PanelFloor, from, to)),
		},
		Method: "Past a full panel, any further reject opens a new review, which is why the total falls, with far smaller peaks where a second and a third panel just fill. The paper's baselines are not defined in its captions: in ours, objections count for nothing and ten accepts confirm, with or without the two hostile ones.",
		Claims: []Claim{
			{"the total peaks at", "R = 32", fmt.Sprintf("R = %.0f, at %s", peak.X, sci(peak.Y, 4)), Exact},
			{"after the peak", "falls below the simulation's resolution", fmt.Sprintf("%s at R = 50; a second peak at R = 64 reaches %s", sci(s.blast(50), 2), sci(s.blast(64), 2)), Exact},
			{"baselines with no disputes", "tend to certain promotion", fmt.Sprintf("%.4f and %.4f at R = %d", last[0], last[1], to), Reconstructed},
		},
	}
}
