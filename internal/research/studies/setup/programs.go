package setup

import (
	"cmp"
	"context"
	"strings"

	"github.com/witan/witan/internal/research/studies/external"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

// command returns the program that a rule or a strategy names, if it names one.
func command(setting string) (string, bool) {
	command, ok := strings.CutPrefix(setting, "exec:")
	return strings.TrimSpace(command), ok
}

// OwnRule reports whether the rule is a program of the user's. It then has no ceiling, and no peer runs it.
func (s *Setup) OwnRule() bool {
	_, ok := command(s.Params.Rule)
	return ok
}

// rule reads the rule's parameters. A program gets them as they are given, with the preset's quorum and hostile.
func (p *parser) rule() (quorum.Params, error) {
	c := quorum.Change{
		Preset: p.Settings["preset"], Rule: strings.ToLower(p.Settings["rule"]),
		Quorum: p.whole("quorum"), Weight: p.whole("weight"), Evict: p.whole("evict"), Outside: p.whole("outside"),
		Panel: p.whole("panel"), Bar: p.whole("bar"), Hostile: p.whole("hostile"),
	}
	program, ok := command(p.Settings["rule"])
	switch {
	case !ok:
		return c.Apply(quorum.Params{})
	case program == "":
		p.fail("rule exec: needs a command, such as exec:./rule.py")
	case c.Outside != nil:
		p.fail("outside belongs to the rule margin: a rule's program is not told of families")
	}
	preset, err := quorum.Preset(c.Preset)
	return quorum.Params{
		Rule: p.Settings["rule"], Quorum: p.positive("quorum", preset.Quorum), Hostile: *cmp.Or(c.Hostile, &preset.Hostile),
		Weight: p.positive("weight", 0), Evict: p.positive("evict", 0), Panel: p.positive("panel", 0), Bar: p.positive("bar", 0),
	}, err
}

// With calls run with the experiment, while the programs of its rule and its attacker are running. If one
// of them fails, so does run's context, and that is the error.
func With[T any](ctx context.Context, s *Setup, run func(context.Context, sim.Experiment) (T, error)) (result T, err error) {
	e := s.Experiment
	var stop func()
	if program, ok := command(e.Params.Rule); ok {
		if ctx, e.Rule, stop, err = external.StartRule(ctx, program, e.Params); err != nil {
			return result, err
		}
		defer stop()
	}
	if program, ok := command(e.Strategy); ok {
		if ctx, e.Attacker, stop, err = external.Start(ctx, program, e.Params, s.history); err != nil {
			return result, err
		}
		defer stop()
	}
	result, err = run(ctx, e)
	return result, cmp.Or(context.Cause(ctx), err)
}

// Run samples the experiment.
func (s *Setup) Run(ctx context.Context) (sim.Result, error) {
	return With(ctx, s, func(ctx context.Context, e sim.Experiment) (sim.Result, error) { return sim.Run(ctx, e, s.Sampling) })
}

// RunWorkload samples the workload.
func (s *Setup) RunWorkload(ctx context.Context) (sim.WorkloadResult, error) {
	return With(ctx, s, func(ctx context.Context, e sim.Experiment) (sim.WorkloadResult, error) {
		w := *s.Workload
		w.Rule = e.Rule
		return sim.RunWorkload(ctx, w, s.Sampling)
	})
}

// Rates computes the rule's exact risks and effort. Its errors are those of [quorum.Params.Rates].
func (s *Setup) Rates() (quorum.Rates, error) {
	if s.OwnRule() {
		return quorum.Rates{}, invalid("no ceiling is known for a rule of your own: peer sim run --strategy patient gives exactly what that attacker achieves")
	}
	return s.Params.Rates(s.Population)
}
