package passage

import (
	"iter"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

type heading struct {
	level int // 0 for a title given from outside
	text  string
}

// A section is the lines between one heading and the next.
type section struct {
	headings []heading
	line     int // of the last heading
	body     []byte
	cuts     []cut
}

// A cut is a place where a piece may begin.
type cut struct {
	offset, line int
	cost         cutCost
	// If the cut is inside a code block or table, closing ends the piece
	// before it and opening begins the one after.
	closing, opening string
}

type cutCost int

const (
	betweenParagraphs cutCost = iota
	betweenItems
	betweenLines
	insideCode
)

var (
	atxHeading  = regexp.MustCompile(`^ {0,3}(#{1,6})[ \t]+(\S.*?)(?:[ \t]+#+)?$`)
	underline   = regexp.MustCompile(`^(?:={3,}|-{3,})$`)
	codeFence   = regexp.MustCompile("^[ \t]*(?:(`{3,})[^`]*|(~{3,}).*)$")
	listItem    = regexp.MustCompile(`^(?:[-*+|]|\d+[.)]) `)
	tableRule   = regexp.MustCompile(`^\|?(?: *:?-+:? *\|)+[ :-]*$`)
	frontMatter = regexp.MustCompile(`^---\n(?:[\w-]+:.*\n)(?:.*\n){0,100}?---(?:\n|$)`)
	titleField  = regexp.MustCompile(`(?m)^title: *["']?(.+?)["']? *$`)
)

// splitMarkdown yields pieces of Markdown or plain text with the lines that they
// begin on. Each section is a piece, or several if long, under all its headings.
func splitMarkdown(title, text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for s := range sections(title, text) {
			if !s.pieces(yield) {
				return
			}
		}
	}
}

func sections(title, text string) iter.Seq[*section] {
	return func(yield func(*section) bool) {
		matter := frontMatter.FindString(text)
		if m := titleField.FindStringSubmatch(matter); m != nil && title == "" && len(m[1]) <= MaxHeadingBytes {
			title = "# " + m[1]
			if unquoted, err := strconv.Unquote(strings.TrimSuffix(strings.TrimPrefix(matter, "---\ntitle: "), "\n---\n")); err == nil {
				title, text, matter = "# "+unquoted, "\n\n\n"+text[len(matter):], ""
			}
		}
		s := &section{line: 1}
		if title != "" {
			s.headings = []heading{{0, title}}
		}
		var b blocks
		for number, rest := 1, text; rest != ""; number++ {
			inMatter := len(text)-len(rest) < len(matter)
			var line string
			line, rest, _ = strings.Cut(rest, "\n")
			if b.fence == "" {
				line = strings.TrimRightFunc(line, unicode.IsSpace)
			}
			h, underlined := b.heading(line, rest)
			if h.level == 0 || inMatter {
				if len(s.cuts) == maxSectionLines && line != "" {
					if !yield(s) {
						return
					}
					s = &section{headings: s.headings}
				}
				b.add(s, line, number)
				continue
			}
			parents := slices.DeleteFunc(slices.Clone(s.headings), func(p heading) bool { return p.level >= h.level || p.text == h.text })
			// A heading with nothing under it is still something that the author wrote.
			if (len(s.body) > 0 || len(parents) < len(s.headings) && s.headings[len(s.headings)-1].text != h.text) && !yield(s) {
				return
			}
			s, b = &section{headings: append(parents, h), line: number}, blocks{}
			if underlined {
				_, rest, _ = strings.Cut(rest, "\n")
				number++
			}
		}
		if len(s.body) > 0 || len(s.headings) > 0 {
			yield(s)
		}
	}
}

// blocks follows Markdown's paragraphs, tables and code from line to line.
type blocks struct {
	previous string // the last line that was not blank
	blank    bool   // a blank line has followed it
	fence    string // what will close the code block, if in one
	opening  string // the line that opened the code block, or the table's header
}

// heading returns the heading that line is, if any, and whether the next line belongs to it.
func (b *blocks) heading(line, rest string) (h heading, underlined bool) {
	if b.fence != "" || line == "" || len(line) > MaxHeadingBytes {
		return heading{}, false
	}
	if m := atxHeading.FindStringSubmatch(line); m != nil {
		return heading{len(m[1]), m[1] + " " + m[2]}, false
	}
	next, _, _ := strings.Cut(rest, "\n")
	if next = strings.TrimSpace(next); b.previous != "" && !b.blank || !underline.MatchString(next) || listItem.MatchString(line) || codeFence.MatchString(line) {
		return heading{}, false
	}
	if next[0] == '=' {
		return heading{1, "# " + line}, true
	}
	return heading{2, "## " + line}, true
}

// add appends a line to s, and notes how much a cut before it would hurt.
func (b *blocks) add(s *section, line string, number int) {
	if line == "" && b.fence == "" {
		b.blank, b.opening = true, ""
		return
	}
	if b.blank && len(s.body) > 0 {
		s.body = append(s.body, '\n')
	}
	c := cut{offset: len(s.body), line: number, cost: betweenLines, closing: b.fence, opening: b.opening}
	switch {
	case b.fence != "":
		c.cost = insideCode
	case strings.HasSuffix(b.previous, ":"), line[0] == ' ', line[0] == '\t': // it belongs with what went before
	case b.blank:
		c.cost = betweenParagraphs
	case listItem.MatchString(line):
		c.cost = betweenItems
	}
	s.cuts, s.body = append(s.cuts, c), append(append(s.body, line...), '\n')

	switch trimmed := strings.TrimSpace(line); {
	case b.fence != "":
		if strings.HasPrefix(trimmed, b.fence) && strings.Trim(trimmed, b.fence[:1]) == "" {
			b.fence, b.opening = "", ""
		}
	case len(line) > MaxHeadingBytes:
	case codeFence.MatchString(line):
		m := codeFence.FindStringSubmatch(line)
		b.fence, b.opening = m[1]+m[2], line+"\n"
	case tableRule.MatchString(line) && len(b.previous) <= MaxHeadingBytes:
		b.opening = b.previous + "\n" + line + "\n"
	}
	b.previous, b.blank = line, false
}
