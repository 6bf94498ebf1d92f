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
			if format != "prov" && format != "jsonl" && format != "markdown" {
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
			write := func(w io.Writer) (int, error) { return writeExport(e, w, query) }
			if format == "prov" {
				write = func(w io.Writer) (int, error) { return writeLineage(e, w, query.BlockQuery) }
			}
			if len(args) == 1 && args[0] != "-" {
				return exportToFile(e, args[0], write)
			}
			if e.json && format == "jsonl" {
				return printPages(e, exportedPages(e, query), nil)
			}
			_, err = write(e.stdout)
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
// taken back.
func exportedPages(e *env, query api.ExportQuery) iter.Seq2[[]api.Exported, error] {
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

// writeExport returns how many blocks it wrote.
func writeExport(e *env, out io.Writer, query api.ExportQuery) (blocks int, _ error) {
	w := bufio.NewWriter(out)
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

// writeLineage returns how many blocks it wrote. It has no texts, and so leaves out nothing.
func writeLineage(e *env, out io.Writer, query api.BlockQuery) (int, error) {
	blocks, err := gather(pages(0, func(last api.Traced, size int) ([]api.Traced, error) {
		query.After, query.Limit = last.Seq, size
		return call(e, api.ExportTraced, query)
	}))
	read := map[string][]string{}
	for _, b := range blocks {
		if _, fetched := read[b.Conversation]; b.Seen > 0 && !fetched && err == nil {
			read[b.Conversation], err = call(e, api.ExportRead, api.ReadQuery{Conversation: b.Conversation})
		}
	}
	if err = cmp.Or(err, e.release()); err != nil {
		return 0, err
	}
	w := bufio.NewWriter(out)
	return len(blocks), cmp.Or(writeJSON(w, prov.Of(blocks, read), "  "), w.Flush())
}

func exportToFile(e *env, path string, write func(io.Writer) (blocks int, _ error)) error {
	var blocks int
	err := e.replaceFile(path, func(w io.Writer) (err error) {
		blocks, err = write(w)
		return err
	})
	if err != nil {
		return err
	}
	return e.print(map[string]any{"file": path, "blocks": blocks}, func(w io.Writer) {
		fmt.Fprintf(w, "Exported %s to %s.\n", count(blocks, "block"), shellWord(path))
	})
}
