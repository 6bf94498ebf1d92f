// Package search ranks texts in memory: BM25 over stems, with extra weight for
// titles and headings, whole identifiers, and corrections of typing mistakes.
//
// A ranking is a pure function of the query and of the live documents in the
// indexes passed to [Rank]. Neither the order of insertion, nor a removed
// document, nor any other index can be read from it.
package search

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

// An Index holds the documents of one partition of trust. It keeps their terms
// and not their text. It is safe for concurrent use.
type Index struct {
	mu     sync.RWMutex
	serial uint64 // Rank locks indexes in this order

	places  map[string]place
	shelves []shelf
	roomy   map[uint32][]uint32 // by length: the shelves that have a free slot
	lexicon lexicon
	length  int64 // of all documents together
}

// A shelf holds up to 64 documents of one rounded length. One machine word then
// says which of them have a term, and all that have the same terms score alike.
type shelf struct {
	length uint32
	used   uint64
	least  string // the smallest id here, which decides ties for the whole shelf
	docs   []document
}

const shelfSize = 64

type document struct {
	id    string
	terms []termID // to undo Add
}

type place struct {
	shelf uint32
	slot  uint8
}

// A posting names the documents of one shelf that have a term count times.
type posting struct {
	docs  uint64
	shelf uint32
	count uint8
}

func comparePostings(a, b posting) int {
	return cmp.Or(cmp.Compare(a.shelf, b.shelf), cmp.Compare(b.count, a.count))
}

var serials atomic.Uint64

// New returns an empty index.
func New() *Index { return &Index{serial: serials.Add(1)} }

// Len returns the number of documents.
func (x *Index) Len() int {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return len(x.places)
}

// Add indexes text under id, in place of any earlier text with that id.
// Markdown headings count for more than the body.
func (x *Index) Add(id, text string) {
	counts, length := analyze(text)

	x.mu.Lock()
	defer x.mu.Unlock()
	x.remove(id)
	at := x.shelve(id, roundLength(length))
	terms := make([]termID, 0, len(counts))
	for key, count := range counts {
		term := x.lexicon.retain(key)
		terms = append(terms, term)
		if count > 0 {
			x.lexicon.terms[term].post(at, uint8(min(count, maxCount)))
		}
	}
	x.shelves[at.shelf].docs[at.slot].terms = terms
}

// Remove forgets the document with that id, if there is one.
func (x *Index) Remove(id string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.remove(id)
}

// roundLength keeps a length's four leading bits, so that few shelves stand part empty.
func roundLength(n int) uint32 {
	drop := max(bits.Len32(uint32(n))-4, 0)
	return uint32(n) >> drop << drop
}

// shelve gives id a free slot among the documents of its length.
func (x *Index) shelve(id string, length uint32) place {
	if x.places == nil {
		x.places, x.roomy = map[string]place{}, map[uint32][]uint32{}
	}
	if len(x.roomy[length]) == 0 {
		x.roomy[length] = append(x.roomy[length], uint32(len(x.shelves)))
		x.shelves = append(x.shelves, shelf{length: length})
	}
	roomy := x.roomy[length]
	number := roomy[len(roomy)-1]
	s := &x.shelves[number]
	slot := bits.TrailingZeros64(^s.used)
	if slot == len(s.docs) {
		s.docs = append(s.docs, document{})
	}
	if s.used == 0 || id < s.least {
		s.least = id
	}
	s.docs[slot].id = id
	s.used |= 1 << slot
	if bits.OnesCount64(s.used) == shelfSize {
		x.roomy[length] = roomy[:len(roomy)-1]
	}
	at := place{number, uint8(slot)}
	x.places[id] = at
	x.length += int64(length)
	return at
}

func (x *Index) remove(id string) {
	at, ok := x.places[id]
	if !ok {
		return
	}
	s := &x.shelves[at.shelf]
	for _, term := range s.docs[at.slot].terms {
		x.lexicon.terms[term].unpost(at)
		x.lexicon.release(term)
	}
	if bits.OnesCount64(s.used) == shelfSize {
		x.roomy[s.length] = append(x.roomy[s.length], at.shelf)
	}
	s.used &^= 1 << at.slot
	s.docs[at.slot] = document{}
	s.least = ""
	for rest := s.used; rest != 0; rest &= rest - 1 {
		if other := s.docs[bits.TrailingZeros64(rest)].id; rest == s.used || other < s.least {
			s.least = other
		}
	}
	delete(x.places, id)
	x.length -= int64(s.length)
}

func (t *term) post(at place, count uint8) {
	p := posting{docs: 1 << at.slot, shelf: at.shelf, count: count}
	if i, found := slices.BinarySearchFunc(t.postings, p, comparePostings); found {
		t.postings[i].docs |= p.docs
	} else {
		t.postings = slices.Insert(t.postings, i, p)
	}
}

func (t *term) unpost(at place) {
	first, _ := slices.BinarySearchFunc(t.postings, posting{shelf: at.shelf, count: maxCount}, comparePostings)
	for i := first; i < len(t.postings) && t.postings[i].shelf == at.shelf; i++ {
		if t.postings[i].docs &^= 1 << at.slot; t.postings[i].docs == 0 {
			t.postings = slices.Delete(t.postings, i, i+1)
			return
		}
	}
}
