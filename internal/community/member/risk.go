package member

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/witan/witan/quorum"
)

// Reviewers are the error rates that risks are computed for. They are
// assumptions: nothing here measures them.
type Reviewers struct {
	Catch       *float64 `json:"catch,omitempty" doc:"The chance that an honest voter rejects poison"`
	FalseReject *float64 `json:"false_reject,omitempty" doc:"The chance that it rejects benign content"`
	Correlation float64  `json:"correlation,omitempty"`
}

// The rates for models are those of the PerMIT paper; those for people are a guess.
var (
	typicalPeople = quorum.Family{Name: "people", Catch: 0.9, FalseReject: 0.02}
	typicalModels = quorum.Family{Name: "models", Catch: 0.6, FalseReject: 0.13}
)

// profiles returns the stated rates, or both typical ones if none is stated.
func (r Reviewers) profiles() []quorum.Family {
	if r.Catch == nil && r.FalseReject == nil {
		return []quorum.Family{typicalModels, typicalPeople}
	}
	return []quorum.Family{{
		Name: "as stated", Catch: *cmp.Or(r.Catch, &typicalModels.Catch), FalseReject: *cmp.Or(r.FalseReject, &typicalModels.FalseReject),
	}}
}

// Validate explains why no reviewers could have these rates.
func (r Reviewers) Validate() error {
	return r.population(r.profiles()[0], map[string]int{"": 0}).Validate()
}

// population gives every family the same rates. A size of 0 is unlimited.
func (r Reviewers) population(rates quorum.Family, sizes map[string]int) quorum.Population {
	pop := quorum.Population{Correlation: r.Correlation}
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		rates.Name, rates.Voters = name, sizes[name]
		pop.Families = append(pop.Families, rates)
	}
	return pop
}

// Risk is a rule's exact rates for one sort and number of voters.
type Risk struct {
	Reviewers   string  `json:"reviewers"`
	Voters      int     `json:"voters" doc:"0 is unlimited"`
	Catch       float64 `json:"catch"`
	FalseReject float64 `json:"false_reject"`
	quorum.Rates
}

func (m *Member) familySizes() (sizes map[string]int, voters int) {
	sizes = map[string]int{}
	for _, family := range m.roster().Voters() {
		sizes[family]++
		voters++
	}
	return sizes, voters
}

// Risks computes rule's rates for the present voters. While they are too few to
// confirm anything, which makes any ceiling 0, it adds those for unlimited voters.
// Rates that would take too long to compute are left out.
func (m *Member) Risks(rule quorum.Params, assumed Reviewers) (risks []Risk, err error) {
	present, voters := m.familySizes()
	populations := map[int]map[string]int{voters: present}
	if voters < rule.Quorum {
		populations[0] = map[string]int{"": 0}
		if rule.Outside > 0 {
			populations[0]["other"] = 0
		}
	}
	for _, size := range slices.Backward(slices.Sorted(maps.Keys(populations))) {
		for _, p := range assumed.profiles() {
			rates, err := rule.Rates(assumed.population(p, populations[size]))
			if errors.Is(err, quorum.ErrTooLarge) {
				continue
			} else if err != nil {
				return nil, err
			}
			risks = append(risks, Risk{Reviewers: p.Name, Voters: size, Catch: p.Catch, FalseReject: p.FalseReject, Rates: rates})
		}
	}
	return risks, nil
}

// TuneOptions describe the voters to tune for, and the goal.
type TuneOptions struct {
	Reviewers
	Voters   int             `json:"voters,omitempty" minimum:"0" doc:"Default: the community's, in their families"`
	Families []quorum.Family `json:"families,omitempty" doc:"Replaces voters, catch and false_reject"`
	Hostile  *int            `json:"hostile,omitempty" doc:"Default: the charter's, or 1"`
	Ceiling  float64         `json:"ceiling,omitempty" doc:"The poison ceiling to aim for"`
	Eviction float64         `json:"eviction,omitempty" doc:"The wrongful eviction to aim for"`
	Stuck    float64         `json:"stuck,omitempty" doc:"The share of benign claims that may be left stuck"`
	Effort   float64         `json:"effort,omitempty" doc:"The verdicts that a benign claim may take"`
}

// Tuning is a proposed rule, beside the one in force if there is a community.
type Tuning struct {
	quorum.Proposal
	Population   quorum.Population `json:"population"`
	Current      *quorum.Params    `json:"current,omitempty"`
	CurrentRates *quorum.Rates     `json:"current_rates,omitempty" doc:"Left out if they cannot be computed for these voters"`
}

// Tune proposes parameters, and changes nothing. With no rates stated it assumes models.
func (m *Member) Tune(o TuneOptions) (t Tuning, err error) {
	sizes, _ := m.familySizes()
	if o.Voters > 0 {
		sizes = map[string]int{"": o.Voters}
	}
	if t.Population = o.population(o.profiles()[0], sizes); len(o.Families) > 0 {
		t.Population.Families = o.Families
	}
	tier := m.tier.Load()
	switch {
	case len(t.Population.Families) > 0:
	case tier == nil:
		return Tuning{}, ErrNoCommunity
	default:
		return Tuning{}, fmt.Errorf("%w: the community has no voters yet", ErrRefused)
	}
	hostile := 1
	if tier != nil {
		rule := tier.Roster().Rule()
		t.Current, hostile = &rule, rule.Hostile
		if rates, err := rule.Rates(t.Population); err == nil {
			t.CurrentRates = &rates
		}
	}
	t.Proposal, err = quorum.Tune(t.Population,
		quorum.Goal{Hostile: *cmp.Or(o.Hostile, &hostile), Ceiling: o.Ceiling, Eviction: o.Eviction, Stuck: o.Stuck, Effort: o.Effort})
	return t, err
}
