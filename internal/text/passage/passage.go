// Package passage cuts Markdown into passages that each make sense alone.
//
// A passage is a section, or a part of a long one. Where a section is cut depends
// only on the text near the cut, so an edit leaves most passages as they were.
// An owner's rejections stick to a passage's exact text: any change to what Cut
// gives for ordinary Markdown lets rejected text back in.
//
// The input may be hostile. Time, memory and output are linear in its size.
package passage

import (
	"hash/crc32"
	"iter"
	"strings"
)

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
	credit := 0 // for repeating what is above a passage
	for p := range pieces(markdown) {
		credit += maxRepeats * (p.end - p.start)
		above := p.above(p.start, len(markdown))
		if all := p.matter + p.above(0, len(markdown)); len(all) <= credit {
			above, credit = all, credit-len(all)
		}
		passages = append(passages, Passage{Text: strings.Trim(above+"\n"+p.body, "\n"), Raw: markdown[p.start:p.end], Line: p.from.line})
	}
	return passages
}

// Title returns the title in a document's front matter, or else its first heading, or "".
func Title(markdown string) string {
	for s := range sections(markdown) {
		if len(s.headings) > 0 {
			_, title, _ := strings.Cut(s.headings[0].text, " ")
			return title
		}
	}
	return ""
}

// Parts divides a document into documents of at most size bytes, which must be
// 64 KiB or more. Each begins with the front matter and the headings that it is
// under, and comes with its line in the whole. An edit seldom moves a boundary.
func Parts(markdown string, size int) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		if len(markdown) <= size {
			yield(1, markdown)
			return
		}
		room := size - maxMatterBytes - 12*MaxHeadingBytes // for the headings and frames that are added
		matter := readMatter(markdown).repeated()
		for start, line, opening := 0, 1, ""; ; {
			rest := markdown[start:]
			if len(rest) <= room {
				yield(line, opening+rest)
				return
			}
			head := opening + rest[:runeStart(rest, room)]
			end, closing, resumed := divide(head)
			if !yield(line, head[:end]+closing) {
				return
			}
			taken := head[len(opening):end]
			start, line, opening = start+len(taken), line+strings.Count(taken, "\n"), matter+resumed
		}
	}
}

// divide chooses where in its second half a document is to end. It returns what
// must close the text before that place, and what must open the text after it.
func divide(markdown string) (end int, closing, opening string) {
	var best *piece
	for p := range pieces(markdown) {
		if p.start >= len(markdown)/2 && (best == nil || p.rank() <= best.rank()) {
			best = &p
		}
	}
	if best == nil { // it is all blank space or bare headings
		return len(markdown), "", ""
	}
	opening = best.above(0, best.start) + "\n"
	if f := best.from.frame; f != nil {
		closing, opening = "\n"+f.closing, opening+f.opening
		if markdown[best.start-1] == '\n' {
			closing = f.closing
		}
	}
	return best.start, closing, opening
}

// rank orders pieces as places to divide a document: by the harm, then by a hash.
func (p *piece) rank() uint64 {
	return uint64(p.from.cost)<<32 | uint64(crc32.ChecksumIEEE([]byte(p.body)))
}
