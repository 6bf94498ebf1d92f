package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/serve/hosts"
	"github.com/witan/witan/internal/text/visible"
)

func init() { register(groupAgents, setupCommand, hookCommand) }

type setupFlags struct {
	hosts.Options
	project, dryRun    bool
	namespace, subject string
}

func setupCommand(e *env) *cobra.Command {
	var (
		f     setupFlags
		names []string
	)
	for _, h := range hosts.All {
		names = append(names, h.Name)
	}
	cmd := &cobra.Command{
		Use: "setup HOST", Short: "Connect a coding agent: " + strings.Join(names, ", "), ValidArgs: names,
		Long: "Adds this peer to a host's MCP servers, adds the hooks that run \"peer hook\", and tells the agent when to\n" +
			"search, propose and flag. It shows the change and asks first, keeps the rest of each file, and is safe to repeat.",
		Example: "  peer setup claude-code\n  peer setup cursor --project --namespace billing\n  peer setup codex --undo",
		RunE: func(_ *cobra.Command, args []string) error {
			host, ok := hosts.Find(strings.ToLower(strings.Join(args, "-")))
			if !ok {
				return usagef("name one host: %s", strings.Join(names, ", "))
			}
			if err := f.complete(e); err != nil {
				return err
			}
			return setUp(e, host, f)
		},
	}
	cmd.Flags().BoolVar(&f.project, "project", false, "for the project in this folder (default: for all your projects)")
	cmd.Flags().StringVar(&f.namespace, "namespace", "", "where the agent writes; it also reads the default namespace")
	cmd.Flags().StringVar(&f.subject, "subject", "", "whom the agent's conversations are about; what they store stays with that subject")
	cmd.Flags().BoolVar(&f.NoHooks, "no-hooks", false, "do not report prompts and tool output")
	cmd.Flags().BoolVar(&f.Requests, "prompts-as-requests", false, "let a target that you name in a prompt pass unasked, in that session (claude-code and codex)")
	cmd.MarkFlagsMutuallyExclusive("prompts-as-requests", "no-hooks")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "only show the change")
	cmd.Flags().BoolVar(&f.Undo, "undo", false, "take out what was set up")
	return cmd
}

// complete works out where the files are, and how the host is to start peer.
func (f *setupFlags) complete(e *env) (err error) {
	if f.project {
		f.Project, err = os.Getwd()
	} else {
		f.UserHome, err = os.UserHomeDir()
	}
	if err != nil {
		return err
	}
	if f.Program, err = program(f.project); err != nil && !f.Undo {
		return err
	}
	// Hosts start servers with few of the shell's variables, so the home is spelled
	// out. A project's files are shared, and name it only if it is not the usual one.
	if !f.project || e.home+os.Getenv("WITAN_HOME")+os.Getenv("XDG_STATE_HOME") != "" {
		dir, err := e.dir()
		if err != nil {
			return err
		}
		f.Flags = []string{"--home", string(dir)}
	}
	if f.namespace != "" {
		f.Flags = append(f.Flags, "--namespace", f.namespace)
	}
	if f.subject != "" {
		f.Flags = append(f.Flags, "--subject", f.subject)
	}
	if f.Requests && f.project && !f.Undo { // whoever else gets the project's files has not agreed to this
		f.RequestsFor, err = whichPeer(e)
		return err
	}
	return nil
}

// whichPeer names the peer that the hooks report to, by its URL or its id.
func whichPeer(e *env) (string, error) {
	if url := os.Getenv("WITAN_URL"); url != "" {
		return url, nil
	}
	if err := e.needPeer(); err != nil {
		return "", err
	}
	status, err := call(e, api.Status, api.None{})
	return fmt.Sprint(status.ID), err
}

// program prefers the name on the PATH, which outlives an upgrade. An editor's
// PATH is not the shell's, so only a project's shared files leave the folder out.
func program(shared bool) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	if found, err := exec.LookPath("peer"); err == nil && sameFile(found, self) {
		if shared {
			return "peer", nil
		}
		return filepath.Abs(found)
	}
	if strings.Contains(filepath.ToSlash(self), "/go-build") {
		return "", hint.With(errors.New("this peer was built by \"go run\", and will be gone when the host looks for it"), "install it first: go install ./cmd/peer")
	}
	return self, nil
}

func sameFile(a, b string) bool {
	first, errA := os.Stat(a)
	second, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(first, second)
}

func setUp(e *env, host hosts.Host, f setupFlags) error {
	changes, err := host.Plan(f.Options)
	if err != nil {
		return err
	}
	applying := len(changes) > 0 && !f.dryRun
	if applying {
		describeChanges(e.stderr, changes)
		if f.Requests && !f.Undo {
			e.notef("Each prompt that you type will be a request: a target that it names needs no review, until your next prompt.\n%s", host.Pastes)
		}
		if err := e.agree("Change " + count(len(changes), "file") + "?"); err != nil {
			return err
		}
		// A running host may have rewritten its files while the owner read.
		if changes, err = host.Plan(f.Options); err != nil {
			return err
		}
		if err := hosts.Apply(changes); err != nil {
			return err
		}
	}
	result := struct {
		Host    string         `json:"host"`
		Applied bool           `json:"applied"`
		Changes []hosts.Change `json:"changes"`
	}{host.Name, applying, changes}
	return e.print(result, func(w io.Writer) {
		switch {
		case len(changes) == 0 && f.Undo:
			fmt.Fprintf(w, "Nothing to undo for %s here. A project's set-up is undone in its folder, with --project.\n", host.Title)
		case len(changes) == 0:
			fmt.Fprintf(w, "%s is set up already.\n", host.Title)
		case f.dryRun:
			describeChanges(w, changes)
		case f.Undo:
			fmt.Fprintf(w, "%s no longer uses Witan. Your memories are kept.\n", host.Title)
		default:
			fmt.Fprintf(w, "%s is set up. %s\n", host.Title, host.Next)
			if !host.HasRules(f.Options) {
				fmt.Fprintf(w, "It reads rules only from a project. To add them there, run: peer setup %s --project\n", host.Name)
			}
			fmt.Fprintln(w, "What the agent saves waits for you in: peer review")
		}
	})
}

func describeChanges(w io.Writer, changes []hosts.Change) {
	for _, c := range changes {
		fmt.Fprintf(w, "%s %s\n", c.Action, visible.Line(c.Path, 0))
		for _, h := range c.Hunks {
			if c.Action == hosts.Edit {
				fmt.Fprintf(w, "@ line %d\n", h.Line)
			}
			for _, side := range [][2]string{{"-", h.Removed}, {"+", h.Added}} {
				for line := range strings.Lines(side[1]) {
					fmt.Fprintln(w, side[0], visible.Text(strings.TrimSuffix(line, "\n")))
				}
			}
		}
		fmt.Fprintln(w)
	}
}
