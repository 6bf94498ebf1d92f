package visible

import (
	"slices"
	"strings"
	"unicode"
)

// A word made only of twins, such as the Russian for "litter", is ordinary among words of its
// script, and a disguise among Latin ones. So it is judged by its neighbours, and not by the
// whole text, where one real word would excuse every disguise.

// A script is an alphabet, or one of these.
type script = *unicode.RangeTable

var (
	latin     = unicode.Latin
	eastAsian = unicode.Han
	turkish   = &unicode.RangeTable{}
	doubtful  = &unicode.RangeTable{} // it has no letter but twins
)

type word struct {
	chars  []char
	script script
}

// A wording is a text's words, and how many each script has.
type wording struct {
	all    []word
	counts map[script]int
}

// wordsOf takes each East Asian character for a word, and leaves out plain numbers.
func wordsOf(chars []char) wording {
	w := wording{counts: map[script]int{}}
	add := func(chars []char, s script) {
		w.all = append(w.all, word{chars, s})
		w.counts[s]++
	}
	for i := 0; i < len(chars); i++ {
		end := i
		for end < len(chars) && inWord(chars[end]) {
			end++
		}
		switch run := chars[i:end]; {
		case isEastAsian(chars[i].r):
			add(nil, eastAsian)
		case slices.ContainsFunc(run, func(c char) bool { return unicode.IsLetter(c.r) || isTwin(c.r) }):
			add(run, scriptOf(run))
		}
		i = max(i, end-1)
	}
	return w
}

func scriptOf(chars []char) script {
	switch telling := slices.IndexFunc(chars, func(c char) bool { return unicode.IsLetter(c.r) && !isTwin(c.r) }); {
	case slices.ContainsFunc(chars, func(c char) bool { return strings.ContainsRune(turkishLetters, c.r) }):
		return turkish
	case slices.ContainsFunc(chars, isASCIILetter):
		return latin
	case telling >= 0:
		return alphabetOf(chars[telling].r)
	}
	return doubtful
}

// homeOf returns the script among whose words a twin is at home. Bold and other styled letters have none.
func homeOf(r rune) script {
	if 0xff00 <= r && r <= 0xffef || unicode.Is(unicode.Nl, r) { // full-width forms, and Roman numerals
		return eastAsian
	}
	return alphabetOf(r)
}

// around counts the words of a script within some distance of the ith.
func (w wording) around(i, distance int, s script) (n int) {
	for _, other := range w.all[max(0, i-distance):min(len(w.all), i+distance+1)] {
		if other.script == s {
			n++
		}
	}
	return n
}

// near reports whether a script is used in about the same sentence as the ith word.
func (w wording) near(i int, s script) bool { return w.around(i, 2*neighbours, s) > 0 }

// speak reports whether the words around the ith are in a script, and not merely beside one word of it.
func (w wording) speak(i int, s script) bool {
	own := w.around(i, neighbours, s)
	return s != nil && own > 0 && (own > 1 || w.around(i, neighbours, latin) <= 1 || w.counts[s] >= w.counts[latin])
}
