// Package search ranks texts: BM25 over stems, with extra weight for titles and
// headings, whole identifiers, and corrections of typing mistakes. A passage can
// borrow from its neighbours, and documents with vectors can be ranked by meaning.
//
// A ranking is a pure function of the query and of the live documents in the
// indexes that it is given. Neither the order of insertion, nor a removed
// document, nor any other index can be read from it.
//
// # Segments
//
// An [Index] is a few immutable segments, each with a mask of its documents that
// are still live. New documents gather in a draft, which becomes a segment at the
// next search, and small segments are merged. A segment is flat bytes, so it can be
// stored and used again without being decoded.
//
// Most such indexes let a removed document count in their statistics until a merge.
// This one keeps no statistics: a search counts the live documents as it reads.
package search

import (
	"math/bits"
	"slices"
	"sync"
	"time"
)

// An Index holds the documents of one partition of trust. It keeps their terms
// and not their text. It is safe for concurrent use.
type Index struct {
	mu      sync.RWMutex
	parts   []part // the oldest first; searches share the slice, so it is replaced and never changed
	draft   draft
	vectors vectors
}

// A Document is a text to be found. Markdown headings count for more than the body.
type Document struct {
	ID, Text string
	// Of two that score alike, the one with the later Time comes first, and then the one with the later Place.
	Time  time.Time
	Place uint64
	// Thread names the file that it is a part of, if any. Its neighbours are those with the nearest Place in that.
	Thread string
}

// New returns an empty index.
func New() *Index { return new(Index) }

// Len returns the number of documents.
func (x *Index) Len() int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	docs := len(x.draft.live)
	for _, p := range x.parts {
		docs += p.docs
	}
	return docs
}

// Add is [Index.Put] for a text that stands alone and has no time.
func (x *Index) Add(id, text string) { x.Put(Document{ID: id, Text: text}) }

// Put indexes a document, in place of any earlier one with its id.
func (x *Index) Put(d Document) {
	counts, length := analyze(d.Text)

	x.mu.Lock()
	defer x.mu.Unlock()
	x.remove(d.ID)
	doc := x.draft.enter(cardOf(d), classOf(length))
	for key, count := range counts {
		x.draft.note(x.draft.term(key), doc, uint8(min(count, maxCount)))
	}
	if x.vectors.expect(d.ID); x.draft.weight >= fullWeight {
		x.seal()
	}
}

// Remove forgets the document with that id, and reports whether there was one.
func (x *Index) Remove(id string) bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.remove(id)
}

// Time returns that of the document with an id, to the microsecond, if there is one.
func (x *Index) Time(id string) (time.Time, bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if c := x.card(id); c != nil {
		return c.time(), true
	}
	return time.Time{}, false
}

func (x *Index) card(id string) card {
	if doc, ok := x.draft.live[id]; ok {
		return x.draft.cards[doc]
	}
	hashed := hashID([]byte(id))
	for _, p := range x.parts {
		if number, ok := p.find(hashed); ok {
			return p.card(number)
		}
	}
	return nil
}

func (x *Index) remove(id string) bool {
	x.vectors.remove(id)
	if _, ok := x.draft.live[id]; ok {
		delete(x.draft.live, id)
		return true
	}
	hashed := hashID([]byte(id))
	for i, p := range x.parts {
		if number, ok := p.find(hashed); ok {
			x.parts = slices.Clone(x.parts)
			if x.parts[i] = p.without(number); x.parts[i].docs <= p.held()/2 {
				x.merge(func(q part) bool { return q.segment == p.segment })
			}
			return true
		}
	}
	return false
}

// current returns the parts, with every document in one of them.
func (x *Index) current() []part {
	x.mu.RLock()
	parts, drafted := x.parts, x.draft.weight > 0
	x.mu.RUnlock()
	if !drafted {
		return parts
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.seal()
	return x.parts
}

// A segment's weight is its pairs of a document and a term. Those within a factor of
// mergeWidth are of one level, and are merged once there are that many. So a document is
// merged about four times, and no merge holds up the index for more than some 50 ms.
const (
	mergeWidth = 8
	leastLevel = 1 << 10
	fullWeight = leastLevel * mergeWidth * mergeWidth * mergeWidth
	fullLevel  = 4
)

func (p part) level() int { return min((bits.Len(uint(p.weight/leastLevel))+2)/3, fullLevel) }

// seal makes a segment of the draft.
func (x *Index) seal() {
	x.add(&x.draft)
	x.draft = draft{}
	for level := range fullLevel {
		parts, weight := 0, 0
		for _, p := range x.parts {
			if p.level() == level {
				parts, weight = parts+1, weight+p.weight
			}
		}
		if parts >= mergeWidth || weight >= fullWeight {
			x.merge(func(p part) bool { return p.level() == level })
		}
	}
}

// merge replaces the chosen parts by one, which has nothing of their removed documents.
func (x *Index) merge(chosen func(part) bool) {
	var merged draft
	x.parts = slices.DeleteFunc(slices.Clone(x.parts), func(p part) bool {
		if !chosen(p) {
			return false
		}
		merged.absorb(p)
		return true
	})
	x.add(&merged)
}

func (x *Index) add(d *draft) {
	if len(d.live) > 0 {
		x.parts = append(slices.Clip(x.parts), d.finish())
	}
}
