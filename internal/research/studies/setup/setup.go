package setup

import (
	"cmp"
	"strconv"
	"strings"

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

// New reads settings. Its errors wrap [quorum.ErrImpossible] and name the parameter.
func New(settings Settings, assumed Reviewers) (*Setup, error) {
	p := &parser{Settings: settings}
	s := &Setup{Preset: strings.ToLower(settings["preset"]), history: p.flag("history")}
	params, err := p.rule()
	s.Experiment = sim.Experiment{
		Params: params, Strategy: settings["strategy"],
		Reach: p.positive("reach", 0), Attempts: p.positive("attempts", 0), Strict: p.flag("strict"), Smears: p.flag("smears"),
	}
	s.Population = s.population(p, assumed)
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
	if s.OwnRule() {
		check.Rule = params.Machine() // it stands in for the program, and is never run
	}
	if program, external := command(s.Strategy); external && program == "" {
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
		load := *s.Workload
		load.Rule = check.Rule
		if err := load.Validate(); err != nil {
			return nil, err
		}
	}
	if !s.OwnRule() {
		s.warn()
	}
	return s, nil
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

// Columns names the parameters that [Setup.Values] records.
var Columns = []string{
	"rule", "quorum", "weight", "evict", "outside", "panel", "bar", "hostile", "seats",
	"members", "catch", "false-reject", "correlation", "family", "blind", "family-blind", "family-correlation", "abstain",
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
	if v.recordFamilies(pop.Families); pop.Blind > 0 {
		v["blind"] = Number(pop.Blind)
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
