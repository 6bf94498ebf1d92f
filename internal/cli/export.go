package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/api"
	"github.com/witan/witan/internal/prov"
	"github.com/witan/witan/tiers"
)

func init() { register(groupMemory, exportCommand) }

func exportCommand(e *env) *cobra.Command {
	var (
		query  api.ExportQuery
		format string
	)
	cmd := &cobra.Command{
		Use:   "export [FILE]",
		Short: "Write the blocks as JSON Lines, or their lineage as W3C PROV-JSON",
		Long: "Write the blocks, the quarantine included, to standard output or a new file. \"peer import\" reads the\n" +
			"texts back byte for byte, into quarantine. To move a peer with its trust intact, use \"peer backup\".",
		Example: "  peer export --namespace support > support.jsonl\n  peer export --format prov lineage.json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if query.Lineage = format == "prov"; !query.Lineage && format != "jsonl" {
				return usagef("--format is jsonl or prov, not %q", format)
			}
			if query.Source, err = resolveSource(e, query.Source); err != nil {
				return err
			}
			rows, err := exportedBlocks(e, query)
			if err != nil {
				return err
			}
			if len(args) == 1 && args[0] != "-" {
				return exportToFile(e, args[0], rows, query.Lineage)
			}
			switch {
			case !e.json:
				return writeExport(e.stdout, rows, query.Lineage)
			case query.Lineage:
				return e.print(prov.Of(rows), nil)
			}
			return e.print(rows, nil)
		},
	}
	declareBlockFilter(cmd, &query.BlockQuery)
	cmd.Flags().StringVar(&format, "format", "jsonl", "jsonl, or prov for the lineage without the texts")
	return cmd
}

func exportedBlocks(e *env, query api.ExportQuery) ([]api.Exported, error) {
	rows, err := paged(0, func(last api.Exported, size int) ([]api.Exported, error) {
		query.After, query.Limit = last.Seq, size
		return call(e, api.Export, query)
	})
	if !query.Lineage {
		rows = slices.DeleteFunc(rows, func(row api.Exported) bool { return row.Status == tiers.Invalid })
		if slices.ContainsFunc(rows, func(row api.Exported) bool { return row.Namespace != rows[0].Namespace }) {
			e.notef("this holds several namespaces, and an import puts everything in one; to keep them apart, export each with --namespace")
		}
	}
	return rows, errors.Join(err, e.release())
}

func writeExport(out io.Writer, rows []api.Exported, lineage bool) error {
	w := bufio.NewWriter(out)
	var err error
	if lineage {
		err = writeJSON(w, prov.Of(rows), "  ")
	} else {
		for _, row := range rows {
			err = cmp.Or(err, writeJSON(w, row, ""))
		}
	}
	return cmp.Or(err, w.Flush())
}

func exportToFile(e *env, path string, rows []api.Exported, lineage bool) error {
	if err := e.replaceFile(path, func(w io.Writer) error { return writeExport(w, rows, lineage) }); err != nil {
		return err
	}
	return e.print(map[string]any{"file": path, "exported": len(rows)}, func(w io.Writer) {
		fmt.Fprintf(w, "Exported %s to %s.\n", count(len(rows), "block"), shellWord(path))
	})
}
