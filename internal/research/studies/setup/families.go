package setup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/quorum"
)

// Reviewers are what is assumed of reviewers where the settings say nothing.
type Reviewers struct {
	Catch, FalseReject, Correlation float64
	Blind, Abstain                  float64
	// Each is the individuals behind those rates. They are the population unless a setting describes another,
	// in which a family of the same name still has its rates.
	Each     []quorum.Family
	Evidence *quorum.Evidence
}

// Typical are the model reviewers of the PerMIT paper.
var Typical = Reviewers{Catch: 0.6, FalseReject: 0.13}

// FamilySyntax is how the parameter family is written.
const FamilySyntax = "NAME[:VOTERS[:CATCH[:FALSE-REJECT[:BLIND[:CORRELATION[:ABSTAIN]]]]]]"

// familyRates are the parameters that set a rate for every family, in the order of [FamilySyntax].
var familyRates = []struct {
	name string
	of   func(*quorum.Family) *float64
}{
	{"catch", func(f *quorum.Family) *float64 { return &f.Catch }},
	{"false-reject", func(f *quorum.Family) *float64 { return &f.FalseReject }},
	{"family-blind", func(f *quorum.Family) *float64 { return &f.Blind }},
	{"family-correlation", func(f *quorum.Family) *float64 { return &f.Correlation }},
	{"abstain", func(f *quorum.Family) *float64 { return &f.Abstain }},
}

func (s *Setup) population(p *parser, assumed Reviewers) quorum.Population {
	assumed.Each = spellable(assumed.Each)
	families := s.families(p, assumed)
	// A measured family that is not among these may be any of them, so what fools it is taken to fool all.
	for _, f := range assumed.Each {
		if find(families, f.Name) < 0 {
			assumed.Blind, assumed.Correlation = min(1, assumed.Blind+f.Blind), max(assumed.Correlation, f.Correlation)
		}
	}
	return quorum.Population{
		Families: families, Correlation: p.chance("correlation", assumed.Correlation), Blind: p.chance("blind", assumed.Blind),
		Seats: p.whole("seats"), Evidence: assumed.Evidence,
	}
}

func find(families []quorum.Family, name string) int {
	return slices.IndexFunc(families, func(f quorum.Family) bool { return f.Name == name })
}

// usual returns the rates of a family that states none: those that are set for all, or else measured.
func (p *parser) usual(name string, assumed Reviewers) quorum.Family {
	f := quorum.Family{Name: name, Catch: assumed.Catch, FalseReject: assumed.FalseReject, Abstain: assumed.Abstain}
	if i := find(assumed.Each, name); i >= 0 {
		f, f.Voters = assumed.Each[i], 0
	}
	return p.withRates(f)
}

func (p *parser) withRates(f quorum.Family) quorum.Family {
	for _, rate := range familyRates {
		*rate.of(&f) = p.chance(rate.name, *rate.of(&f))
	}
	return f
}

func (s *Setup) families(p *parser, assumed Reviewers) (families []quorum.Family) {
	given := func(name string) bool { _, ok := p.Settings[name]; return ok }
	if assumed.Each != nil && !slices.ContainsFunc([]string{"members", "family", "catch", "false-reject"}, given) {
		for _, f := range assumed.Each {
			families = append(families, p.withRates(f))
		}
		return families
	}
	members := 0
	if p.Settings["members"] != "unlimited" {
		members = *cmp.Or(p.whole("members"), new(0))
	}
	specs := p.Settings["family"]
	if specs == "" && s.Params.Outside > 0 {
		specs = "a;b"
		s.Notes = append(s.Notes, "outside support needs families, so two of equal size are assumed: describe yours with --family")
	}
	if specs == "" {
		all := p.usual("", assumed)
		all.Voters = members
		return []quorum.Family{all}
	}
	sized := 0
	for spec := range strings.SplitSeq(specs, ";") {
		f := p.family(spec, assumed)
		if find(families, f.Name) >= 0 {
			p.fail("family %q is given twice", f.Name)
		}
		families, sized = append(families, f), sized+f.Voters
	}
	if members != 0 {
		p.share(families, members, members-sized)
	}
	return families
}

// spellable gives families names that are safe to print, and that the parameter family reads back.
func spellable(families []quorum.Family) []quorum.Family {
	families, taken := slices.Clone(families), map[string]bool{}
	separators := strings.NewReplacer(":", " ", ";", " ")
	for i, f := range families {
		name := cmp.Or(strings.Join(strings.Fields(separators.Replace(visible.Line(f.Name, 0))), " "), "(none)")
		for taken[name] {
			name += "'"
		}
		families[i].Name, taken[name] = name, true
	}
	return families
}

// Families spells the parameter family for a community, given its voters by family. A size of 0 is unlimited.
func Families(sizes map[string]int) string {
	var families []quorum.Family
	for _, name := range slices.Sorted(maps.Keys(sizes)) {
		families = append(families, quorum.Family{Name: name, Voters: sizes[name]})
	}
	var specs []string
	for _, f := range spellable(families) {
		specs = append(specs, fmt.Sprintf("%s:%.0d", f.Name, f.Voters))
	}
	return strings.Join(specs, ";")
}

func (p *parser) family(spec string, assumed Reviewers) quorum.Family {
	parts := strings.Split(spec, ":")
	name := strings.TrimSpace(parts[0])
	if name == "" || len(parts) > 2+len(familyRates) {
		p.fail("family is %q: write %s, such as people:5:0.9:0.05", spec, FamilySyntax)
	}
	fields := &parser{Settings: Settings{}}
	field := func(i int, what string) string {
		if what += " of family " + name; i < len(parts) && parts[i] != "" {
			fields.Settings[what] = parts[i]
		}
		return what
	}
	f := p.usual(name, assumed)
	f.Voters = fields.positive(field(1, "voters"), 0)
	for i, rate := range familyRates {
		*rate.of(&f) = fields.chance(field(2+i, strings.TrimPrefix(rate.name, "family-")), *rate.of(&f))
	}
	p.err = cmp.Or(p.err, fields.err)
	return f
}

// share divides the spare members evenly among the families that have no size.
func (p *parser) share(families []quorum.Family, members, spare int) {
	var open []*quorum.Family
	for i := range families {
		if families[i].Voters == 0 {
			open = append(open, &families[i])
		}
	}
	if spare < len(open) || spare > 0 && len(open) == 0 {
		p.fail("members is %d, which does not fit the families: they need %d", members, members-spare+len(open))
	}
	for i, f := range open {
		f.Voters = (spare + len(open) - 1 - i) / len(open)
	}
}

// recordFamilies leaves out the later rates where they are 0.
func (s Settings) recordFamilies(families []quorum.Family) {
	var specs []string
	for _, f := range families {
		fields := []string{f.Name, fmt.Sprintf("%.0d", f.Voters)}
		for i, rate := range familyRates {
			x := *rate.of(&f)
			if fields = append(fields, Number(x)); f.Name == "" && (i < 2 || x > 0) {
				s[rate.name] = Number(x)
			}
		}
		for len(fields) > 4 && fields[len(fields)-1] == "0" {
			fields = fields[:len(fields)-1]
		}
		specs = append(specs, strings.Join(fields, ":"))
	}
	if families[0].Name != "" {
		s["family"] = strings.Join(specs, ";")
	}
}
