package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/prov"
	"github.com/witan/witan/tiers"
)

func init() { register(groupMemory, exportCommand) }

func exportCommand(e *env) *cobra.Command {
	var (
		query  api.ExportQuery
		format string
	)
	cmd := &cobra.Command{
		Use:   "export [FILE | DIR]",
		Short: "Write the blocks as JSON Lines, what agents can read as Markdown, or the lineage as W3C PROV-JSON",
		Long: "Write the blocks, the quarantine included, to standard output or a new file. \"peer import\" reads the\n" +
			"texts back byte for byte, into quarantine, each in its namespace and for its subject. What was taken back\n" +
			"does not return, nor do items filed under a path. To move a peer with its trust intact, use \"peer backup\".\n\n" +
			"With --format markdown it writes what this peer's agents can read, the community's documents included, to a folder.",
		Example: "  peer export --namespace support > support.jsonl\n  peer export --format prov lineage.json\n  peer export --format markdown knowledge",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if query.Lineage = format == "prov"; !query.Lineage && format != "jsonl" && format != "markdown" {
				return usagef("--format is jsonl, markdown or prov, not %q", format)
			}
			if format == "markdown" && (len(args) == 0 || args[0] == "-" || query.Label+query.Status+query.Subject != "") {
				return usagef("--format markdown needs a folder to write to, and takes no --label, --status or --subject")
			}
			if query.Source, err = resolveSource(e, query.Source); err != nil {
				return err
			}
			if format == "markdown" {
				return exportMarkdown(e, args[0], api.ReadableQuery{Namespace: query.Namespace, Source: query.Source})
			}
			if len(args) == 1 && args[0] != "-" {
				return exportToFile(e, args[0], query)
			}
			if e.json && !query.Lineage {
				return printPages(e, exportedPages(e, query), nil)
			}
			_, err = writeExport(e, e.stdout, query)
			return err
		},
	}
	declareBlockFilter(cmd, &query.BlockQuery)
	cmd.Flags().StringVar(&format, "format", "jsonl", "jsonl, markdown, or prov for the lineage without the texts")
	return cmd
}

func exportPages(e *env, query api.ExportQuery) iter.Seq2[[]api.Exported, error] {
	return pages(0, func(last api.Exported, size int) ([]api.Exported, error) {
		query.After, query.Limit = last.Seq, size
		return call(e, api.Export, query)
	})
}

// exportedPages leaves out revoked blocks, and unmarked copies of all that was
// taken back. A lineage has no texts, and so is whole.
func exportedPages(e *env, query api.ExportQuery) iter.Seq2[[]api.Exported, error] {
	if query.Lineage {
		return exportPages(e, query)
	}
	return func(yield func([]api.Exported, error) bool) {
		taken, err := findTakenBack(e, query.Namespace)
		if err != nil {
			yield(nil, err)
			return
		}
		hidden := 0
		for rows, err := range exportPages(e, query) {
			more := len(rows) > 0 && rows[len(rows)-1].Seq < taken.last
			rows = slices.DeleteFunc(rows, func(row api.Exported) bool {
				if row.Seq > taken.last || row.Status == tiers.Invalid || row.Text == "" && row.Bytes == nil { // as a report has
					return true
				}
				hides := taken.hides(row)
				if hides {
					hidden++
				}
				return hides
			})
			if !yield(rows, err) || err != nil {
				return
			}
			if !more {
				break
			}
		}
		if hidden > 0 {
			e.notef("left out %s whose text was taken back in the same scope: revoked, rejected, erased, held, replaced or expired", count(hidden, "block"))
		}
	}
}

// writeExport returns how many blocks it wrote. A lineage is one document, so only that is held whole.
func writeExport(e *env, out io.Writer, query api.ExportQuery) (blocks int, _ error) {
	w := bufio.NewWriter(out)
	if query.Lineage {
		rows, err := gather(exportedPages(e, query))
		if err = cmp.Or(err, e.release()); err != nil {
			return 0, err
		}
		return len(rows), cmp.Or(writeJSON(w, prov.Of(rows), "  "), w.Flush())
	}
	for rows, err := range exportedPages(e, query) {
		if out == e.stdout { // whoever reads it may be slow, or need this home
			err = cmp.Or(err, e.release())
		}
		for _, row := range rows {
			err = cmp.Or(err, writeJSON(w, row, ""))
		}
		if blocks += len(rows); err != nil {
			return blocks, err
		}
	}
	return blocks, w.Flush()
}

func exportToFile(e *env, path string, query api.ExportQuery) error {
	var blocks int
	err := e.replaceFile(path, func(w io.Writer) (err error) {
		blocks, err = writeExport(e, w, query)
		return err
	})
	if err != nil {
		return err
	}
	return e.print(map[string]any{"file": path, "blocks": blocks}, func(w io.Writer) {
		fmt.Fprintf(w, "Exported %s to %s.\n", count(blocks, "block"), shellWord(path))
	})
}
