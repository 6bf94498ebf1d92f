package search

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// German, Dutch and the Nordic languages join words freely, so "Datenbank" must find "Datenbanksicherung".
// Without a dictionary that means looking for the query's word inside the indexed ones, which in English
// would find "port" in "support". So a text that shows such a language has its words indexed once more, behind
// joinedMark, and those are searched freely. In any other text a word must be very long to be opened.
const (
	// joinedMark begins no token. By itself it is a term of every text that shows such a language.
	joinedMark = "^"

	leastJoined = 5  // letters in a word that is marked
	leastAtEdge = 3  // letters in a word that is sought at the start or the end of a marked one
	leastInside = 5  // and in one that is sought anywhere in it, or at the edge of an unmarked one
	leastLong   = 10 // letters in the stem of an unmarked word that is opened: English has few, most of them compounds
	leastPart   = 4  // letters in each part that an unknown word is split into, and in the rest of an unmarked one

	// insideWeight discounts a word that is only part of another.
	insideWeight = 0.5
)

// joiningWords are common in those languages, and not English when written in this case.
var joiningWords = setOf(`der das und ist nicht ein eine einen einem wird werden wurde sind auch auf aus mit zum zur im beim vom nach bei
	Der Die Das Eine het een niet voor zijn wordt naar ook deze bij Het Een och att inte ett og ikke skal har af av`)

// joinsWords reports whether a text has such a word, or one of those languages' letters outside a name.
func joinsWords(text string) bool {
	previous := ""
	for word := range strings.FieldsSeq(text) {
		if joiningWords[word] && previous != "van" && previous != "von" {
			return true
		}
		if first, _ := utf8.DecodeRuneInString(word); !isASCII(word) && unicode.IsLower(first) && strings.ContainsAny(word, "äöüßåæø") {
			return true
		}
		previous = word
	}
	return false
}

// compounds returns the terms of the commonest indexed words that have word inside them.
func (p *pool) compounds(word string) []string {
	letters, n := lettersOf(word), utf8.RuneCountInString(word)
	if n < leastAtEdge || joiningWords[word] {
		return nil
	}
	having := map[string]int{}
	for known := range p.spellings(func(has letterSet, length int) bool { return length > n && has&letters == letters }) {
		if !strings.Contains(known, word) {
			continue
		}
		key, atEdge := stem(known), strings.HasPrefix(known, word) || strings.HasSuffix(known, word)
		if key == stem(word) {
			continue // it counts as the word itself
		}
		if marked := p.frequency(joinedMark + key); marked > 0 && (atEdge || n >= leastInside) {
			having[joinedMark+key] = marked
		} else if atEdge && n >= leastInside && utf8.RuneCountInString(key) >= leastLong && utf8.RuneCountInString(known) >= n+leastPart {
			having[key] = p.frequency(key)
		}
	}
	keys := slices.SortedFunc(maps.Keys(having), func(a, b string) int { return cmp.Or(cmp.Compare(having[b], having[a]), cmp.Compare(a, b)) })
	return keys[:min(len(keys), maxCompounds)]
}

// halves returns the terms of two indexed words that an unknown one is made of, with any
// letters that link them: "Sicherung" and "Datei" for "Sicherungsdatei". Failing that, it returns
// the term of a marked word that it has an ending more than: "server" for the Swedish "servern".
func (p *pool) halves(word string) []string {
	for at := range word {
		head, tail := word[:at], word[at:]
		if utf8.RuneCountInString(tail) < leastPart || p.frequency(stem(tail)) == 0 {
			continue
		}
		for _, link := range [...]string{"", "s", "e", "n", "es", "en"} {
			if head, ok := strings.CutSuffix(head, link); ok && utf8.RuneCountInString(head) >= leastPart && p.frequency(stem(head)) > 0 {
				return []string{stem(head), stem(tail)}
			}
		}
	}
	for _, ending := range [...]string{"n", "t", "en", "et", "er", "na", "ene", "erne", "arna", "erna", "orna"} {
		if bare, ok := strings.CutSuffix(word, ending); ok && p.frequency(joinedMark+stem(bare)) > 0 {
			return []string{joinedMark + stem(bare)}
		}
	}
	return nil
}
