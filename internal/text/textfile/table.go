package textfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// ErrNoHeader means that no row near the top names the table's columns.
var ErrNoHeader = errors.New("no header row found; name the columns in the first row")

// ErrTooManyCells means that the table is too large to hold.
var ErrTooManyCells = fmt.Errorf("too large: a table has at most %d rows and %d cells; split it", maxRows, maxCells)

// A Table is a spreadsheet's rows below its header.
type Table struct {
	Header []string
	Rows   []Row
	// Above holds the titles and notes above the header.
	Above []Row
	// Separator is a comma, semicolon, tab or bar. With a semicolon, numbers often have a decimal comma.
	Separator rune
}

// A Row has one trimmed cell for each column, or else an Err that says why it cannot be read.
type Row struct {
	Line  int
	Cells []string
	Err   error
	// Short is set if the row ended early and was filled with empty cells.
	Short bool
}

// Column returns the index of the first of names that the header has, compared by [Name], or -1.
func (t *Table) Column(names ...string) int {
	for _, name := range names {
		if i := slices.IndexFunc(t.Header, func(h string) bool { return Name(h) == Name(name) }); i >= 0 {
			return i
		}
	}
	return -1
}

// Name reduces a column's name to its letters and digits, in lower case.
func Name(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}

// ReadTable reads decoded text as CSV. It finds the separator, and passes over
// title rows, empty rows and repeats of the header. The header is the first row
// that isHeader accepts or, if that is nil, the first as wide as the rows below.
func ReadTable(text string, isHeader func(cells []string) bool) (*Table, error) {
	separators := ",;\t|"
	first, rest, _ := strings.Cut(text, "\n")
	if declared, ok := strings.CutPrefix(strings.Trim(first, `"`), "sep="); ok && len(declared) == 1 {
		separators, text = declared, "\n"+rest // Excel's own hint
	}
	t, header, columns, best := &Table{}, -1, 0, 0
	for _, separator := range separators {
		rows, _ := readRows(text, separator, sniffRows)
		if at := findHeader(rows, isHeader); at >= 0 && fit(rows[at:]) > best {
			t.Separator, header, columns, best = separator, at, len(rows[at].Cells), fit(rows[at:])
		}
	}
	if header < 0 {
		return nil, ErrNoHeader
	}
	rows, all := readRows(text, t.Separator, min(header+1+maxCells/columns, maxRows))
	if !all {
		return nil, ErrTooManyCells
	}
	t.Above, t.Header = rows[:header], rows[header].Cells
	t.Rows = rows[header+1 : header+1] // filtered in place
	named := width(t.Header)
	for _, row := range rows[header+1:] {
		switch {
		case row.Err != nil:
		case slices.Equal(row.Cells, t.Header):
			continue
		case width(row.Cells) > columns:
			row.Cells, row.Err = nil, fmt.Errorf("%d cells under %d columns; quote any cell that holds %q", width(row.Cells), columns, t.Separator)
		default:
			row.Short = len(row.Cells) < named
			row.Cells = append(row.Cells, make([]string, max(columns-len(row.Cells), 0))...)[:columns]
		}
		t.Rows = append(t.Rows, row)
	}
	return t, nil
}

func findHeader(rows []Row, isHeader func([]string) bool) int {
	if isHeader == nil {
		counts, usual := map[int]int{}, 0
		for _, row := range rows {
			n := filled(row.Cells)
			if counts[n]++; n > 1 && (counts[n] >= counts[usual] || usual == 0) {
				usual = n
			}
		}
		isHeader = func(cells []string) bool { return filled(cells) >= usual }
	}
	return slices.IndexFunc(rows, func(row Row) bool { return row.Err == nil && isHeader(row.Cells) })
}

// fit is how well a separator explains rows, the first of which is the header:
// by the rows that agree with it less half those that do not, then by its columns.
// One column explains little.
func fit(rows []Row) int {
	columns, agreeing := width(rows[0].Cells), 0
	if columns == 1 {
		return 1
	}
	for _, row := range rows {
		if len(row.Cells) >= columns && width(row.Cells) <= len(rows[0].Cells) {
			agreeing++
		}
	}
	return max(3*agreeing-len(rows), 1)<<16 + columns
}

// width counts cells up to the last that is not empty.
func width(cells []string) int {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return len(cells)
}

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}
