package console

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/research/studies/setup"
	"github.com/witan/witan/quorum"
)

// safetyPage turns its form into the parameters of peer sim bound, and shows what that command would.
type safetyPage struct {
	// Joined is false without a community. The default preset then stands in for the present rule.
	Joined bool
	Rule   quorum.Params
	Voters int
	// Counts are the fields for the rule and its voters, and Rates those for the reviewers.
	Counts, Rates []formField
	// Scenarios are the present one and then, if it differs, the changed one.
	Scenarios []scenario
	// Grown means that unlimited voters stand in for the present ones, in either scenario.
	Grown   bool
	Charts  []*chart
	Problem string
	Amend   string
}

type formField struct{ Name, Label, Value string }

// rateFields have the simulator's names. All are percentages.
var rateFields = []formField{
	{"catch", "Catches poison", "90"},
	{"false-reject", "Rejects wrongly", "5"},
	{"abstain", "Abstains", "0"},
	{"blind", "Poison that fools all", "0"},
	{"family-blind", "Poison that fools each family", "0"},
	{"correlation", "Correlation", "0"},
	{"family-correlation", "Correlation in a family", "0"},
}

// exampleVoters stand in for a community that the peer does not have.
const exampleVoters = 5

func (u user) safety(query url.Values) (_ any, err error) {
	var p safetyPage
	sizes := map[string]int{"": exampleVoters}
	if p.Joined, err = u.Joined(); err != nil {
		return nil, err
	}
	if p.Rule, err = u.Rule(); err != nil {
		return nil, err
	}
	if p.Joined {
		peers, err := u.Members()
		if err != nil {
			return nil, err
		}
		sizes = member.FamilySizes(peers)
	}
	for _, n := range sizes {
		p.Voters += n
	}
	p.readForm(query)
	// A rule that cannot be is shown beside the form, where it can be put right.
	if err := p.compute(sizes); err != nil {
		p.Problem, p.Scenarios = explain(err), nil
	}
	return p, nil
}

// ruleFields returns the fields that describe a rule, filled in.
func ruleFields(r quorum.Params) []formField {
	field := func(name string, n int) formField { return formField{name, capital(name), strconv.Itoa(n)} }
	if r.Rule == quorum.Panel {
		return []formField{field("quorum", r.Quorum), field("panel", r.Panel), field("bar", r.Bar), field("hostile", r.Hostile)}
	}
	return []formField{field("quorum", r.Quorum), field("weight", r.Weight), field("evict", r.Evict), field("outside", r.Outside), field("hostile", r.Hostile)}
}

func (p *safetyPage) readForm(query url.Values) {
	p.Counts = append(ruleFields(p.Rule), formField{"voters", "Voters", fmt.Sprintf("%.0d", p.Voters)})
	p.Rates = slices.Clone(rateFields)
	for _, fields := range [][]formField{p.Counts, p.Rates} {
		for i, f := range fields {
			fields[i].Value = cmp.Or(strings.TrimSpace(query.Get(f.Name)), f.Value)
		}
	}
}

func (p *safetyPage) compute(sizes map[string]int) error {
	present := setup.Settings{"rule": p.Rule.Rule}
	for _, f := range p.Rates {
		x, err := strconv.ParseFloat(f.Value, 64)
		if err != nil || !(x >= 0 && x <= 100) {
			return fmt.Errorf("%w: %q must be a percentage, from 0 to 100", gate.ErrInvalid, f.Label)
		}
		if x > 0 || f.Name == "catch" || f.Name == "false-reject" {
			present[f.Name] = strconv.FormatFloat(x, 'f', -1, 64) + "%"
		}
	}
	changed, amend := maps.Clone(present), ""
	for i, f := range ruleFields(p.Rule) {
		if present[f.Name], changed[f.Name] = f.Value, p.Counts[i].Value; f != p.Counts[i] {
			amend += fmt.Sprintf(" --%s %s", f.Name, p.Counts[i].Value)
		}
	}
	asked := p.Counts[len(p.Counts)-1].Value
	voters, err := strconv.Atoi(cmp.Or(asked, "0"))
	if err != nil || voters < 1 && asked != "" || voters > maxVoters && voters != p.Voters {
		return fmt.Errorf("%w: this page tries at least 1 and at most %d voters", gate.ErrInvalid, maxVoters)
	}
	all := []setup.Settings{present}
	if amend != "" || voters != p.Voters {
		all = append(all, changed)
	}
	for i, settings := range all {
		if err := p.seat(settings, sizes, []int{p.Voters, voters}[i]); err != nil {
			return err
		}
	}
	if p.Scenarios, err = evaluate(all); err != nil {
		return err
	}
	p.Charts, p.Amend = drawCurves(p.Scenarios), amend
	return nil
}

// seat gives a scenario its voters. The present ones may be unable to confirm anything, which makes every
// risk 0 and says nothing of the rule, so then it takes unlimited voters and says so.
func (p *safetyPage) seat(settings setup.Settings, sizes map[string]int, voters int) error {
	quorumOf, _ := strconv.Atoi(settings["quorum"]) // setup names a bad one
	outside, _ := strconv.Atoi(settings["outside"])
	largest := slices.Max(append(slices.Collect(maps.Values(sizes)), 0))
	if voters == p.Voters && (voters < quorumOf || p.Joined && voters-largest < outside) {
		voters, p.Grown = 0, true
	}
	switch {
	case len(sizes) < 2:
		settings["members"] = cmp.Or(fmt.Sprintf("%.0d", voters), "unlimited")
	case voters > 0 && voters < len(sizes):
		return errors.New("there must be a voter for each of the community's families")
	default:
		settings["family"] = setup.Families(resize(sizes, voters))
	}
	return nil
}

// resize shares voters among families in their present proportions, with at least one each. 0 is unlimited.
func resize(sizes map[string]int, voters int) map[string]int {
	names, resized := slices.Sorted(maps.Keys(sizes)), map[string]int{}
	for _, name := range names {
		resized[name] = min(1, voters)
	}
	for range voters - len(names) { // Adams's method: the next goes to the family that is furthest behind
		resized[slices.MinFunc(names, func(a, b string) int { return resized[a]*sizes[b] - resized[b]*sizes[a] })]++
	}
	return resized
}

// Last is the scenario that the warnings and assumptions describe.
func (p safetyPage) Last() scenario { return p.Scenarios[len(p.Scenarios)-1] }

// Differs reports whether there is a changed scenario.
func (p safetyPage) Differs() bool { return len(p.Scenarios) > 1 }
