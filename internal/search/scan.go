package search

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// BM25's parameters.
const (
	saturation    = 1.2
	lengthPenalty = 0.5
)

// Scores are integers, in units of 1/scoreUnit, so that a sum is the same in any
// order and a bound that equals a score is exactly a tie.
const scoreUnit = 1 << 32

// points is what a term of that weight adds to a document that has it count times.
func points(weight float64, count uint8, damping float64) int64 {
	return 1 + int64(scoreUnit*weight*(saturation+1)*float64(count)/(float64(count)+damping))
}

// damping is the count at which a term earns half its points in a document of that length.
func damping(length uint32, mean float64) float64 {
	return saturation * (1 - lengthPenalty + lengthPenalty*float64(length)/mean)
}

// A scan finds the best matches a shelf at a time, scoring sets of documents at once.
type scan struct {
	best       podium
	meanLength float64

	// Of the current shelf:
	shelf   *shelf
	damping float64
	present []cursor
}

// A cursor is the part of a term's postings that is of interest.
type cursor struct {
	weight   float64
	postings []posting
	ceiling  int64 // the most that this term and all after it can add
}

func (s *scan) index(x *Index, terms []queryTerm) {
	var cursors []cursor
	next := uint32(math.MaxUint32)
	for _, q := range terms {
		if t := x.lexicon.find(q.key); t != nil {
			cursors = append(cursors, cursor{weight: q.weight, postings: t.postings})
			next = min(next, t.postings[0].shelf)
		}
	}
	for next != math.MaxUint32 {
		current := next
		next, s.present = math.MaxUint32, s.present[:0]
		for i := range cursors {
			c, n := &cursors[i], 0
			for n < len(c.postings) && c.postings[n].shelf == current {
				n++
			}
			if n > 0 {
				s.present = append(s.present, cursor{weight: c.weight, postings: c.postings[:n]})
				c.postings = c.postings[n:]
			}
			if len(c.postings) > 0 {
				next = min(next, c.postings[0].shelf)
			}
		}
		s.shelf = &x.shelves[current]
		s.damping = damping(s.shelf.length, s.meanLength)
		var ceiling int64
		for i := len(s.present) - 1; i >= 0; i-- {
			c := &s.present[i]
			ceiling += points(c.weight, c.postings[0].count, s.damping)
			c.ceiling = ceiling
		}
		s.split(s.shelf.used, 0, s.present)
	}
}

// split divides docs, which all have score so far, by how often they have the
// next term. It drops every set that could not reach the podium.
func (s *scan) split(docs uint64, score int64, terms []cursor) {
	for i := range terms {
		c := &terms[i]
		if docs == 0 || !s.best.admits(score+c.ceiling, s.shelf.least) {
			return
		}
		for _, p := range c.postings {
			if having := docs & p.docs; having != 0 {
				s.split(having, score+points(c.weight, p.count, s.damping), terms[i+1:])
				docs &^= having
			}
		}
	}
	if score == 0 || !s.best.admits(score, s.shelf.least) {
		return
	}
	for ; docs != 0; docs &= docs - 1 {
		if id := s.shelf.docs[bits.TrailingZeros64(docs)].id; s.best.admits(score, id) {
			s.best.add(match{id, score})
		}
	}
}

type match struct {
	id    string
	score int64
}

// A podium collects the size best matches. It sorts only when it holds twice as many.
type podium struct {
	size    int
	matches []match
	bar     match // a match must beat this one
}

func (p *podium) admits(score int64, id string) bool {
	return score > p.bar.score || score == p.bar.score && id < p.bar.id
}

func (p *podium) add(m match) {
	if p.matches = append(p.matches, m); len(p.matches)/2 >= p.size {
		p.bar = p.sorted()[p.size-1]
	}
}

func (p *podium) sorted() []match {
	slices.SortFunc(p.matches, func(a, b match) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Compare(a.id, b.id)
	})
	p.matches = p.matches[:min(len(p.matches), p.size)]
	return p.matches
}
