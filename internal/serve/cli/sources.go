package cli

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/importing"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
)

func init() { register(groupMemory, sourcesCommand) }

func sourcesCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sources [NAME]",
		Short: "List where the blocks came from, or one source's documents",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				return listDocuments(e, args[0])
			}
			sources, err := call(e, api.Sources, api.None{})
			if err != nil {
				return err
			}
			follows, err := call(e, api.Follows, api.None{})
			if err != nil {
				return err
			}
			return e.print(sources, func(w io.Writer) {
				for _, source := range sources {
					fmt.Fprintln(w, visible.Line(source, 0))
				}
				for _, job := range follows {
					e.notef("followed into %s: %s", job.Source, strings.Join(job.Paths, ", "))
				}
			})
		},
	}
	cmd.AddCommand(&cobra.Command{
		Use: "unfollow NAME", Short: "Stop following a source's files; its documents stay", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			source, err := resolveSource(e, args[0])
			if err != nil {
				return err
			}
			done, err := call(e, api.Unfollow, api.Named{Name: source})
			if err != nil {
				return err
			}
			return e.print(done, func(w io.Writer) { fmt.Fprintf(w, "No longer following %s.\n", visible.Line(source, 0)) })
		},
	})
	return cmd
}

func listDocuments(e *env, name string) error {
	source, err := resolveSource(e, name)
	if err != nil {
		return err
	}
	documents, err := call(e, api.Documents, api.SourceQuery{Source: source})
	if err != nil {
		return err
	}
	return e.print(documents, func(w io.Writer) {
		if len(documents) == 0 {
			e.notef("It has no documents. For its blocks, if it has any: peer list --source %s", shellWord(source))
			return
		}
		rows := [][]string{{"NAME", "TITLE", "SUBJECT", "SERVED", "WAITING"}}
		for _, d := range documents {
			served, waiting := "no", strings.TrimSpace(string(d.Change)+" "+shortBlockID(d.Pending))
			if d.Suspended {
				served = "no: see peer claims"
			} else if d.Version > 0 {
				served = fmt.Sprint("version ", d.Version)
			}
			if d.Rejected {
				waiting += " (rejected)"
			}
			rows = append(rows, []string{d.Name, gist(d.Title, 50), d.Subject, served, waiting})
		}
		table(w, rows...)
	})
}

// sourceFor names an import by its full path, or by the folder that holds all its paths, unless the owner
// named it. A bare file name would let confirming one project's README.md confirm another's.
// Files that are in a source already stay in it, or an edit would be served beside the text that it corrects.
func sourceFor(e *env, named string, paths []string) (string, error) {
	common := ""
	for _, path := range paths {
		if full, err := filepath.Abs(path); err == nil && path != "-" {
			common = importing.CommonFolder(common, full)
		}
	}
	if common = importing.Printable(common); common == "" {
		return cmp.Or(named, "stdin"), nil
	}
	holders, err := call(e, api.SourcesWith, api.PathQuery{Path: common})
	if err != nil {
		return "", err
	}
	if named == "" {
		// Several paths have a common folder, but need not be all of it.
		if len(holders) == 0 || slices.Contains(holders, common) || len(paths) > 1 && !filepath.IsAbs(holders[0]) {
			return common, nil
		}
		return slices.MaxFunc(holders, func(a, b string) int { return cmp.Compare(len(a), len(b)) }), nil
	}
	if named, err = resolveSource(e, named); err == nil && len(holders) > 0 && !slices.Contains(holders, named) && len(paths) == 1 {
		e.notef("warning: source %s has these files too, and goes on serving its version. To end that: peer supersede %s", holders[0], shellWord(holders[0]))
	}
	return named, err
}

// resolveSource lets the owner name a source that is a path by a relative
// path, or by its last parts. It returns any other name as it is.
func resolveSource(e *env, name string) (string, error) {
	if name = importing.Printable(name); name == "" {
		return "", nil
	}
	sources, err := call(e, api.Sources, api.None{})
	if err != nil || slices.Contains(sources, name) {
		return name, err
	}
	if full, err := filepath.Abs(name); err == nil && slices.Contains(sources, importing.Printable(full)) {
		return importing.Printable(full), nil
	}
	sources = slices.DeleteFunc(sources, func(source string) bool {
		return !filepath.IsAbs(source) || !strings.HasSuffix(source, string(filepath.Separator)+filepath.Clean(name))
	})
	switch len(sources) {
	case 0:
		return name, nil
	case 1:
		return sources[0], nil
	}
	return "", hint.With(fmt.Errorf("%d sources end in %q, such as %q and %q", len(sources), name, sources[0], sources[1]), "give more of the path")
}
