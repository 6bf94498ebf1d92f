package target

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/witan/witan/internal/lazy"
)

// Naming says whether a request names a value.
type Naming int

// The ways in which a request can stand to a value.
const (
	Unnamed Naming = iota
	// Mentioned is for a number or a very short word, which a request may hold by chance, as a date holds a file's id.
	Mentioned
	Named
)

// Words are the text of a request, ready to be searched for values. The zero Words name nothing.
type Words struct {
	text    string
	numbers map[string]bool
}

// The marks that can stand around a token and be no part of it. A dot, a slash
// or a minus in front is part of it: ".env" does not name "env", nor "-5" five.
const (
	openers = "\"'`([{<“‘«„‹¿¡*"
	closers = "\"'`)]}>”’»›*.,;:!?…"
)

var grouped = lazy.Regexp(`^[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?$`)

// WordsOf reads a request.
func WordsOf(text string) Words {
	w := Words{text, map[string]bool{}}
	for token := range strings.FieldsFuncSeq(text, separates) {
		token = strings.TrimFunc(trimMarks(token), isCurrency)
		if grouped.MatchString(token) {
			token = strings.ReplaceAll(token, ",", "")
		}
		if n, ok := parseNumber(token); ok && !strings.ContainsAny(token, "eE") {
			w.numbers[n.RatString()] = true
		}
	}
	return w
}

// Name says whether a value is a run of whole tokens of the request, byte for
// byte. Numbers compare by value. A token value is a JSON number, true or false.
func (w Words) Name(value string, token bool) Naming {
	n, isNumber := parseNumber(value)
	if isNumber && (token || !strings.ContainsAny(value, "eE")) { // the string "1e3" may be an id
		if w.numbers[n.RatString()] {
			return Mentioned
		}
		return Unnamed
	}
	letters := strings.ContainsFunc(value, unicode.IsLetter)
	switch {
	case !letters && !strings.ContainsFunc(value, unicode.IsDigit), Find(w.text, value) < 0:
		return Unnamed
	case token, utf8.RuneCountInString(value) <= shortWord, strings.TrimFunc(value, unicode.IsDigit) == "":
		return Mentioned
	}
	return Named
}

// Find returns where a value first stands in a text as a run of whole tokens, or -1.
func Find(text, value string) int {
	for from, tries := 0, 0; value != "" && tries < maxOccurrences; tries++ {
		at := strings.Index(text[from:], value)
		if at < 0 {
			break
		}
		if at += from; isWhole(text[:at], value, text[at+len(value):]) {
			return at
		}
		from = at + 1
	}
	return -1
}

func isWhole(before, value, after string) bool {
	left, _ := utf8.DecodeLastRuneInString(strings.TrimRight(before, openers))
	right, _ := utf8.DecodeRuneInString(strings.TrimLeft(after, closers))
	first, _ := utf8.DecodeRuneInString(value)
	last, _ := utf8.DecodeLastRuneInString(value)
	// In a script without spaces, a token ends where another script begins.
	ends := func(outer, inner rune) bool { return separates(outer) && (!isUnspaced(outer) || !isUnspaced(inner)) }
	return (strings.TrimRight(before, openers) == "" || ends(left, first)) && (strings.TrimLeft(after, closers) == "" || ends(right, last))
}

func separates(r rune) bool {
	return unicode.IsSpace(r) || isUnspaced(r) || strings.ContainsRune("、，；：！？（）「」『』【】。", r)
}

func isUnspaced(r rune) bool {
	return r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

func isCurrency(r rune) bool { return unicode.Is(unicode.Sc, r) }

func trimMarks(token string) string {
	return strings.TrimRight(strings.TrimLeft(token, openers), closers)
}
