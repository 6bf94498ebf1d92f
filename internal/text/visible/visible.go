// Package visible shows untrusted text to a person with nothing hidden: what a
// terminal would obey, or an eye would miss or mistake, is spelled out as
// ⟦U+200B zero width space⟧. Ordinary emoji, accents and scripts are left alone.
package visible

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/runenames"
	"golang.org/x/text/width"
)

// A Kind says why a span was spelled out. It is fit for use as a CSS class.
type Kind string

// The kinds of span.
const (
	Plain     Kind = "plain"     // shown as it is
	Control   Kind = "control"   // a terminal would obey it
	Direction Kind = "direction" // reorders the text around it
	Invisible Kind = "invisible" // has no shape of its own
	Tag       Kind = "tag"       // invisible ASCII, which models read
	LookAlike Kind = "lookalike" // passes for another character
	Invalid   Kind = "invalid"   // not UTF-8
)

// A Span is a stretch of text ready to show. A page must still escape it as HTML.
type Span struct {
	Text string `json:"text"`
	Kind Kind   `json:"kind"`
}

// The brackets around what is spelled out. Where s has them they are spelled
// out too, so that no text can forge a marker.
const opening, closing = '⟦', '⟧'

// Text returns s made safe for a terminal. The only controls left are line
// feeds and tabs; CRLF is shown as a line feed.
func Text(s string) string { return join(Spans(s)) }

func join(spans []Span) string {
	var b strings.Builder
	for _, span := range spans {
		b.WriteString(span.Text)
	}
	return b.String()
}

// Line is [Text] on one line of at most columns columns, ending in … if it was
// cut. With columns <= 0 nothing is cut.
func Line(s string, columns int) string {
	unread := columns > 0 && len(s)/bytesPerColumn > columns
	if unread {
		end := columns * bytesPerColumn
		for back := 1; back < utf8.UTFMax && !utf8.RuneStart(s[end]); back++ {
			end--
		}
		s = s[:end]
	}
	line := flatten.Replace(Text(s))
	if columns <= 0 {
		return line
	}
	used, fits := 0, 0
	for i, r := range line {
		if used < columns {
			fits = i
		}
		if used += runeWidth(r); used > columns {
			return line[:fits] + "…"
		}
	}
	switch {
	case !unread:
		return line
	case used < columns:
		return line + "…"
	}
	return line[:fits] + "…"
}

var flatten = strings.NewReplacer("\n", "↵", "\t", " ")

func runeWidth(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	}
	return 1
}

// Spans returns [Text] in pieces, so that a page can highlight what was spelled out.
func Spans(s string) []Span { return spansOf(classify(s)) }

// ValueSpans is [Spans] for a value that is matched byte for byte, such as a recipient.
// It also spells out the blank space at either end, which no eye would see.
func ValueSpans(s string) []Span {
	rest := strings.TrimLeftFunc(s, unicode.IsSpace)
	core := strings.TrimRightFunc(rest, unicode.IsSpace)
	blank := func(space string) (chars []char) {
		for _, r := range space {
			chars = append(chars, char{r, Invisible})
		}
		return chars
	}
	return spansOf(slices.Concat(blank(s[:len(s)-len(rest)]), classify(core), blank(rest[len(core):])))
}

func spansOf(chars []char) (spans []Span) {
	for len(chars) > 0 {
		first, n := chars[0], 1
		for n < len(chars) && chars[n].kind == first.kind && (first.kind == Plain || first.kind == Tag || chars[n].r == first.r) {
			n++
		}
		spans = append(spans, Span{render(chars[:n]), first.kind})
		chars = chars[n:]
	}
	return spans
}

// render shows a run of plain characters, of tags, or of one repeated character.
func render(run []char) string {
	var b strings.Builder
	first := run[0]
	if first.kind == Plain {
		for _, c := range run {
			b.WriteRune(c.r)
		}
		return b.String()
	}
	b.WriteRune(opening)
	switch first.kind {
	case Tag:
		ascii := make([]rune, len(run))
		for i, c := range run {
			ascii[i] = c.r - firstTag
		}
		fmt.Fprintf(&b, "hidden text %+q", string(ascii))
	case Invalid:
		fmt.Fprintf(&b, "byte 0x%02X", first.r)
	default:
		fmt.Fprintf(&b, "%U %s", first.r, name(first.r))
	}
	if len(run) > 1 && first.kind != Tag {
		fmt.Fprintf(&b, " ×%d", len(run))
	}
	b.WriteRune(closing)
	return b.String()
}

var controlNames = map[rune]string{0: "null", '\t': "tab", '\n': "line feed", '\a': "bell", '\b': "backspace", '\r': "carriage return", 0x1b: "escape", 0x7f: "delete"}

func name(r rune) string {
	if name, ok := controlNames[r]; ok {
		return name
	}
	if name := strings.Trim(runenames.Name(r), "<>"); name != "" {
		return strings.ToLower(name)
	}
	return "unassigned"
}
