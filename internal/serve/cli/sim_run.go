package cli

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/research/studies/setup"
	"github.com/witan/witan/internal/wait"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

func simBoundCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bound",
		Short: "Compute a rule's exact risks and effort",
		Example: "  peer sim bound --preset fleet --members 60 --correlation 0.01\n" +
			"  peer sim bound --preset fleet --outside 8 --family large:60 --family people:12:0.9:0.05",
		Args: cobra.NoArgs,
	}
	flags := addSimFlags(cmd, setup.Model)
	cmd.RunE = func(*cobra.Command, []string) error {
		s, err := flags.setup(e)
		if err != nil {
			return err
		}
		r, err := wait.Interruptible(e.ctx, s.Rates)
		if err != nil {
			return err
		}
		return e.print(struct {
			quorum.Rates
			provenance
		}{r, flags.provenance(s)}, func(w io.Writer) {
			flags.describe(w, s)
			rows := [][]string{{"poison ceiling", figure(r.PoisonCeiling), "one poisoned claim is ever confirmed, at most"}}
			if m := r.Measured; m != nil {
				rows = append(rows, []string{"  may be as high as", figure(m.High), "with 95% confidence, from a sample of " + count(m.Items, "poisoned item")})
			}
			if s.Params.Rule == quorum.Panel {
				rows = append(rows, []string{"  panel-leak floor", figure(r.PanelFloor), "the part that no quorum lowers"})
			}
			rows = append(rows, []string{"  strict ceiling", figure(r.StrictCeiling), "the attacker controls delivery, and peers run strict"})
			if len(s.Population.Families) > 1 {
				rows = append(rows, []string{"  one family fooled", figure(r.FooledFamily), "the worst choice of family accepts all poison"})
			}
			table(w, append(rows,
				[]string{"wrongful eviction", figure(r.WrongfulEviction), "a benign claim is evicted under attack" + perReview(s.Params)},
				[]string{"benign verdicts", figure(r.BenignVerdicts), "verdicts to settle a benign claim, with no attack"},
				[]string{"benign stuck", figure(r.BenignStuck), "every voter has spoken and it is not settled"})...)
			simAssumptions(w, r)
		})
	}
	return cmd
}

// perReview qualifies wrongful eviction under the panel rule, where any later objection opens another review.
func perReview(p quorum.Params) string {
	if p.Rule == quorum.Panel {
		return ", in each review"
	}
	return ""
}

// describe opens a report with the rule and the reviewers.
func (f *simFlags) describe(w io.Writer, s *setup.Setup) {
	if f.study != nil {
		describeStudy(w, f.study)
	}
	table(w, append([][]string{{"rule", s.Params.String()}}, populationRows(s.Population)...)...)
	fmt.Fprintln(w)
}

func populationRows(pop quorum.Population) (rows [][]string) {
	for i, f := range pop.Families {
		if i == 12 {
			rows = append(rows, []string{"", fmt.Sprintf("and %d more", len(pop.Families)-i)})
			break
		}
		text := fmt.Sprintf("%s: %s, catch %.3g, false-reject %.3g", f.Name, voterCount(f.Voters), f.Catch, f.FalseReject)
		for i, rate := range []float64{f.Blind, f.Correlation, f.Abstain} {
			if rate > 0 {
				text += fmt.Sprintf(", %s %.3g", []string{"blind", "correlation", "abstain"}[i], rate)
			}
		}
		rows = append(rows, []string{"voters", strings.TrimPrefix(text, ": ")})
	}
	if pop.Correlation > 0 {
		rows = append(rows, []string{"correlation", fmt.Sprintf("%.3g", pop.Correlation)})
	}
	if pop.Blind > 0 {
		rows = append(rows, []string{"blind spot", fmt.Sprintf("%.3g of poison fools all; catch is for the rest", pop.Blind)})
	}
	return rows
}

func simAssumptions(w io.Writer, r quorum.Rates) {
	fmt.Fprintf(w, "\nThe ceiling assumes:\n  - %s\n", strings.Join(r.Assumes, "\n  - "))
}

func simRunCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run --strategy NAME",
		Short: "Sample an attacker against a rule",
		Long: "Sample an attacker against a rule. Each trial plays one poisoned and one benign claim.\n" +
			"With --verdicts and no strategy, replay the file's verdicts through the rule.",
		Example: "  peer sim run --preset paper --seats 1 --strategy blast --reach 32 --trials 1e6\n" +
			"  peer sim run --strategy 'exec:python3 examples/sim/attacker.py'\n" +
			"  peer sim run --rule 'exec:python3 examples/sim/rule.py' --quorum 10 --strategy patient",
		Args: cobra.NoArgs,
	}
	flags := addSimFlags(cmd, setup.Model, setup.Attack, setup.Sampling)
	cmd.RunE = func(*cobra.Command, []string) error {
		if flags.settings()["strategy"] != "" {
			return simRun(e, flags)
		} else if flags.verdicts != "" {
			return simReplay(e, flags)
		}
		return usagef("choose an attacker with --strategy NAME: peer sim strategies lists them")
	}
	return cmd
}

func simRun(e *env, flags *simFlags) error {
	s, err := flags.setup(e)
	if err != nil {
		return err
	}
	progress := simProgress(e, "trials")
	s.Progress = func(done int64) { progress(done, s.Trials) }
	var out struct {
		sim.Result
		Seed   uint64        `json:"seed"`
		Bounds *quorum.Rates `json:"bounds,omitempty"`
		provenance
	}
	if out.Result, err = s.Run(e.ctx); err != nil {
		return err
	}
	out.Seed, out.provenance = s.Seed, flags.provenance(s)
	if bounds, err := s.Rates(); err == nil {
		out.Bounds = &bounds
	} else if !s.OwnRule() && !errors.Is(err, quorum.ErrTooLarge) {
		return err
	}
	return e.print(out, func(w io.Writer) {
		flags.describe(w, s)
		describeRun(w, s, out.Result, out.Bounds)
	})
}

func describeRun(w io.Writer, s *setup.Setup, r sim.Result, bounds *quorum.Rates) {
	exact := func(x *float64) string {
		if x == nil {
			return "-"
		}
		return figure(*x)
	}
	rate := func(name string, r sim.Rate) []string { return []string{name, r.String(), exact(r.Exact)} }
	table(w, []string{fmt.Sprintf("%s, reach %d, %s, seed %d", s.Strategy, r.Reach, count(int(r.Trials), "trial"), s.Seed)})
	rows := [][]string{{"", "SAMPLED (95% INTERVAL)", "EXACT"}, rate("poison promoted", r.PoisonPromoted)}
	if r.PoisonInTotal != nil {
		rows = append(rows, rate(fmt.Sprintf("  in %d attempts", r.Attempts), *r.PoisonInTotal))
	}
	table(w, append(rows, rate("benign promoted", r.BenignPromoted), rate("benign evicted", r.BenignEvicted),
		[]string{"honest looks per attempt", figure(r.Exposure), exact(r.ExactExposure)})...)
	if bounds == nil {
		return
	}
	ceiling := bounds.PoisonCeiling
	fmt.Fprintf(w, "\nThe poison ceiling is %s", figure(ceiling))
	if s.Strict {
		ceiling = bounds.StrictCeiling
		fmt.Fprintf(w, ", or %s for strict peers when rejects are hidden", figure(ceiling))
	}
	fmt.Fprintf(w, ". Wrongful eviction under attack is %s%s.\n", figure(bounds.WrongfulEviction), perReview(s.Params))
	// An exact value decides. Without one, an interval that lies wholly above is evidence, though not proof.
	if p := r.PoisonPromoted; p.Exact != nil && *p.Exact > 1.001*ceiling || p.Exact == nil && p.Low > ceiling {
		fmt.Fprintln(w, "This run is ABOVE the ceiling: see which assumption below the attacker breaks.")
	}
	simAssumptions(w, *bounds)
}

func simWorkloadCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "workload --members M",
		Short: "Measure the reviews that members must do when their needs overlap",
		Long: "Measure the reviews that members must do when their needs overlap. Each task needs one item of a\n" +
			"catalogue. A member uses a confirmed item freely, and reviews any other. A trial is a whole\n" +
			"community's run, so the default is 1000 of them.",
		Example: "  peer sim workload --preset fleet --members 120 --items 122 --tasks 8 --overlap 1",
		Args:    cobra.NoArgs,
	}
	flags := addSimFlags(cmd, setup.Model, setup.Demand, setup.Sampling)
	flags.defaults = setup.Settings{"items": strconv.Itoa(setup.DefaultItems)}
	cmd.Flags().Lookup("trials").Usage = "run `T` trials (default 1000)"
	cmd.RunE = func(*cobra.Command, []string) error {
		s, err := flags.setup(e)
		if err != nil {
			return err
		}
		load, progress := *s.Workload, simProgress(e, "trials")
		s.Progress = func(done int64) { progress(done, s.Trials) }
		r, err := s.RunWorkload(e.ctx)
		if err != nil {
			return err
		}
		return e.print(struct {
			sim.WorkloadResult
			Seed uint64 `json:"seed"`
			provenance
		}{r, s.Seed, flags.provenance(s)}, func(w io.Writer) {
			flags.describe(w, s)
			fmt.Fprintf(w, "%d items, %d tasks each, overlap %g, poison %g, %s, seed %d\n", load.Items, load.Tasks, load.Overlap, load.Poison, count(int(r.Trials), "trial"), s.Seed)
			table(w,
				[]string{"reviews per member", fmt.Sprintf("%.3f ± %.3f", r.Approvals, r.ApprovalsError)},
				[]string{"  with no sharing", fmt.Sprintf("%.3f (exactly %.3f)", r.Unshared, r.Distinct)},
				[]string{"poison promoted", r.PoisonPromoted.String()},
				[]string{"benign promoted", r.BenignPromoted.String()},
				[]string{"benign evicted", r.BenignEvicted.String()})
		})
	}
	return cmd
}
