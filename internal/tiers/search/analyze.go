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
		count, all := lineCount(line), tokens(line)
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
	for t, count := range distinct {
		key := t.key()
		counts[key] += count
		if t.kind == word && len(t.text) >= lettersForOneMistake-1 {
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
	if t.kind == literal {
		return t.text
	}
	return stem(t.text)
}

// stem strips English endings from Latin words and Russian ones from Cyrillic words.
func stem(word string) string {
	last, _ := utf8.DecodeLastRuneInString(word)
	env := snowballstem.NewEnv(word)
	switch {
	case 'a' <= last && last <= 'z':
		english.Stem(env)
	case unicode.Is(unicode.Cyrillic, last):
		russian.Stem(env)
	}
	return env.Current()
}
