package passage

import (
	"bytes"
	"hash/crc32"
	"iter"
	"strings"
	"unicode/utf8"
)

// A piece is a passage without what stands above it.
type piece struct {
	*section
	from       cut
	body       string
	start, end int // its share of the document
}

// pieces yields a document's sections, in parts of at most BodyBytes.
func pieces(markdown string) iter.Seq[piece] {
	return func(yield func(piece) bool) {
		var last piece // it ends where the next begins
		for s := range sections(markdown) {
			for p := range s.pieces {
				if last.section == nil {
					p.start = 0
				} else if last.end = p.start; !yield(last) {
					return
				}
				last = p
			}
		}
		if last.end = len(markdown); last.section != nil {
			yield(last)
		}
	}
}

func (s *section) pieces(yield func(piece) bool) {
	if len(s.text) == 0 {
		yield(piece{section: s, from: cut{line: s.line}, start: s.start})
		return
	}
	start := s.start
	for from, cuts := s.cuts[0], s.cuts; from.offset < len(s.text); {
		for len(cuts) > 1 && cuts[1].offset <= from.offset {
			cuts = cuts[1:]
		}
		to := s.nextCut(from.offset, cuts)
		if len(bytes.TrimSpace(s.text[from.offset:to.offset])) > 0 {
			if !yield(piece{section: s, from: from, body: s.framed(from, to), start: start}) {
				return
			}
			start = to.source
		}
		from = to
	}
}

// framed returns the text between two cuts, as whole code blocks and tables.
func (s *section) framed(from, to cut) string {
	body, closing := strings.TrimRight(string(s.text[from.offset:to.offset]), " \n")+"\n", ""
	if to.frame != nil {
		closing = to.frame.closing
	}
	f, opening := from.frame, ""
	if f != nil {
		opening = f.opening
	} else if f = to.frame; f == nil || f.start != from.source || !strings.HasPrefix(body, f.indent) {
		return body + closing
	}
	// The list or component around the frame is in another passage. Without it, indented code is not fenced.
	if f == to.frame {
		return f.outdent(opening + body + closing)
	}
	inside := min(max(f.textEnd-from.offset, 0), len(body))
	return f.outdent(opening+body[:inside]) + body[inside:] + closing
}

// nextCut returns the cheapest cut that leaves a piece of a good size. Among
// equals it goes by a hash of the text there, not by position, so an edit moves
// few cuts and those after it fall where they fell before. cuts[0] is the line
// that start is in.
func (s *section) nextCut(start int, cuts []cut) cut {
	if len(s.text)-start <= BodyBytes {
		return cut{offset: len(s.text)}
	}
	low, high := start+minBodyBytes, start+BodyBytes
	best, inLine := cut{offset: -1}, cuts[0]
	for _, c := range cuts {
		if c.offset > high {
			break
		} else if c.offset < low {
			inLine = c
		} else if best.offset < 0 || c.cost < best.cost || c.cost == best.cost && s.hashAt(c.offset) <= s.hashAt(best.offset) {
			best = c
		}
	}
	if best.offset >= 0 {
		return best
	}
	at := s.cutInLine(low, high)
	inLine.offset, inLine.source = at, inLine.source+at-inLine.offset
	return inLine
}

// cutInLine prefers the end of a sentence, then of a word, then of a character.
func (s *section) cutInLine(low, high int) int {
	for _, ends := range [][]string{{". ", "! ", "? ", "。", "！", "？"}, {" "}} {
		best := -1
		for at := low; at <= high; at++ {
			for _, end := range ends {
				if bytes.HasSuffix(s.text[:at], []byte(end)) && (best < 0 || s.hashAt(at) <= s.hashAt(best)) {
					best = at
				}
			}
		}
		if best >= 0 {
			return best
		}
	}
	return runeStart(s.text, high)
}

// runeStart returns the start of the character at an offset.
func runeStart[T string | []byte](text T, at int) int {
	for back := range utf8.UTFMax {
		if utf8.RuneStart(text[at-back]) {
			return at - back
		}
	}
	return at
}

func (s *section) hashAt(offset int) uint32 {
	const window = 48
	return crc32.ChecksumIEEE(s.text[offset:min(offset+window, len(s.text))])
}
