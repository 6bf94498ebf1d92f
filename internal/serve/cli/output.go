package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"unicode"
	"unicode/utf16"

	"golang.org/x/term"

	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/text/visible"
)

// print ends a command: it writes result under --json, and otherwise lets
// human describe it. Foreign text must pass through package visible there.
func (e *env) print(result any, human func(w io.Writer)) error {
	if err := e.release(); err != nil {
		return err
	}
	if e.printed != nil {
		e.printed(result)
	}
	w := bufio.NewWriter(e.stdout)
	if !e.json {
		human(w)
	} else if err := writeJSON(w, result, "  "); err != nil {
		return err
	}
	return w.Flush()
}

// writeJSON escapes what a terminal would obey or hide, which leaves the value
// the same.
func writeJSON(w *bufio.Writer, v any, indent string) error {
	text := new(bytes.Buffer)
	if err := api.WriteJSON(text, v); err != nil {
		return err
	}
	if line := text.Bytes(); indent != "" {
		text = new(bytes.Buffer)
		if err := json.Indent(text, line, "", indent); err != nil {
			return err
		}
	}
	for _, r := range text.String() {
		if r < 0x7f || unicode.IsGraphic(r) {
			_, _ = w.WriteRune(r) // Flush reports it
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

// show writes text that is already safe, such as a pane, for the owner to read
// before a question.
func (e *env) show(text string) error {
	if err := e.release(); err != nil {
		return err
	}
	_, err := fmt.Fprintln(e.stderr, text)
	return err
}

// columns is the terminal's width, or a usual one.
func (e *env) columns() int {
	for _, stream := range []any{e.stdout, e.stderr, e.stdin} {
		if f, ok := stream.(*os.File); ok {
			if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 0 {
				return width
			}
		}
	}
	return 100
}

// replaceFile makes path, which only its user can read, once write has
// succeeded and all is on disk. It asks before it replaces a file.
func (e *env) replaceFile(path string, write func(io.Writer) error) error {
	if old, err := os.Lstat(path); err == nil {
		if !old.Mode().IsRegular() {
			return fmt.Errorf("%s is not a plain file; name one, or - for standard output", path)
		}
		if err := e.agree("Replace " + shellWord(path) + "?"); err != nil {
			return fmt.Errorf("%s exists: %w", path, err)
		}
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".witan-draft")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(write(draft), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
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
