package member

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/quorum"
)

// Reviewers are the error rates that risks are computed for. They are
// assumptions: nothing here measures them.
type Reviewers struct {
	Catch       *float64 `json:"catch,omitempty" doc:"The chance that an honest voter rejects poison"`
	FalseReject *float64 `json:"false_reject,omitempty" doc:"The chance that it rejects benign content"`
	Correlation float64  `json:"correlation,omitempty"`

	Blind             float64 `json:"blind,omitempty" doc:"The share of poison that fools every voter"`
	FamilyBlind       float64 `json:"family_blind,omitempty" doc:"For each family, a further share that fools all of it"`
	FamilyCorrelation float64 `json:"family_correlation,omitempty" doc:"The correlation within a family"`
	Abstain           float64 `json:"abstain,omitempty" doc:"The chance that a voter looks and signs nothing"`
}

// The rates for models are those of the PerMIT paper; those for people are a guess.
var (
	typicalPeople = quorum.Family{Name: "people", Catch: 0.9, FalseReject: 0.02}
	typicalModels = quorum.Family{Name: "models", Catch: 0.6, FalseReject: 0.13}
)

// Profile is one sort of reviewer.
type Profile struct {
	Name               string
	Catch, FalseReject float64
	// Population gives its rates to voters, counted by family. A size of 0 is unlimited.
	Population func(sizes map[string]int) (quorum.Population, error)
}

// Profiles returns the stated rates, or both typical ones if none is stated.
func (r Reviewers) Profiles() []Profile {
	if r.Catch == nil && r.FalseReject == nil {
		return []Profile{r.profile(typicalModels), r.profile(typicalPeople)}
	}
	return []Profile{r.profile(quorum.Family{
		Name: "as stated", Catch: *cmp.Or(r.Catch, &typicalModels.Catch), FalseReject: *cmp.Or(r.FalseReject, &typicalModels.FalseReject),
	})}
}

// profile gives every family the same rates.
func (r Reviewers) profile(rates quorum.Family) Profile {
	rates.Blind, rates.Correlation, rates.Abstain = r.FamilyBlind, r.FamilyCorrelation, r.Abstain
	return Profile{rates.Name, rates.Catch, rates.FalseReject, func(sizes map[string]int) (quorum.Population, error) {
		pop := quorum.Population{Correlation: r.Correlation, Blind: r.Blind}
		for _, name := range slices.Sorted(maps.Keys(sizes)) {
			f := rates
			f.Name, f.Voters = name, sizes[name]
			pop.Families = append(pop.Families, f)
		}
		return pop, pop.Validate()
	}}
}

// Validate explains why no reviewers could have these rates.
func (r Reviewers) Validate() error {
	_, err := r.Profiles()[0].Population(map[string]int{"": 1})
	return err
}

// Risk is a rule's exact rates for one sort and number of voters.
type Risk struct {
	Reviewers   string  `json:"reviewers"`
	Voters      int     `json:"voters" doc:"0 is unlimited"`
	Catch       float64 `json:"catch"`
	FalseReject float64 `json:"false_reject"`
	quorum.Rates
}

func (m *Member) familySizes() map[string]int { return countFamilies(m.roster().Voters()) }

// FamilySizes counts the voters among peers by family.
func FamilySizes(peers []Peer) map[string]int { return countFamilies(Voters(peers)) }

// Voters maps the voters among peers to their families.
func Voters(peers []Peer) map[string]string {
	voters := map[string]string{}
	for _, p := range peers {
		if p.State == string(roster.Active) && p.Voter != "" {
			voters[p.Voter] = p.Family
		}
	}
	return voters
}

func countFamilies(voters map[string]string) map[string]int {
	sizes := map[string]int{}
	for _, family := range voters {
		sizes[family]++
	}
	return sizes
}

// Risks computes rule's rates for the present voters.
func (m *Member) Risks(rule quorum.Params, assumed Reviewers) ([]Risk, error) {
	return Risks(rule, m.familySizes(), assumed.Profiles())
}

// Risks computes rule's rates for voters, counted by family. While they are too few to
// confirm anything, which makes any ceiling 0, it adds those for unlimited voters.
// Rates that would take too long to compute are left out.
func Risks(rule quorum.Params, sizes map[string]int, profiles []Profile) (risks []Risk, err error) {
	voters, largest := 0, 0
	for _, n := range sizes {
		voters, largest = voters+n, max(largest, n)
	}
	populations := map[int]map[string]int{voters: sizes}
	if voters < rule.Quorum || voters-largest < rule.Outside {
		populations[0] = map[string]int{"": 0}
		if rule.Outside > 0 {
			populations[0]["other"] = 0
		}
	}
	for _, size := range slices.Backward(slices.Sorted(maps.Keys(populations))) {
		for _, p := range profiles {
			pop, err := p.Population(populations[size])
			if err != nil {
				return nil, err
			}
			rates, err := rule.Rates(pop)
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
	Families []quorum.Family `json:"families,omitempty" doc:"Replaces voters, and all rates but correlation and blind"`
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
func (m *Member) Tune(o TuneOptions) (Tuning, error) {
	var current *quorum.Params
	if tier := m.tier.Load(); tier != nil {
		current = new(tier.Roster().Rule())
	}
	if len(o.Families) > 0 {
		return o.Propose(quorum.Population{Families: o.Families, Correlation: o.Correlation, Blind: o.Blind}, current)
	}
	sizes := m.familySizes()
	switch {
	case o.Voters > 0:
		sizes = map[string]int{"": o.Voters}
	case current == nil:
		return Tuning{}, ErrNoCommunity
	case len(sizes) == 0:
		return Tuning{}, fmt.Errorf("%w: the community has no voters yet", ErrRefused)
	}
	pop, err := o.Profiles()[0].Population(sizes)
	if err != nil {
		return Tuning{}, err
	}
	return o.Propose(pop, current)
}

// Propose tunes for o's goal in a population. Current is the rule in force, if there is one.
func (o TuneOptions) Propose(pop quorum.Population, current *quorum.Params) (t Tuning, err error) {
	t.Population, t.Current = pop, current
	hostile := 1
	if current != nil {
		hostile = current.Hostile
		if rates, err := current.Rates(pop); err == nil {
			t.CurrentRates = &rates
		}
	}
	t.Proposal, err = quorum.Tune(pop,
		quorum.Goal{Hostile: *cmp.Or(o.Hostile, &hostile), Ceiling: o.Ceiling, Eviction: o.Eviction, Stuck: o.Stuck, Effort: o.Effort})
	if now := t.CurrentRates; err == nil && now != nil && t.Rates.PoisonCeiling > max(now.PoisonCeiling, t.Goal.Ceiling) {
		t.Notes = append(t.Notes, fmt.Sprintf("The rule in force is safer against poison, with a ceiling of %.2g against %.2g. Keep it, unless the other figures matter more to you.",
			quorum.RoundUp(now.PoisonCeiling, 2), quorum.RoundUp(t.Rates.PoisonCeiling, 2)))
	}
	return t, err
}
