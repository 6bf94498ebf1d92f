package search

import (
	"math/bits"
	"slices"
)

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
	return saturation * (1 - lengthPenalty + lengthPenalty*float64(class.length())/mean)
}

// A scan finds the best matches. It takes the documents of the heaviest term
// first, which raises the bar early, and stops at the first term that cannot
// reach the bar with all lighter ones together. Within a bucket it scores sets of
// documents at once.
type scan struct {
	best       podium
	meanLength float64
	// tied are level with the bar, which may yet rise. Their ids are not read until it is known that they matter.
	tied []batch

	// Of the current index:
	cursors []cursor
	tariffs [lengthClasses]*tariff // filled on demand
	lead    int                    // documents that have an earlier term are done

	// Of the current bucket:
	number uint32
	bucket *bucket
	*tariff
}

// A tariff is what the query's terms are worth to documents of one length.
type tariff struct {
	damping float64
	ceiling []int64 // ceiling[i] is the most that cursors[i:] can add
}

// A batch is documents of one bucket with one score.
type batch struct {
	bucket *bucket
	docs   uint64
	score  int64
}

// A cursor moves forward through a query term's postings.
type cursor struct {
	*term
	weight float64
	at     int
}

func (s *scan) index(x *Index, terms []queryTerm) {
	s.cursors, s.tariffs = s.cursors[:0], [lengthClasses]*tariff{}
	shortest := lengthClass(lengthClasses - 1)
	for _, q := range terms {
		if t := x.lexicon.find(q.key); t != nil {
			s.cursors, shortest = append(s.cursors, cursor{term: t, weight: q.weight}), min(shortest, t.shortest)
		}
	}
	for s.lead = range s.cursors {
		if s.tariffFor(shortest).ceiling[s.lead] < s.best.bar.score {
			return
		}
		for i := range s.cursors {
			s.cursors[i].at = 0
		}
		lead := s.cursors[s.lead]
		for _, p := range lead.postings {
			t := s.tariffFor(p.class)
			if score := points(lead.weight, p.count, t.damping); score+t.ceiling[s.lead+1] >= s.best.bar.score {
				s.number, s.bucket, s.tariff = p.bucket, &x.buckets[p.bucket], t
				s.split(p.docs, score, s.lead+1)
			}
		}
	}
}

func (s *scan) tariffFor(class lengthClass) *tariff {
	if s.tariffs[class] == nil {
		s.tariffs[class] = newTariff(s.cursors, class, s.meanLength)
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
	for ; docs != 0 && s.best.admits(score+s.ceiling[next], s.bucket.least); next++ {
		if next == len(s.cursors) {
			s.offer(docs, score)
			return
		}
		c := &s.cursors[next]
		for _, p := range c.seek(s.number) {
			if having := docs & p.docs; having != 0 {
				s.split(having, score+points(c.weight, p.count, s.damping), next+1)
				docs &^= having
			}
		}
	}
}

func (s *scan) offer(docs uint64, score int64) {
	for i := range s.lead {
		for _, p := range s.cursors[i].seek(s.number) {
			docs &^= p.docs
		}
	}
	if len(s.tied) > 0 && s.tied[0].score < s.best.bar.score {
		s.tied = s.tied[:0]
	}
	if b := (batch{s.bucket, docs, score}); score == s.best.bar.score && score < s.ceiling[s.lead] {
		s.tied = append(s.tied, b)
	} else {
		s.place(b)
	}
}

func (s *scan) place(b batch) {
	for docs := b.docs; docs != 0; docs &= docs - 1 {
		if id := b.bucket.docs[bits.TrailingZeros64(docs)].id; s.best.admits(b.score, id) {
			s.best.add(match{id, b.score})
		}
	}
}

// finish returns the best matches of the indexes scanned.
func (s *scan) finish() []match {
	for _, b := range s.tied {
		if s.best.admits(b.score, b.bucket.least) {
			s.place(b)
		}
	}
	return s.best.sorted()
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
