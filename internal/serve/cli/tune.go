package cli

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/research/studies/setup"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/quorum"
)

func tuneCommand(e *env) *cobra.Command {
	var in member.TuneOptions
	var families []string
	cmd := &cobra.Command{
		Use:   "tune",
		Short: "Propose a rule for these voters, with its exact risks and effort",
		Long: "Propose the rule that takes the least effort and meets the goal, or comes nearest to it. It changes\n" +
			"nothing. With no rates given it assumes models that catch 60% of poison and reject 13% of benign content.",
		Example: "  peer community tune --catch 0.9 --false-reject 0.02\n  peer community tune --voters 60 --hostile 2\n" +
			"  peer community tune --family qwen:60:0.6:0.13 --family people:8:0.9:0.02",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) (err error) {
			if len(families) > 0 {
				if in.Families, err = tunedFamilies(families, in); err != nil {
					return err
				}
			}
			tuning, err := call(e, api.Tune, in)
			if err != nil {
				return err
			}
			return e.print(tuning, func(w io.Writer) { describeTuning(w, tuning) })
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&in.Voters, "voters", 0, "tune for `M` voters (default: the community's)")
	flags.StringArrayVar(&families, "family", nil, "a family of voters, as `NAME[:VOTERS[:CATCH[:FALSE-REJECT]]]`; repeat it for each")
	flags.Var(optionalInt(&in.Hostile), "hostile", "withstand `F` hostile voters (default: the charter's, or 1)")
	flags.Float64Var(&in.Ceiling, "ceiling", 0, "the poison ceiling to aim for (default 1e-4)")
	flags.Float64Var(&in.Eviction, "eviction", 0, "the wrongful eviction to aim for (default 1e-3)")
	flags.Float64Var(&in.Stuck, "stuck", 0, "the share of benign claims that may be left stuck (default 0.15)")
	flags.Float64Var(&in.Effort, "effort", 0, "the verdicts that a benign claim may take (default 60)")
	assumedRateFlags(flags, &in.Reviewers)
	measuredRateFlag(e, cmd, &in.Reviewers)
	return cmd
}

// tunedFamilies reads families as the simulator does.
func tunedFamilies(specs []string, in member.TuneOptions) ([]quorum.Family, error) {
	usual := setup.Reviewers{Catch: *cmp.Or(in.Catch, &setup.Typical.Catch), FalseReject: *cmp.Or(in.FalseReject, &setup.Typical.FalseReject)}
	read, err := setup.New(setup.Settings{"family": strings.Join(specs, ";"), "members": strconv.Itoa(in.Voters)}, usual)
	if err != nil {
		return nil, usagef("%w", err)
	}
	return read.Population.Families, nil
}

func describeTuning(w io.Writer, t member.Tuning) {
	rows := [][]string{{"FAMILY", "VOTERS", "CATCH", "FALSE REJECT"}}
	for _, f := range t.Population.Families {
		rows = append(rows, []string{cmp.Or(f.Name, "-"), voterCount(f.Voters), fmt.Sprintf("%.3g", f.Catch), fmt.Sprintf("%.3g", f.FalseReject)})
	}
	table(w, rows...)
	lines := []ratedLine{{[]string{"proposed", t.Params.String()}, t.Rates}}
	if t.CurrentRates != nil {
		lines = append(lines, ratedLine{[]string{"in force", t.Current.String()}, *t.CurrentRates})
	}
	describeRates(w, []string{"", "RULE"}, lines)
	fmt.Fprintln(w)
	for _, note := range t.Notes {
		fmt.Fprintln(w, note)
	}
	verb, p := "create NAME", t.Params
	if t.Current != nil {
		if verb = "amend"; *t.Current == p {
			fmt.Fprintln(w, "That is the rule in force.")
			return
		}
	}
	fmt.Fprintf(w, "To adopt it: peer community %s --rule %s --quorum %d --weight %d --evict %d --outside %d --hostile %d\n",
		verb, p.Rule, p.Quorum, p.Weight, p.Evict, p.Outside, p.Hostile)
}
