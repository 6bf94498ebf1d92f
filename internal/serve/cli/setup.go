package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/serve/hosts"
	"github.com/witan/witan/internal/text/visible"
)

func init() { register(groupAgents, setupCommand, hookCommand) }

type setupFlags struct {
	hosts.Options
	project, dryRun bool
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
		Long: "Adds this peer to a host's MCP servers, allows its memory tools, adds the hooks that run \"peer hook\", and tells\n" +
			"the agent when to search, propose and flag. It shows the change and asks first, keeps the rest of each file, and is\n" +
			"safe to repeat. With --home, a second home is set up beside the first.",
		Example: "  peer setup claude-code\n  peer setup cursor --project --namespace billing\n  peer setup codex --undo",
		RunE: func(cmd *cobra.Command, args []string) error {
			host, ok := hosts.Find(strings.ToLower(strings.Join(args, "-")))
			if !ok {
				return usagef("name one host: %s", strings.Join(names, ", "))
			}
			if err := f.complete(e); err != nil {
				return err
			}
			survey := host.Survey(f.Options)
			f.keep(survey.Earlier, cmd.Flags().Changed)
			return setUp(e, host, f, survey)
		},
	}
	cmd.Flags().BoolVar(&f.project, "project", false, "for the project in this folder (default: for all your projects)")
	cmd.Flags().StringVar(&f.Namespace, "namespace", "", "where the agent writes, in every project; it also reads the default namespace")
	cmd.Flags().BoolVar(&f.ByProject, "by-project", false, "give each repository a namespace of its own (the default, unless the host was set up without it)")
	cmd.MarkFlagsMutuallyExclusive("namespace", "by-project")
	cmd.Flags().StringVar(&f.Subject, "subject", "", "whom the agent's conversations are about; what they store stays with that subject")
	cmd.Flags().Lookup("subject").Annotations = map[string][]string{emptyDrops: {}}
	cmd.Flags().BoolVar(&f.NoHooks, "no-hooks", false, "neither add memory to the context nor report prompts and tool output")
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
		f.Home = string(dir)
	}
	usual, _ := home.Usual() // with none, every server names its home
	f.UsualHome = string(usual)
	if f.Requests && f.project && !f.Undo { // whoever else gets the project's files has not agreed to this
		f.RequestsFor, err = whichPeer(e)
		return err
	}
	return nil
}

// keep leaves an earlier set-up where its memories are, unless the flags that were given move it.
func (f *setupFlags) keep(earlier *hosts.Place, given func(flag string) bool) {
	if earlier == nil {
		earlier = &hosts.Place{ByProject: true}
	}
	if !given("namespace") && !given("by-project") {
		f.Namespace, f.ByProject = earlier.Namespace, earlier.ByProject
	}
	if !given("subject") {
		f.Subject = earlier.Subject
	}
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

func setUp(e *env, host hosts.Host, f setupFlags, survey hosts.Survey) error {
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
		if !f.Undo && (survey.Earlier == nil || survey.Earlier.ByProject != f.ByProject) {
			if err := followHosts(e, host, f); err != nil {
				return err
			}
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
		case f.Undo && len(survey.Others) > 0:
			fmt.Fprintf(w, "%s no longer uses this home. Your memories are kept.\n", host.Title)
		case f.Undo:
			fmt.Fprintf(w, "%s no longer uses Witan. Your memories are kept.\n", host.Title)
		default:
			fmt.Fprintf(w, "%s is set up. %s\n", host.Title, strings.ReplaceAll(host.Next, hosts.FirstServer, survey.Server))
			if !host.HasRules(f.Options) {
				fmt.Fprintf(w, "It reads rules only from a project. To add them there, run: peer setup %s --project\n", host.Name)
			}
			fmt.Fprintln(w, "What the agent saves waits for you in: peer review")
		}
		if survey.Earlier != nil && !f.Undo && !f.ByProject && !f.project && f.Namespace == survey.Earlier.Namespace {
			fmt.Fprintf(w, "It keeps one memory for all projects, as before. To give each its own, run: peer setup %s --by-project\n", host.Name)
		}
		for _, other := range survey.Others {
			fmt.Fprintf(w, "The home %s stays set up. To take it out, name it with --home and add --undo.\n", visible.Line(other, 0))
		}
	})
}

// followHosts has the owner's commands go by project only if every host does, lest "peer remember"
// store what one of them never reads. An agent with a token has its own namespaces.
func followHosts(e *env, changed hosts.Host, f setupFlags) error {
	if os.Getenv("WITAN_TOKEN")+os.Getenv("WITAN_URL") != "" {
		return nil
	}
	byProject := f.ByProject && !slices.ContainsFunc(hosts.All, func(h hosts.Host) bool {
		earlier := h.Survey(f.Options).Earlier
		return h.Name != changed.Name && earlier != nil && !earlier.ByProject
	})
	if was, err := setting(e, home.ByProject); err != nil || was == byProject {
		return err
	}
	_, err := call(e, api.ChangeSetting, api.SettingChange{Key: home.ByProject.Key(), Value: new(strconv.FormatBool(byProject))})
	return err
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
