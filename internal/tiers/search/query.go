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
	// echoWeight discounts what has counted already.
	echoWeight = 0.3
)

// A queryTerm is a term that some document has, and what having it is worth.
type queryTerm struct {
	key    string
	weight float64
}

// weigh turns a query into terms, heaviest first.
func (p *pool) weigh(query []token) []queryTerm {
	weights := map[string]float64{}
	add := func(share float64, keys ...string) {
		for _, key := range keys {
			if having := p.frequency(key); having > 0 {
				weights[key] = max(weights[key], share*rarity(having, p.docs))
			}
		}
	}
	corrected, opened, anyJoined := 0, 0, p.frequency(joinedMark) > 0
	for _, t := range query {
		key := t.key()
		if add(t.share(), key); t.kind != word {
			continue
		}
		unknown := weights[key] == 0
		if unknown && corrected < maxCorrected {
			corrected++
			add(correctedWeight, p.corrections(t.text)...)
			add(insideWeight, p.halves(t.text)...)
		}
		// Opening words reads every spelling, which a memory in English is spared for the words that it has.
		if (unknown || anyJoined) && opened < maxOpened {
			opened++
			// They are as rare as all of them together, so a rare compound does not outweigh the word itself.
			compounds, having := p.compounds(t.text), p.frequency(key)
			for _, key := range compounds {
				having += p.frequency(key)
			}
			for _, key := range compounds {
				weights[key] = max(weights[key], insideWeight*rarity(min(having, p.docs), p.docs))
			}
		}
	}
	terms := make([]queryTerm, 0, len(weights))
	for key, weight := range weights {
		terms = append(terms, queryTerm{key, weight})
	}
	return heaviest(terms)
}

// share is how much of its rarity a query's token is worth.
func (t token) share() float64 {
	switch t.kind {
	case echo:
		return echoWeight
	case guess:
		return correctedWeight
	}
	return 1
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
	folded := fold(clip(query, maxQueryBytes))
	all := withDates(slices.Collect(withPairs(foldedTokens(folded))), datesIn(folded))
	for _, t := range all {
		if t.kind == word {
			all = slices.AppendSeq(all, bareForms(t.text))
		}
	}
	filler := func(t token) bool { return fillers[t.text] }
	if !slices.ContainsFunc(all, func(t token) bool { return !filler(t) }) {
		return all
	}
	return slices.DeleteFunc(all, filler)
}

// promptTokens returns a prompt's tokens and its whole dates. A word that no document
// has gives way to a bare form that one has, so that each word counts once.
func (p *pool) promptTokens(prompt string) []token {
	folded := fold(clip(prompt, maxQueryBytes))
	all := slices.Collect(foldedTokens(folded))
	for i, t := range all {
		for bare := range bareForms(t.text) {
			if p.frequency(all[i].text) == 0 && p.frequency(bare.text) > 0 {
				all[i] = bare
			}
		}
	}
	for _, d := range datesIn(folded) {
		all = append(all, slices.DeleteFunc(d.tokens(), func(t token) bool { return t.kind != compound })...)
	}
	return all
}

// withDates adds a query's dates. The words and figures that spell them then count
// for little, or another date in the same spelling would beat the same date in another.
func withDates(all []token, dates []date) []token {
	spelt := map[string]bool{}
	for _, d := range dates {
		for _, p := range d.spelt {
			spelt[strings.ToLower(p.text)] = true
		}
	}
	for i, t := range all {
		if spelt[t.text] {
			all[i].kind = echo
		}
	}
	for _, d := range dates {
		all = append(all, d.tokens()...)
	}
	return all
}

// fillers are common in questions and rare in answers, so rarity alone would overrate them.
var fillers = setOf(`a about also am an and any anything are aren as at be been but by can could did didn do does
	doesn don exactly for from get give got had has have hello hi how i if in into is isn it its
	just know many me much my need of on or our please really should so some tell than that the
	their them then there these they this those to us want was wasn we were what when where which
	who why will with would you your`)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(words) {
		set[w] = true
	}
	return set
}
