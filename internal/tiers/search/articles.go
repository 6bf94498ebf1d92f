package search

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// elided are the French, Italian and Catalan words that lose a vowel to the next, as in l'école and dell'ufficio.
var elided = setOf("l d j m n s t c qu jusqu lorsqu puisqu un all dall dell nell sull coll quell quest")

// isElided reports whether word is such an article, given what follows it.
func isElided(word, rest string) bool {
	return len(rest) > 1 && rest[0] == '\'' && strings.IndexByte("aeiouhy", rest[1]|0x20) >= 0 && elided[word]
}

// Arabic and Hebrew write "and", "the" and the short prepositions as part of the next word. These are all
// the ways to take one from each group in turn, or none.
var attached = func() map[string]bool {
	set := map[string]bool{}
	for _, groups := range [][]string{
		{"و ف", "ب ك ل ال بال كال لل"},
		{"ו", "ש כש", "ב כ ל מ ה מה"},
	} {
		prefixes := []string{""}
		for _, group := range groups {
			for _, start := range prefixes {
				for next := range strings.FieldsSeq(group) {
					prefixes, set[start+next] = append(prefixes, start+next), true
				}
			}
		}
	}
	return set
}()

// bareForms yields what a word would be without what may be attached to it. Only a dictionary
// could tell which is right, since many words begin with the same letters, so all are kept.
func bareForms(word string) iter.Seq[token] {
	const letter, longest = len("ה"), len("וכשמה") // all their letters have two bytes
	return func(yield func(token) bool) {
		for n := letter; n <= longest && n < len(word) && word[0] >= utf8.RuneSelf; n += letter {
			least := 3 * letter
			if strings.HasSuffix(word[:n], "ال") || strings.HasSuffix(word[:n], "لل") {
				least = 2 * letter // the Arabic article is seldom anything else
			}
			if attached[word[:n]] && len(word)-n >= least && !yield(token{word[n:], guess}) {
				return
			}
		}
	}
}
