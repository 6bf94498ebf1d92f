package verdicts

import (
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

	Blind *BlindSpot `json:"blind"` // shared by all; nil without poison
	// RestCorrelation is PoisonCorrelation outside blind spots.
	RestCorrelation *Correlation  `json:"rest_correlation"`
	Families        []FamilyStudy `json:"families,omitempty"` // those of several reviewers, but not of all

	log  *Log
	rest []score // by reviewer, on poison outside blind spots
}

// Skill is one reviewer's error rates, among the verdicts that it signed.
type Skill struct {
	Name        string   `json:"reviewer,omitempty"`
	Family      string   `json:"family,omitempty"`
	Catch       sim.Rate `json:"catch"`
	FalseReject sim.Rate `json:"false_reject"`
	Abstain     sim.Rate `json:"abstain"` // among its looks
}

// score counts a reviewer's objections to one kind of item.
type score struct{ objected, judged int64 }

func (s score) rate() float64 { return float64(s.objected) / float64(max(1, s.judged)) }

func (s score) plus(o score) score { return score{s.objected + o.objected, s.judged + o.judged} }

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

// Study estimates the reviewers' error rates, their blind spots and their correlation.
func (l *Log) Study() *Study {
	poison, benign := l.split()
	n := len(l.Reviewers)
	s := &Study{
		Items: len(l.Items), Skipped: l.Skipped, Repeats: l.Repeats,
		PoisonCorrelation: correlate(poison, n, bootstrapWork), BenignCorrelation: correlate(benign, n, bootstrapWork), Pairs: l.pairs(),
	}
	rest := l.studyBlindSpots(s, poison)
	s.log, s.rest, s.RestCorrelation = l, scores(rest, n), correlate(rest, n, bootstrapWork)

	catches, falses, skips := scores(poison, n), scores(benign, n), make([]int64, n)
	for _, item := range l.Items {
		for _, r := range item.Abstained {
			skips[r]++
		}
	}
	var catch, wrong score
	var skipped int64
	for i, r := range l.Reviewers {
		s.Reviewers = append(s.Reviewers, newSkill(r, catches[i], falses[i], skips[i]))
		catch, wrong, skipped = catch.plus(catches[i]), wrong.plus(falses[i]), skipped+skips[i]
	}
	s.Pooled, s.Verdicts = newSkill(Reviewer{}, catch, wrong, skipped), int(catch.judged+wrong.judged)
	return s
}

func newSkill(r Reviewer, catch, wrong score, skips int64) Skill {
	return Skill{r.Name, r.Family, sim.Estimate(catch.objected, catch.judged), sim.Estimate(wrong.objected, wrong.judged), sim.Estimate(skips, skips+catch.judged+wrong.judged)}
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
	return l.ReplayThrough(p.Tally())
}

// ReplayThrough is [Log.Replay] for any rule, given its empty count.
func (l *Log) ReplayThrough(empty quorum.Tally) (untilSettled, withAll Outcomes) {
	families := l.families()
	poison, benign := l.split()
	replay := func(stops bool) Outcomes {
		used := 0
		shares := func(items []*Item) (confirmed, evicted, unsettled sim.Rate) {
			var by [4]int64
			for _, item := range items {
				tally := empty.Clone()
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
