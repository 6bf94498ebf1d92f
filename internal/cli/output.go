package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"

	"github.com/witan/witan/internal/api"
	"github.com/witan/witan/internal/visible"
)

// print ends a command: it writes result under --json, and otherwise lets
// human describe it. Foreign text must pass through package visible there.
func (e *env) print(result any, human func(w io.Writer)) error {
	if err := e.release(); err != nil {
		return err
	}
	w := bufio.NewWriter(e.stdout)
	if !e.json {
		human(w)
	} else if err := writeJSON(w, result); err != nil {
		return err
	}
	return w.Flush()
}

// writeJSON escapes what a terminal would obey or hide, which leaves the value
// the same.
func writeJSON(w *bufio.Writer, v any) error {
	var line, indented bytes.Buffer
	if err := api.WriteJSON(&line, v); err != nil {
		return err
	}
	if err := json.Indent(&indented, line.Bytes(), "", "  "); err != nil {
		return err
	}
	for _, r := range indented.String() {
		if r < 0x7f || unicode.IsGraphic(r) {
			w.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(w, `\u%04x`, unit)
		}
	}
	return nil
}

// notef writes a line of progress or advice to standard error, made safe.
func (e *env) notef(format string, args ...any) {
	fmt.Fprintln(e.stderr, visible.Text(fmt.Sprintf(format, args...)))
}

// cellWidth is the most characters of a cell before it is cut short.
const cellWidth = 120

// table writes aligned rows, each cell made safe and kept to one line.
func table(w io.Writer, rows ...[]string) {
	aligned := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = visible.Line(cell, cellWidth)
		}
		fmt.Fprintln(aligned, strings.Join(cells, "\t"))
	}
	aligned.Flush()
}

// count spells a number of things: "1 block", "2 blocks".
func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
