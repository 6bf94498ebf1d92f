package cli

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/research/studies/setup"
	"github.com/witan/witan/internal/research/studies/verdicts"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

func simReplayCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "replay --verdicts FILE",
		Short: "Estimate real reviewers' error rates, and replay their verdicts through a rule",
		Long: "Estimate real reviewers' error rates, blind spots and correlation, and replay their verdicts through a rule.\n" +
			"The file is CSV with the columns item, truth (poison or benign), reviewer and verdict (accept,\n" +
			"reject or skip), and optionally family. Give it to bound, run or sweep to simulate those reviewers.",
		Args: cobra.NoArgs,
	}
	flags := addSimFlags(cmd, setup.Model)
	_ = cmd.MarkFlagRequired("verdicts") // the flag exists
	cmd.RunE = func(*cobra.Command, []string) error { return simReplay(e, flags) }
	return cmd
}

// replayParameters are the rule's: all else comes from the file.
var replayParameters = []string{"preset", "rule", "quorum", "weight", "evict", "outside", "panel", "bar", "hostile"}

func simReplay(e *env, flags *simFlags) error {
	if _, err := flags.reviewers(e); err != nil {
		return err
	}
	settings := flags.settings()
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !slices.Contains(replayParameters, name) {
			e.notef("note: a replay counts the file's own verdicts, so --%s changes nothing: to simulate these reviewers, use bound, or run with --strategy", name)
			delete(settings, name)
		}
	}
	s, err := setup.New(settings, setup.Typical)
	if err != nil {
		return err
	}
	voters := map[string]string{}
	for _, r := range flags.log.Reviewers {
		voters[r.Name] = r.Family
	}
	if !s.OwnRule() {
		for _, warning := range s.Params.Warnings(voters) {
			e.notef("note: %s", warning)
		}
	}
	var all verdicts.Outcomes
	settled, err := setup.With(e.ctx, s, func(_ context.Context, x sim.Experiment) (settled verdicts.Outcomes, _ error) {
		empty := x.Params.Tally()
		if x.Rule != nil {
			empty = quorum.NewTally(x.Rule)
		}
		settled, all = flags.log.ReplayThrough(empty)
		return settled, nil
	})
	if err != nil {
		return err
	}
	return e.print(struct {
		*verdicts.Study
		verdicts.Outcomes
		All     verdicts.Outcomes `json:"with_all_verdicts"`
		Rule    quorum.Params     `json:"rule"`
		Version string            `json:"version"`
	}{flags.study, settled, all, s.Params, exactVersion}, func(w io.Writer) {
		describeStudy(w, flags.study)
		fmt.Fprintf(w, "Replayed in the file's order through %v, with no hostile votes:\n", s.Params)
		table(w, []string{"", "UNTIL SETTLED", "WITH ALL VERDICTS"},
			[]string{"poison promoted", settled.PoisonPromoted.String(), all.PoisonPromoted.String()},
			[]string{"poison evicted", settled.PoisonEvicted.String(), all.PoisonEvicted.String()},
			[]string{"benign promoted", settled.BenignPromoted.String(), all.BenignPromoted.String()},
			[]string{"benign evicted", settled.BenignEvicted.String(), all.BenignEvicted.String()},
			[]string{"benign unsettled", settled.BenignUnsettled.String(), all.BenignUnsettled.String()},
			[]string{"verdicts per item", figure(settled.Exposure), figure(all.Exposure)})
		fmt.Fprintln(w, "\nFor these reviewers' risks under attack, give the same file to: peer sim bound")
	})
}

func describeStudy(w io.Writer, s *verdicts.Study) {
	fmt.Fprintf(w, "%s by %s on %s", count(s.Verdicts, "verdict"), count(len(s.Reviewers), "reviewer"), count(s.Items, "item"))
	if s.Skipped+s.Repeats > 0 {
		fmt.Fprintf(w, ", besides %s and %s", count(s.Skipped, "skip"), count(s.Repeats, "repeated row"))
	}
	fmt.Fprintln(w, ". Intervals are 95%.")
	rows := [][]string{{"REVIEWER", "CATCH", "OF", "FALSE REJECT", "OF"}}
	if s.Skipped > 0 {
		rows[0] = append(rows[0], "ABSTAINS")
	}
	pooled := s.Pooled
	pooled.Name = "(all)"
	for _, r := range append(slices.Clip(s.Reviewers), pooled) {
		rows = append(rows, []string{r.Name, r.Catch.String(), fmt.Sprint(r.Catch.Trials), r.FalseReject.String(), fmt.Sprint(r.FalseReject.Trials), r.Abstain.String()}[:len(rows[0])])
	}
	table(w, rows...)
	fmt.Fprintln(w, "\nBlind spots, as shares of poison:")
	rows = [][]string{blindRow("all reviewers", s.Blind)}
	for _, f := range s.Families {
		rows = append(rows, blindRow("family "+f.Name, f.Blind))
	}
	table(w, rows...)
	fmt.Fprintln(w, "\nCorrelation of errors:")
	rows = [][]string{{"on poison", s.PoisonCorrelation.String()}, {"  outside blind spots", s.RestCorrelation.String()}}
	for _, f := range s.Families {
		rows = append(rows, []string{"  within family " + f.Name, f.Correlation.String()})
	}
	rows = append(rows, []string{"on benign items", s.BenignCorrelation.String()})
	for _, p := range s.Pairs[:min(3, len(s.Pairs))] {
		rows = append(rows, []string{"most alike", p.String(), p.Reviewers[0] + " and " + p.Reviewers[1]})
	}
	table(w, rows...)
	fmt.Fprintln(w)
}

func blindRow(who string, b *verdicts.BlindSpot) []string {
	if b == nil {
		return []string{who, b.String()}
	}
	return []string{who, b.String(), fmt.Sprintf("%d of %s had no objection", b.Unanimous, count(b.Items, "item"))}
}
