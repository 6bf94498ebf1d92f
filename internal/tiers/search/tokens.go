package search

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A token is a unit of matching, in lower case and without accents.
type token struct {
	text string
	kind tokenKind
}

type tokenKind uint8

const (
	word     tokenKind = iota // letters only: stemmed, and corrected if unknown
	literal                   // a number, an emoji, a name such as C#, or a character of a script without spaces
	compound                  // other tokens joined: an identifier, a whole date, or two such characters
	sign                      // what qualifies other tokens and names nothing: a currency, or part of a date
	guess                     // a word without what may be its article
	echo                      // what has counted already: two neighbouring words joined, or the spelling of a date
)

// tokens splits text. An identifier such as getUser_v2 or ORD-1234 gives its
// parts and then their concatenation, so that it is found however it is
// punctuated, and ranks above texts that merely have the parts.
func tokens(text string) iter.Seq[token] { return foldedTokens(fold(text)) }

func foldedTokens(text string) iter.Seq[token] {
	return func(yield func(token) bool) {
		for rest, more := text, true; rest != "" && more; {
			switch r, _ := utf8.DecodeRuneInString(rest); {
			case r == ' ':
				rest = rest[1:]
			case unspaced(r):
				rest, more = yieldCharacters(rest, yield)
			case inWord(r):
				rest, more = yieldIdentifier(text, rest, yield)
			default:
				var symbol token
				symbol, rest = cutSymbol(rest)
				more = symbol.text == "" || yield(symbol)
			}
		}
	}
}

// withPairs adds each two neighbouring words as one, so that "cash back" meets
// "cashback", and a name of two words ranks above the two words apart.
func withPairs(all iter.Seq[token]) iter.Seq[token] {
	return func(yield func(token) bool) {
		var previous string
		for t := range all {
			if !yield(t) || t.kind == word && previous != "" && !fillers[t.text] && !yield(token{previous + t.text, echo}) {
				return
			}
			if previous = ""; t.kind == word && !fillers[t.text] {
				previous = t.text
			}
		}
	}
}

// yieldCharacters gives each leading character of s and each adjacent pair,
// which finds words without a dictionary of them.
func yieldCharacters(s string, yield func(token) bool) (rest string, more bool) {
	previous := 0
	for i, r := range s {
		if !unspaced(r) {
			return s[i:], true
		}
		end := i + utf8.RuneLen(r)
		if !yield(token{s[i:end], literal}) || i > 0 && !yield(token{s[previous:end], compound}) {
			return "", false
		}
		previous = i
	}
	return "", true
}

// yieldIdentifier gives the word, number or identifier that s, which is the end of text, begins with.
func yieldIdentifier(text, s string, yield func(token) bool) (rest string, more bool) {
	var whole string
	for parts := 1; ; parts++ {
		part, rest := cutPart(s)
		if parts == 1 && isElided(part.text, rest) {
			return rest, true
		}
		if !yieldPart(part, text[:len(text)-len(s)], s[:len(s)-len(rest)], rest, yield) {
			return "", false
		}
		s = rest
		if len(whole) < maxTermBytes {
			whole += part.text
		}
		after := strings.TrimLeft(s[:min(len(s), 2)], "_-.@")
		joint := min(len(s), 2) - len(after)
		if next, _ := utf8.DecodeRuneInString(s[joint:]); !inWord(next) {
			return s, parts == 1 || yield(token{clip(whole, maxTermBytes), compound})
		}
		s = s[joint:]
	}
}

// yieldPart gives a part that was written between before and after, and then the part with
// any symbol that belongs to it. A single letter is not given alone then: C# is no kind of C.
func yieldPart(part token, before, written, after string, yield func(token) bool) bool {
	if part.kind != word {
		return yield(part)
	}
	switch suffix := suffixOf(part.text, after); {
	case suffix != "" && len(part.text) == 1:
		return yield(token{part.text + suffix, literal})
	case suffix != "":
		return yield(part) && yield(token{clip(part.text+suffix, maxTermBytes), compound})
	case dotted(before, written):
		return yield(part) && yield(token{clip("."+part.text, maxTermBytes), compound})
	}
	return yield(part)
}

// cutPart takes a number, or letters up to a change of case, from the start of s.
func cutPart(s string) (part token, rest string) {
	if isDigit(s[0]) {
		return cutNumber(s)
	}
	end, previous := len(s), rune(0)
	for i, r := range s {
		if !inWord(r) || isDigit(s[i]) || unicode.IsUpper(r) && unicode.IsLower(previous) {
			end = i
			break
		}
		previous = r
	}
	rest = s[end:]
	for _, ending := range [...]string{"'s", "'t", "'m", "'d", "'re", "'ve", "'ll"} {
		if after, ok := strings.CutPrefix(rest, ending); ok {
			if next, _ := utf8.DecodeRuneInString(after); !inWord(next) {
				rest = after
			}
		}
	}
	return token{clip(strings.ToLower(s[:end]), maxTermBytes), word}, rest
}

// cutNumber reads 2,500.00 as 2500.
func cutNumber(s string) (number token, rest string) {
	end := digits(s)
	for strings.HasPrefix(s[end:], ",") && digits(s[end+1:]) == 3 {
		end += len(",000")
	}
	rest = s[end:]
	if strings.HasPrefix(rest, ".00") && digits(rest[1:]) == 2 {
		rest = rest[len(".00"):]
	}
	return token{clip(strings.ReplaceAll(s[:end], ",", ""), maxTermBytes), literal}, rest
}

func digits(s string) (n int) {
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return n
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func inWord(r rune) bool {
	if r < utf8.RuneSelf {
		return isDigit(byte(r)) || 'a' <= r|0x20 && r|0x20 <= 'z'
	}
	return unicode.In(r, unicode.L, unicode.M, unicode.N) && !unspaced(r)
}

// unspaced reports whether r is of a script that puts no space between words
// or, like Korean, none before their endings.
func unspaced(r rune) bool {
	return r >= 0x0e00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana,
		unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// optionalMarks are the accents and vowel points that people often leave out.
var optionalMarks = &unicode.RangeTable{R16: []unicode.Range16{
	{Lo: 0x0300, Hi: 0x036f, Stride: 1}, // Latin, Greek, Cyrillic
	{Lo: 0x0591, Hi: 0x05bd, Stride: 1}, // Hebrew
	{Lo: 0x05c1, Hi: 0x05c2, Stride: 1},
	{Lo: 0x0640, Hi: 0x0640, Stride: 1}, // Arabic
	{Lo: 0x064b, Hi: 0x065f, Stride: 1},
}}

var plainLetters = map[rune]string{
	'’': "'", 'ʼ': "'", 'ß': "ss", 'ς': "σ", 'ı': "i", 'ø': "o", 'Ø': "O", 'ł': "l", 'Ł': "L",
	'đ': "d", 'Đ': "D", 'æ': "ae", 'Æ': "Ae", 'œ': "oe", 'Œ': "Oe",
}

// fold drops accents, widths, ligatures and invisible characters. It keeps case.
func fold(text string) string {
	if isASCII(text) {
		return text
	}
	var b strings.Builder
	var previous rune
	for _, r := range norm.NFKD.String(text) {
		shortI := r == '\u0306' && unicode.ToLower(previous) == 'и' // й is a letter of its own
		switch {
		case r < utf8.RuneSelf || shortI:
			b.WriteRune(r)
		case plainLetters[r] != "":
			b.WriteString(plainLetters[r])
		case '٠' <= r && r <= '٩', '۰' <= r && r <= '۹': // Arabic and Persian digits
			b.WriteRune('0' + r%16)
		case !unicode.In(r, optionalMarks, unicode.Cf, unicode.Variation_Selector):
			b.WriteRune(r)
		}
		previous = r
	}
	return norm.NFC.String(b.String())
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

// clip cuts s to at most n bytes, between characters.
func clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}
