package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

const (
	// correctedWeight discounts a term that is only a guess at what was meant.
	correctedWeight = 0.7
	// pairWeight discounts a pair, whose words have each counted already.
	pairWeight = 0.3
)

// A queryTerm is a term that some document has, and what having it is worth.
type queryTerm struct {
	key    string
	weight float64
}

// weigh turns a query into terms, heaviest first.
func (p *pool) weigh(query []token) []queryTerm {
	shares := map[string]float64{}
	corrected := 0
	for _, t := range query {
		key := t.key()
		if p.frequency(key) > 0 {
			share := 1.0
			if t.kind == pair {
				share = pairWeight
			}
			shares[key] = max(shares[key], share)
		} else if t.kind == word && corrected < maxCorrected {
			corrected++
			for _, guess := range p.corrections(t.text) {
				shares[guess] = max(shares[guess], correctedWeight)
			}
		}
	}
	docs, _ := p.size()
	terms := make([]queryTerm, 0, len(shares))
	for key, share := range shares {
		terms = append(terms, queryTerm{key, share * rarity(p.frequency(key), docs)})
	}
	return heaviest(terms)
}

// heaviest sorts terms, and keeps as many as a query may have.
func heaviest(terms []queryTerm) []queryTerm {
	slices.SortFunc(terms, func(a, b queryTerm) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.key, b.key))
	})
	return terms[:min(len(terms), maxQueryTerms)]
}

// rarity is the weight of a term that some of the documents have.
func rarity(having, docs int) float64 {
	return math.Log(1 + (float64(docs-having)+0.5)/(float64(having)+0.5))
}

// parseQuery returns a query's tokens, less its filler words unless it has no others.
func parseQuery(query string) []token {
	all := slices.Collect(withPairs(tokens(clip(query, maxQueryBytes))))
	filler := func(t token) bool { return fillers[t.text] }
	if !slices.ContainsFunc(all, func(t token) bool { return !filler(t) }) {
		return all
	}
	return slices.DeleteFunc(all, filler)
}

// fillers are common in questions and rare in answers, so rarity alone would overrate them.
var fillers = func() map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(`a about also am an and any anything are aren as at be been but by can could did didn do does
		doesn don exactly for from get give got had has have hello hi how i if in into is isn it its
		just know many me much my need of on or our please really should so some tell than that the
		their them then there these they this those to us want was wasn we were what when where which
		who why will with would you your`) {
		set[w] = true
	}
	return set
}()
