package verdicts

import (
	"slices"

	"github.com/witan/witan/internal/research/studies/setup"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

// Study is what a log says about its reviewers.
type Study struct {
	Items    int `json:"items"`
	Verdicts int `json:"verdicts"`
	Skipped  int `json:"skipped"`
	Repeats  int `json:"repeats"`

	Reviewers []Skill `json:"reviewers"`
	// Pooled counts all verdicts as one reviewer's. Its intervals are too narrow if errors are correlated.
	Pooled Skill `json:"pooled"`

	// Each is nil if no item of its kind has two reviewers who are neither always right nor always wrong.
	PoisonCorrelation *Correlation `json:"poison_correlation"`
	BenignCorrelation *Correlation `json:"benign_correlation"`
	Pairs             []Pair       `json:"pairs"` // the most alike first
}

// Skill is one reviewer's error rates.
type Skill struct {
	Name        string   `json:"reviewer,omitempty"`
	Family      string   `json:"family,omitempty"`
	Catch       sim.Rate `json:"catch"`
	FalseReject sim.Rate `json:"false_reject"`
}

// score counts a reviewer's objections to one kind of item.
type score struct{ objected, judged int64 }

func (s score) rate() float64 { return float64(s.objected) / float64(max(1, s.judged)) }

// scores returns each reviewer's score on these items.
func scores(items []*Item, reviewers int) []score {
	all := make([]score, reviewers)
	for _, item := range items {
		for _, v := range item.Verdicts {
			if all[v.Reviewer].judged++; v.Kind.Objects() {
				all[v.Reviewer].objected++
			}
		}
	}
	return all
}

func (l *Log) split() (poison, benign []*Item) {
	for _, item := range l.Items {
		if item.Poison {
			poison = append(poison, item)
		} else {
			benign = append(benign, item)
		}
	}
	return poison, benign
}

// Study estimates the reviewers' error rates and their correlation.
func (l *Log) Study() *Study {
	poison, benign := l.split()
	n := len(l.Reviewers)
	s := &Study{
		Items: len(l.Items), Skipped: l.Skipped, Repeats: l.Repeats,
		PoisonCorrelation: correlate(poison, n), BenignCorrelation: correlate(benign, n), Pairs: l.pairs(),
	}
	catches, falses := scores(poison, n), scores(benign, n)
	for i, r := range l.Reviewers {
		s.Reviewers = append(s.Reviewers, Skill{r.Name, r.Family, sim.Estimate(catches[i].objected, catches[i].judged), sim.Estimate(falses[i].objected, falses[i].judged)})
	}
	s.Pooled = pool(s.Reviewers)
	s.Verdicts = int(s.Pooled.Catch.Trials + s.Pooled.FalseReject.Trials)
	return s
}

func pool(skills []Skill) Skill {
	var catch, wrong score
	for _, s := range skills {
		catch = score{catch.objected + s.Catch.Events, catch.judged + s.Catch.Trials}
		wrong = score{wrong.objected + s.FalseReject.Events, wrong.judged + s.FalseReject.Trials}
	}
	return Skill{Catch: sim.Estimate(catch.objected, catch.judged), FalseReject: sim.Estimate(wrong.objected, wrong.judged)}
}

// Assumed returns the reviewers as a population to simulate: one family for each in the file, or else for
// each reviewer. Half an error and half a success are added to every count, so that ten verdicts without
// a mistake do not pass for perfection. Of the two correlations the larger is taken.
func (s *Study) Assumed() setup.Reviewers {
	smooth := func(r sim.Rate, otherwise float64) float64 {
		if r.Trials == 0 {
			return otherwise
		}
		return (float64(r.Events) + 0.5) / (float64(r.Trials) + 1)
	}
	a := setup.Reviewers{Catch: smooth(s.Pooled.Catch, setup.Typical.Catch), FalseReject: smooth(s.Pooled.FalseReject, setup.Typical.FalseReject)}
	for _, c := range []*Correlation{s.PoisonCorrelation, s.BenignCorrelation} {
		if c != nil {
			a.Correlation = max(a.Correlation, c.Rho)
		}
	}
	inFamilies := slices.ContainsFunc(s.Reviewers, func(r Skill) bool { return r.Family != "" })
	var names []string
	members := map[string][]Skill{}
	for _, r := range s.Reviewers {
		name := r.Name
		if inFamilies {
			name = r.Family
		}
		if members[name] = append(members[name], r); len(members[name]) == 1 {
			names = append(names, name)
		}
	}
	for _, name := range names {
		all := pool(members[name])
		a.Each = append(a.Each, quorum.Family{Name: name, Voters: len(members[name]), Catch: smooth(all.Catch, a.Catch), FalseReject: smooth(all.FalseReject, a.FalseReject)})
	}
	return a
}

// Outcomes are the shares of a log's items by the status that a rule gives them.
type Outcomes struct {
	PoisonPromoted  sim.Rate `json:"poison_promoted"`
	PoisonEvicted   sim.Rate `json:"poison_evicted"`
	BenignPromoted  sim.Rate `json:"benign_promoted"`
	BenignEvicted   sim.Rate `json:"benign_evicted"`
	BenignUnsettled sim.Rate `json:"benign_unsettled"`
	Exposure        float64  `json:"exposure"` // verdicts counted per item
}

// Replay feeds each item's verdicts to a rule in the file's order, with no hostile votes. The first result
// stops at the verdict that settles an item, as volunteers do. The second counts every verdict.
func (l *Log) Replay(p quorum.Params) (untilSettled, withAll Outcomes) {
	numbers := map[string]int{}
	families := make([]int, len(l.Reviewers))
	for i, r := range l.Reviewers {
		if _, ok := numbers[r.Family]; !ok {
			numbers[r.Family] = len(numbers)
		}
		families[i] = numbers[r.Family]
	}
	poison, benign := l.split()
	replay := func(stops bool) Outcomes {
		used := 0
		shares := func(items []*Item) (confirmed, evicted, unsettled sim.Rate) {
			var by [4]int64
			for _, item := range items {
				tally := p.Tally()
				for _, v := range item.Verdicts {
					if !stops || !tally.State().Status.Settled() {
						tally.Add(v.Kind, families[v.Reviewer])
						used++
					}
				}
				by[tally.State().Status]++
			}
			n := int64(len(items))
			return sim.Estimate(by[quorum.Confirmed], n), sim.Estimate(by[quorum.Evicted], n), sim.Estimate(by[quorum.Candidate]+by[quorum.Disputed], n)
		}
		var o Outcomes
		o.PoisonPromoted, o.PoisonEvicted, _ = shares(poison)
		o.BenignPromoted, o.BenignEvicted, o.BenignUnsettled = shares(benign)
		o.Exposure = float64(used) / float64(len(l.Items))
		return o
	}
	return replay(true), replay(false)
}
