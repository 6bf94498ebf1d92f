// Package search ranks texts in memory: BM25 over stems, with extra weight for
// titles and headings, whole identifiers, and corrections of typing mistakes.
// Documents that have been given vectors can be ranked by meaning as well.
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
	buckets []bucket
	roomy   map[lengthClass][]uint32 // by length: the buckets that have a free slot
	lexicon lexicon
	length  int64 // of all documents together
	vectors vectors
}

// A bucket holds up to 64 documents of one rounded length. One machine word then
// says which of them have a term, and all that have the same terms score alike.
type bucket struct {
	class lengthClass
	used  uint64
	least string // the smallest id here, which decides ties for the whole bucket
	docs  []document
}

const bucketSize = 64

type document struct {
	id    string
	terms []termID // to undo Add
}

type place struct {
	bucket uint32
	slot   uint8
}

// A posting names the documents of one bucket that have a term count times.
type posting struct {
	docs   uint64
	bucket uint32
	count  uint8
	class  lengthClass // the bucket's, to save looking it up
}

func comparePostings(a, b posting) int {
	return cmp.Or(cmp.Compare(a.bucket, b.bucket), cmp.Compare(b.count, a.count))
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
	class := classOf(length)
	at := x.place(id, class)
	terms := make([]termID, 0, len(counts))
	for key, count := range counts {
		term := x.lexicon.retain(key)
		terms = append(terms, term)
		if count > 0 {
			x.lexicon.terms[term].post(posting{1 << at.slot, at.bucket, uint8(min(count, maxCount)), class})
		}
	}
	x.buckets[at.bucket].docs[at.slot].terms = terms
	x.vectors.expect(id)
}

// Remove forgets the document with that id, if there is one.
func (x *Index) Remove(id string) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.remove(id)
}

// A lengthClass is a length in words, rounded to its four leading bits so that
// few buckets stand part empty. Longer documents have higher classes.
type lengthClass uint8

const lengthClasses = 128 // the last takes every document of a quarter of a million words or more

func classOf(length int) lengthClass {
	drop := max(bits.Len(uint(length))-4, 0)
	return lengthClass(min(8*drop+length>>drop, lengthClasses-1))
}

func (c lengthClass) length() int64 {
	drop := max(int64(c)/8-1, 0)
	return (int64(c) - 8*drop) << drop
}

// place gives id a free slot among the documents of its length.
func (x *Index) place(id string, class lengthClass) place {
	if x.places == nil {
		x.places, x.roomy = map[string]place{}, map[lengthClass][]uint32{}
	}
	if len(x.roomy[class]) == 0 {
		x.roomy[class] = append(x.roomy[class], uint32(len(x.buckets)))
		x.buckets = append(x.buckets, bucket{class: class})
	}
	roomy := x.roomy[class]
	number := roomy[len(roomy)-1]
	s := &x.buckets[number]
	slot := bits.TrailingZeros64(^s.used)
	if slot == len(s.docs) {
		s.docs = append(s.docs, document{})
	}
	if s.used == 0 || id < s.least {
		s.least = id
	}
	s.docs[slot].id = id
	s.used |= 1 << slot
	if bits.OnesCount64(s.used) == bucketSize {
		x.roomy[class] = roomy[:len(roomy)-1]
	}
	at := place{number, uint8(slot)}
	x.places[id] = at
	x.length += class.length()
	return at
}

func (x *Index) remove(id string) {
	at, ok := x.places[id]
	if !ok {
		return
	}
	s := &x.buckets[at.bucket]
	for _, term := range s.docs[at.slot].terms {
		x.lexicon.terms[term].unpost(at)
		x.lexicon.release(term)
	}
	if bits.OnesCount64(s.used) == bucketSize {
		x.roomy[s.class] = append(x.roomy[s.class], at.bucket)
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
	x.vectors.remove(id)
	x.length -= s.class.length()
}

func (t *term) post(p posting) {
	if t.peak = max(t.peak, p.count); len(t.postings) == 0 || p.class < t.shortest {
		t.shortest = p.class
	}
	if i, found := slices.BinarySearchFunc(t.postings, p, comparePostings); found {
		t.postings[i].docs |= p.docs
	} else {
		t.postings = slices.Insert(t.postings, i, p)
	}
}

func (t *term) unpost(at place) {
	first, _ := slices.BinarySearchFunc(t.postings, posting{bucket: at.bucket, count: maxCount}, comparePostings)
	for i := first; i < len(t.postings) && t.postings[i].bucket == at.bucket; i++ {
		if t.postings[i].docs &^= 1 << at.slot; t.postings[i].docs == 0 {
			t.postings = slices.Delete(t.postings, i, i+1)
			return
		}
	}
}
