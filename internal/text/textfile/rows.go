package textfile

import (
	"errors"
	"fmt"
	"strings"
)

var errOpenQuote = errors.New("a quote is not closed")

// readRows returns up to limit rows that are not empty, and whether that was all. It is not
// encoding/csv because there one stray quote fails the file or, if lazy, swallows the rows after it.
func readRows(text string, separator rune, limit int) (rows []Row, all bool) {
	for line, bad, held := 1, 0, 0; text != ""; {
		cells, rest, err := cutRow(text, string(separator))
		if err != nil {
			_, rest, _ = strings.Cut(text, "\n")
			if bad++; bad > maxBadRows {
				rest, err = "", fmt.Errorf("%w, as in too many rows before; the rest was not read", err)
			}
		}
		if err != nil || width(cells) > 0 {
			if held += len(cells); len(rows) == limit || held > maxCells {
				return rows, false
			}
			rows = append(rows, Row{Line: line, Cells: cells, Err: err})
		}
		line, text = line+strings.Count(text[:len(text)-len(rest)], "\n"), rest
	}
	return rows, true
}

func cutRow(text, separator string) (cells []string, rest string, err error) {
	ends := separator + "\n"
	for more := true; more; {
		if len(cells) == maxColumns {
			return nil, "", fmt.Errorf("more than %d cells in a row", maxColumns)
		}
		var cell string
		if cell, text, err = cutCell(strings.TrimLeft(text, " "), ends); err != nil {
			return nil, "", err
		}
		cells = append(cells, strings.TrimSpace(cell))
		text, more = strings.CutPrefix(text, separator)
	}
	return cells, strings.TrimPrefix(text, "\n"), nil
}

// cutCell takes a cell from text, up to one of the characters in ends.
func cutCell(text, ends string) (cell, rest string, err error) {
	if strings.HasPrefix(text, `"`) {
		closing := closingQuote(text)
		if closing < 0 {
			return "", "", errOpenQuote
		}
		cell, rest = text[1:closing], strings.TrimLeft(text[closing+1:], " ")
		if rest == "" || strings.ContainsAny(rest[:1], ends) {
			return strings.ReplaceAll(cell, `""`, `"`), rest, nil
		}
		if strings.ContainsAny(cell, ends) {
			return "", "", errOpenQuote
		}
		// The cell was typed by hand, and merely begins with a quotation.
	}
	if end := strings.IndexAny(text, ends); end >= 0 {
		return text[:end], text[end:], nil
	}
	return text, "", nil
}

func closingQuote(text string) int {
	for i := 1; i < len(text); i++ {
		if strings.HasPrefix(text[i:], `""`) {
			i++
		} else if text[i] == '"' {
			return i
		}
	}
	return -1
}
