package search

import (
	"iter"
	"slices"
	"sort"
)

// A pool is one search's view of some indexes, which later changes do not reach.
// It numbers their buckets, and so their documents, as if they were one segment's.
type pool struct {
	indexes []*Index
	parts   []pooled
	docs    int
	length  int64
	decoded map[string]*term
}

type pooled struct {
	part
	index *Index
	first int // the number of its first bucket
}

// A term is the live documents that have some key.
type term struct {
	postings []posting // by bucket
	// Bounds on any posting's count and class.
	peak     uint8
	shortest lengthClass
}

func newPool(over ...*Index) *pool {
	p := &pool{decoded: map[string]*term{}}
	buckets, seen := 0, map[*Index]bool{nil: true}
	for _, x := range over {
		if seen[x] {
			continue
		}
		seen[x], p.indexes = true, append(p.indexes, x)
		for _, part := range slices.Backward(x.current()) { // the newest first, since they win ties
			p.parts = append(p.parts, pooled{part, x, buckets})
			buckets, p.docs, p.length = buckets+len(part.live), p.docs+part.docs, p.length+part.length
		}
	}
	return p
}

// frequency returns how many documents have the term.
func (p *pool) frequency(key string) (docs int) {
	for i := range p.parts {
		if at, ok := p.parts[i].terms.find(key); ok {
			docs += p.parts[i].frequency(at)
		}
	}
	return docs
}

func (p *pool) term(key string) *term {
	if t := p.decoded[key]; t != nil {
		return t
	}
	t := &term{shortest: lengthClasses - 1}
	for i := range p.parts {
		if at, ok := p.parts[i].terms.find(key); ok {
			t.postings = p.parts[i].appendPostings(t.postings, at, p.parts[i].first)
		}
	}
	for _, posting := range t.postings {
		t.peak, t.shortest = max(t.peak, posting.count), min(t.shortest, posting.class)
	}
	p.decoded[key] = t
	return t
}

// count returns how often a document has the term.
func (t *term) count(number int) uint8 {
	bucket := uint32(number / bucketSize)
	first := sort.Search(len(t.postings), func(i int) bool { return t.postings[i].bucket >= bucket })
	for _, p := range t.postings[first:] {
		if p.bucket != bucket {
			break
		} else if p.docs>>(number%bucketSize)&1 == 1 {
			return p.count
		}
	}
	return 0
}

func (p *pool) has(number int, key string) bool { return p.term(key).count(number) > 0 }

// locate returns the part that holds a document, and its number there.
func (p *pool) locate(number int) (*pooled, int) {
	in := &p.parts[sort.Search(len(p.parts), func(i int) bool { return p.parts[i].first > number/bucketSize })-1]
	return in, number - in.first*bucketSize
}

func (p *pool) card(number int) card {
	in, number := p.locate(number)
	return in.card(number)
}

func (p *pool) class(number int) lengthClass {
	in, number := p.locate(number)
	return in.classes[number/bucketSize]
}

func (p *pool) find(id string) (match, bool) {
	hashed := hashID([]byte(id))
	for i := range p.parts {
		if number, ok := p.parts[i].find(hashed); ok {
			return p.parts[i].match(number), true
		}
	}
	return match{}, false
}

func (p *pooled) match(number int) match {
	return match{card: p.card(number), number: p.first*bucketSize + number}
}

// spellings yields, once each, the words of live documents that fit. It is cheap for those that do not.
func (p *pool) spellings(fits func(letters letterSet, length int) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		seen := map[string]bool{}
		for _, in := range p.parts {
			first, _ := in.terms.find(spellingMark)
			for i, length := range in.lengths {
				if !fits(letterSet(in.letters.at(i)), int(length)) {
					continue
				}
				spelling := in.terms.at(first + i)[len(spellingMark):]
				if seen[string(spelling)] || in.frequency(first+i) == 0 {
					continue
				}
				word := string(spelling)
				if seen[word] = true; !yield(word) {
					return
				}
			}
		}
	}
}
