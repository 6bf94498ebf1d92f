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
	return hitsOf(newRanking(query, m, over).best, limit, keep)
}

// Answer is [Meaning.Rank] for a question, whose words may be beside its answer and not in it. So a
// document borrows from those of its neighbours that readable approves, which is nil if all are.
func (m Meaning) Answer(question string, limit int, readable func(id string) bool, over ...*Index) []Hit {
	r := newRanking(question, m, over)
	return hitsOf(func(k int) []match { return r.withNeighbours(k, readable) }, limit, nil)
}

// A ranking is one query over one pool.
type ranking struct {
	*pool
	query   []token
	terms   []queryTerm
	meaning Meaning
	cosines map[int]float64 // of the documents that fuse has weighed
}

func newRanking(query string, m Meaning, over []*Index) *ranking {
	r := &ranking{pool: newPool(over...), query: parseQuery(query), meaning: m}
	r.terms = r.weigh(r.query)
	return r
}

// best returns the k documents that score most by themselves.
func (r *ranking) best(k int) []match {
	if r.meaning.Vector != nil {
		return r.fuse(k)
	}
	return r.byTerms(r.terms, k)
}

// hitsOf asks for more of the best until it has enough to keep.
func hitsOf(best func(k int) []match, limit int, keep func(id string) bool) (hits []Hit) {
	asked := map[string]bool{}
	for want := limit; len(hits) < limit; want *= 8 {
		matches := best(want)
		for _, found := range matches {
			if id := found.id(); len(hits) < limit && !asked[id] {
				if asked[id] = true; keep == nil || keep(id) {
					hits = append(hits, Hit{id, float64(found.score) / scoreUnit})
				}
			}
		}
		if len(matches) < want {
			break
		}
	}
	return hits
}
