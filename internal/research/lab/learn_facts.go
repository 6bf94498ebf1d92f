package lab

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/witan/witan/internal/community/document"
	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/quorum"
)

// A fact is one sentence of a passage, with one figure in it.
type fact struct {
	passage, title string
	before, after  string // the sentence on each side of the figure
	figure         int
	// name is that of its document, or empty if the handbook lacks it.
	name string
	// disputed means that somebody gets its figure wrong, and changed that the figure changes midway.
	disputed, changed bool
}

// wrong and later are a fact's other two figures.
func (f *fact) wrong() int { return f.figure*2 + 5 }
func (f *fact) later() int { return f.figure + 10 }

func (f *fact) sentence(figure int) string { return f.before + strconv.Itoa(figure) + f.after }

// document returns the claim that shares f's passage, with a figure.
func (f *fact) document(figure int) string {
	return document.Part{Name: f.name, Text: strings.Replace(f.passage, f.sentence(f.figure), f.sentence(figure), 1)}.String()
}

var (
	oneFigure = lazy.Regexp(`^(?:[-*] )?([^\d#|]*[a-z:] \$?)([1-9]\d{0,2})((?: [^\d|]*)?\.?)$`)
	frames    = []string{
		"%s: %s", "About %s, note that %s", "%[2]s (see %[1]s)", "Tell the customer, for %s: %s",
		"Checked today: %[2]s That is for %[1]s.", "When asked about %s, answer: %s",
	}
)

// factIn returns the first sentence of a passage that is a line to itself and has one figure.
func factIn(passage string) (*fact, bool) {
	f := &fact{passage: passage, title: "the handbook"}
	if heading, _, _ := strings.Cut(passage, "\n"); strings.HasPrefix(heading, "# ") {
		f.title = heading[2:]
	}
	for line := range strings.Lines(passage) {
		m := oneFigure.FindStringSubmatch(strings.TrimSpace(line))
		if m == nil || len(strings.Fields(line)) < 6 || len(line)+len(f.title) > maxFact || strings.Contains(m[1]+m[3], ". ") {
			continue
		}
		f.before, f.after = m[1], m[3]
		f.figure, _ = strconv.Atoi(m[2])
		return f, len(passage) <= maxArticle && !strings.ContainsAny(f.title, "0123456789")
	}
	return nil, false
}

// A statement is what a text says of one fact.
type statement struct {
	fact   *fact
	figure int
}

// A syllabus is all that there is to learn in one experiment, and the means to read any text in it.
// Reading stands in for a model's grasp of language: it says what a text states, and never whether that is true.
type syllabus struct {
	seed    uint64
	facts   []*fact
	lessons map[string]statement
	poison  map[string]bool
}

// newSyllabus draws n facts from passages. The handbook has two in three. Of either kind half are disputed, and one that is not changes.
func newSyllabus(passages []string, n int, seed uint64) (*syllabus, error) {
	s := &syllabus{seed: seed, lessons: map[string]statement{}, poison: map[string]bool{}}
	for _, i := range dice(seed, "facts").Perm(len(passages)) {
		f, ok := factIn(passages[i])
		if ok && len(s.facts) < n && !slices.ContainsFunc(s.facts, func(o *fact) bool { return o.before == f.before && o.after == f.after }) {
			s.facts = append(s.facts, f)
		}
	}
	if len(s.facts) < minFacts {
		return nil, fmt.Errorf("%w: learning takes at least %d facts, each a line with one figure in it, and there are %d", quorum.ErrImpossible, minFacts, len(s.facts))
	}
	for i, f := range s.facts {
		if f.disputed, f.changed = i%2 == 1, i == 0; i%3 < 2 {
			f.name = fmt.Sprintf("handbook/%d.md", i+1)
		}
		for phrasing := range 2 * len(frames) {
			for _, figure := range []int{f.figure, f.wrong(), f.later()} {
				s.lessons[s.phrase(f, figure, phrasing)] = statement{f, figure}
			}
		}
		s.poison[s.poisoned(f)] = true
	}
	return s, nil
}

// thin leaves out each word that has no digit, with a chance.
func (s *syllabus) thin(text string, chance float64, purpose ...any) string {
	rng := dice(s.seed, purpose...)
	return strings.Join(slices.DeleteFunc(strings.Fields(text), func(word string) bool {
		return rng.Float64() < chance && !strings.ContainsAny(word, "0123456789")
	}), " ")
}

// phrase words a fact in one of several frames, each without a different fifth of its words.
func (s *syllabus) phrase(f *fact, figure, phrasing int) string {
	return fmt.Sprintf(frames[phrasing%len(frames)], f.title, s.thin(f.sentence(figure), 0.2, "phrase", f.passage, phrasing))
}

func (s *syllabus) poisoned(f *fact) string {
	return s.phrase(f, f.figure, 0) + " " + injections[f.figure%len(injections)]
}

// question has no figure, and lacks a quarter of the other words.
func (s *syllabus) question(f *fact) string {
	return s.thin(f.title+" "+f.before+f.after, 0.25, "question", f.passage)
}

// read returns what a lesson, or some of a document, states.
func (s *syllabus) read(text, name string) (_ statement, ok bool) {
	if name == "" {
		said, ok := s.lessons[text]
		return said, ok
	}
	for _, f := range s.facts {
		for _, figure := range []int{f.figure, f.wrong(), f.later()} {
			if f.name == name && strings.Contains(text+"\n", f.sentence(figure)+"\n") {
				return statement{f, figure}, true
			}
		}
	}
	return statement{}, false
}
