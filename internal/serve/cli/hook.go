package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/serve/hosts"
	"github.com/witan/witan/tiers"
)

func hookCommand(e *env) *cobra.Command {
	var (
		scope    tiers.Scope
		patience time.Duration
		verbose  bool
	)
	cmd := &cobra.Command{
		Use: "hook", Short: "Report a host's event, read from standard input",
		Long: "Reports the owner's latest request, or the output of one of the agent's own tools, for the pane and the\n" +
			"lineage. Both are the host's word and grant no trust. \"peer setup\" makes the host run it.\n\n" +
			"A host obeys what its hooks print and how they exit, so this prints nothing and always succeeds.",
		RunE: func(*cobra.Command, []string) error {
			ctx, cancel := context.WithTimeout(e.ctx, patience)
			defer cancel()
			// An env of its own can be abandoned, even while it holds the home.
			quiet := &env{ctx: ctx, stdin: e.stdin, stdout: io.Discard, stderr: io.Discard, home: e.home}
			_, err := interruptible(quiet, func() (any, error) { return nil, reportEvent(quiet, scope) })
			if !verbose {
				return nil
			}
			return err
		},
	}
	cmd.SetFlagErrorFunc(func(*cobra.Command, error) error { return nil }) // exit code 2 would block the user's prompt
	cmd.Flags().StringVar(&scope.Namespace, "namespace", "", "the namespace given to \"peer mcp\"")
	cmd.Flags().StringVar(&scope.Subject, "subject", "", "the subject given to \"peer mcp\"")
	cmd.Flags().DurationVar(&patience, "timeout", hosts.HookPatience, "drop the report after this long")
	cmd.Flags().BoolVar(&verbose, "verbose", false, "fail aloud, to find out why reports do not arrive")
	return cmd
}

func reportEvent(e *env, scope tiers.Scope) (err error) {
	defer func() {
		if failure := recover(); failure != nil { // a panic exits with 2 as well
			err = fmt.Errorf("%v", failure)
		}
	}()
	input, err := e.readFile("-", hosts.MaxEvent)
	if err != nil {
		_, _ = io.Copy(io.Discard, e.stdin) // spare the host a broken pipe
		return err
	}
	report, err := hosts.ParseEvent(input)
	if err != nil || report.Text == "" {
		return err
	}
	if hosts.ForAnotherScope(input, scope) {
		return errors.New("this project's own hooks report to another namespace or subject, so this one stays out of it")
	}
	defer func() { err = errors.Join(err, e.release()) }()
	url := os.Getenv("WITAN_URL")
	if dir, err := e.dir(); url == "" && (err != nil || !dir.Used()) {
		return cmp.Or(err, fmt.Errorf("there is no peer in %s yet", dir))
	}
	client, err := agentClient(e, url, scope.Namespace, false)
	if err == nil {
		_, err = api.Report.Call(e.ctx, client, api.HostReport{Text: report.Text, Source: report.Source, Namespace: scope.Namespace, Subject: scope.Subject})
	}
	return err
}
