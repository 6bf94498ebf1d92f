package visible

import "strings"

// gutter starts every row of untrusted text, and no row of the peer's own.
const gutter = "  │ "

// Quote draws untrusted text for a terminal that is columns wide. It wraps the
// text itself, because a row that the terminal wrapped would start at the
// margin and could pass for the peer's own.
func Quote(text string, columns int) string { return quote(Text(text), columns) }

// QuoteValue is [Quote] with the ends spelled out, as by [ValueSpans].
func QuoteValue(text string, columns int) string { return quote(join(ValueSpans(text)), columns) }

func quote(shown string, columns int) string {
	var quoted strings.Builder
	for line := range strings.SplitSeq(shown, "\n") {
		for _, row := range Wrap(strings.ReplaceAll(line, "\t", "    "), max(columns, 40)-len([]rune(gutter))) {
			quoted.WriteString(gutter + row + "\n")
		}
	}
	return quoted.String()
}

// Wrap breaks a line into rows of at most the given width, at spaces where it
// can. It counts every character outside ASCII as two columns, which no
// terminal exceeds.
func Wrap(line string, width int) (rows []string) {
	start, space, used := 0, 0, 0
	for i, r := range line {
		if used += columnsOf(r); used > width {
			end := i
			if space > start {
				end = space
			}
			rows, start, used = append(rows, line[start:end]), end, columnsOf(r)
			for _, carried := range line[start:i] {
				used += columnsOf(carried)
			}
		}
		if r == ' ' {
			space = i + 1
		}
	}
	return append(rows, line[start:])
}

func columnsOf(r rune) int {
	if r < 0x80 {
		return 1
	}
	return 2
}
