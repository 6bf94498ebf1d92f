package reader

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/witan/witan/internal/lazy"
)

var (
	paragraphEnd = lazy.Regexp(`\n\s*\n`)
	sentenceEnd  = lazy.Regexp(`[.!?]\s+\p{Lu}|[\n。！？]`)
	headingLines = lazy.Regexp(`^(?:#+ .*\n?)+`)
	labelledLine = lazy.Regexp(`(?m)^[ \t*-]*(\pL[\pL\pN _-]{0,40})\**(?::\** |：)[ \t]*(\S(?:.*\S)?)`)
)

func (s *survey) addProse(src source, whole int) {
	section := whole
	for _, p := range divide(src.text, span{0, len(src.text)}, paragraphEnd) {
		text := src.text[p.start:p.end]
		if s.full() {
			return
		}
		if heading := headingLines.FindString(text); heading != "" {
			section = s.addRegion(heading, whole)
		}
		if s.typed() {
			s.addValues(src, p, s.addRegion(text, section))
			continue
		}
		if headingLines.FindString(text) == text {
			continue // a heading alone answers nothing
		}
		passages := []span{p}
		if len(text) > passageBytes {
			passages = divide(src.text, p, sentenceEnd)
		}
		for _, at := range passages {
			s.addCandidate(src, at, src.text[at.start:at.end], section)
		}
		for _, m := range labelledLine.FindAllStringSubmatchIndex(text, maxRegions) {
			s.addCandidate(src, span{p.start + m[4], p.start + m[5]}, text[m[2]:m[3]], section)
		}
	}
}

// addValues adds the typed values of a paragraph. A value's own words are those
// that lead up to it, which tells "the fee is $5" from "the limit is $500".
func (s *survey) addValues(src source, paragraph span, parent int) {
	for _, at := range divide(src.text, paragraph, sentenceEnd) {
		text := src.text[at.start:at.end]
		values := extractors[s.kind].find(text)
		if len(values) == 0 {
			continue
		}
		sentence, from := s.addRegion(text, parent), 0
		for _, v := range values {
			if s.full() {
				return
			}
			s.addCandidate(src, span{at.start + v.start, at.start + v.end}, text[from:v.end], sentence)
			from = v.end
		}
	}
}

// divide cuts a span of text after the first character of each separator, and trims the parts.
func divide(text string, whole span, separator lazy.Pattern) []span {
	var parts []span
	start := whole.start
	cut := func(end int) {
		part := strings.TrimLeftFunc(text[start:end], unicode.IsSpace)
		if trimmed := strings.TrimSpace(part); trimmed != "" {
			parts = append(parts, span{end - len(part), end - len(part) + len(trimmed)})
		}
		start = end
	}
	for _, m := range separator.FindAllStringIndex(text[whole.start:whole.end], maxRegions) {
		_, size := utf8.DecodeRuneInString(text[whole.start+m[0]:])
		cut(whole.start + m[0] + size)
	}
	cut(whole.end)
	return parts
}
