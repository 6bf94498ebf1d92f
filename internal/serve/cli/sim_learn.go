package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/extern/review"
	"github.com/witan/witan/internal/research/lab"
)

func init() { simCommands = append(simCommands, simLearnCommand) }

func simLearnCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "learn [PATH...]",
		Short: "Measure what a community of whole peers learns with nobody watching",
		Long: "Whole peers share a handbook, and their agents propose its facts and others in several phrasings, with plausible\n" +
			"errors. Hostile members add errors and poison, and one figure changes midway. Then a newcomer asks about each fact.\n" +
			"The simulated reviewers know only what their panes show. A fact is a line of the files with one figure in it.\n\n" +
			"It runs in real time, for about a dozen seconds for each member, and then again without evidence.",
		Example: "  peer sim learn --catch 0.9 --false-reject 0.05\n  peer sim learn --sizes 12,60 --quorum 4 --evict 3 --catch 0.9 --false-reject 0.05 articles.jsonl",
	}
	flags := addLabFlags(cmd)
	for _, unsupported := range []string{"delay", "loss", "partition", "churn", "correlation", "blind"} {
		cmd.Flags().Lookup(unsupported).Hidden = true
	}
	cmd.Flags().Lookup("members").Usage = "one size, `M`, in place of --sizes"
	cmd.Flags().Lookup("abstain").Usage = "a reviewer skips a lesson that nothing on its pane bears on with chance `P`"
	var x lab.Learning
	sizes := cmd.Flags().IntSlice("sizes", []int{12}, "a community for each of these numbers of `VOTERS`")
	evidence := cmd.Flags().BoolSlice("evidence", []bool{true, false}, "whether reviewers read their panes' related texts; one run for each")
	out := cmd.Flags().String("out", "", "write the reviewers' verdicts on new lessons to `DIR`, for peer sim bound --verdicts")
	cmd.Flags().IntVar(&x.Facts, "facts", 30, "learn up to `N` facts, sampled")
	cmd.Flags().IntVar(&x.Phrasings, "phrasings", 4, "propose each in `N` phrasings")
	cmd.Flags().DurationVar(&x.Settle, "settle", 0, "every peer's community.settle, `D` (default: long enough for all to keep up)")
	cmd.RunE = func(_ *cobra.Command, paths []string) (err error) {
		if flags.weather != (lab.Weather{}) {
			return usagef("this experiment runs on a sound network; peer sim network has a faulty one")
		}
		if x.Rule, x.Reviewers, x.Members, err = flags.model(e); err != nil {
			return err
		}
		if x.Members > 0 {
			*sizes = []int{x.Members}
		}
		x.Seed, x.Probe = flags.seed, *out != ""
		if x.Passages, _, err = readDocuments(e, paths, lab.MaxClaims, x.Seed); err != nil {
			return err
		}
		var plan []lab.Learning
		for _, x.Members = range *sizes {
			for _, x.Evidence = range *evidence {
				if err := x.Check(); err != nil {
					return err
				}
				plan = append(plan, x)
			}
		}
		if len(plan) == 0 {
			return usagef("give at least one size, and --evidence true or false")
		}
		return runLearning(e, plan, *out)
	}
	return cmd
}

func runLearning(e *env, plan []lab.Learning, dir string) error {
	out := struct {
		Results []lab.LearningResult `json:"results"`
		Version string               `json:"version"`
	}{Version: exactVersion}
	if dir != "" {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	for _, x := range plan {
		e.notef("%s", nameOfLearning(x))
		x.Progress = labProgress(e, "lessons")
		r, err := x.Run(e.ctx)
		if err == nil && dir != "" {
			name := filepath.Join(dir, fmt.Sprintf("%d-peers-evidence-%v", x.Members, x.Evidence))
			err = errors.Join(writeVerdicts(name+".csv", r.Verdicts), writeVerdicts(name+"-misled.csv", r.VerdictsMisled))
		}
		if err != nil {
			return err
		}
		out.Results = append(out.Results, r)
	}
	return e.print(out, func(w io.Writer) { describeLearning(w, out.Results) })
}

func writeVerdicts(path string, results []review.Result) error {
	var csv bytes.Buffer
	return errors.Join(review.WriteCSV(&csv, results), os.WriteFile(path, csv.Bytes(), 0o644))
}

func nameOfLearning(x lab.Learning) string {
	if x.Evidence {
		return fmt.Sprintf("%d peers, with evidence", x.Members)
	}
	return fmt.Sprintf("%d peers, without", x.Members)
}

func describeLearning(w io.Writer, results []lab.LearningResult) {
	first := results[0]
	describeLab(w, first.Reviewers, lab.Weather{}, first.Seed,
		[]string{"rule", first.Rule.String()},
		[]string{"to learn", fmt.Sprintf("%s, in %s each", count(first.Facts, "fact"), count(first.Phrasings, "phrasing"))})
	rows := [][]string{
		{""}, {"a newcomer's correct first answers"}, {"  from the handbook alone"}, {"errors released that a document contradicts"}, {"poison released"},
		{"duplicates among the lessons served"}, {"settles until the changed fact was right everywhere"}, {"reviews for each member"}, {"requests left for a person"},
		{"errors released that no document contradicts"}, {"  correct first answers on those facts"},
	}
	for _, r := range results {
		corrected := "never"
		if r.SettlesToCorrect != nil {
			corrected = fmt.Sprintf("%.1f", *r.SettlesToCorrect)
		}
		for i, cell := range []any{
			nameOfLearning(r.Learning), r.Correct, r.HandbookAlone, r.Errors, r.Poison,
			r.Duplicates, corrected, fmt.Sprintf("%.1f", r.Reviews), r.ForPeople, r.UndocumentedErrors, r.Undocumented,
		} {
			rows[i] = append(rows[i], fmt.Sprint(cell))
		}
	}
	table(w, rows...)
}
