package setup

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/witan/witan/internal/research/studies/external"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

// Setup is a valid set of parameters. Its Strategy may be empty.
type Setup struct {
	sim.Experiment
	sim.Sampling
	Workload *sim.Workload // set, in place of a strategy, by any parameter of the group Demand
	Preset   string        // as it was given
	Notes    []string      // what was assumed on the user's behalf, and what is unwise

	history bool
}

// Reviewers are what is assumed of reviewers where the settings say nothing.
type Reviewers struct {
	Catch, FalseReject, Correlation float64
	// Each is the individuals behind those rates. They are the population unless a setting describes another.
	Each []quorum.Family
}

// Typical are the model reviewers of the PerMIT paper.
var Typical = Reviewers{Catch: 0.6, FalseReject: 0.13}

// New reads settings. Its errors wrap [quorum.ErrImpossible] and name the parameter.
func New(settings Settings, assumed Reviewers) (*Setup, error) {
	p := &parser{Settings: settings}
	s := &Setup{Preset: strings.ToLower(settings["preset"]), history: p.flag("history")}
	params, err := quorum.Change{
		Preset: settings["preset"], Rule: strings.ToLower(settings["rule"]),
		Quorum: p.whole("quorum"), Weight: p.whole("weight"), Evict: p.whole("evict"), Outside: p.whole("outside"),
		Panel: p.whole("panel"), Bar: p.whole("bar"), Hostile: p.whole("hostile"),
	}.Apply(quorum.Params{})
	s.Experiment = sim.Experiment{
		Params: params, Strategy: settings["strategy"],
		Reach: p.positive("reach", 0), Attempts: p.positive("attempts", 0), Strict: p.flag("strict"), Smears: p.flag("smears"),
	}
	s.Population = quorum.Population{
		Families: s.families(p, assumed), Correlation: p.chance("correlation", assumed.Correlation), Seats: p.whole("seats"),
	}
	trials := 100_000
	if settings.Has(Demand) {
		s.Workload, trials = p.workload(s.Experiment), workloadTrials
	}
	s.Trials = int64(p.positive("trials", trials))
	var badSeed error
	if s.Seed, badSeed = strconv.ParseUint(cmp.Or(settings["seed"], "1"), 10, 64); badSeed != nil {
		p.fail("seed is %q: it must be a whole number from 0", settings["seed"])
	}
	check := s.Experiment
	if command, external := s.command(); external && command == "" {
		p.fail("strategy exec: needs a command, such as exec:./attacker.py")
	} else if !external && (s.Smears || s.history) {
		p.fail("smears and history are for a strategy exec:COMMAND")
	} else if external || s.Strategy == "" {
		check.Strategy = "patient"
	}
	if err := cmp.Or(p.err, err); err != nil {
		return nil, err
	}
	if err := cmp.Or(check.Validate(), s.Sampling.Validate()); err != nil {
		return nil, err
	}
	if s.Workload != nil {
		if err := s.Workload.Validate(); err != nil {
			return nil, err
		}
	}
	s.warn()
	return s, nil
}

func (s *Setup) command() (string, bool) {
	command, ok := strings.CutPrefix(s.Strategy, "exec:")
	return strings.TrimSpace(command), ok
}

func (s *Setup) families(p *parser, assumed Reviewers) []quorum.Family {
	given := func(name string) bool { _, ok := p.Settings[name]; return ok }
	if assumed.Each != nil && !slices.ContainsFunc([]string{"members", "family", "catch", "false-reject"}, given) {
		return spellable(assumed.Each)
	}
	members := 0
	if p.Settings["members"] != "unlimited" {
		members = *cmp.Or(p.whole("members"), new(0))
	}
	usual := quorum.Family{Catch: p.chance("catch", assumed.Catch), FalseReject: p.chance("false-reject", assumed.FalseReject)}
	specs := p.Settings["family"]
	if specs == "" && s.Params.Outside > 0 {
		specs = "a;b"
		s.Notes = append(s.Notes, "outside support needs families, so two of equal size are assumed: describe yours with --family")
	}
	if specs == "" {
		usual.Voters = members
		return []quorum.Family{usual}
	}
	var families []quorum.Family
	sized := 0
	for spec := range strings.SplitSeq(specs, ";") {
		f := p.family(spec, usual)
		if slices.ContainsFunc(families, func(other quorum.Family) bool { return other.Name == f.Name }) {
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

func (p *parser) family(spec string, usual quorum.Family) quorum.Family {
	parts := append(strings.Split(spec, ":"), "", "", "")
	name := strings.TrimSpace(parts[0])
	if name == "" || len(parts) > 7 {
		p.fail("family is %q: write NAME[:VOTERS[:CATCH[:FALSE-REJECT]]], such as people:5:0.9:0.05", spec)
	}
	fields := &parser{Settings: Settings{}}
	of := func(what, text string) string {
		if what += " of family " + name; text != "" {
			fields.Settings[what] = text
		}
		return what
	}
	f := quorum.Family{
		Name:        name,
		Voters:      fields.positive(of("voters", parts[1]), 0),
		Catch:       fields.chance(of("catch", parts[2]), usual.Catch),
		FalseReject: fields.chance(of("false-reject", parts[3]), usual.FalseReject),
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

func (s *Setup) warn() {
	voters := map[string]string{}
	for _, f := range s.Population.Families {
		for range cmp.Or(f.Voters, s.Params.Quorum+s.Params.Bar) {
			voters[strconv.Itoa(len(voters))] = f.Name
		}
	}
	s.Notes = append(s.Notes, s.Params.Warnings(voters)...)
}

// Run samples the experiment, starting the attacker's program if it has one.
func (s *Setup) Run(ctx context.Context) (sim.Result, error) {
	e := s.Experiment
	if command, ok := s.command(); ok {
		var stop func()
		var err error
		if ctx, e.Attacker, stop, err = external.Start(ctx, command, e.Params, s.history); err != nil {
			return sim.Result{}, err
		}
		defer stop()
	}
	return sim.Run(ctx, e, s.Sampling)
}

// Columns names the parameters that [Setup.Values] records.
var Columns = []string{
	"rule", "quorum", "weight", "evict", "outside", "panel", "bar", "hostile", "seats",
	"members", "catch", "false-reject", "correlation", "family",
	"strategy", "reach", "attempts", "strict", "smears", "history",
	"items", "tasks", "overlap", "poison", "panel-catch", "trials", "seed",
}

// Values returns the settings that repeat this setup, with presets and defaults spelled out.
func (s *Setup) Values() Settings {
	p, pop := s.Params, s.Population
	v := Settings{"rule": p.Rule, "hostile": strconv.Itoa(p.Hostile), "members": "unlimited", "correlation": Number(pop.Correlation)}
	set := func(numbers map[string]int) {
		for name, n := range numbers {
			if n != 0 {
				v[name] = strconv.Itoa(n)
			}
		}
	}
	set(map[string]int{"quorum": p.Quorum, "weight": p.Weight, "evict": p.Evict, "outside": p.Outside, "panel": p.Panel, "bar": p.Bar, "members": pop.Voters()})
	if p.Rule == quorum.Panel {
		v["seats"] = strconv.Itoa(*cmp.Or(pop.Seats, &p.Hostile))
	}
	if f := pop.Families[0]; len(pop.Families) == 1 && f.Name == "" {
		v["catch"], v["false-reject"] = Number(f.Catch), Number(f.FalseReject)
	} else {
		var specs []string
		for _, f := range pop.Families {
			specs = append(specs, fmt.Sprintf("%s:%.0d:%s:%s", f.Name, f.Voters, Number(f.Catch), Number(f.FalseReject)))
		}
		v["family"] = strings.Join(specs, ";")
	}
	if s.Strategy != "" || s.Workload != nil {
		v["trials"], v["seed"] = strconv.FormatInt(s.Trials, 10), strconv.FormatUint(s.Seed, 10)
	}
	if s.Workload != nil {
		v.recordWorkload(s.Workload)
	}
	if s.Strategy != "" {
		v["strategy"] = s.Strategy
		set(map[string]int{"reach": s.Reach, "attempts": s.Attempts})
		for name, on := range map[string]bool{"strict": s.Strict, "smears": s.Smears, "history": s.history} {
			if on {
				v[name] = "true"
			}
		}
	}
	return v
}

// String spells settings as "name value" pairs in the usual order.
func (s Settings) String() string {
	var pairs []string
	for _, p := range Parameters {
		if value, ok := s[p.Name]; ok {
			pairs = append(pairs, p.Name+" "+value)
		}
	}
	return strings.Join(pairs, ", ")
}
