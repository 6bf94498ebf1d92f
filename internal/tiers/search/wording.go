package search

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/witan/witan/internal/lazy"
)

// A Wording is what a text says, as far as its words can tell: enough to choose
// what to show or to ask about, and never enough to decide that a text is wrong.
type Wording struct {
	// Each is a sorted set. The names are those of the words that have a capital inside a sentence.
	words, figures, names []string
}

var (
	figure      = lazy.Regexp(`\d+(?:[.,:]\d+)*`)
	name        = lazy.Regexp(`[\pL\d,] +\p{Lu}\pL+(?: +\p{Lu}\pL+)*`)
	sentenceEnd = lazy.Regexp(`\n|[.!?] |[。！？]`)
)

func stems(text string) (words []string) {
	for t := range tokens(text) {
		first, _ := utf8.DecodeRuneInString(t.text)
		if t.kind == word && !fillers[t.text] || t.kind == literal && unicode.IsLetter(first) {
			words = append(words, t.key())
		}
	}
	return asSet(words)
}

func asSet(all []string) []string {
	slices.Sort(all)
	return slices.Compact(all)
}

// WordingOf returns a text's stems, without fillers, and its figures.
func WordingOf(text string) (w Wording) {
	for _, f := range figure.FindAllString(text, -1) {
		w.figures = append(w.figures, strings.TrimSuffix(strings.ReplaceAll(f, ",", ""), ".00"))
	}
	for _, found := range name.FindAllString(text, -1) {
		_, found, _ = strings.Cut(found, " ")
		w.names = append(w.names, stems(found)...)
	}
	return Wording{stems(text), asSet(w.figures), asSet(w.names)}
}

// Within returns the share of w's words that other has too. It is 0 if w has none.
func (w Wording) Within(other Wording) float64 {
	return float64(len(common(w.words, other.words))) / float64(max(len(w.words), 1))
}

// sameMatter is the share of a statement's words from which a sentence that has them is taken to be about the same thing.
const sameMatter = 0.6

// Beside says whether a longer text speaks to the same matter as the statement w, for someone
// who asked a question, and whether its nearest sentence has w's figures. It does if it has all the words
// that w has of the question. Failing that, it must have the names among them, and a sentence much like w.
func (w Wording) Beside(text string, question Wording) (same, agrees bool) {
	has, asked := stems(text), common(w.words, question.words)
	if names := common(asked, w.names); len(common(names, has)) < len(names) || len(common(w.words, has)) == 0 {
		return false, false
	}
	sentences, general := split(text)
	particular := slices.DeleteFunc(slices.Clone(w.words), func(word string) bool { return slices.Contains(general, word) })
	best := -1
	for _, s := range sentences {
		said := WordingOf(s)
		if n := len(common(particular, said.words)); n >= best {
			agrees = n == best && agrees || len(w.figures) > 0 && len(common(w.figures, said.figures)) == len(w.figures)
			best = n
		}
	}
	return len(asked) > 0 && len(common(asked, has)) == len(asked) || float64(best) >= sameMatter*float64(len(particular)), agrees
}

// split returns a text's sentences, and the words of its headings, which hold for every sentence and so tell none apart.
func split(text string) (sentences, general []string) {
	from := 0
	for _, end := range sentenceEnd.FindAllStringIndex(text, -1) {
		sentences, from = append(sentences, text[from:end[1]]), end[1]
	}
	sentences = append(sentences, text[from:])
	for _, s := range sentences {
		if strings.HasPrefix(s, "#") {
			general = append(general, stems(s)...)
		}
	}
	return sentences, asSet(general)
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

// Bare is a text without its case, its articles and the punctuation after a word.
type Bare string

// Restates reports whether two differ only in which part comes first. "Ann owes Bob" does not restate "Bob owes Ann".
func (a Bare) Restates(b Bare) bool {
	return len(a) == len(b) && strings.Contains(string(" "+a+a), string(" "+b))
}

// BareOf strips a text.
func BareOf(text string) Bare {
	var b strings.Builder
	for word := range strings.FieldsSeq(text) {
		// A capital A can be a name, as in "plan A".
		if word = strings.TrimRight(word, ".,:;!"); word != "a" && word != "an" && !strings.EqualFold(word, "the") {
			b.WriteString(strings.ToLower(word) + " ")
		}
	}
	return Bare(b.String())
}

// Gist returns as much of a text as fits in size bytes: its headings, and the sentences
// that have the most of another text's words, in their own order and with the gaps marked.
func Gist(text string, about Wording, size int) string {
	const gap = "[…] "
	if len(text) <= size {
		return text
	}
	sentences, general := split(text)
	order, worth := make([]int, len(sentences)), make([]int, len(sentences))
	for i, s := range sentences {
		shared := common(about.words, stems(s))
		order[i], worth[i] = i, 3*len(shared)-2*len(common(shared, general))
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
