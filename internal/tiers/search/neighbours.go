package search

import (
	"maps"
	"slices"
	"sort"
)

// In a conversation the answer is often a short turn, and the turn before it has the question's words.
// So the best matches lend each of their terms to their neighbours, at a share of its worth. A neighbour
// counts the loan or its own, whichever is more: to repeat a word that is beside it earns it nothing.
//
// The numbers were set on the tuning half of the questions in testdata.
var (
	// lenders is how many of the best matches lend, and leastOfLender how near the best they must be.
	lenders       = 20
	leastOfLender = 0.25

	// The shares for the nearest neighbour, and the next.
	toLater        = [reach]float64{0.5, 0.3}
	toEarlier      = [reach]float64{0.4, 0.2}
	afterAQuestion = 0.8
	// needsOwn
	needsOwn = true
)

const reach = 2

// A borrower is a document, and what each of the query's terms is worth to it.
type borrower struct {
	match
	worth []int64
	// answers means that it follows a question.
	answers bool
}

// withNeighbours is [pool.byTerms] once documents have borrowed.
func (p *pool) withNeighbours(terms []queryTerm, k int, readable func(id string) bool) []match {
	matches := p.byTerms(terms, max(k, lenders))
	if len(terms) < 2 {
		return matches[:min(k, len(matches))] // a loan could only put a text without the word above one with it
	}
	borrowers := map[int]*borrower{}
	lend := func(worth []int64, to match, share float64) *borrower {
		b := borrowers[to.number]
		if b == nil {
			b = &borrower{match: to, worth: p.worth(terms, to.number)}
			b.score, borrowers[to.number] = sum(b.worth), b
		}
		for i, points := range worth {
			b.worth[i] = max(b.worth[i], int64(share*float64(points)))
		}
		return b
	}
	for _, lender := range matches[:min(lenders, len(matches))] {
		if float64(lender.score) < leastOfLender*float64(matches[0].score) {
			break
		}
		earlier, later := p.neighbours(lender)
		if len(earlier)+len(later) == 0 || readable != nil && !readable(lender.id()) {
			continue
		}
		worth := p.worth(terms, lender.number)
		for i, m := range earlier {
			lend(worth, m, toEarlier[i])
		}
		for i, m := range later {
			if lend(worth, m, toLater[i]); i == 0 && lender.card.asks() {
				lend(worth, m, afterAQuestion).answers = true
			}
		}
	}

	matches = slices.DeleteFunc(matches, func(m match) bool { return borrowers[m.number] != nil })
	for b := range maps.Values(borrowers) {
		// The row of a table that lies next to a match is no match for that.
		if b.score > 0 || b.answers || !needsOwn {
			b.score = sum(b.worth)
			matches = append(matches, b.match)
		}
	}
	slices.SortFunc(matches, compareMatches)
	return matches[:min(k, len(matches))]
}

func sum(all []int64) (total int64) {
	for _, n := range all {
		total += n
	}
	return total
}

// worth returns what each term adds to a document's own score.
func (p *pool) worth(terms []queryTerm, number int) []int64 {
	worth, damping := make([]int64, len(terms)), damping(p.class(number), p.meanLength())
	for i, t := range terms {
		if count := p.term(t.key).count(number); count > 0 {
			worth[i] = points(t.weight, count, damping)
		}
	}
	return worth
}

// neighbours returns the live documents on each side of one, in its thread and its index, the nearest first.
// A document that has gone leaves no gap, or the ranking would tell that it was there.
func (p *pool) neighbours(of match) (earlier, later []match) {
	if of.card.thread() == 0 {
		return nil, nil
	}
	home, _ := p.locate(of.number)
	for i := range p.parts {
		if in := &p.parts[i]; in.index == home.index {
			at := sort.Search(in.byThread.len(), func(i int) bool { return compareInThread(in.card(in.byThread.at(i)), of.card) >= 0 })
			earlier, later = in.appendNearest(earlier, of, at-1, -1), in.appendNearest(later, of, at, +1)
		}
	}
	slices.SortFunc(earlier, func(a, b match) int { return compareInThread(b.card, a.card) })
	slices.SortFunc(later, func(a, b match) int { return compareInThread(a.card, b.card) })
	return earlier[:min(reach, len(earlier))], later[:min(reach, len(later))]
}

// appendNearest walks byThread in one direction, for as many others of a document's thread as it can reach.
func (p *pooled) appendNearest(all []match, of match, at, step int) []match {
	for enough := len(all) + reach; 0 <= at && at < p.byThread.len() && len(all) < enough; at += step {
		number := p.byThread.at(at)
		m := p.match(number)
		if m.card.thread() != of.card.thread() {
			break
		}
		if p.isLive(number) && m.number != of.number {
			all = append(all, m)
		}
	}
	return all
}
