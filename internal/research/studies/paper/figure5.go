package paper

import (
	"fmt"
	"strings"

	"github.com/witan/witan/internal/research/studies/chart"
	"github.com/witan/witan/sim"
)

// Our demand model. None of it was fitted to the paper's results.
const (
	tasks          = 8
	centralOverlap = 1.0
	demand         = "The paper's demand model is not given. In ours each of 118 honest agents does 8 tasks, and a task needs the i-th of 122 items in proportion to 1/i^s. One item in ten is poison. An agent must approve or reject an item that it needs unless it is confirmed. Nothing was fitted to the paper's numbers."
)

var quorums = []int{3, 4, 5, 6, 8, 10, 12, 14, 16, 20}

// communities is how many whole communities make one point: each holds hundreds of verdicts.
func (s *study) communities() int64 { return max(20, s.sampling.Trials/500) }

func (s *study) workload(n int, overlap, catchBefore float64) sim.WorkloadResult {
	key := fmt.Sprint(n, overlap, catchBefore)
	if _, ok := s.loads[key]; !ok {
		w := sim.Workload{Params: withQuorum(n), Population: crowd(catchBefore, 0), Items: 122, Tasks: tasks, Overlap: overlap, Poison: 0.1, PanelCatch: new(catch)}
		w.Population.Families[0].Voters = 120
		sampling := s.sampling
		sampling.Trials = s.communities()
		s.loads[key] = compute(s, func() (sim.WorkloadResult, error) { return sim.RunWorkload(s.ctx, w, sampling) })
	}
	return s.loads[key]
}

func (s *study) workloadSetting() string {
	return fmt.Sprintf("Rule panel: f = 2, k = 31, m = 20; q = 0.6 on a panel; 13%% false rejects; 120 agents, 122 items, %d tasks each, 10%% poison; %d communities a point", tasks, s.communities())
}

func (s *study) approvals() Panel {
	c := chart.Chart{X: chart.Axis{Label: "quorum N"}, Y: chart.Axis{Label: "required approvals per agent", Min: 0, Max: tasks + 0.5}, Parameters: s.workloadSetting() + "; q = 0.4 before a panel"}
	for i, overlap := range []struct {
		name string
		s    float64
	}{{"low", 0.5}, {"central", centralOverlap}, {"high", 1.5}} {
		shared := chart.Series{Name: fmt.Sprintf("%s overlap (s = %g)", overlap.name, overlap.s), Style: chart.Joined, Colour: i}
		alone := chart.Series{Name: overlap.name + ": no sharing, sampled", Style: chart.Dots, Colour: i}
		distinct := chart.Series{Name: overlap.name + ": distinct demand, exact", Style: chart.Dashed, Colour: i}
		for _, n := range quorums {
			r := s.workload(n, overlap.s, 0.4)
			shared.Points = append(shared.Points, chart.Point{X: float64(n), Y: r.Approvals, Low: r.Approvals - r.ApprovalsError, High: r.Approvals + r.ApprovalsError})
			add(&alone, float64(n), r.Unshared)
			add(&distinct, float64(n), r.Distinct)
		}
		c.Series = append(c.Series, shared, alone, distinct)
	}
	at := func(n int) float64 { return s.workload(n, centralOverlap, 0.4).Approvals }
	alone := s.workload(10, centralOverlap, 0.4).Unshared
	return Panel{
		Title: "Approvals per agent", Label: Reconstructed, chart: c, Method: demand,
		Claims: []Claim{
			{"effort as N grows", "saturates", fmt.Sprintf("from N = 3 to 6 it adds %.2f, and from 16 to 20 it adds %.2f", at(6)-at(3), at(20)-at(16)), Reconstructed},
			{"approvals saved per agent", "2.36 (38%)", fmt.Sprintf("%.2f (%.0f%%) at N = 10 and central overlap, but the number depends on the demand model", alone-at(10), 100*(1-at(10)/alone)), NotReproducible},
		},
	}
}

// decoupled is the ceiling with one catch rate before a review and the paper's usual one on the panel.
func (s *study) decoupled(n int, catchBefore float64) float64 {
	ordinary, _ := s.solve(sim.Experiment{Params: withQuorum(n), Population: crowd(catchBefore, 0), Strategy: "planned-target"})
	return min(1, ordinary+s.rates(withQuorum(n), crowd(catch, 0)).PanelFloor)
}

func (s *study) safetyAndEffort() Panel {
	c := chart.Chart{
		X: chart.Axis{Label: "required approvals per agent"}, Y: chart.Axis{Label: "poison ceiling", Log: true},
		Parameters: fmt.Sprintf("%s; central overlap; from left to right, N = %s", s.workloadSetting(), strings.ReplaceAll(strings.Trim(fmt.Sprint(quorums), "[]"), " ", ", ")),
	}
	for i, q := range []float64{0.2, 0.4, 0.6} {
		series := chart.Series{Name: fmt.Sprintf("q = %.1f before a panel", q), Style: chart.Joined, Colour: i}
		for _, n := range quorums {
			add(&series, s.workload(n, centralOverlap, q).Approvals, s.decoupled(n, q))
		}
		c.Series = append(c.Series, series)
	}
	floor, points := s.rates(deployed, crowd(catch, 0)).PanelFloor, c.Series[0].Points
	c.Series = append(c.Series, level("panel-leak floor", chart.Dashed, floor, points[0].X, points[len(points)-1].X))
	cost := s.workload(14, centralOverlap, 0.4).Approvals - s.workload(3, centralOverlap, 0.4).Approvals
	return Panel{
		Title: "Safety against effort", Label: Reconstructed, chart: c,
		Method: "The ceilings are exact. The approvals come from our demand model, as in 5a.",
		Claims: []Claim{
			{"ceiling at N = 3 ÷ ceiling at N = 14, q = 0.4", "58×", fmt.Sprintf("%.2f×", s.decoupled(3, 0.4)/s.decoupled(14, 0.4)), Exact},
			{"what no quorum gets below", "8.3e-3", sci(floor, 5), Exact},
			{"approvals that N = 14 costs over N = 3", "0.64", fmt.Sprintf("%.2f, but the number depends on the demand model", cost), NotReproducible},
		},
	}
}
