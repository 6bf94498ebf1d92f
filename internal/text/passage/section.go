package passage

import (
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/witan/witan/internal/lazy"
)

type heading struct {
	level int    // 0 for the title in the front matter
	text  string // with its #s
	start int
}

// A section is the lines between one heading and the next.
type section struct {
	matter   string // the front matter to repeat
	headings []heading
	start    int // of its share of the document, which includes bare headings before it
	line     int // of the last heading
	text     []byte
	cuts     []cut

	previous string // the last line that was not blank
	blank    bool   // a blank line has followed it
}

// A cut is a place where a passage may begin.
type cut struct {
	offset       int // in the section's text
	source, line int // in the document
	cost         cutCost
	frame        *frame // what it would cut in two, if anything
}

type cutCost int

const (
	betweenParagraphs cutCost = iota
	betweenItems
	betweenLines
	insideCode
)

// itemStart is a guess at where a cut hurts little: before an item of a list, or a row.
var itemStart = lazy.Regexp(`^(?:[-*+|]|\d+[.)]) `)

// sections yields each section that has text, and each heading that no text is under.
func sections(markdown string) iter.Seq[*section] {
	return func(yield func(*section) bool) {
		m := readMatter(markdown)
		s := &section{line: 1}
		if title := m.title(); title != "" {
			s.headings = []heading{{text: "# " + title}}
		}
		repeated, at := m.repeated(), len(m.text)
		if m.onlyTitle() {
			repeated = ""
		} else if len(m.text) > maxMatterBytes || strings.TrimSpace(markdown[at:]) == "" {
			at = 0 // it is read as text too, since no other passage has all of it
		}
		if at > 0 {
			s.matter = repeated
		}
		next, stop := iter.Pull(blocks(markdown, len(m.text)))
		defer stop()
		b, _ := next()
		for number := 1 + strings.Count(markdown[:at], "\n"); at < len(markdown); {
			for b.end != 0 && b.end <= at {
				b, _ = next()
			}
			if b.heading.level > 0 && b.start <= at {
				following := s.under(b.heading, number)
				if following.matter = repeated; len(s.text) == 0 && !s.loses(following) {
					following.start = s.start
				} else if !yield(s) {
					return
				}
				s, at, number = following, b.end, number+strings.Count(markdown[at:b.end], "\n")
				continue
			}
			line, _, _ := strings.Cut(markdown[at:], "\n")
			if full := len(s.cuts) >= maxSectionLines && strings.TrimSpace(line) != ""; full || at == len(m.text) && len(s.text) > 0 {
				if !yield(s) {
					return
				}
				s = &section{matter: repeated, headings: s.headings, start: at, line: number}
			}
			c := cut{source: at, line: number}
			if b.frame != nil && b.frame.inside <= at {
				c.frame = b.frame
			}
			s.add(line, c)
			at, number = at+len(line)+1, number+1
		}
		if len(s.text) > 0 || len(s.headings) > 0 {
			yield(s)
		}
	}
}

// under returns the section that h begins after s.
func (s *section) under(h heading, line int) *section {
	parents := slices.DeleteFunc(slices.Clone(s.headings), func(p heading) bool { return p.level >= h.level || p.text == h.text })
	return &section{headings: append(parents, h), start: h.start, line: line}
}

// loses reports whether s has a heading that the following section lacks.
// With nothing under it, that is still something that the author wrote.
func (s *section) loses(following *section) bool {
	return len(following.headings) <= len(s.headings) && s.headings[len(s.headings)-1].text != following.headings[len(following.headings)-1].text
}

// above returns those of the section's headings that begin between two offsets of the document.
func (s *section) above(from, to int) string {
	var lines strings.Builder
	for _, h := range s.headings {
		if from <= h.start && h.start < to {
			lines.WriteString(h.text + "\n")
		}
	}
	return lines.String()
}

// add appends a line to s, and notes how much a cut before it would hurt.
func (s *section) add(line string, c cut) {
	code := c.frame != nil && c.frame.code
	if !code {
		if line = strings.TrimRightFunc(line, unicode.IsSpace); line == "" {
			s.blank = true
			return
		}
	}
	if s.blank && len(s.text) > 0 {
		s.text = append(s.text, '\n')
	}
	c.offset, c.cost = len(s.text), betweenLines
	switch {
	case code:
		c.cost = insideCode
	case strings.HasSuffix(s.previous, ":"), line[0] == ' ', line[0] == '\t': // it belongs with what went before
	case s.blank:
		c.cost = betweenParagraphs
	case itemStart.MatchString(line):
		c.cost = betweenItems
	}
	s.cuts, s.text = append(s.cuts, c), append(append(s.text, line...), '\n')
	if s.previous, s.blank = line, false; c.frame != nil {
		c.frame.textEnd = len(s.text)
	}
}
