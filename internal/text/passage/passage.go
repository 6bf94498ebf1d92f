// Package passage cuts Markdown into passages that each make sense alone.
package passage

import "strings"

// A Passage is a part of a document, small enough to read with care.
type Passage struct {
	// Text is what an agent is served: the front matter and the headings above
	// the passage, then its body, framed as the code or table that it is part of.
	Text string
	// Raw is the passage's share of the document.
	Raw string
	// Line is where its body begins, counted from 1.
	Line int
}

// Cut returns a document's passages. Their Raws, joined, are exactly the
// document, unless it is blank and so has none.
func Cut(markdown string) []Passage {
	var passages []Passage
	for line, text := range splitMarkdown("", markdown) {
		passages = append(passages, Passage{Text: text, Line: line})
	}
	lines, from := strings.SplitAfter(markdown, "\n"), 0
	for i := range passages {
		to := len(lines)
		if i+1 < len(passages) {
			to = max(from, passages[i+1].Line-1)
		}
		passages[i].Raw, from = strings.Join(lines[from:to], ""), to
	}
	return passages
}

// Title returns the title in a document's front matter, or else its first heading, or "".
func Title(markdown string) string {
	for s := range sections("", markdown) {
		if len(s.headings) > 0 {
			return strings.TrimLeft(s.headings[0].text, "# ")
		}
	}
	return ""
}
