package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/extern/wrap"
	"github.com/witan/witan/internal/gate/profile"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/textfile"
	"github.com/witan/witan/internal/text/visible"
)

// readProfile returns a profile that ships with the peer, or else the one in a file.
// A name is tried first, so that no file in a project can stand in for a shipped one.
func readProfile(e *env, name, project string) (spec profile.Spec, err error) {
	spec, shipped := profile.Shipped(name)
	if !shipped {
		data, err := e.readFile(name, profile.MaxText)
		if errors.Is(err, fs.ErrNotExist) {
			err = hint.With(err, "name a file, or a profile that ships: "+strings.Join(profile.ShippedNames(), ", "))
		}
		if err != nil {
			return spec, err
		}
		if spec.Text, err = textfile.Decode(data); err != nil || strings.TrimSpace(spec.Text) == "" {
			return spec, fmt.Errorf("%s: %w", name, cmp.Or(err, errors.New("the profile is empty; each tool needs a table such as [tools.send_email]")))
		}
		spec.Partial = false
	}
	folder, err := filepath.Abs(project)
	// Nobody means all that they own by leaving the flag out.
	if home, _ := os.UserHomeDir(); project != "" || folder != home && folder != filepath.Dir(folder) {
		spec.Project = folder
	}
	return spec, err
}

func toolProfileCommand(e *env) *cobra.Command {
	var draft bool
	cmd := &cobra.Command{
		Use: "profile SERVER", Short: "Print a server's profile, or a draft if it has none", Args: cobra.ExactArgs(1),
		Example: "  peer tool profile mail >mail.toml\n  peer tool add mail --profile mail.toml",
		RunE: func(_ *cobra.Command, args []string) error {
			server, err := existingServer(e, args[0])
			if err != nil {
				return err
			}
			out := struct {
				Profile string `json:"profile"`
				Draft   bool   `json:"draft"`
			}{Profile: server.Profile()}
			if out.Draft = (draft || out.Profile == "") && !server.IsDeclared(); out.Draft {
				out.Profile = server.Draft()
			}
			return e.print(out, func(w io.Writer) { fmt.Fprint(w, visible.Text(out.Profile)) })
		},
	}
	cmd.Flags().BoolVar(&draft, "draft", false, "print the draft even if it has a profile")
	return cmd
}

// serverNamed returns a server with no name if there is none of that one.
func serverNamed(e *env, name string) (registry.ToolServer, error) {
	servers, err := call(e, api.Tools, api.ToolQuery{})
	if i := slices.IndexFunc(servers, func(s registry.ToolServer) bool { return s.Name == name }); i >= 0 {
		return servers[i], nil
	}
	return registry.ToolServer{}, err
}

func existingServer(e *env, name string) (registry.ToolServer, error) {
	server, err := serverNamed(e, name)
	if err == nil && server.Name == "" {
		err = hint.With(fmt.Errorf("server %q is %w", name, registry.ErrUnregistered), "see which are with: peer tool list")
	}
	return server, err
}

// showProfile prints what the owner is about to allow a tool, and what its profile will no longer say.
func showProfile(w io.Writer, tool wrap.Pinned, before []wrap.Pinned) {
	now := profileLines(tool)
	for _, line := range now {
		fmt.Fprintln(w, "  profile:", line)
	}
	if i := slices.IndexFunc(before, func(old wrap.Pinned) bool { return old.Name == tool.Name }); i >= 0 {
		for _, line := range profileLines(before[i]) {
			if !slices.Contains(now, line) {
				fmt.Fprintln(w, "  NO LONGER:", line)
			}
		}
	}
}

func profileLines(tool wrap.Pinned) (lines []string) {
	if tool.Profile.Effect == "" {
		return nil
	}
	for line := range strings.Lines(profile.Entry{Profile: tool.Profile}.Keys()) {
		lines = append(lines, visible.Line(strings.TrimSpace(line), 0))
	}
	return lines
}

// noteEmptyLists names the lists that some tools draw on and that hold nothing, as a misspelt one does.
func noteEmptyLists(e *env, tools []wrap.Pinned) error {
	lists, err := call(e, api.Lists, api.ListQuery{})
	for _, l := range lists {
		isTaker := func(tool wrap.Pinned) bool {
			return slices.ContainsFunc(l.Targets, func(target string) bool { return strings.HasPrefix(target, tool.As+".") })
		}
		if len(l.Entries) == 0 && slices.ContainsFunc(tools, isTaker) {
			e.notef("The list %s is empty so far. Add to it with: peer remember VALUE --list %[1]s", l.Name)
		}
	}
	return err
}

func describeProfile(tool wrap.Pinned) string {
	p := tool.Profile
	words := string(p.Effect)
	if p.Private {
		words += ", private"
	}
	if len(p.Targets) > 0 {
		words += ", targets " + strings.Join(slices.Sorted(maps.Keys(p.Targets)), " ")
	}
	return words
}

// adviseOnProfile says how to spare the questions that tools without a profile will ask.
func adviseOnProfile(e *env, server registry.ToolServer) {
	bare := slices.DeleteFunc(slices.Clone(server.Tools), func(t wrap.Pinned) bool { return t.Profile.Effect != "" || t.Safe })
	if len(bare) > 0 {
		e.notef("With no profile, %s will ask about every new value. A draft is ready, and grants nothing until you confirm it:\n"+
			"  peer tool profile %s --draft >%[2]s.toml   # read and correct it\n  peer tool add %[2]s --profile %[2]s.toml", count(len(bare), "tool"), server.Name)
	}
}
