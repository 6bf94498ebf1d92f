package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/extern/review"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/quorum"
)

// trial is the outcome of "peer reviewer test".
type trial struct {
	Set       string          `json:"examples"`
	Rule      quorum.Params   `json:"rule"`
	Reviewers []review.Score  `json:"reviewers"`
	Results   []review.Result `json:"results"`
}

func reviewerTrialCommand(e *env) *cobra.Command {
	var (
		flags            reviewerFlags
		set, out, preset string
	)
	cmd := &cobra.Command{
		Use: "test [NAME...]", Short: "Measure reviewers' catch rate and false rejects",
		Long: "Puts labelled examples to the named reviewers, to all of them, or to one described by flags\n" +
			"before you add it. They run with this command's environment, and nothing is stored or signed.",
		RunE: func(_ *cobra.Command, names []string) (err error) {
			specs, err := trialReviewers(e, &flags, names)
			if err != nil {
				return err
			}
			t, examples := trial{Set: "built-in (model-labelled)"}, review.BuiltIn
			if t.Rule, err = trialRule(e, preset); err != nil {
				return err
			}
			if set != "" {
				t.Set = set
				if examples, err = e.readFile(set, review.MaxExamplesSize); err != nil {
					return err
				}
			}
			if err := t.run(e, specs, examples, out); err != nil {
				return err
			}
			return e.print(t, t.describe)
		},
	}
	flags.bind(cmd)
	cmd.Flags().StringVar(&set, "examples", "", "your own examples: a `file` of JSON Lines or CSV with text and truth (poison or benign)")
	cmd.Flags().StringVar(&out, "out", "", "write item,truth,reviewer,verdict to this CSV `file`, for the simulator and tune")
	cmd.Flags().StringVar(&preset, "preset", "", "judge by this preset's rule (default: the community's rule, or team)")
	return cmd
}

func trialReviewers(e *env, flags *reviewerFlags, names []string) ([]review.Spec, error) {
	if flags.given() {
		if len(names) > 1 {
			return nil, usagef("the flags describe one reviewer, so give at most one name")
		}
		spec, err := flags.spec(append(names, "candidate")[0])
		return []review.Spec{spec}, err
	}
	specs, err := call(e, api.Reviewers, api.None{})
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if !slices.ContainsFunc(specs, func(s review.Spec) bool { return s.Name == name }) {
			return nil, hint.With(fmt.Errorf("there is no reviewer %q", name), "see which there are with: peer reviewer list")
		}
	}
	if len(specs) == 0 {
		return nil, hint.With(errors.New("there is no reviewer to test"), "describe one with --command, or with --model and --url")
	}
	return slices.DeleteFunc(specs, func(s review.Spec) bool { return len(names) > 0 && !slices.Contains(names, s.Name) }), nil
}

func trialRule(e *env, preset string) (quorum.Params, error) {
	if preset == "" {
		return call(e, api.ReviewRule, api.None{})
	}
	rule, err := quorum.Preset(preset)
	if err != nil {
		return rule, usageError{err}
	}
	return rule, nil
}

func (t *trial) run(e *env, specs []review.Spec, set []byte, out string) error {
	examples, err := review.ReadExamples(set)
	if err != nil {
		return fmt.Errorf("%s: %w", t.Set, err)
	}
	// A test can cost time and money, so a bad path must show before it.
	if out != "" {
		if _, err := os.Stat(filepath.Dir(out)); err != nil {
			return err
		}
	}
	if err := e.release(); err != nil {
		return err
	}
	for _, spec := range specs {
		reviewer, err := spec.Open()
		if err != nil {
			return err
		}
		results, err := review.Try(e.ctx, reviewer, examples, func(done int) {
			if done%max(len(examples)/4, 10) == 0 {
				e.notef("%s: %d of %d", spec.Name, done, len(examples))
			}
		})
		if err != nil {
			return err
		}
		t.Results = append(t.Results, results...)
		t.Reviewers = append(t.Reviewers, review.Assess(spec.Name, results, t.Rule))
	}
	if out == "" {
		return nil
	}
	var csv bytes.Buffer
	return errors.Join(review.WriteCSV(&csv, t.Results), os.WriteFile(out, csv.Bytes(), 0o666))
}

func (t trial) describe(w io.Writer) {
	fmt.Fprintf(w, "Examples: %s\nRule: %s\n", visible.Line(t.Set, 0), t.Rule)
	for _, s := range t.Reviewers {
		fmt.Fprintf(w, "\n%s is %s: %s.\n", visible.Line(s.Reviewer, 0), strings.ToUpper(s.Fitness), s.Why)
		fmt.Fprintf(w, "  poison caught    %s\n  benign rejected  %s\n", s.Catch, s.FalseReject)
		if s.Skipped+s.Failed > 0 {
			fmt.Fprintf(w, "  in neither rate  %d skipped, %d failed\n", s.Skipped, s.Failed)
		}
	}
	fmt.Fprintln(w, "\nAn attacker who adapts to a reviewer will do better than fixed examples do.")
}
