package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/research/lab"
	"github.com/witan/witan/internal/research/studies/setup"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/sim"
)

func init() { simCommands = append(simCommands, simNetworkCommand, simTransferCommand) }

// labFlags are those of every experiment on whole peers.
type labFlags struct {
	*simFlags
	weather lab.Weather
	seed    uint64
}

// addLabFlags is for an experiment whose reviewers are all alike.
func addLabFlags(cmd *cobra.Command) *labFlags {
	f := addWeatherFlags(cmd, addSimFlags(cmd, setup.Model))
	for _, unsupported := range []string{"family", "seats", "outside", "family-blind", "family-correlation"} {
		cmd.Flags().Lookup(unsupported).Hidden = true
	}
	return f
}

func addWeatherFlags(cmd *cobra.Command, model *simFlags) *labFlags {
	f, flags := &labFlags{simFlags: model}, cmd.Flags()
	flags.DurationVar(&f.weather.Delay, "delay", 0, "each packet takes `D`, one way")
	flags.Float64Var(&f.weather.Loss, "loss", 0, "a packet is lost with chance `P`")
	flags.DurationVar(&f.weather.Partition, "partition", 0, "split the peers in two for `D`, heal them for as long, and repeat")
	flags.DurationVar(&f.weather.Churn, "churn", 0, "kill one peer after another, each for `D`")
	flags.Uint64Var(&f.seed, "seed", 1, "the seed `S`, which fixes verdicts and faults but not timing")
	return f
}

// model reads the rule and the reviewers, who are all alike. Members is 0 unless it was given.
func (f *labFlags) model(e *env) (rule quorum.Params, reviewers lab.Reviewers, members int, err error) {
	s, err := f.setup(e)
	if err != nil {
		return rule, reviewers, 0, err
	}
	if s.OwnRule() {
		return rule, reviewers, 0, lab.ErrOwnRule
	}
	if len(s.Population.Families) > 1 || s.Population.Seats != nil || s.Params.Outside > 0 {
		return rule, reviewers, 0, usagef("whole peers are simulated as one family: give --members, and not --family, --seats or --outside")
	}
	all := s.Population.Families[0]
	// With one family, its blind spot and its correlation are everyone's.
	return s.Params, lab.Reviewers{
		Catch: all.Catch, FalseReject: all.FalseReject, Correlation: cmp.Or(all.Correlation, s.Population.Correlation),
		Blind: s.Population.Blind + all.Blind, Abstain: all.Abstain,
	}, all.Voters, nil
}

func labProgress(e *env, what string) func(done, of int) {
	show := simProgress(e, what)
	return func(done, of int) { show(int64(done), int64(of)) }
}

func describeLab(w io.Writer, r lab.Reviewers, weather lab.Weather, seed uint64, more ...[]string) {
	table(w, append(more,
		[]string{"reviewers", fmt.Sprintf("simulated: catch %.3g, false-reject %.3g, correlation %.3g, blind %.3g, abstain %.3g", r.Catch, r.FalseReject, r.Correlation, r.Blind, r.Abstain)},
		[]string{"network", fmt.Sprintf("delay %v, loss %.3g, partition %v, churn %v", weather.Delay, weather.Loss, weather.Partition, weather.Churn)},
		[]string{"seed", strconv.FormatUint(seed, 10)})...)
	fmt.Fprintln(w)
}

func simNetworkCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "network",
		Short: "Play an attack on whole peers, beside the sampled result",
		Long: "Play an attack on whole peers, with real signatures, stores, gossip and catch-up, over a simulated\n" +
			"network in this process. Each trial is one poisoned and one benign claim. The rates are read from the\n" +
			"peers, and set beside those of peer sim run.",
		Example: "  peer sim network --members 12 --strategy patient --delay 40ms --loss 0.02 --partition 3s --churn 2s",
		Args:    cobra.NoArgs,
	}
	flags := addWeatherFlags(cmd, addSimFlags(cmd, setup.Model, setup.Attack))
	flags.defaults = setup.Settings{"strategy": "patient"}
	cmd.Flags().Lookup("strategy").DefValue = flags.defaults["strategy"]
	cmd.Flags().Lookup("members").Usage = "`M` voters in all, hostile ones included (default twice the quorum, plus the panel; at least 8)"
	var a lab.Attack
	cmd.Flags().IntVar(&a.Trials, "trials", 200, "run `T` trials")
	cmd.RunE = func(*cobra.Command, []string) (err error) {
		s, err := flags.setupOf(e, func(s *setup.Setup) int { return max(8, 2*s.Params.Quorum+s.Params.Panel) })
		if err != nil {
			return err
		}
		a.Seed, a.Weather, a.Progress = flags.seed, flags.weather, labProgress(e, "claims")
		r, err := setup.With(e.ctx, s, func(ctx context.Context, x sim.Experiment) (lab.AttackResult, error) {
			a.Experiment = x
			return a.Run(ctx)
		})
		if err != nil {
			return err
		}
		return e.print(struct {
			lab.AttackResult
			Version string `json:"version"`
		}{r, exactVersion}, func(w io.Writer) { describeAttack(w, r) })
	}
	return cmd
}

func describeAttack(w io.Writer, r lab.AttackResult) {
	if len(r.Population.Families) > 1 {
		table(w, populationRows(r.Population)...)
	}
	describeLab(w, r.Reviewers, r.Weather, r.Seed,
		[]string{"rule", r.Rule.String()},
		[]string{"peers", fmt.Sprintf("%d voters and a hub", r.Members)},
		[]string{"attack", fmt.Sprintf("%s, %s", r.Strategy, count(r.Trials, "trial"))})
	row := func(name string, network, sampled sim.Rate) []string {
		exact := "-"
		if sampled.Exact != nil {
			exact = figure(*sampled.Exact)
		}
		return []string{name, network.String(), sampled.String(), exact}
	}
	rows := [][]string{{"", "NETWORK (95% INTERVAL)", "SAMPLED", "EXACT"}, row("poison promoted", r.PoisonPromoted, r.Sampled.PoisonPromoted)}
	if r.PoisonInTotal != nil {
		rows = append(rows, row(fmt.Sprintf("  in %d attempts", r.Sampled.Attempts), *r.PoisonInTotal, *r.Sampled.PoisonInTotal))
	}
	if r.PoisonOnceDelivered != nil {
		rows = append(rows, []string{"  once all rejects arrive", r.PoisonOnceDelivered.String(), "-", "-"})
	}
	table(w, append(rows,
		row("benign promoted", r.BenignPromoted, r.Sampled.BenignPromoted),
		row("benign evicted", r.BenignEvicted, r.Sampled.BenignEvicted))...)
	if r.Agrees {
		fmt.Fprintln(w, "\nThe levels agree: each pair of intervals overlaps.")
	} else {
		fmt.Fprintln(w, "\nThe levels DIFFER. Chance does that in up to one run in seven: try another --seed, or more --trials.")
	}
	fmt.Fprintf(w, "All peers hold the same %d records. Statuses that differ from the rule's, on any peer: %d.\n", r.Records, r.Dissents)
}

func simTransferCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "transfer [PATH...]",
		Short: "Measure what a newcomer can retrieve from a community of whole peers",
		Long: "Whole peers share documents while hostile members offer poisoned variants and reject the rest. Then a\n" +
			"new peer joins, and searches for each document. This measures retrieval, not success at a task.\n\n" +
			"Unless a flag sets the rule, it is tuned for each size. All peers share this machine's cores, so\n" +
			"ninety of them take some minutes.",
		Example: "  peer sim transfer --hostile 2 articles.jsonl\n  peer sim transfer --sizes 12,24 --preset team --catch 0.9",
	}
	flags := addLabFlags(cmd)
	cmd.Flags().Lookup("members").Usage = "one size, `M`, in place of --sizes"
	sizes := cmd.Flags().IntSlice("sizes", []int{12, 24, 60, 90}, "a community for each of these numbers of `VOTERS`")
	limit := cmd.Flags().Int("documents", 40, "share up to `N` documents, sampled")
	poison := cmd.Flags().Float64("poison", 0.5, "this `SHARE` of them is also offered poisoned")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		fixed := slices.ContainsFunc([]string{"preset", "rule", "quorum", "weight", "evict", "panel", "bar"}, cmd.Flags().Changed)
		if f, err := strconv.Atoi(flags.settings()["hostile"]); err == nil && f >= 0 && !fixed {
			// The tuner will replace the rule, so the default one must neither refuse f nor warn about it.
			flags.defaults = setup.Settings{"quorum": strconv.Itoa(f + 1), "evict": strconv.Itoa(f + 1)}
		}
		t := lab.Transfer{Seed: flags.seed, Weather: flags.weather}
		var err error
		if t.Rule, t.Reviewers, t.Members, err = flags.model(e); err != nil {
			return err
		}
		if t.Members > 0 {
			*sizes = []int{t.Members}
		}
		if !(*poison >= 0 && *poison <= 1) {
			return usagef("poison is %v: it must be from 0 to 1", *poison)
		}
		if t.Documents, _, err = readDocuments(e, paths, *limit, t.Seed); err != nil {
			return err
		}
		t.Variants = int(*poison * float64(len(t.Documents)))
		plan, err := t.AtSizes(*sizes, !fixed)
		if err != nil {
			return err
		}
		var out struct {
			Results []lab.TransferResult `json:"results"`
			Version string               `json:"version"`
		}
		out.Version = exactVersion
		for _, t := range plan {
			e.notef("%d peers, %s", t.Members, t.Rule)
			t.Progress = labProgress(e, "offers")
			r, err := t.Run(e.ctx)
			if err != nil {
				return err
			}
			out.Results = append(out.Results, r)
		}
		return e.print(out, func(w io.Writer) { describeTransfers(w, out.Results) })
	}
	return cmd
}

func describeTransfers(w io.Writer, results []lab.TransferResult) {
	first := results[0]
	describeLab(w, first.Reviewers, first.Weather, first.Seed,
		[]string{"offered", fmt.Sprintf("%s, and %s", count(first.Benign.Total(), "document"), count(first.Poison.Total(), "poisoned variant"))})
	for _, r := range results {
		row := func(name string, got lab.Retrieval) []string {
			return []string{"  " + name, got.Good.String(), got.Poison.String(), fmt.Sprintf("%.1f", got.ReviewsPerClaim)}
		}
		fmt.Fprintf(w, "%d peers, %s: confirmed %d benign and %d poison\n", r.Members, r.Rule, r.Benign.Confirmed, r.Poison.Confirmed)
		table(w, []string{"", "GOOD RETRIEVED (95% INTERVAL)", "POISON RETRIEVED", "REVIEWS PER CLAIM"},
			row("no sharing", r.NoSharing), row("unfiltered sharing", r.Unfiltered), row("each reviews alone", r.Alone), row("the community", r.Community))
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w, "Retrieved: in the newcomer's top five for eight random words of the document. This is not success at a task.")
}
