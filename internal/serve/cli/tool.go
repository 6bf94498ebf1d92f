package cli

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/extern/wrap"
	"github.com/witan/witan/internal/gate/profile"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
)

func init() { register(groupAgents, toolCommand) }

func toolCommand(e *env) *cobra.Command {
	var skipCheck bool
	list := &cobra.Command{
		Use: "list", Short: "List the wrapped tools, and what is wrong with their servers", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return listTools(e, !skipCheck) },
	}
	list.Flags().BoolVar(&skipCheck, "no-check", false, "do not contact the servers")
	return parent("tool", "Put MCP servers' tools, and agents' own functions, behind the gate", toolAddCommand(e), list, toolProfileCommand(e), toolSignInCommand(e),
		&cobra.Command{
			Use: "confirm SERVER", Short: "Read and confirm a server's tools again, after they changed", Args: cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error { return confirmServer(e, args[0]) },
		},
		&cobra.Command{
			Use: "remove SERVER", Short: "Stop a server and withdraw its tools", Args: cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error { return removeNamed(e, api.RemoveTools, args[0]) },
		})
}

func removeNamed(e *env, op api.Op[api.Named, api.Named], name string) error {
	removed, err := call(e, op, api.Named{Name: name})
	if err != nil {
		return err
	}
	return e.print(removed, func(w io.Writer) { fmt.Fprintf(w, "Removed %s.\n", removed.Name) })
}

func toolAddCommand(e *env) *cobra.Command {
	var (
		in                   registry.ToolSource
		profileName, project string
	)
	cmd := &cobra.Command{
		Use: "add SERVER [--profile FILE] [-- COMMAND... | --url URL]", Short: "Wrap an MCP server's tools, or declare functions",
		Long: "Shows you each tool's name, description and schema, and pins what you confirm. Output is\n" +
			"quarantined, and every argument goes to the gate unless a profile passes it or you mark it safe.\n" +
			"With only --profile, it replaces that server's profile or, if there is no such server, declares\n" +
			"functions that agents run in their own process.",
		Example: "  peer tool add files --profile filesystem -- mcp-server-filesystem .\n" +
			"  peer tool add mail --safe read_inbox --safe send.subject --env MAIL_KEY -- mail-server --stdio\n" +
			"  peer tool add shop --high refund --trust 'order.status=open|shipped' --url https://shop.example/mcp",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if len(args) > 1 && cmd.ArgsLenAtDash() != 1 {
				return usagef("give the server's name, then --, then its command")
			}
			in.Name, in.Spec.Command = args[0], args[1:]
			if profileName != "" {
				if in.Profile, err = readProfile(e, profileName, project); err != nil {
					return err
				}
			}
			if err := e.lend(in.Spec.Variables()...); err != nil {
				return err
			}
			before, err := serverNamed(e, in.Name)
			if err != nil {
				return err
			}
			if profileName != "" && len(args) == 1 && in.Spec.URL == "" {
				if in.Spec = before.Spec; reflect.ValueOf(in.Rules).IsZero() {
					in.Rules = before.Rules
				}
				if in.Profile.Partial && before.IsDeclared() {
					return usagef("the profile %s is for a server: give its command after --", profileName)
				}
				return wrapServer(e, in, before)
			}
			if err := in.Spec.Validate(); err != nil {
				return usageError{err}
			}
			if in.Spec.URL == "" {
				if in.Spec.Command[0], in.Spec.Dir, err = locate(in.Spec.Command[0]); err != nil {
					return err
				}
			}
			return wrapServer(e, in, before)
		},
	}
	f := cmd.Flags()
	f.StringVar(&profileName, "profile", "", "a `FILE` that says what each tool's parameters are for, or one that ships: "+strings.Join(profile.ShippedNames(), ", "))
	f.StringVar(&project, "project", "", "the `FOLDER` from which the profile's relative paths start (default: the current one)")
	f.StringSliceVar(&in.Rules.Safe, "safe", nil, "a `TOOL` or TOOL.PARAM that can do no harm with any value, and needs no review")
	f.StringSliceVar(&in.Rules.High, "high", nil, "a high-impact `TOOL`: by default a person confirms each call")
	f.StringArrayVar(&in.Rules.Trust, "trust", nil, "output that agents may read: `TOOL.FIELD=KIND` (number, bool, date, amount) or TOOL.FIELD=A|B")
	f.StringSliceVar(&in.Rules.Only, "only", nil, "wrap just this `TOOL`")
	f.StringVar(&in.Rules.Prefix, "prefix", "", "put this before each tool's name")
	f.StringArrayVar(&in.Spec.Env, "env", nil, "give the command a variable: `NAME` from the peer's environment, or NAME=VALUE")
	f.StringVar(&in.Spec.URL, "url", "", "a streamable HTTP server, in place of a command")
	f.StringArrayVar(&in.Spec.Headers, "header", nil, "send '`Name: value`' to the URL; ${VAR} is read from the peer's environment")
	signInFlags(f, &in.Spec.OAuth)
	f.DurationVar(&in.Spec.Timeout, "timeout", wrap.DefaultTimeout, "how long a start or a call may take")
	return cmd
}

// locate fixes a program and its folder now, since the peer has another PATH and folder.
func locate(program string) (path, dir string, err error) {
	if path, err = exec.LookPath(program); err != nil {
		return "", "", hint.With(err, "check that the server is installed, or give its full path")
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", "", err
	}
	dir, err = os.Getwd()
	return path, dir, err
}

// confirmServer wraps a server again, reached and ruled as it was before.
func confirmServer(e *env, name string) error {
	before, err := existingServer(e, name)
	if err != nil {
		return err
	}
	return wrapServer(e, registry.ToolSource{Name: name, Spec: before.Spec, Rules: before.Rules, Profile: profile.Spec{Text: before.Profile(), Partial: true}}, before)
}

// wrapServer shows a server's tools and their profile, and pins them if the owner agrees.
func wrapServer(e *env, in registry.ToolSource, before registry.ToolServer) error {
	proposal, tidy, err := inspectSignedIn(e, in)
	defer tidy()
	if err != nil {
		return err
	}
	if err := e.release(); err != nil {
		return err
	}
	confirmed := api.ConfirmedServer{ToolSource: in}
	for _, tool := range proposal.Tools {
		confirmed.Pins = append(confirmed.Pins, tool.Pin)
		showTool(e.stderr, tool, before.Tools)
		showProfile(e.stderr, tool, before.Tools)
		fmt.Fprintln(e.stderr)
	}
	explainNames(e.stderr, in.Name, proposal.Tools)
	for _, refused := range proposal.Refused {
		e.notef("Left out %q: %s", refused.Name, visible.Line(refused.Why, 0))
	}
	if len(proposal.TakenOver) > 0 {
		e.notef("These tools were another server's, so their accepts end and their waiting calls are cancelled: %s", strings.Join(proposal.TakenOver, ", "))
	}
	question, done := "Agents will read and trust the text above. Wrap %s?", "Wrapped %s from %s.\n"
	if (registry.ToolServer{Spec: in.Spec}).IsDeclared() {
		question, done = "Declare %s, which agents run in their own process?", "Declared %s as %s.\n"
	}
	if err := e.agree(fmt.Sprintf(question, count(len(proposal.Tools), "tool"))); err != nil {
		return err
	}
	added, err := call(e, api.AddTools, confirmed)
	if err == nil {
		err = noteEmptyLists(e, added.Tools)
	}
	if err != nil {
		return err
	}
	return e.print(struct {
		registry.ToolServer
		Refused []wrap.Refusal `json:"refused"`
	}{withoutSecrets(added), proposal.Refused}, func(w io.Writer) {
		fmt.Fprintf(w, done, count(len(added.Tools), "tool"), added.Name)
		adviseOnProfile(e, added)
	})
}

// showTool puts the server's words behind a bar, so that they cannot pass for ours.
func showTool(w io.Writer, tool wrap.Pinned, before []wrap.Pinned) {
	state := "new"
	if tool.Pin == "" { // a function, which has only the owner's own words
		fmt.Fprintf(w, "%s (a function) %s\n", tool.As, visible.Line(tool.Description, 0))
		return
	} else if i := slices.IndexFunc(before, func(old wrap.Pinned) bool { return old.Name == tool.Name }); i >= 0 && before[i].Pin == tool.Pin {
		fmt.Fprintf(w, "%s (unchanged; %s)\n", tool.As, describeRules(tool))
		return
	} else if i >= 0 {
		state = "CHANGED"
	}
	fmt.Fprintf(w, "%s (%s; %s)\n", tool.As, state, describeRules(tool))
	var schema bytes.Buffer
	_ = json.Indent(&schema, tool.Schema, "", "  ") // it was decoded from JSON
	text := strings.TrimSpace(tool.Description + "\n" + schema.String())
	for line := range strings.Lines(visible.Text(text)) {
		fmt.Fprintln(w, "  │", strings.TrimSuffix(line, "\n"))
	}
	for _, warning := range visible.Warnings(text) {
		fmt.Fprintln(w, "  WARNING:", warning)
	}
}

func describeRules(tool wrap.Pinned) string {
	rules := "sensitive"
	if tool.Profile.Effect != "" {
		rules = describeProfile(tool)
	} else if tool.Safe {
		rules = "safe"
	} else if tool.High {
		rules = "high impact"
	}
	if len(tool.SafeParams) > 0 && !tool.Safe {
		rules += " except " + strings.Join(tool.SafeParams, ", ")
	}
	for _, rule := range tool.Trust {
		rules += ", trusts " + rule.Path
	}
	return rules
}

func listTools(e *env, check bool) error {
	servers, err := call(e, api.Tools, api.ToolQuery{Check: check})
	if err != nil {
		return err
	}
	for i, s := range servers {
		servers[i] = withoutSecrets(s)
	}
	return e.print(servers, func(w io.Writer) {
		if len(servers) == 0 {
			e.notef("No server is wrapped. Add one with: peer tool add SERVER -- COMMAND")
		}
		for _, s := range servers {
			fmt.Fprintf(w, "%s: %s\n", s.Name, visible.Line(cmp.Or(s.Spec.String(), "functions in agents' own processes"), cellWidth))
			var rows [][]string
			for _, tool := range s.Tools {
				rows = append(rows, []string{"", tool.As, describeRules(tool), visible.Line(tool.Description, 60)})
			}
			table(w, rows...)
			explainNames(w, s.Name, s.Tools)
			for _, problem := range s.Problems {
				fmt.Fprintln(w, "  PROBLEM:", visible.Line(problem, 0))
			}
			if f := s.Failure; f != nil {
				fmt.Fprintf(w, "  last failure, in %s at %s: %s\n", f.Tool, f.Time.Local().Format(time.DateTime), visible.Line(f.Why, 0))
			}
		}
	})
}

// withoutSecrets keeps the names of variables and headers, and drops their values.
func withoutSecrets(s registry.ToolServer) registry.ToolServer {
	s.Spec.Env, s.Spec.Headers = namesOnly(s.Spec.Env, "="), namesOnly(s.Spec.Headers, ":")
	s.Spec.URL, _, _ = strings.Cut(s.Spec.URL, "?")
	return s
}

func namesOnly(entries []string, separator string) (names []string) {
	for _, entry := range entries {
		name, _, _ := strings.Cut(entry, separator)
		names = append(names, name)
	}
	return names
}
