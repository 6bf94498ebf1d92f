package cli

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/importer"
	"github.com/witan/witan/internal/text/visible"
)

func init() { register(groupMemory, importCommand) }

// importRun is an import under way, and at the end its report.
type importRun struct {
	Source  string              `json:"source"`
	Blocks  []string            `json:"blocks"`
	Added   int                 `json:"added"`
	Revoked int                 `json:"revoked"`
	Skipped []*importer.Skipped `json:"skipped"`

	namespace, subject, list, column string
	seen                             map[string]bool
	// The scopes that the pieces went to. Subjects holds only those that a file chose.
	namespaces, subjects map[string]bool
}

func importCommand(e *env) *cobra.Command {
	run := &importRun{seen: map[string]bool{}, namespaces: map[string]bool{}, subjects: map[string]bool{}}
	cmd := &cobra.Command{
		Use:   "import PATH...",
		Short: "Bring files or folders into quarantine",
		Long: "Split files or folders into untrusted blocks. No agent can read them until they are confirmed.\n" +
			"Formats are recognised by content, \"-\" is standard input, and importing again adds only what changed.",
		Example: "  peer import docs/ CLAUDE.md\n  curl -s https://example.com/faq.md | peer import - --source faq",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			if run.Source == "" {
				run.Source = defaultSource(paths)
			}
			pieces := passagesOf(importer.Paths(paths, e.stdin, importer.Options{}))
			if run.list != "" {
				pieces = entriesOf(e, paths, run.column)
			} else if run.column != "" {
				return usagef("--column is for a list; name one with --list")
			}
			if run.namespace != "" {
				pieces = oneNamespace(pieces)
			}
			if err := run.all(e, pieces); err != nil {
				if len(run.Blocks) > 0 {
					e.notef("%s were stored; importing again adds only the rest", count(len(run.Blocks), "block"))
				}
				return err
			}
			return run.report(e)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&run.Source, "source", "", "the `NAME` to confirm or revoke it all by (default: its full path)")
	flags.StringVar(&run.namespace, "namespace", "", "store it in this namespace (default: the one that an export names, or \"default\")")
	flags.StringVar(&run.list, "list", "", "read each line as one entry for the list of this `NAME`")
	flags.StringVar(&run.column, "column", "", "with --list, read the column of a table that has this `HEADING`, or this number if there is no header")
	flags.StringVar(&run.subject, "subject", "", "the subject of the pieces that name none")
	return cmd
}

// passagesOf yields each passage as a document of its own.
func passagesOf(documents iter.Seq2[importer.Document, error]) iter.Seq2[importer.Document, error] {
	return func(yield func(importer.Document, error) bool) {
		for d, err := range documents {
			if err != nil && !yield(d, err) {
				return
			}
			for _, p := range d.Passages() {
				part := d
				if part.Text = p.Text; d.Key == "" {
					part.Where = fmt.Sprintf("%s:%d", strings.TrimSuffix(d.Where, ":1"), p.Line)
				}
				if !yield(part, nil) {
					return
				}
			}
		}
	}
}

func (r *importRun) all(e *env, pieces iter.Seq2[importer.Document, error]) error {
	next, stop := iter.Pull2(pieces)
	progress := e.progress("importing")
	defer progress.done()
	for {
		batch, err := interruptible(e, func() (map[string][]gate.Piece, error) { return r.nextBatch(next) })
		if e.ctx.Err() != nil {
			return e.ctx.Err() // next may still be reading, so it cannot be stopped
		}
		if err == nil && len(batch) > 0 {
			err = r.store(e, batch)
		}
		if err != nil || len(batch) == 0 {
			stop()
			return err
		}
		progress.set(count(len(r.Blocks), "block"))
	}
}

// nextBatch returns the next pieces by namespace.
func (r *importRun) nextBatch(next func() (importer.Document, error, bool)) (map[string][]gate.Piece, error) {
	batch := map[string][]gate.Piece{}
	for pieces, size := 0, 0; pieces < batchPieces && size < batchBytes; {
		p, err, more := next()
		if !more {
			break
		}
		if skipped, ok := errors.AsType[*importer.Skipped](err); ok {
			r.Skipped = append(r.Skipped, skipped)
			continue
		} else if err != nil {
			return nil, err
		}
		placed, err := r.place(p)
		if err != nil {
			r.Skipped = append(r.Skipped, &importer.Skipped{Where: p.Where, Why: err.Error()})
			continue
		}
		if r.namespaces[placed.namespace] = true; placed.Subject != r.subject {
			r.subjects[placed.Subject] = true
		}
		batch[placed.namespace] = append(batch[placed.namespace], placed.Piece)
		pieces, size = pieces+1, size+len(p.Text)+len(p.Where)
	}
	return batch, nil
}

func (r *importRun) store(e *env, batch map[string][]gate.Piece) error {
	for _, namespace := range slices.Sorted(maps.Keys(batch)) {
		imported, err := call(e, api.Import, api.ImportRequest{Source: r.Source, Namespace: namespace, Pieces: batch[namespace]})
		if err != nil {
			return errors.Join(err, e.release())
		}
		r.Added, r.Revoked = r.Added+imported.Added, r.Revoked+imported.Revoked
		for _, id := range imported.Blocks {
			if !r.seen[id] {
				r.seen[id], r.Blocks = true, append(r.Blocks, id)
			}
		}
	}
	return e.release() // what feeds the next batch may be another command that needs this home
}

func (r *importRun) report(e *env) error {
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
	err := e.print(r, func(w io.Writer) {
		if len(r.Blocks) == 0 {
			return
		}
		fmt.Fprintf(w, "Imported %s from %s into quarantine: %d new.\n", count(len(r.Blocks), "block"), visible.Line(r.Source, 0), r.Added)
		r.describeScopes(w)
		if r.Revoked > 0 {
			fmt.Fprintf(w, "Staying out, because the same text was rejected, revoked or erased: %d. To lift any no but an erasure: peer confirm ID\n", r.Revoked)
		}
		flags := r.scopeFlags()
		if r.list != "" {
			flags += " --list " + shellWord(r.list)
		}
		fmt.Fprintf(w, "Read them:    peer list --source %s\nConfirm them: peer confirm --source %[1]s%s\n", shellWord(r.Source), flags)
	})
	if err != nil {
		return err
	}
	if refused != nil {
		return hint.With(errors.Join(refused...), "mend that and import again, which adds only what is missing")
	}
	if len(r.Blocks) == 0 {
		return errors.New("there was nothing to import")
	}
	return nil
}

// shellWord quotes a name for a command that the owner may paste. What a
// terminal must not be shown is written as escapes that a shell reads back.
func shellWord(name string) string {
	plain := func(r rune) bool {
		return r < 0x80 && (unicode.IsLetter(r) || unicode.IsDigit(r)) || strings.ContainsRune("/._-:", r)
	}
	if strings.TrimFunc(name, plain) == "" && name != "" {
		return name
	}
	if visible.Line(name, 0) == name {
		return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	word := []byte("$'")
	for _, b := range []byte(name) {
		if plain(rune(b)) {
			word = append(word, b)
		} else {
			word = fmt.Appendf(word, `\%03o`, b)
		}
	}
	return string(word) + "'"
}
