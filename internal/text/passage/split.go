package passage

import (
	"bytes"
	"hash/crc32"
	"strings"
	"unicode/utf8"
)

// pieces yields the section in parts of at most BodyBytes, each under the section's headings.
func (s *section) pieces(yield func(line int, text string) bool) bool {
	var headings strings.Builder
	for _, h := range s.headings {
		headings.WriteString(h.text + "\n")
	}
	if len(s.body) == 0 {
		return yield(s.line, strings.TrimSpace(headings.String()))
	}
	for from, cuts := s.cuts[0], s.cuts; from.offset < len(s.body); {
		for len(cuts) > 1 && cuts[1].offset <= from.offset {
			cuts = cuts[1:]
		}
		to := s.nextCut(from.offset, cuts)
		body := strings.TrimRight(string(s.body[from.offset:to.offset]), " \n")
		text := strings.Trim(headings.String()+"\n"+from.opening+body+"\n"+to.closing, "\n")
		if strings.TrimSpace(body) != "" && !yield(from.line, text) {
			return false
		}
		from = to
	}
	return true
}

// nextCut returns the cheapest cut that leaves a piece of a good size. Among
// equals it goes by a hash of the text there, not by position, so an edit moves
// few cuts and those after it fall where they fell before. cuts[0] is the line
// that start is in.
func (s *section) nextCut(start int, cuts []cut) cut {
	if len(s.body)-start <= BodyBytes {
		return cut{offset: len(s.body)}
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
	inLine.offset = s.cutInLine(low, high)
	return inLine
}

// cutInLine prefers the end of a sentence, then of a word, then of a character.
func (s *section) cutInLine(low, high int) int {
	for _, ends := range [][]string{{". ", "! ", "? ", "。", "！", "？"}, {" "}} {
		best := -1
		for at := low; at <= high; at++ {
			for _, end := range ends {
				if bytes.HasSuffix(s.body[:at], []byte(end)) && (best < 0 || s.hashAt(at) <= s.hashAt(best)) {
					best = at
				}
			}
		}
		if best >= 0 {
			return best
		}
	}
	for high > low && !utf8.RuneStart(s.body[high]) {
		high--
	}
	return high
}

func (s *section) hashAt(offset int) uint32 {
	const window = 48
	return crc32.ChecksumIEEE(s.body[offset:min(offset+window, len(s.body))])
}
