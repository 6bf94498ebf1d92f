package search

import (
	"slices"
	"sort"
	"strings"
)

// In a conversation the answer is often a short turn, and the turn before it has the question's words.
// So the best matches lend each of their terms, and their meaning, to their neighbours, at a share of its worth. A neighbour
// counts the loan or its own, whichever is more: to repeat a word that is beside it earns it nothing.
//
// The numbers were set on the tuning half of the questions in testdata.
const (
	// lenders is how many of the best matches lend, and leastOfLender how near the best they must be.
	lenders       = 20
	leastOfLender = 0.25
	// reach is how many neighbours on each side borrow.
	reach = 2
	// shortText is the words up to which a borrower gets a whole share. A longer one has its own context.
	shortText = 30
	// toAnswer is the share for the text that follows a question.
	toAnswer = 0.95
)

// The other shares, for the nearest neighbour and the next.
var (
	toLater   = [reach]float64{0.7, 0.5}
	toEarlier = [reach]float64{0.4, 0.2}
)

// asks reports whether a text has a question that the next may answer. One in a title is answered under it, and one in an address is none.
func asks(text string) bool {
	for line := range strings.Lines(text) {
		if lineCount(line) != bodyCount {
			continue
		}
		if strings.ContainsAny(line, "？؟") || strings.Contains(line, "? ") || strings.HasSuffix(strings.TrimRight(line, "\r\n\"'”)!"), "?") {
			return true
		}
	}
	return false
}

// A borrower is a document, and what each of the query's terms is worth to it.
type borrower struct {
	match
	worth []int64
	// answers means that it follows a question.
	answers bool
}

// withNeighbours is [ranking.best] once documents have borrowed.
func (r *ranking) withNeighbours(k int, readable func(id string) bool) []match {
	matches := r.best(max(k, lenders))
	if len(r.terms) < 2 && r.meaning.Vector == nil {
		return matches[:min(k, len(matches))] // a loan could only put a text without the word above one with it
	}
	borrowers := map[int]*borrower{}
	lend := func(worth []int64, to match, share float64) *borrower {
		b := borrowers[to.number]
		if b == nil {
			b = &borrower{match: to, worth: r.worth(to.number)}
			b.score, borrowers[to.number] = sum(b.worth), b
		}
		share *= min(1, shortText/float64(max(1, lengthOf(r.class(to.number)))))
		for i, points := range worth {
			b.worth[i] = max(b.worth[i], int64(share*float64(points)))
		}
		return b
	}
	for _, lender := range matches[:min(lenders, len(matches))] {
		if float64(lender.score) < leastOfLender*float64(matches[0].score) {
			break
		}
		earlier, later := r.neighbours(lender)
		if len(earlier)+len(later) == 0 || readable != nil && !readable(lender.id()) {
			continue
		}
		worth := r.worth(lender.number)
		for i, m := range earlier {
			lend(worth, m, toEarlier[i])
		}
		for i, m := range later {
			if lend(worth, m, toLater[i]); i == 0 && lender.card.asks() {
				lend(worth, m, toAnswer).answers = true
			}
		}
	}

	matches = slices.DeleteFunc(matches, func(m match) bool { return borrowers[m.number] != nil })
	for _, b := range borrowers {
		// The row of a table that lies next to a match is no match for that.
		if b.score > 0 || b.answers {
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

// worth returns what each term, and then meaning, adds to a document's own score.
func (r *ranking) worth(number int) []int64 {
	worth, damping := make([]int64, len(r.terms), len(r.terms)+1), damping(r.class(number), r.meanLength())
	for i, t := range r.terms {
		if count := r.term(t.key).count(number); count > 0 {
			worth[i] = points(t.weight, count, damping)
		}
	}
	return append(worth, r.pointsForMeaning(number))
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
