package setup

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/witan/witan/sim"
)

const (
	// DefaultItems is the size of the PerMIT paper's catalogue.
	DefaultItems = 122
	// workloadTrials is few, as each is a whole community's run.
	workloadTrials = 1000
)

// workload reads the parameters of the group Demand, for the rule and reviewers of e.
func (p *parser) workload(e sim.Experiment) *sim.Workload {
	if p.Has(Attack) {
		p.fail("a workload has no attacker: give either strategy and its parameters, or items, tasks, overlap, poison and panel-catch")
	}
	w := &sim.Workload{
		Params: e.Params, Population: e.Population,
		Items: p.positive("items", DefaultItems), Tasks: p.positive("tasks", 8), Poison: p.chance("poison", 0.1),
	}
	var err error
	if w.Overlap, err = strconv.ParseFloat(strings.TrimSpace(cmp.Or(p.Settings["overlap"], "1")), 64); err != nil {
		p.fail("overlap is %q: it must be a number", p.Settings["overlap"])
	}
	if _, ok := p.Settings["panel-catch"]; ok {
		w.PanelCatch = new(p.chance("panel-catch", 0))
	}
	return w
}

func (s Settings) recordWorkload(w *sim.Workload) {
	s["items"], s["tasks"], s["overlap"], s["poison"] = strconv.Itoa(w.Items), strconv.Itoa(w.Tasks), Number(w.Overlap), Number(w.Poison)
	if w.PanelCatch != nil {
		s["panel-catch"] = Number(*w.PanelCatch)
	}
}
