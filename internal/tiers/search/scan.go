package search

import "slices"

// The parameters of BM25+.
const (
	// presence is what a term earns however long the document. Without it, a short
	// note with one of a customer's names outranks a long one with both.
	presence      = 1
	saturation    = 1.2
	lengthPenalty = 0.5
)

// Scores are integers, in units of 1/scoreUnit, so that a sum is the same in any
// order and a bound that equals a score is exactly a tie.
const scoreUnit = 1 << 32

// points is what a term of that weight adds to a document that has it count times.
func points(weight float64, count uint8, damping float64) int64 {
	return 1 + int64(scoreUnit*weight*(presence+(saturation+1)*float64(count)/(float64(count)+damping)))
}

// damping is the count at which a term earns half its points in a document of that length.
func damping(class lengthClass, mean float64) float64 {
	return saturation * (1 - lengthPenalty + lengthPenalty*float64(lengthOf(class))/mean)
}

func (p *pool) meanLength() float64 { return float64(p.length) / float64(p.docs) }

// A scan finds the best matches. It takes the documents of the heaviest term
// first, which raises the bar early, and stops at the first term that cannot
// reach the bar with all lighter ones together. Within a bucket it scores sets of
// documents at once.
type scan struct {
	pool    *pool
	podium  podium[match]
	bar     int64 // a match must score this much
	cursors []cursor
	tariffs [lengthClasses]*tariff // filled on demand
	lead    int                    // documents that have an earlier term are done

	// Of the current bucket:
	bucket uint32
	*tariff
}

// A tariff is what the query's terms are worth to documents of one length.
type tariff struct {
	damping float64
	ceiling []int64 // ceiling[i] is the most that cursors[i:] can add
}

// A cursor moves forward through a query term's postings.
type cursor struct {
	*term
	weight float64
	at     int
}

// byTerms returns the k documents that score most, best first.
func (p *pool) byTerms(terms []queryTerm, k int) []match {
	s := scan{pool: p, podium: podium[match]{size: k, compare: compareMatches}}
	shortest := lengthClass(lengthClasses - 1)
	for _, q := range terms {
		t := p.term(q.key)
		s.cursors, shortest = append(s.cursors, cursor{term: t, weight: q.weight}), min(shortest, t.shortest)
	}
	for ; s.lead < len(terms) && s.tariffFor(shortest).ceiling[s.lead] >= s.bar; s.lead++ {
		for i := range s.cursors {
			s.cursors[i].at = 0
		}
		lead := s.cursors[s.lead]
		for _, posting := range lead.postings {
			s.bucket, s.tariff = posting.bucket, s.tariffFor(posting.class)
			s.split(posting.docs, points(lead.weight, posting.count, s.damping), s.lead+1)
		}
	}
	return s.podium.sorted()
}

func (s *scan) tariffFor(class lengthClass) *tariff {
	if s.tariffs[class] == nil {
		s.tariffs[class] = newTariff(s.cursors, class, s.pool.meanLength())
	}
	return s.tariffs[class]
}

func newTariff(cursors []cursor, class lengthClass, meanLength float64) *tariff {
	t := &tariff{damping(class, meanLength), make([]int64, len(cursors)+1)}
	for i, c := range slices.Backward(cursors) {
		t.ceiling[i] = t.ceiling[i+1] + points(c.weight, c.peak, t.damping)
	}
	return t
}

// split divides docs, which all have score so far, by how often they have each
// term from next on. It drops every set that could not reach the podium.
func (s *scan) split(docs uint64, score int64, next int) {
	for ; docs != 0 && score+s.ceiling[next] >= s.bar; next++ {
		if next == len(s.cursors) {
			s.offer(docs, score)
			return
		}
		c := &s.cursors[next]
		for _, p := range c.seek(s.bucket) {
			if having := docs & p.docs; having != 0 {
				s.split(having, score+points(c.weight, p.count, s.damping), next+1)
				docs &^= having
			}
		}
	}
}

// offer stops at the first document that is refused, since the rest would lose the tie with it.
func (s *scan) offer(docs uint64, score int64) {
	for i := range s.lead {
		for _, p := range s.cursors[i].seek(s.bucket) {
			docs &^= p.docs
		}
	}
	for slot := range slots(docs) {
		number := int(s.bucket)*bucketSize + slot
		if !s.podium.offer(match{s.pool.card(number), number, score}) {
			return
		}
		if s.podium.isFull() {
			s.bar = s.podium.best[0].score
		}
	}
}

// seek returns the postings of a bucket no earlier than the last one sought.
func (c *cursor) seek(bucket uint32) []posting {
	at, all := c.at, c.postings
	for _, stride := range [...]int{512, 64, 8} {
		for at+stride < len(all) && all[at+stride].bucket < bucket {
			at += stride
		}
	}
	for at < len(all) && all[at].bucket < bucket {
		at++
	}
	end := at
	for end < len(all) && all[end].bucket == bucket {
		end++
	}
	c.at = at
	return all[at:end]
}
