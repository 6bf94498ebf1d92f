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
	"github.com/witan/witan/internal/wait"
	"github.com/witan/witan/quorum"
)

func tuneCommand(e *env) *cobra.Command {
	var in member.TuneOptions
	var families []string
	var rates *rateFlags
	cmd := &cobra.Command{
		Use:   "tune",
		Short: "Propose a rule for these voters, with its exact risks and effort",
		Long: "Propose the rule that takes the least effort and meets the goal, or comes nearest to it. It changes\n" +
			"nothing. With no rates given it assumes models that catch 60% of poison and reject 13% of benign content.",
		Example: "  peer community tune --catch 0.9 --false-reject 0.02\n  peer community tune --voters 60 --hostile 2\n" +
			"  peer community tune --family qwen:60:0.6:0.13 --family people:8:0.9:0.02",
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			tuning, err := tune(e, in, families, rates)
			if err != nil {
				return err
			}
			return e.print(tuning, func(w io.Writer) { describeTuning(w, tuning) })
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&in.Voters, "voters", 0, "tune for `M` voters (default: the community's, or else those of --verdicts)")
	flags.StringArrayVar(&families, "family", nil, "a family of voters; repeat it for each. `SPEC` is "+setup.FamilySyntax)
	flags.Var(optionalInt(&in.Hostile), "hostile", "withstand `F` hostile voters (default: the charter's, or 1)")
	flags.Float64Var(&in.Ceiling, "ceiling", 0, "the poison ceiling to aim for (default 1e-4)")
	flags.Float64Var(&in.Eviction, "eviction", 0, "the wrongful eviction to aim for (default 1e-3)")
	flags.Float64Var(&in.Stuck, "stuck", 0, "the share of benign claims that may be left stuck (default 0.15)")
	flags.Float64Var(&in.Effort, "effort", 0, "the verdicts that a benign claim may take (default 60)")
	rates = addRateFlags(e, cmd)
	return cmd
}

func tune(e *env, in member.TuneOptions, families []string, rates *rateFlags) (t member.Tuning, err error) {
	if in.Reviewers = rates.stated; len(families) == 0 && !rates.measured() {
		return call(e, api.Tune, in)
	}
	voters := setup.Settings{}
	current, sizes, err := ruleAndVoters(e)
	if err != nil {
		return t, err
	}
	if len(sizes) > 0 && in.Voters == 0 {
		voters["family"] = setup.Families(sizes)
	}
	if study := rates.file.study; len(sizes)+len(families) == 0 && !study.InFamilies() {
		if len(study.Reviewers) == 1 && in.Voters == 0 {
			return t, usagef("the file has one reviewer: say how many such voters to tune for with --voters")
		}
		// Or each would be a family, and the rule would ask for outside support that their community lacks.
		voters["members"] = strconv.Itoa(len(study.Reviewers))
	}
	if len(families) > 0 {
		voters["family"] = strings.Join(families, ";")
	}
	if in.Voters != 0 {
		voters["members"] = strconv.Itoa(in.Voters)
	}
	pop, err := rates.population(voters)
	if err != nil {
		return t, err
	}
	return wait.Interruptible(e.ctx, func() (member.Tuning, error) { return in.Propose(pop, current) })
}

// ruleAndVoters returns the community's rule and its voters by family, or nil if the peer is in none.
func ruleAndVoters(e *env) (*quorum.Params, map[string]int, error) {
	status, err := call(e, api.Status, api.None{})
	if err != nil || status.Community == "" {
		return nil, nil, err
	}
	charter, errCharter := call(e, api.ShowCharter, api.None{})
	peers, errPeers := call(e, api.Members, api.None{})
	return &charter.Rule, member.FamilySizes(peers), cmp.Or(errCharter, errPeers)
}

func describeTuning(w io.Writer, t member.Tuning) {
	table(w, populationRows(t.Population)...)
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
