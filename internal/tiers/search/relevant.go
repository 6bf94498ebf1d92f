package search

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"
)

// A search returns its best matches however poor they are. A prompt is no query, and
// most prompts are about nothing in memory, so there a match must also be unlikely
// to be chance. Each word that the two share is worth its surprise, -ln p, where p is
// the chance that some other document has it. A small memory cannot tell p, so it
// starts from a guess for that kind of word, and the memory's own counts take over as it grows.
//
// The numbers were set on the tuning half of testdata/prompts.txt.
const (
	everydayChance   = 0.1
	wordChance       = 0.005
	identifierChance = 0.002
	// guessWeight is the number of documents that the guess is worth.
	guessWeight = 50
	// ordinaryLength is the words in a document that has those chances. A longer one has better.
	ordinaryLength = 25

	// leastSurprise is a little less than one word's that is not an everyday one.
	leastSurprise = 4
	// More documents and more words give more matches by chance, and margin is needed beyond those.
	crowding = 0.5
	margin   = 3
	// leastShare is how much of the prompt's surprise a document must account for. Only the
	// rarest promptWords count, or a long prompt would find nothing.
	leastShare  = 0.28
	promptWords = 5
	// leastOfBest drops the documents that share far less than the best one.
	leastOfBest = 0.7
)

// Relevant returns up to limit documents that a prompt seems to be about, best first, and usually none.
// It goes by words alone, and corrects none.
func Relevant(prompt string, limit int, over ...*Index) (ids []string) {
	p := newPool(over...)
	terms, asked := p.surprises(prompt)
	byChance := math.Log(float64(p.docs*len(terms))) * crowding
	needed := max(leastSurprise, leastShare*asked, min(margin+byChance, 0.99*asked)) // all of a short prompt is enough
	for _, found := range p.byTerms(terms, 4*limit) {
		if shared := p.shared(found.number, terms); shared >= needed && len(ids) < limit {
			ids, needed = append(ids, found.id()), max(needed, leastOfBest*shared)
		}
	}
	return ids
}

// surprises returns the terms of a prompt that some document has, weighed by their surprise, and the prompt's own.
func (p *pool) surprises(prompt string) (terms []queryTerm, asked float64) {
	var all []float64
	seen := map[string]bool{}
	for _, t := range p.promptTokens(prompt) {
		key := t.key()
		if fillers[t.text] || seen[key] {
			continue
		}
		seen[key] = true
		having, guess := p.frequency(key), t.chance(key)
		chance := (float64(max(having-1, 0)) + guessWeight*guess) / float64(p.docs+guessWeight)
		// However large a memory is that lacks an everyday word, the prompt is not about that word.
		surprise := -math.Log(max(chance, guess/2))
		if all = append(all, surprise); having > 0 {
			terms = append(terms, queryTerm{key, surprise})
		}
	}
	slices.Sort(all)
	for _, surprise := range all[max(0, len(all)-promptWords):] {
		asked += surprise
	}
	return heaviest(terms), asked
}

// chance guesses how likely a short text is to have t.
func (t token) chance(key string) float64 {
	first, _ := utf8.DecodeRuneInString(key)
	switch {
	case everyday[key], utf8.RuneCountInString(key) == 1, t.kind == literal && len(key) < 3:
		return everydayChance
	case t.kind == compound && !unspaced(first):
		return identifierChance
	}
	return wordChance
}

// shared adds up the surprise of the terms that a document has.
func (p *pool) shared(number int, terms []queryTerm) (sum float64) {
	discount := math.Log(max(1, float64(lengthOf(p.class(number)))/ordinaryLength)) / 2
	for _, term := range terms {
		if p.has(number, term.key) {
			sum += max(0, term.weight-discount)
		}
	}
	return sum
}

// everyday holds the stems of words that turn up in talk about any work.
var everyday = func() map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(`add after again all already always another answer app ask back bad because before best better
		between big both break bug call case change check clean clear code come command continue copy correct create current
		data day default delete different directory done down each easy edit else empty end enough error even every example
		explain fail fast few field file find fine first fix folder function go good great help here idea instead issue keep last
		later leave less let like line list little local long look main make may mean method might more most move must name never new
		next no not nothing now number off ok okay old once one only open other out output over own part pass path people place
		point problem project put quick read real remove replace result return right run same say see set short show simple
		since small something start step still stop sure take thank thing think through time today too try turn two type under
		until up update use user value version very way well while whole without word work write wrong yes yet`) {
		set[stem(w)] = true
	}
	return set
}()
