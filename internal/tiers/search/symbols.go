package search

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// cutSymbol takes the symbol that s begins with, if that means something. A picture, such as an emoji
// or a flag, is as good as a word. A currency's or a mathematical sign only qualifies what it stands by.
func cutSymbol(s string) (symbol token, rest string) {
	r, size := utf8.DecodeRuneInString(s)
	switch {
	case r == '$' || r == '%' || r == '§':
		return token{s[:size], sign}, s[size:]
	case r < utf8.RuneSelf || r == utf8.RuneError || '─' <= r && r <= '▟': // the last only draw boxes
	case isFlagLetter(r):
		if next, more := utf8.DecodeRuneInString(s[size:]); isFlagLetter(next) {
			size += more
		}
		return token{s[:size], literal}, s[size:]
	case r >= '⌀' && unicode.Is(unicode.So, r):
		return token{s[:size], literal}, s[size:]
	case unicode.In(r, unicode.Sc, unicode.Sm, unicode.So):
		return token{s[:size], sign}, s[size:]
	}
	return token{}, s[size:]
}

func isFlagLetter(r rune) bool { return '🇦' <= r && r <= '🇿' }

// suffixOf returns the symbols at the start of rest that belong to the word before
// them, as in C#, C++17 and Disney+, and not in a+b or ticket#12.
func suffixOf(word, rest string) string {
	if rest == "" || rest[0] != '+' && rest[0] != '#' {
		return ""
	}
	suffix, after := cutWhile(rest, func(r rune) bool { return r == rune(rest[0]) })
	next, _ := utf8.DecodeRuneInString(after)
	switch {
	case suffix == "++" && (!inWord(next) || next <= '9'):
	case inWord(next) || suffix != "+" && (suffix != "#" || len(word) > 1):
		return ""
	}
	return suffix
}

// dotted reports whether the dot that before ends with belongs to the word after it:
// in .NET and .env, and in ASP.NET, but not in example.net or after a sentence.
func dotted(before, word string) bool {
	before, ok := strings.CutSuffix(before, ".")
	if !ok || len(word) < 2 {
		return false
	}
	if before == "" || strings.IndexByte(" \t\n([\"'`*/#", before[len(before)-1]) >= 0 {
		return true
	}
	return !strings.HasSuffix(before, ".") && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsUpper(r) })
}
