package importer

import (
	"errors"
	"slices"
	"strings"

	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/text/passage"
	"github.com/witan/witan/internal/text/textfile"
)

// asTable returns text as a table, or nil if it is prose. Prose has commas too,
// so without a table's extension the header and rows must be convincing.
func asTable(text, extension string) (*textfile.Table, error) {
	if extension != ".csv" && extension != ".tsv" {
		head := text[:min(len(text), MaxPieceBytes)]
		if t, _ := findTable(head); t == nil || isMarkdown(extension) || !convincing(t, head) {
			return nil, nil
		}
	}
	return findTable(text)
}

func findTable(text string) (*textfile.Table, error) {
	for _, isHeader := range []func([]string) bool{namesText, nil} {
		t, err := textfile.ReadTable(text, isHeader)
		if errors.Is(err, textfile.ErrTooManyCells) || err == nil && (len(t.Rows) > 0 || len(t.Above) == 0 && areNames(t.Header)) {
			return t, err
		}
	}
	return nil, nil
}

// namesText reports whether cells are names, and one of them is a usual name of a record's text.
func namesText(cells []string) bool {
	return areNames(cells) && slices.ContainsFunc(cells, func(cell string) bool {
		return slices.ContainsFunc(bodyNames, func(name string) bool { return textfile.Name(name) == textfile.Name(cell) })
	})
}

var columnName = lazy.Regexp(`^(?:[\pL_][\pL\pN_.()/%-]*(?: [\pL\pN_()/%-]+){0,2})?$`)

func areNames(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return !columnName.MatchString(cell) })
}

func convincing(t *textfile.Table, text string) bool {
	separator := string(t.Separator)
	if punctuation := 2*strings.Count(text, separator+" ") > strings.Count(text, separator); punctuation && !namesText(t.Header) {
		return false
	}
	even := 0
	for _, row := range t.Rows {
		if row.Err == nil && !row.Short {
			even++
		}
	}
	enough := even >= 2 || even == 1 && namesText(t.Header)
	return enough && 4*even >= 3*(len(t.Rows)-1) && len(t.Header) > 1 && t.Header[1] != "" &&
		areNames(t.Header) && len(t.Above) <= maxTitleRows && (t.Separator != '|' || t.Header[0] != "") // nor a Markdown table
}

func (in input) readTable(t *textfile.Table) {
	for _, row := range t.Above {
		in.skipEmpty(in.at(row.Line), "above the table's header")
	}
	columns := make(record, len(t.Header))
	for i, key := range t.Header {
		if len(key) > passage.MaxHeadingBytes {
			key = strings.ToValidUTF8(key[:passage.MaxHeadingBytes], "")
		}
		columns[i] = field{key: key, name: textfile.Name(key)}
	}
	canBeDeleted := slices.ContainsFunc([]string{"deleted", "is_deleted", "deleted_at", "state", "status"}, columns.has)
	for i, row := range t.Rows {
		switch {
		case in.done():
			return
		case row.Err != nil:
			in.skip(in.at(row.Line), row.Err.Error())
		case strings.Join(row.Cells, "") == "```": // it closes a fence that has a title above it
		case row.Short && canBeDeleted && i == len(t.Rows)-1:
			in.skip(in.at(row.Line), "the row is cut short")
		default:
			r := slices.Clone(columns)
			for i, cell := range row.Cells {
				r[i].text = cell
			}
			in.readRecord(r, in.at(row.Line))
		}
	}
}
