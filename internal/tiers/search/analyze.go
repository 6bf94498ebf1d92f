package search

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/blevesearch/snowballstem/russian"
)

// How many times a word counts, by where it stands.
const (
	bodyCount    = 1
	headingCount = 2
	titleCount   = 4
)

// spellingMark begins no token, so it sets spellings apart from other terms.
const spellingMark = "~"

// analyze returns text's terms with their counts, and its length in words.
// Spellings have the count 0.
func analyze(text string) (counts map[string]int, length int) {
	distinct := make(map[token]int, min(len(text)/8, 1024)) // so that each is stemmed once
	for line := range strings.Lines(text) {
		count, folded := lineCount(line), fold(line)
		for _, d := range datesIn(folded) {
			for _, t := range d.tokens() {
				distinct[t] += count
			}
		}
		all := foldedTokens(folded)
		if count == titleCount {
			all = withPairs(all)
		}
		for t := range all {
			distinct[t] += count
			if t.kind == word || t.kind == literal {
				length++
			}
		}
	}
	counts = make(map[string]int, 2*len(distinct))
	joined := joinsWords(text)
	if joined {
		counts[joinedMark] = 1
	}
	for t, count := range distinct {
		key := t.key()
		if counts[key] += count; t.kind != word {
			continue
		}
		for bare := range bareForms(t.text) {
			counts[bare.key()] += count
		}
		if joined && len(t.text) >= leastJoined {
			counts[joinedMark+key] += count
		}
		if len(t.text) >= lettersForOneMistake-1 {
			counts[spellingMark+t.text] = 0
			if key != t.text {
				counts[spellingMark+key] = 0
			}
		}
	}
	return counts, length
}

func lineCount(line string) int {
	switch {
	case strings.HasPrefix(line, "# "):
		return titleCount
	case strings.HasPrefix(line, "##"):
		return headingCount
	}
	return bodyCount
}

// key returns the term that t is indexed under. A compound is stemmed too, so
// that "cash-backs" meets "cashback".
func (t token) key() string {
	if t.kind == literal || t.kind == sign {
		return t.text
	}
	return stem(t.text)
}

// stem strips English endings from Latin words and Russian ones from Cyrillic words.
func stem(word string) string {
	var strip func(*snowballstem.Env) bool
	switch last, _ := utf8.DecodeLastRuneInString(word); {
	case unicode.Is(unicode.Cyrillic, last):
		strip = russian.Stem
	case len(word) > 2 && strings.ContainsRune(englishEndings, last):
		strip = english.Stem
	default:
		return word
	}
	env := snowballstem.NewEnv(word)
	strip(env)
	return env.Current()
}

// englishEndings are the last letters of all that the stemmer changes. Stemming is most of the work of indexing.
const englishEndings = "cdegilmnrsty"
