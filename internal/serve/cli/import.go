package cli

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/importing"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/importer"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/tiers"
)

func init() { register(groupMemory, importCommand) }

// An importCall is what "peer import" was asked to do.
type importCall struct {
	importing.Job
	list, column string
	follow       bool
}

func importCommand(e *env) *cobra.Command {
	var in importCall
	cmd := &cobra.Command{
		Use:   "import PATH...",
		Short: "Bring files or folders into quarantine, or bring a source up to date",
		Long: "Read files or folders as untrusted documents. No agent can read them until they are confirmed.\n" +
			"Importing again finds what was changed, renamed or deleted, and the old versions are served until you\n" +
			"confirm that. \"-\" is standard input, which only ever adds.",
		Example: "  peer import docs/ CLAUDE.md\n  peer import handbook/ --source handbook --follow\n  curl -s https://example.com/faq.md | peer import - --source faq",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) (err error) {
			if in.Paths = paths; in.follow && slices.Contains(paths, "-") {
				return usagef("standard input cannot be followed")
			}
			if in.column != "" && in.list == "" {
				return usagef("--column is for a list; name one with --list")
			}
			if err := (importer.Options{Encoding: in.Encoding}).Check(); err != nil {
				return usagef("%v", err)
			}
			if in.Source, err = sourceFor(e, in.Source, paths); err != nil {
				return err
			}
			return in.run(e)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&in.Source, "source", "", "the `NAME` to confirm or revoke it all by (default: its full path)")
	flags.StringVar(&in.Namespace, "namespace", "", "store it in this namespace (default: the one that an export names, or \"default\")")
	flags.StringVar(&in.Subject, "subject", "", "the subject of the documents that name none")
	flags.StringVar(&in.list, "list", "", "read each line as one entry for the list of this `NAME`")
	flags.StringVar(&in.column, "column", "", "with --list, read the column of a table that has this `HEADING`, or this number if there is no header")
	flags.StringVar(&in.Encoding, "encoding", "", "the `NAME` of the files' encoding, such as windows-1252 (default: UTF-8, or as a byte-order mark says)")
	flags.BoolVar(&in.Append, "append", false, "keep what the files no longer have")
	flags.BoolVar(&in.follow, "follow", false, "import again whenever the files change, while the peer runs; peer sources unfollow ends that")
	cmd.MarkFlagsMutuallyExclusive("follow", "list")
	return cmd
}

func (in importCall) run(e *env) error {
	documents := in.Read(e.stdin)
	if in.list != "" {
		documents = entriesOf(e, in.Paths, in.column, in.Encoding)
	}
	progress := e.progress("importing")
	report, err := importing.Run(e.ctx, importStore{e}, in.Job, documents, func(r importing.Report) { progress.set(count(len(r.Blocks), "block")) })
	if progress.done(); err != nil {
		if len(report.Blocks) > 0 {
			e.notef("%s were stored; importing again adds only the rest", count(len(report.Blocks), "block"))
		}
		return err
	}
	if err := in.report(e, report); err != nil || !in.follow {
		return err
	}
	return in.startFollowing(e)
}

func (in importCall) startFollowing(e *env) (err error) {
	for i, path := range in.Paths {
		if in.Paths[i], err = filepath.Abs(path); err != nil {
			return err
		}
	}
	if _, err := call(e, api.Follow, in.Job); err != nil {
		return err
	}
	e.notef("Following it while a peer runs. Each change waits for you in: peer review")
	return nil
}

// importStore lets go of the home after each write: what feeds the next may be another command that needs it.
type importStore struct{ *env }

func storing[In, Out any](s importStore, op api.Op[In, Out], in In) (Out, error) {
	out, err := call(s.env, op, in)
	return out, errors.Join(err, s.release())
}

func (s importStore) BeginImport(source string, scope tiers.Scope) (keeper.Begun, error) {
	return storing(s, api.BeginImport, api.ImportSource{Source: source, Scope: scope})
}

func (s importStore) ImportDocuments(batch keeper.Batch) (gate.Imported, error) {
	return storing(s, api.ImportDocuments, batch)
}

func (s importStore) EndImport(sweep keeper.Sweep) (keeper.Changes, error) {
	return storing(s, api.EndImport, sweep)
}

func (in importCall) report(e *env, r importing.Report) error {
	const listed = 20
	var refused []error
	parts := 0
	for _, s := range r.Skipped {
		// Printing spells out all else, and a line end could forge a message.
		if what := strings.ReplaceAll(s.Where+": "+s.Why, "\n", `\n`); s.Whole {
			refused = append(refused, errors.New("could not import "+what))
		} else if parts++; parts <= listed {
			e.notef("skipped %s", what)
		}
	}
	if parts > listed {
		e.notef("skipped %d more, which --json lists", parts-listed)
	}
	if r.Beside.Prefix != "" {
		e.notef("The source has other files from elsewhere, and keeps them. These are named %s…", r.Beside.Prefix)
	}
	found := len(r.Blocks)+r.Revoked > 0 || r.Waiting != keeper.Changes{}
	err := e.print(r, func(w io.Writer) {
		if found {
			in.describe(w, r)
		}
	})
	switch {
	case err != nil:
		return err
	case refused != nil:
		return hint.With(errors.Join(refused...), "mend that and import again, which adds only what is missing")
	case !found:
		return errors.New("there was nothing to import")
	}
	return nil
}

func (in importCall) describe(w io.Writer, r importing.Report) {
	fmt.Fprintf(w, "Imported %s from %s into quarantine: %d new.\n", count(len(r.Blocks), "block"), visible.Line(r.Source, 0), r.Added)
	// The file, and not the owner, may have chosen where things go.
	if in.Namespace == "" && (len(r.Namespaces) > 1 || len(r.Namespaces) == 1 && !r.Namespaces[keeper.DefaultNamespace]) {
		fmt.Fprintf(w, "Namespaces: %s\n", someOf(r.Namespaces))
	}
	if len(r.Subjects) > 0 {
		fmt.Fprintf(w, "Some will be found only in conversations about their subject: %s\n", someOf(r.Subjects))
	}
	if r.Revoked > 0 {
		fmt.Fprintf(w, "Staying out, because the same text was deleted, corrected, rejected, revoked or erased: %d. To lift any no but an erasure: peer confirm ID\n", r.Revoked)
	}
	if r.Waiting == (keeper.Changes{}) {
		fmt.Fprintf(w, "Nothing waits: there is no change to review in %s.\n", count(r.Documents, "document"))
		return
	}
	fmt.Fprintf(w, "Documents that wait: %s.\nRead them:    peer review --source %s\nConfirm them: peer confirm --source %[2]s%s\n",
		countChanges(r.Waiting), shellWord(r.Source), in.confirmFlags(r))
}

func countChanges(c keeper.Changes) string {
	var parts []string
	for i, n := range []int{c.New, c.Changed, c.Renamed, c.Deleted} {
		if n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", []gate.Change{gate.NewDocument, gate.Changed, gate.Renamed, gate.Deleted}[i]))
		}
	}
	return strings.Join(parts, ", ")
}

// confirmFlags narrows a command to where this import went, since its source may hold other scopes' text too.
func (in importCall) confirmFlags(r importing.Report) (flags string) {
	if in.Namespace != "" {
		flags += " --namespace " + shellWord(in.Namespace)
	}
	if in.Subject != "" && len(r.Subjects) == 0 {
		flags += " --subject " + shellWord(in.Subject)
	}
	if in.list != "" {
		flags += " --list " + shellWord(in.list)
	}
	return flags
}

func someOf(set map[string]bool) string {
	const shown = 10
	names := slices.Sorted(maps.Keys(set))
	if len(names) > shown {
		names = append(names[:shown], fmt.Sprintf("and %d more", len(set)-shown))
	}
	return visible.Line(strings.Join(names, ", "), 0)
}
