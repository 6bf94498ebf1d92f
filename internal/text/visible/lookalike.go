package visible

import (
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	// twins are letters that most fonts draw like Latin ones.
	twins = "аеорсухіјѕԁԛԝһӏүѵАВЕКМНОРСТХУІЈЅԚԜӀҮЗ" + // Cyrillic
		"οϲϳΑΒΕΖΗΙΚΜΝΟΡΤΥΧϹ" + // Greek
		"օոսհզցՕՍՏ" + // Armenian
		"ȷɑɡɩǀᴄᴏᴜᴠᴡᴢꜱ" // phonetic
	// scienceLetters are Greek that stands beside Latin in ordinary text, as in μs and kΩ.
	scienceLetters = "βδθλμπσφωΓΔΘΛΠΣΦΩ"
	// dotlessI passes for an i, except among the turkishLetters that it is written with.
	dotlessI       = 'ı'
	turkishLetters = "ğĞşŞİçÇə"
	// addressMarks pass for the dots, slashes and hyphens of an address.
	addressMarks = "․．܁꘎⁄∕⧸／‐‑‒−＠"
)

// alphabets have letters that pass for Latin ones.
var alphabets = []*unicode.RangeTable{
	unicode.Cyrillic, unicode.Greek, unicode.Armenian, unicode.Coptic,
	unicode.Cherokee, unicode.Lisu, unicode.Canadian_Aboriginal, unicode.Tifinagh,
}

func alphabetOf(r rune) *unicode.RangeTable {
	if r >= utf8.RuneSelf {
		for _, alphabet := range alphabets {
			if unicode.Is(alphabet, r) {
				return alphabet
			}
		}
	}
	return nil
}

func isASCIILetter(c char) bool { return 'a' <= c.r|0x20 && c.r|0x20 <= 'z' }

// isTwin reports whether r is drawn like an ASCII letter or digit, or is a
// styled one (bold, full-width), without being it.
func isTwin(r rune) bool {
	if r < 0x100 || !unicode.In(r, unicode.Lu, unicode.Ll, unicode.Lo, unicode.Nd, unicode.Nl) {
		return false
	}
	return strings.ContainsRune(twins, r) || len(norm.NFKC.String(string(r))) == 1
}

func markLookAlikes(chars []char) {
	if !slices.ContainsFunc(chars, func(c char) bool { return c.r > 0xff }) {
		return
	}
	words := wordsOf(chars)
	for i, w := range words.all {
		switch w.script {
		case latin, turkish:
			markMixedWord(w.chars)
			if w.script == latin && !words.near(i, turkish) {
				mark(w.chars, func(r rune) bool { return r == dotlessI })
			}
		case doubtful:
			mark(w.chars, func(r rune) bool { return isTwin(r) && !words.speak(i, homeOf(r)) })
		}
	}
	for token := range runs(chars, inAddress) {
		if host := addressIn(token); slices.ContainsFunc(host, isASCIILetter) && !isFileName(token) {
			mark(host, oddInAddress)
		}
	}
}

// markMixedWord marks the letters that do not belong in a word that has Latin ones.
func markMixedWord(word []char) {
	foreign := func(r rune) bool { return alphabetOf(r) != nil && !strings.ContainsRune(scienceLetters, r) }
	balance := 0
	for _, c := range word {
		if isASCIILetter(c) {
			balance++
		} else if foreign(c.r) && !isTwin(c.r) {
			balance--
		}
	}
	if balance < 0 {
		mark(word, func(r rune) bool { return isASCIILetter(char{r: r}) })
	} else {
		mark(word, func(r rune) bool { return foreign(r) || isTwin(r) })
	}
}

// addressIn returns the part of token that says where something goes: an email
// address, or a URL up to its path. It is nil if token is no address.
func addressIn(token []char) []char {
	for i := range len(token) - 2 {
		if token[i].r == ':' && token[i+1].r == '/' && token[i+2].r == '/' {
			token = token[i+3:]
			break
		}
	}
	if end := slices.IndexFunc(token, func(c char) bool { return c.r == '/' }); end >= 0 {
		token = token[:end]
	}
	for i := 1; i < len(token)-2; i++ { // two letters must follow, or "U.S." would be one
		if strings.ContainsRune(".@․．܁꘎＠", token[i].r) && inWord(token[i-1]) && inWord(token[i+1]) && inWord(token[i+2]) {
			return token
		}
	}
	return nil
}

// fileTypes end the names of documents. Only md is a country's too, and its addresses count once they have a scheme, www or an @.
var fileTypes = []string{"md", "markdown", "txt", "html", "htm", "docx", "pdf", "csv", "tsv", "json", "jsonl"}

// isFileName reports whether token is a document's bare name, whose ending is Latin in every language.
func isFileName(token []char) bool {
	var spelled strings.Builder
	for _, c := range token {
		spelled.WriteRune(c.r)
	}
	name := strings.ToLower(strings.TrimRight(spelled.String(), ".:0123456789"))
	return slices.Contains(fileTypes, strings.TrimPrefix(path.Ext(name), ".")) && !strings.ContainsAny(name, "@:/"+addressMarks) && !strings.HasPrefix(name, "www.")
}

// oddInAddress spares only ASCII and the accented letters of Latin-1, which are plain to see.
func oddInAddress(r rune) bool {
	return r > 0xff && (unicode.In(r, unicode.L, unicode.M, unicode.N) || strings.ContainsRune(addressMarks, r))
}

func isEastAsian(r rune) bool {
	return r >= 0x1100 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul))
}

// inWord lets a word run on over invisible characters, which could else split a disguise in two.
func inWord(c char) bool {
	return c.kind == Invisible && !unicode.IsSpace(c.r) || c.kind == Tag || c.kind == Direction ||
		c.kind != Invalid && unicode.In(c.r, unicode.L, unicode.M, unicode.N) && !isEastAsian(c.r)
}

func inAddress(c char) bool { return inWord(c) || strings.ContainsRune(".@:/-_+%"+addressMarks, c.r) }

func mark(chars []char, suspect func(rune) bool) {
	for i, c := range chars {
		if c.kind == Plain && suspect(c.r) {
			chars[i].kind = LookAlike
		}
	}
}

// runs yields the longest stretches of chars that are all inside.
func runs(chars []char, inside func(char) bool) iter.Seq[[]char] {
	return func(yield func([]char) bool) {
		start := 0
		for i := range len(chars) + 1 {
			if i == len(chars) || !inside(chars[i]) {
				if i > start && !yield(chars[start:i]) {
					return
				}
				start = i + 1
			}
		}
	}
}
