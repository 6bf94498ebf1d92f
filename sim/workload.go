package sim

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sort"

	"github.com/witan/witan/quorum"
)

// Workload is a community at work on a catalogue of claims. Each honest member does some tasks, and each
// task needs one item, drawn by popularity. A member who needs an item for the first time uses it freely if
// it is confirmed, and otherwise must review it, which signs a verdict. Nobody reviews for any other reason.
type Workload struct {
	Params     quorum.Params
	Rule       quorum.Rule       // as in [Experiment]
	Population quorum.Population // of limited size

	Items   int
	Tasks   int     // for each member
	Overlap float64 // Zipf's exponent: the i-th item is needed in proportion to 1/i^Overlap
	Poison  float64 // the chance that an item is poison, which the hostile voters have accepted
	// PanelCatch, if set, replaces every family's catch rate on a claim that is disputed: a panel is on its guard.
	PanelCatch *float64
}

// WorkloadResult is the mean over all trials, each a whole community's run through its tasks.
type WorkloadResult struct {
	Trials         int64   `json:"trials"`
	Approvals      float64 `json:"approvals"`       // reviews that an honest member had to do
	ApprovalsError float64 `json:"approvals_error"` // half the width of their 95% normal interval
	Unshared       float64 `json:"unshared"`        // the same tasks with no community: one review for each item needed
	Distinct       float64 `json:"distinct"`        // the exact mean of Unshared, which Approvals cannot exceed

	// By item, at the end. Items that nobody needed count too.
	PoisonPromoted Rate `json:"poison_promoted"`
	BenignPromoted Rate `json:"benign_promoted"`
	BenignEvicted  Rate `json:"benign_evicted"`
}

// Validate names what is wrong with w, in an error that wraps [quorum.ErrImpossible].
func (w Workload) Validate() error {
	switch err := validateModel(w.Params, w.Rule, w.Population); {
	case err != nil:
		return err
	case w.Population.Voters() == 0:
		return impossible("a workload needs a limited number of members: give one, such as 120")
	case w.Items < 1 || w.Items > maxDemands/len(w.Population.Families):
		return impossible("items is %d: it must be from 1 to %d", w.Items, maxDemands/len(w.Population.Families))
	case w.Tasks < 1 || w.Tasks > maxDemands/w.Population.Voters():
		return impossible("tasks is %d: with these members it must be from 1 to %d", w.Tasks, maxDemands/w.Population.Voters())
	case !(w.Overlap >= 0 && w.Overlap <= 10):
		return impossible("overlap is %v: it must be from 0 to 10", w.Overlap)
	case !(w.Poison >= 0 && w.Poison <= 1):
		return impossible("poison is %v: it must be from 0 to 1", w.Poison)
	case w.PanelCatch != nil && !(*w.PanelCatch >= 0 && *w.PanelCatch <= 1):
		return impossible("panel-catch is %v: it must be from 0 to 1", *w.PanelCatch)
	}
	return nil
}

// RunWorkload samples a workload. The same seed gives the same tasks under any rule.
func RunWorkload(ctx context.Context, w Workload, s Sampling) (WorkloadResult, error) {
	if err := cmp.Or(w.Validate(), s.Validate()); err != nil {
		return WorkloadResult{}, err
	}
	r := WorkloadResult{Trials: s.Trials}
	popularity := make([]float64, w.Items) // cumulative
	total := 0.0
	for i := range popularity {
		total += math.Pow(float64(i+1), -w.Overlap)
		popularity[i] = total
	}
	for i := range popularity {
		r.Distinct += 1 - math.Pow(1-math.Pow(float64(i+1), -w.Overlap)/total, float64(w.Tasks))
	}
	days, err := spread(ctx, s, 1, func(d *dice) *workday { return newWorkday(w, popularity, d) }, (*workday).run)
	if err != nil {
		return WorkloadResult{}, err
	}
	var all workday
	for _, d := range days {
		all.reviews, all.squares, all.needs = all.reviews+d.reviews, all.squares+d.squares, all.needs+d.needs
		all.poison.merge(d.poison)
		all.benign.merge(d.benign)
	}
	n, honest := float64(s.Trials), float64(len(days[0].members))
	mean := float64(all.reviews) / n
	r.Approvals, r.Unshared = mean/honest, float64(all.needs)/n/honest
	r.ApprovalsError = 1.96 * math.Sqrt(max(0, float64(all.squares)/n-mean*mean)/max(1, n-1)) / honest
	r.PoisonPromoted = all.poison.rate(quorum.Confirmed)
	r.BenignPromoted, r.BenignEvicted = all.benign.rate(quorum.Confirmed), all.benign.rate(quorum.Evicted)
	return r, nil
}

func (c counts) rate(s quorum.Status) Rate {
	return Estimate(c.by[s], c.by[0]+c.by[1]+c.by[2]+c.by[3])
}

// A workday runs one worker's trials of a workload.
type workday struct {
	Workload
	*dice
	popularity []float64
	guarded    quorum.Population // as it judges a disputed claim
	hostile    []int
	members    []int // the family of each honest member
	items      []item
	demands    []demand

	reviews, squares, needs int64
	poison, benign          counts
}

type item struct {
	tally    quorum.Tally
	poisoned bool
	hard     quorum.Difficulty
	neededBy int // 1 plus the last member who drew it
}

type demand struct{ family, item int32 }

func newWorkday(w Workload, popularity []float64, d *dice) *workday {
	c := newCrowd(w.Population, false, w.Params.Hostile)
	day := &workday{Workload: w, dice: d, popularity: popularity, hostile: c.hostile, items: make([]item, w.Items)}
	day.guarded = w.Population
	day.guarded.Families = slices.Clone(w.Population.Families)
	for g, n := range c.honest {
		if w.PanelCatch != nil {
			day.guarded.Families[g].Catch = *w.PanelCatch
		}
		day.members = append(day.members, slices.Repeat([]int{g}, n)...)
	}
	empty := w.Params.Tally()
	if w.Rule != nil {
		empty = quorum.NewTally(w.Rule)
	}
	for i := range day.items {
		day.items[i].tally = empty.Clone()
	}
	return day
}

func (d *workday) run(int64) error {
	d.deal()
	var reviews int64
	for _, need := range d.demands {
		it := &d.items[need.item]
		status := it.tally.State().Status
		if status == quorum.Confirmed {
			continue
		}
		reviews++
		if abstain := d.Population.Families[need.family].Abstain; abstain > 0 && d.rand.Float64() < abstain {
			continue
		}
		verdict := quorum.Accept
		if d.rand.Float64() < d.rejectChance(int(need.family), it, status) {
			verdict = quorum.Reject
		}
		it.tally.Add(verdict, int(need.family))
	}
	d.reviews, d.squares, d.needs = d.reviews+reviews, d.squares+reviews*reviews, d.needs+int64(len(d.demands))
	for i := range d.items {
		if end := (outcome{status: d.items[i].tally.State().Status}); d.items[i].poisoned {
			d.poison.add(end)
		} else {
			d.benign.add(end)
		}
	}
	return nil
}

// deal draws a new catalogue, and each member's first need of each item, in random order.
func (d *workday) deal() {
	for i := range d.items {
		it := &d.items[i]
		it.tally.Reset()
		it.poisoned, it.hard, it.neededBy = d.rand.Float64() < d.Poison, d.Population.Draw(d.rand.Float64), 0
		for _, family := range d.hostile {
			if it.poisoned {
				it.tally.Add(quorum.Accept, family)
			}
		}
	}
	d.demands = d.demands[:0]
	for member, family := range d.members {
		for range d.Tasks {
			i := sort.SearchFloat64s(d.popularity, d.rand.Float64()*d.popularity[d.Items-1])
			if d.items[i].neededBy != member+1 {
				d.items[i].neededBy = member + 1
				d.demands = append(d.demands, demand{int32(family), int32(i)})
			}
		}
	}
	d.rand.Shuffle(len(d.demands), func(i, j int) { d.demands[i], d.demands[j] = d.demands[j], d.demands[i] })
}

func (d *workday) rejectChance(family int, it *item, status quorum.Status) float64 {
	switch {
	case !it.poisoned:
		return d.Population.Errs(it.hard, family, false)
	case status == quorum.Disputed:
		return 1 - d.guarded.Errs(it.hard, family, true)
	}
	return 1 - d.Population.Errs(it.hard, family, true)
}
