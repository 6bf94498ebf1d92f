// Package cli is the peer command. Every command that touches a home is a
// client of the HTTP API, so it works the same whether or not a peer runs.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/witan/witan/internal/peer/attach"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
)

// The groups of the help page.
const (
	groupPeer      = "peer"
	groupMemory    = "memory"
	groupCommunity = "community"
	groupAgents    = "agents"
	groupResearch  = "research"
)

// A commandSet holds what builds each top-level command, by group.
type commandSet map[string][]func(*env) *cobra.Command

var commands = commandSet{}

// register adds top-level commands to a group. Call it from init.
func register(group string, build ...func(*env) *cobra.Command) {
	commands[group] = append(commands[group], build...)
}

// Main runs the command line and returns its exit code: 0 for success, 1 for
// failure and 2 for wrong usage.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	return (&env{ctx: ctx, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr, ownsProcess: true}).main(os.Args[1:])
}

// Run is Main with the given arguments and streams.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	return (&env{ctx: ctx, stdin: stdin, stdout: stdout, stderr: stderr}).main(args)
}

func (e *env) main(args []string) int {
	cmd, err := e.execute(args)
	if err == nil {
		return 0
	}
	code, problem := 1, api.Explain(err)
	if !e.began || isMisuse(err) {
		code, problem.Code, problem.Next = 2, "usage", cmp.Or(problem.Next, "see: "+cmd.CommandPath()+" --help")
	} else if e.ctx.Err() != nil && errors.Is(err, context.Canceled) {
		problem.Detail = "interrupted"
	}
	fmt.Fprintln(e.stderr, "peer:", visible.Text(strings.TrimSpace(problem.Detail)))
	if problem.Next != "" {
		fmt.Fprintln(e.stderr, "hint:", visible.Text(problem.Next))
	}
	return code
}

func (e *env) execute(args []string) (*cobra.Command, error) {
	root := newRoot(e, neededFor(args))
	root.SetArgs(append([]string{}, args...))
	cmd, err := root.ExecuteContextC(e.ctx)
	return cmd, errors.Join(err, e.release())
}

// neededFor spares the commands that hosts start the cost of building all the others.
func neededFor(args []string) commandSet {
	if len(args) > 0 {
		switch args[0] {
		case "hook":
			return commandSet{groupAgents: {hookCommand}}
		case "mcp":
			return commandSet{groupAgents: {mcpCommand}}
		case attach.BackgroundCommand:
			return commandSet{groupPeer: {backgroundCommand}}
		case "version":
			return commandSet{groupPeer: {versionCommand}}
		}
	}
	return commands
}

func newRoot(e *env, commands commandSet) *cobra.Command {
	root := &cobra.Command{
		Use:   "peer",
		Short: "Witan: a governed memory for AI agents",
		Long: "Witan is a governed memory for AI agents. What they read stays in quarantine until\n" +
			"a reviewer or a community confirms it.\n\nSee it work with \"peer demo\", or start a peer with \"peer up\".",
		Version:       thisBuild.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetIn(e.stdin)
	root.SetOut(e.stdout)
	root.SetErr(e.stderr)
	flags := root.PersistentFlags()
	flags.StringVar(&e.home, "home", "", "the peer's folder (default $WITAN_HOME, or witan in your state directory)")
	flags.BoolVar(&e.json, "json", false, "print one JSON value")
	flags.BoolVarP(&e.yes, "yes", "y", false, "answer yes for the owner")
	_ = root.MarkPersistentFlagDirname("home") // the flag exists
	for _, group := range []*cobra.Group{
		{ID: groupPeer, Title: "A peer:"},
		{ID: groupMemory, Title: "The owner's memory:"},
		{ID: groupCommunity, Title: "The community:"},
		{ID: groupAgents, Title: "Agents:"},
		{ID: groupResearch, Title: "Experiments:"},
	} {
		if len(commands[group.ID]) > 0 {
			root.AddGroup(group)
		}
		for _, build := range commands[group.ID] {
			cmd := build(e)
			cmd.GroupID = group.ID
			root.AddCommand(cmd)
		}
	}
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		prepare(e, cmd)
	}
	root.SetFlagErrorFunc(explainFlagError)
	root.InitDefaultHelpCmd()
	if help, _, err := root.Find([]string{"help"}); err == nil {
		help.Args = knownTopic
	}
	return root
}

// prepare makes every error before a command's RunE count as wrong usage, and
// makes a mistyped subcommand one.
func prepare(e *env, cmd *cobra.Command) {
	for _, sub := range cmd.Commands() {
		prepare(e, sub)
	}
	if cmd.Args != nil {
		cmd.Args = withUsage(cmd.Args)
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if valid := flagChecks[flag.Name]; valid != nil {
			check(flag, valid)
		}
	})
	run := cmd.RunE
	if !cmd.Runnable() {
		run = func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usagef("unknown command %q for %q", args[0], cmd.CommandPath())
			}
			return cmd.Help()
		}
	}
	if run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			e.began = true
			if err := checkSubject(cmd); err != nil {
				return err
			}
			if err := resolveProject(e, cmd); err != nil {
				return err
			}
			return redirect(run(cmd, args), args)
		}
	}
}

// parent returns a command that only holds others.
func parent(use, short string, subs ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short}
	cmd.AddCommand(subs...)
	return cmd
}
