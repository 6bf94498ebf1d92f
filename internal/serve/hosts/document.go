package hosts

import (
	"errors"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

// An edit adds one thing to a file, or takes it out. Either is safe to repeat.
type edit interface {
	add(*document) error
	remove(*document) error
}

// A Hunk is one replacement. It holds only the bytes that change, since a host's
// file may have keys and tokens beside them.
type Hunk struct {
	Line    int    `json:"line"`
	Removed string `json:"removed,omitempty"`
	Added   string `json:"added,omitempty"`
}

// document is a file's text while it is edited. Edits splice, so all else stays byte for byte.
type document struct {
	text    string
	newline string
	hunks   []Hunk

	mark  string            // the byte-order mark, as it was saved
	utf16 encoding.Encoding // nil unless it was saved so
}

func newDocument(file string) (*document, error) {
	d := &document{newline: "\n"}
	switch {
	case strings.HasPrefix(file, "\xef\xbb\xbf"):
		d.mark = file[:3]
	case strings.HasPrefix(file, "\xff\xfe"):
		d.mark, d.utf16 = file[:2], unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case strings.HasPrefix(file, "\xfe\xff"):
		d.mark, d.utf16 = file[:2], unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	if d.text = file[len(d.mark):]; d.utf16 != nil {
		d.text, _ = d.utf16.NewDecoder().String(d.text) // damage shows in the round trip below
	}
	if d.file() != file || strings.Contains(d.text, "\x00") {
		return nil, errors.New("it is not text")
	}
	if first, _, ok := strings.Cut(d.text, "\n"); ok && strings.HasSuffix(first, "\r") {
		d.newline = "\r\n"
	}
	return d, nil
}

// file returns the text in the encoding that it came in.
func (d *document) file() string {
	text := d.text
	if d.utf16 != nil {
		text, _ = d.utf16.NewEncoder().String(text) // UTF-16 can hold any text
	}
	return d.mark + text
}

func (d *document) line(offset int) int { return 1 + strings.Count(d.text[:offset], "\n") }

// splice replaces text[start:end], writing the file's own line ends.
func (d *document) splice(start, end int, with string) {
	old := d.text[start:end]
	if with = strings.ReplaceAll(with, "\n", d.newline); with == old {
		return
	}
	if strings.Trim(old+with, ", \t\r\n") != "" {
		changed := len(old) - len(strings.TrimLeft(old, "\r\n"))
		d.hunks = append(d.hunks, Hunk{d.line(start + changed), tidy(old), tidy(with)})
	}
	d.text = d.text[:start] + with + d.text[end:]
}

func tidy(text string) string { return strings.Trim(strings.ReplaceAll(text, "\r\n", "\n"), "\n") }

// appendBlock adds lines after a blank one. It ends the file as the file ended,
// so that cutBlock can restore it exactly.
func (d *document) appendBlock(block string) {
	switch {
	case d.text == "":
		block += "\n"
	case strings.HasSuffix(d.text, "\n"):
		block = "\n" + block + "\n"
	default:
		block = "\n\n" + block
	}
	d.splice(len(d.text), len(d.text), block)
}

// cutBlock removes the lines at text[start:end], and the blank one before them.
func (d *document) cutBlock(start, end int) {
	before, after := d.text[:start], d.text[end:]
	if strings.HasSuffix(before, "\n"+d.newline) || before == d.newline {
		before = strings.TrimSuffix(before, d.newline)
	}
	if after == "" {
		before = strings.TrimSuffix(before, d.newline)
	}
	d.splice(len(before), len(d.text)-len(strings.TrimPrefix(after, d.newline)), "")
}
