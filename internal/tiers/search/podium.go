package search

import (
	"cmp"
	"slices"
)

type match struct {
	card   card
	number int // in its pool
	score  int64
}

func (m match) id() string { return string(m.card.id()) }

// compareMatches puts the better match first.
func compareMatches(a, b match) int {
	if a.score != b.score {
		return cmp.Compare(b.score, a.score)
	}
	return compareInTie(a.card, b.card)
}

// A podium collects the size best of some things, which compare puts first.
type podium[T any] struct {
	size    int
	compare func(a, b T) int
	best    []T // once full, a heap with the worst first
}

func (p *podium[T]) isFull() bool { return len(p.best) == p.size }

// offer reports whether it took m.
func (p *podium[T]) offer(m T) bool {
	if !p.isFull() {
		if p.best = append(p.best, m); p.isFull() {
			slices.Reverse(p.sorted())
		}
		return true
	}
	heap, at := p.best, 0
	if p.compare(m, heap[0]) >= 0 {
		return false
	}
	for child := 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && p.compare(heap[child+1], heap[child]) > 0 {
			child++
		}
		if p.compare(heap[child], m) <= 0 {
			break
		}
		heap[at] = heap[child]
	}
	heap[at] = m
	return true
}

func (p *podium[T]) sorted() []T {
	slices.SortFunc(p.best, p.compare)
	return p.best
}
