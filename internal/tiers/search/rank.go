package search

// A Hit is a document that matches. Scores compare only within one ranking.
type Hit struct {
	ID    string
	Score float64
}

// Rank returns the best limit documents for query, each on its own words, best first.
// Statistics are pooled over the given indexes and no others; nil ones are
// ignored, and an id that several hold is returned once.
//
// If keep is not nil, only documents that it approves are returned. It is asked
// best first, once per id, no more often than needed, and with no lock held.
func Rank(query string, limit int, keep func(id string) bool, over ...*Index) []Hit {
	return Meaning{}.Rank(query, limit, keep, over...)
}

// Rank is [Rank] for a query whose meaning is m.
func (m Meaning) Rank(query string, limit int, keep func(id string) bool, over ...*Index) []Hit {
	p := newPool(over...)
	return m.rank(p, query, limit, keep, p.byTerms)
}

// Answer is [Meaning.Rank] for a question, whose words may be beside its answer and not in it. So a
// document borrows from those of its neighbours that readable approves, which is nil if all are.
func (m Meaning) Answer(question string, limit int, readable func(id string) bool, over ...*Index) []Hit {
	p := newPool(over...)
	return m.rank(p, question, limit, nil, func(terms []queryTerm, k int) []match { return p.withNeighbours(terms, k, readable) })
}

func (m Meaning) rank(p *pool, query string, limit int, keep func(id string) bool, byWords func([]queryTerm, int) []match) (hits []Hit) {
	words := parseQuery(query)
	terms, asked := p.weigh(words), map[string]bool{}
	for want := limit; len(hits) < limit; want *= 8 {
		var best []match
		if m.Vector == nil {
			best = byWords(terms, want)
		} else {
			best = p.fuse(byWords(terms, max(want, shortlist)), words, m, want)
		}
		for _, found := range best {
			if id := found.id(); len(hits) < limit && !asked[id] {
				if asked[id] = true; keep == nil || keep(id) {
					hits = append(hits, Hit{id, float64(found.score) / scoreUnit})
				}
			}
		}
		if len(best) < want {
			break
		}
	}
	return hits
}
