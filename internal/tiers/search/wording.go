package search

import (
	"regexp"
	"slices"
	"strings"
)

// A Wording is what a text says, as far as its words can tell: enough to choose
// what to show or to ask about, and never enough to decide that a text is wrong.
type Wording struct {
	words, figures []string // sorted sets
}

var figure = regexp.MustCompile(`\d+(?:[.,:]\d+)*`)

// WordingOf returns a text's stems, without fillers, and its figures.
func WordingOf(text string) (w Wording) {
	for t := range tokens(text) {
		if t.kind == word && !fillers[t.text] || t.kind == literal && !isDigit(t.text[0]) {
			w.words = append(w.words, t.key())
		}
	}
	for _, f := range figure.FindAllString(text, -1) {
		w.figures = append(w.figures, strings.TrimSuffix(strings.ReplaceAll(f, ",", ""), ".00"))
	}
	slices.Sort(w.words)
	slices.Sort(w.figures)
	return Wording{slices.Compact(w.words), slices.Compact(w.figures)}
}

// Within returns the share of w's words that other has too. It is 0 if w has none.
func (w Wording) Within(other Wording) float64 {
	return float64(len(common(w.words, other.words))) / float64(max(len(w.words), 1))
}

// Shared returns the words that both have.
func (w Wording) Shared(other Wording) Wording { return Wording{words: common(w.words, other.words)} }

// FiguresWithin reports whether w has figures, and other has them all.
func (w Wording) FiguresWithin(other Wording) bool {
	return len(w.figures) > 0 && len(common(w.figures, other.figures)) == len(w.figures)
}

// Contradicts reports whether one has all the other's words, and each has a figure that the other lacks.
func (w Wording) Contradicts(other Wording) bool {
	return (w.Within(other) == 1 || other.Within(w) == 1) &&
		len(common(w.figures, other.figures)) < min(len(w.figures), len(other.figures))
}

func common(a, b []string) (both []string) {
	for _, s := range a {
		if _, ok := slices.BinarySearch(b, s); ok {
			both = append(both, s)
		}
	}
	return both
}

// Restates reports whether two texts differ only in case, articles, the punctuation
// after a word, and which part comes first. "Ann owes Bob" does not restate "Bob owes Ann".
func Restates(a, b string) bool {
	x, y := bare(a), bare(b)
	return len(x) == len(y) && strings.Contains(" "+x+x, " "+y)
}

func bare(text string) string {
	var b strings.Builder
	for word := range strings.FieldsSeq(text) {
		// A capital A can be a name, as in "plan A".
		if word = strings.TrimRight(word, ".,:;!"); word != "a" && word != "an" && !strings.EqualFold(word, "the") {
			b.WriteString(strings.ToLower(word) + " ")
		}
	}
	return b.String()
}

var sentenceEnd = regexp.MustCompile(`\n|[.!?] |[。！？]`)

// Gist returns as much of a text as fits in size bytes: its headings, and the sentences
// that have the most of another text's words, in their own order and with the gaps marked.
func Gist(text string, about Wording, size int) string {
	const gap = "[…] "
	if len(text) <= size {
		return text
	}
	var sentences []string
	from := 0
	for _, end := range sentenceEnd.FindAllStringIndex(text, -1) {
		sentences, from = append(sentences, text[from:end[1]]), end[1]
	}
	sentences = append(sentences, text[from:])

	// What the headings say holds for every sentence, and so tells none apart.
	var headings strings.Builder
	for _, s := range sentences {
		if strings.HasPrefix(s, "#") {
			headings.WriteString(s)
		}
	}
	general := about.Shared(WordingOf(headings.String()))
	order, worth := make([]int, len(sentences)), make([]int, len(sentences))
	for i, s := range sentences {
		shared := about.Shared(WordingOf(s))
		order[i], worth[i] = i, 3*len(shared.words)-2*len(shared.Shared(general).words)
	}
	slices.SortStableFunc(order, func(a, b int) int { return worth[b] - worth[a] })
	if first := slices.Index(order, 0); strings.HasPrefix(text, "#") && first > 1 {
		order = slices.Insert(slices.Delete(order, first, first+1), 1, 0) // the title says what the best sentence is about
	}

	kept, room := make([]string, len(sentences)), size-len(gap)
	for n, i := range order {
		if need := len(sentences[i]) + len(gap); need <= room {
			kept[i], room = sentences[i], room-need
		} else if n == 0 {
			kept[i], room = clip(sentences[i], room-2*len(gap))+gap, 0
		}
	}
	var gist strings.Builder
	for i, s := range kept {
		if s == "" && sentences[i] != "" && (i == 0 || kept[i-1] != "") {
			s = gap
		}
		gist.WriteString(s)
	}
	return strings.TrimSpace(gist.String())
}
