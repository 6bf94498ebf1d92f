// Package convert turns other formats of prose into Markdown.
//
// What a reader of the page would not see is kept apart from what they would, so
// that an agent is served what its author's colleagues have read. That is a best
// effort. Whatever hidden text it misses is plain to see in the Markdown.
package convert

import (
	"fmt"
	"strings"

	"github.com/witan/witan/internal/lazy"
)

// A Result is a converted file.
type Result struct {
	Markdown string
	// Hidden has a line for each text that a reader would not see.
	Hidden string
	// Unread describes any part that could not be read.
	Unread string
}

var errTooLarge = fmt.Errorf("too large: it unpacks to over %d MiB; split it", maxUnpacked>>20)

func damaged(format string, cause any) error {
	return fmt.Errorf("a damaged or unusual %s file; save it again, or as text (%.100s)", format, fmt.Sprint(cause))
}

// hiddenText collects a Result's Hidden.
type hiddenText struct{ strings.Builder }

func (h *hiddenText) add(text string) {
	if text = oneLine(text); text == "" {
		return
	}
	if h.Len() > 0 {
		h.WriteByte('\n')
	}
	h.WriteString(text)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

var blockMark = lazy.Regexp("(?m)^[ \t]*(#{1,6}(?:[ \t]|$)|```|~~~|<!--|(?i:<(?:pre|script|style|textarea))|[-=+]{3,}[ \t]*$)")

// plain keeps text from being read as a heading, code, a comment or front matter, which would change how it is cut.
func plain(text string) string { return blockMark.ReplaceAllString(text, `\$1`) }

// raised marks a superscript that is a number, or 10³ would be read as 103.
func raised(text string) string {
	if text != "" && strings.ContainsAny(text[:1], "0123456789-") {
		return "^" + text
	}
	return text
}

func headingLine(level int, text string) string {
	return strings.Repeat("#", min(level, 6)) + " " + oneLine(text)
}

// fenced returns code inside a fence that nothing in it can close.
func fenced(language, code string) string {
	longest, run := 2, 0
	for _, r := range code {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return fence + language + "\n" + code + "\n" + fence
}

// pipeTable returns a table whose header is its first row.
func pipeTable(rows [][]string) string {
	columns := 0
	for _, row := range rows {
		columns = max(columns, len(row))
	}
	if columns == 0 {
		return ""
	}
	var lines []string
	for i, row := range rows {
		var line strings.Builder
		for _, cell := range row {
			line.WriteString("| " + strings.ReplaceAll(oneLine(cell), "|", `\|`) + " ")
		}
		if i == 0 {
			line.WriteString(strings.Repeat("| ", columns-len(row)) + "|\n" + strings.Repeat("| --- ", columns))
		}
		lines = append(lines, line.String()+"|")
	}
	return strings.Join(lines, "\n")
}

// A colour is red, green and blue, out of 255.
type colour [3]float64

var (
	black = colour{}
	white = colour{255, 255, 255}
)

// blendsInto reports whether text of colour c cannot be made out on a background.
func (c colour) blendsInto(background colour) bool {
	for i := range c {
		if max(c[i]-background[i], background[i]-c[i]) >= minContrast {
			return false
		}
	}
	return true
}
