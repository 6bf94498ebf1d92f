package search

import (
	"slices"
	"unicode/utf8"
)

const (
	// related is the least cosine at which a document that has none of the query's words is a match.
	related = 0.3
	// meaningWeight is what a cosine of 1 is worth, counted in words that only
	// one document has. It did best on the tuning questions.
	meaningWeight = 16
	// shortlist is the fewest documents that words and meaning each put forward.
	shortlist = 200
	// identifies is the most documents that a number or compound can be in, and still be taken to name one.
	identifies = 10
)

// fuse adds closeness in meaning to the words' matches. It adds scores and not
// ranks, so that a wide lead in either counts for more than a narrow one.
func (r *ranking) fuse(k int) []match {
	matches := r.byTerms(r.terms, max(k, shortlist))
	cosines, closest := make(map[int]float64, len(matches)), 0.0

	// A document that still waits for its vector is taken to be as close as the next one down.
	presumed := 0.0
	for _, found := range slices.Backward(matches) {
		if cosine, ok := r.closeness(r.meaning, found.id()); ok {
			presumed = max(cosine, 0)
		}
		cosines[found.number], closest = presumed, max(closest, presumed)
	}
	for _, near := range r.nearest(r.meaning, max(k, shortlist)) {
		cosine, _ := r.closeness(r.meaning, near.id)
		if cosine < related {
			continue
		}
		found, live := r.find(near.id)
		if _, listed := cosines[found.number]; live && !listed {
			matches = append(matches, found)
			cosines[found.number], closest = cosine, max(closest, cosine)
		}
	}

	exact := r.exactMatch(r.query)
	r.cosines = cosines
	for i, found := range matches {
		if exact(found.number) {
			cosines[found.number] = closest // so that meaning lifts nothing past it
		}
		matches[i].score += r.pointsForMeaning(found.number)
	}
	slices.SortFunc(matches, compareMatches)
	return matches[:min(k, len(matches))]
}

func (r *ranking) pointsForMeaning(number int) int64 {
	return int64(meaningWeight * rarity(1, r.docs) * scoreUnit * r.cosines[number])
}

// exactMatch returns a test for the documents on which words know better than a
// model, which blurs identifiers and misreads typing mistakes: those that have
// an identifier from the query, or every word of a short one.
func (p *pool) exactMatch(query []token) func(number int) bool {
	var identifiers []string
	var words [][]string // the terms that each word may stand for
	for _, t := range query {
		key := t.key()
		having := p.frequency(key)
		first, _ := utf8.DecodeRuneInString(key)
		if (t.kind == literal || t.kind == compound) && !unspaced(first) && 0 < having && having <= identifies {
			identifiers = append(identifiers, key)
		}
		switch {
		case len(words) > maxCorrected:
		case t.kind == word && having == 0:
			words = append(words, p.corrections(t.text))
		case t.kind == word || t.kind == literal:
			words = append(words, []string{key})
		}
	}
	short := 0 < len(words) && len(words) <= maxCorrected
	return func(number int) bool {
		lacks := func(keys []string) bool {
			return !slices.ContainsFunc(keys, func(key string) bool { return p.has(number, key) })
		}
		return !lacks(identifiers) || short && !slices.ContainsFunc(words, lacks)
	}
}
