package search

import (
	"cmp"
	"slices"
)

type match struct {
	id    string
	score int64
}

// compareMatches puts the better match first.
func compareMatches(a, b match) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return cmp.Compare(a.id, b.id)
}

// A podium collects the size best matches.
type podium struct {
	size    int
	matches []match // once full, a heap with the worst first
	bar     match   // a match must beat this one
}

func (p *podium) admits(score int64, id string) bool {
	return score > p.bar.score || score == p.bar.score && id < p.bar.id
}

// add takes a match that the podium admits.
func (p *podium) add(m match) {
	if len(p.matches) < p.size {
		if p.matches = append(p.matches, m); len(p.matches) == p.size {
			slices.Reverse(p.sorted())
			p.bar = p.matches[0]
		}
		return
	}
	heap, at := p.matches, 0
	for child := 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && compareMatches(heap[child+1], heap[child]) > 0 {
			child++
		}
		if compareMatches(heap[child], m) <= 0 {
			break
		}
		heap[at] = heap[child]
	}
	heap[at] = m
	p.bar = heap[0]
}

func (p *podium) sorted() []match {
	slices.SortFunc(p.matches, compareMatches)
	return p.matches
}
