package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// correctedWeight discounts a term that is only a guess at what was meant.
var correctedWeight = 0.7

// A queryTerm is a term that some document has, and what having it is worth.
type queryTerm struct {
	key    string
	weight float64
}

// weigh turns a query into terms, heaviest first.
func (p pool) weigh(query []token) []queryTerm {
	shares := map[string]float64{}
	corrected := 0
	for _, t := range query {
		key := t.key()
		if p.frequency(key) > 0 {
			shares[key] = 1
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
		having := float64(p.frequency(key))
		rarity := math.Log(1 + (float64(docs)-having+0.5)/(having+0.5))
		terms = append(terms, queryTerm{key, share * rarity})
	}
	slices.SortFunc(terms, func(a, b queryTerm) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.key, b.key))
	})
	return terms[:min(len(terms), maxQueryTerms)]
}

// parseQuery returns a query's tokens, less its filler words unless it has no others.
func parseQuery(query string) []token {
	all := slices.Collect(tokens(clip(query, maxQueryBytes)))
	filler := func(t token) bool { return fillers[t.text] }
	if !slices.ContainsFunc(all, func(t token) bool { return !filler(t) }) {
		return all
	}
	return slices.DeleteFunc(all, filler)
}

// fillers are common in questions and rare in answers, so rarity alone would overrate them.
var fillers = func() map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(`a about am an and any anything are aren as at be been but by can could did didn do does
		doesn don for from had has have hello hi how i if in is isn it its just me my of on or our please should so some
		than that the their them then there these they this those to us was wasn we were what when where which who why
		will with would you your`) {
		set[w] = true
	}
	return set
}()
