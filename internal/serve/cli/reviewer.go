package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/extern/llm"
	"github.com/witan/witan/internal/extern/review"
	"github.com/witan/witan/internal/serve/api"
)

func init() { register(groupAgents, reviewerCommand) }

func reviewerCommand(e *env) *cobra.Command {
	return parent("reviewer", "Let a command or a model answer at the gate", reviewerAddCommand(e), reviewerTrialCommand(e),
		&cobra.Command{
			Use: "list", Short: "List the automatic reviewers", Args: cobra.NoArgs,
			RunE: func(*cobra.Command, []string) error { return listReviewers(e) },
		},
		&cobra.Command{
			Use: "remove NAME", Short: "Stop asking a reviewer", Args: cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error { return removeNamed(e, api.RemoveReviewer, args[0]) },
		})
}

// reviewerFlags describe a reviewer.
type reviewerFlags struct {
	command review.Command
	model   llm.Endpoint
	timeout time.Duration
}

func (r *reviewerFlags) bind(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&r.command.Line, "command", "", "a shell command that reads a pane as JSON and prints accept, reject or skip")
	f.StringArrayVar(&r.command.Env, "env", nil, "give the command a variable: `NAME` from the peer's environment, or NAME=VALUE")
	f.StringVar(&r.model.Model, "model", "", "a model's name, as its server knows it")
	f.StringVar(&r.model.URL, "url", "", "the model's API, such as http://127.0.0.1:11434/v1 or https://api.anthropic.com")
	f.StringVar(&r.model.API, "api", "", "openai or anthropic (default: by the URL)")
	f.StringVar(&r.model.KeyEnv, "key-env", "", "the `variable` that holds the key (default: OPENAI_API_KEY or ANTHROPIC_API_KEY, for their own hosts)")
	f.IntVar(&r.model.PerMinute, "per-minute", 0, "the most requests to send the model a minute (default: no limit)")
	f.DurationVar(&r.timeout, "timeout", 0, "how long one answer may take (default: 30s for a command, 2m for a model)")
	cmd.MarkFlagsRequiredTogether("model", "url")
	for _, modelFlag := range []string{"model", "api", "key-env", "per-minute"} {
		cmd.MarkFlagsMutuallyExclusive("command", modelFlag)
	}
	cmd.MarkFlagsMutuallyExclusive("env", "model")
}

func (r *reviewerFlags) given() bool { return r.command.Line != "" || r.model.Model != "" }

func (r *reviewerFlags) spec(name string) (spec review.Spec, err error) {
	spec.Name, r.command.Timeout, r.model.Timeout = name, r.timeout, r.timeout
	if r.model.Model != "" {
		spec.Model = &r.model
	} else {
		spec.Command = &r.command
		r.command.Dir, err = os.Getwd()
	}
	if _, err := spec.Open(); err != nil {
		return spec, usageError{err}
	}
	return spec, err
}

func reviewerAddCommand(e *env) *cobra.Command {
	var (
		flags reviewerFlags
		in    api.NewReviewer
	)
	cmd := &cobra.Command{
		Use: "add NAME (--command CMD | --model MODEL --url URL)", Short: "Add a reviewer; several must all agree", Args: cobra.ExactArgs(1),
		Example: "  peer reviewer add rules --command ./check-pane\n  peer reviewer add judge --model llama3.2 --url http://127.0.0.1:11434/v1",
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if in.Spec, err = flags.spec(args[0]); err != nil {
				return err
			}
			if err := e.lend(in.Variables()...); err != nil {
				return err
			}
			added, err := call(e, api.AddReviewer, in)
			if err != nil {
				return err
			}
			return e.print(added, func(w io.Writer) {
				fmt.Fprintf(w, "Added %s. See how well it reviews with: peer reviewer test %[1]s\n", added.Name)
			})
		},
	}
	flags.bind(cmd)
	cmd.MarkFlagsOneRequired("command", "model")
	cmd.Flags().BoolVar(&in.NoCheck, "no-check", false, "add a model without first asking it a question")
	return cmd
}

func listReviewers(e *env) error {
	specs, err := call(e, api.Reviewers, api.None{})
	if err != nil {
		return err
	}
	rows := [][]string{{"NAME", "KIND", "RUNS"}}
	for _, s := range specs {
		if s.Model != nil {
			s.Model.URL, _, _ = strings.Cut(s.Model.URL, "?")
			rows = append(rows, []string{s.Name, "model", s.Model.String()})
		} else {
			s.Command.Env = namesOnly(s.Command.Env, "=")
			rows = append(rows, []string{s.Name, "command", s.Command.Line})
		}
	}
	return e.print(specs, func(w io.Writer) {
		if len(specs) == 0 {
			e.notef("There is no automatic reviewer, so everything waits for you in: peer review")
			return
		}
		table(w, rows...)
	})
}
