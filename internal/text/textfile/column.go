package textfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// ErrWhichColumn means that a file is not plainly a list, so its column must be named.
var ErrWhichColumn = errors.New("it is not plain which cells are the values")

// A Cell is one value, and the line that it is on.
type Cell struct {
	Line int
	Text string
}

// ReadColumn returns the values in one column of decoded text. The column is a heading,
// or a number from 1 where there is no header. With neither, the text must be one value to a line.
func ReadColumn(text, column string) (cells []Cell, _ error) {
	number, err := strconv.Atoi(column)
	headed := column != "" && (err != nil || number < 1)
	table, err := ReadTable(text, func(row []string) bool { return !headed || (&Table{Header: row}).Column(column) >= 0 })
	switch {
	case errors.Is(err, ErrNoHeader) && headed:
		return nil, fmt.Errorf("no column is headed %.80q", column)
	case errors.Is(err, ErrNoHeader):
		return nil, nil
	case err != nil:
		return nil, err
	}
	rows, at := table.Rows, table.Column(column)
	if !headed {
		if first, _, _ := strings.Cut(text, "\n"); strings.HasPrefix(strings.Trim(first, `"`), "sep=") {
			text = text[len(first):]
		}
		rows, _ = readRows(text, table.Separator, maxRows) // they fitted in the table
		at = number - 1
	}
	for _, row := range rows {
		if column == "" && row.Err == nil {
			if at = slices.IndexFunc(row.Cells, func(cell string) bool { return cell != "" }); filled(row.Cells) > 1 || hasBareSeparator(text, row.Cells[at]) {
				row.Err = fmt.Errorf("%w: the line has several columns", ErrWhichColumn)
			}
		}
		if row.Err != nil {
			return nil, fmt.Errorf("line %d: %w", row.Line, row.Err)
		} else if at >= len(row.Cells) || row.Cells[at] == "" {
			continue
		} else if strings.Contains(row.Cells[at], "\n") {
			return nil, fmt.Errorf("line %d: a cell has several lines; give each value a row", row.Line)
		}
		cells = append(cells, Cell{row.Line, row.Cells[at]})
	}
	if column == "" && len(cells) > 1 && isHeading(cells[0].Text, cells[1:]) {
		return nil, fmt.Errorf("line %d: %w: %.80q looks like a heading", cells[0].Line, ErrWhichColumn, cells[0].Text)
	}
	return cells, nil
}

// hasBareSeparator catches a row that another separator than the table's would split.
func hasBareSeparator(text, cell string) bool {
	return strings.ContainsAny(cell, ",;\t|") && !strings.Contains(text, `"`+strings.ReplaceAll(cell, `"`, `""`))
}

var headings = strings.Fields("email emailaddress address name fullname user username url link page domain host path file phone number id account iban value contact recipient")

// isHeading reports whether a first cell is a usual heading, or lacks what most of those below it have.
func isHeading(first string, below []Cell) bool {
	name := Name(first)
	if slices.ContainsFunc(headings, func(h string) bool { return name == h || name == h+"s" || name == h+"es" }) {
		return true
	}
	return slices.ContainsFunc([]string{"@", "/", ".", "0123456789"}, func(marks string) bool {
		having := 0
		for _, cell := range below {
			if strings.ContainsAny(cell.Text, marks) {
				having++
			}
		}
		return 2*having > len(below) && !strings.ContainsAny(first, marks+"@") && !strings.Contains(first, "://")
	})
}
