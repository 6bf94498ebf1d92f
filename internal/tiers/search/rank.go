package search

import (
	"cmp"
	"slices"
)

// A Hit is a document that matches. Scores compare only within one ranking.
type Hit struct {
	ID    string
	Score float64
}

// Rank returns the best limit documents for query, best first and ties by id.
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
	p, words := newPool(over), parseQuery(query)
	var hits []Hit
	asked := map[string]bool{}
	for want := limit; len(hits) < limit; want *= 8 {
		best := p.top(words, m, want)
		for _, found := range best {
			if len(hits) < limit && !asked[found.id] {
				asked[found.id] = true
				if keep == nil || keep(found.id) {
					hits = append(hits, Hit{found.id, float64(found.score) / scoreUnit})
				}
			}
		}
		if len(best) < want {
			break
		}
	}
	return hits
}

// A pool is distinct indexes in locking order.
type pool []*Index

func newPool(over []*Index) pool {
	p := slices.DeleteFunc(slices.Clone(over), func(x *Index) bool { return x == nil })
	slices.SortFunc(p, func(a, b *Index) int { return cmp.Compare(a.serial, b.serial) })
	return slices.Compact(p)
}

// top returns the k best matches in one consistent view of the pool.
func (p pool) top(query []token, meaning Meaning, k int) []match {
	for _, x := range p {
		x.mu.RLock()
		defer x.mu.RUnlock()
	}
	if meaning.Vector != nil {
		return p.fuse(query, meaning, k)
	}
	return p.byWords(query, k)
}

func (p pool) byWords(query []token, k int) []match { return p.byTerms(p.weigh(query), k) }

func (p pool) byTerms(terms []queryTerm, k int) []match {
	if len(terms) == 0 {
		return nil
	}
	docs, length := p.size()
	s := scan{best: podium{size: k}, meanLength: float64(length) / float64(docs)}
	for _, x := range p {
		s.index(x, terms)
	}
	return s.finish()
}

// frequency returns how many documents have the term.
func (p pool) frequency(key string) (docs int) {
	for _, x := range p {
		if t := x.lexicon.find(key); t != nil {
			docs += int(t.docs)
		}
	}
	return docs
}

func (p pool) size() (docs int, length int64) {
	for _, x := range p {
		docs += len(x.places)
		length += x.length
	}
	return docs, length
}
