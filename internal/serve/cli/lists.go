package cli

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/spf13/cobra"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/importer"
	"github.com/witan/witan/internal/text/textfile"
	"github.com/witan/witan/internal/text/visible"
)

func init() { register(groupAgents, listsCommand) }

func listsCommand(e *env) *cobra.Command {
	cmd := &cobra.Command{
		Use: "lists [NAME]", Short: "Show the values that pass unasked, and remove them", Args: cobra.MaximumNArgs(1),
		Long: "Shows each list, or the entries of one. The values that were typed or accepted for one parameter\n" +
			"are a list too, named TOOL.PARAM. Add to a list with: peer remember VALUE --list NAME",
		RunE: func(_ *cobra.Command, args []string) error {
			lists, err := call(e, api.Lists, api.ListQuery{Name: strings.Join(args, "")})
			if err != nil {
				return err
			}
			return e.print(lists, func(w io.Writer) {
				if len(args) == 1 {
					describeList(w, lists[0])
					return
				} else if len(lists) == 0 {
					e.notef("There is no list. Start one with: peer remember VALUE --list NAME")
					return
				}
				rows := [][]string{{"LIST", "ENTRIES", "FILLS"}}
				for _, l := range lists {
					rows = append(rows, []string{l.Name, fmt.Sprint(len(l.Entries)), fills(l)})
				}
				table(w, rows...)
			})
		},
	}
	var entry api.ListEntry
	remove := &cobra.Command{
		Use: "remove NAME VALUE", Short: "Take a value out of a list, so that it asks again", Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			entry.Name, entry.Text = args[0], args[1]
			removed, err := call(e, api.Unlist, entry)
			if err != nil {
				return err
			}
			return e.print(removed, func(w io.Writer) {
				for _, scope := range removed.Scopes {
					fmt.Fprintf(w, "Removed it from %s in %s.\n", visible.Line(entry.Name, 0), visible.Line(scope.String(), 0))
				}
			})
		},
	}
	remove.Flags().StringVar(&entry.Namespace, "namespace", "", "only in this namespace")
	remove.Flags().StringVar(&entry.Subject, "subject", "", "only for this subject")
	cmd.AddCommand(remove)
	return cmd
}

func fills(l keeper.List) string {
	return cmp.Or(strings.Join(l.Targets, ", "), "nothing: no profile names it")
}

func describeList(w io.Writer, l keeper.List) {
	fmt.Fprintf(w, "%s fills %s\n", l.Name, visible.Line(fills(l), 0))
	rows := [][]string{{"VALUE", "NAMESPACE", "SUBJECT", "FROM", "ADDED", "BLOCK"}}
	for _, entry := range l.Entries {
		rows = append(rows, []string{entry.Text, entry.Namespace, entry.Subject, strings.Join(entry.Sources, ", "), localTime(entry.Added), shortBlockID(entry.Block)})
	}
	if len(l.Entries) > 0 {
		table(w, rows...)
	}
}

// noteUnusedList catches a mistyped name, which would otherwise only show as questions.
func noteUnusedList(e *env, name string) {
	if lists, err := call(e, api.Lists, api.ListQuery{Name: name}); err == nil && len(lists[0].Targets) == 0 {
		e.notef("No profile names list:%s yet, so nothing passes on it. See which lists are named with: peer lists", name)
	}
}

// entriesOf yields each line of some files as one value, or each cell of one column.
func entriesOf(e *env, paths []string, column, encoding string) iter.Seq2[importer.Document, error] {
	return func(yield func(importer.Document, error) bool) {
		for _, path := range paths {
			cells, err := readColumn(e, path, column, encoding)
			if errors.Is(err, textfile.ErrWhichColumn) {
				err = hint.With(err, "name the column with --column HEADING, or with --column 1 if there is no header; put a value that holds a comma in double quotes")
			}
			if err != nil {
				yield(importer.Document{}, fmt.Errorf("%s: %w", path, err))
				return
			}
			for _, cell := range cells {
				entry := importer.Document{File: path, Text: cell.Text, Whole: true, Where: fmt.Sprintf("%s:%d", path, cell.Line)}
				if entry.Key = fmt.Sprintf("%.8x", sha256.Sum256([]byte(cell.Text))); path == "-" {
					entry.File = ""
				}
				if !yield(entry, nil) {
					return
				}
			}
		}
	}
}

func readColumn(e *env, path, column, encoding string) ([]textfile.Cell, error) {
	text, err := readText(e, path, encoding)
	if err != nil {
		return nil, err
	}
	return textfile.ReadColumn(text, column)
}

func readText(e *env, path, encoding string) (string, error) {
	data, err := e.readFile(path, maxListFile)
	if err != nil {
		return "", err
	}
	return importer.Decode(data, encoding)
}
