package search

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"iter"
	"math/bits"
	"slices"
	"sort"
)

// A segment holds some documents for good. Its fields are all slices of data.
//
// Its documents lie in buckets of up to 64, of one rounded length. One machine word then
// says which of them have a term, and all that have the same terms score alike. A
// document's number is its bucket's times 64 plus its slot, and slots are in the order of ties.
type segment struct {
	name   string
	data   []byte
	weight int

	classes  []lengthClass // by bucket
	cards    table         // by number, and empty for a free slot
	idHashes column        // sorted, so that looking for an id that is not here reads no card
	byID     column        // numbers, in that order
	byThread column        // the numbers of those that have a thread

	// A term is a stem, an identifier or a pair of words. One that begins with spellingMark is a word
	// as written, or its stem: it has the count 0, and is kept so that mistakes can be corrected to it.
	terms    table // sorted
	postings table // by term: how many documents have it, and then see [appendPosting]

	// Of each spelling in turn:
	letters column
	lengths []byte
}

const bucketSize = 64

// fields lists what is encoded, in order.
func (s *segment) fields() []*[]byte {
	return []*[]byte{
		&s.classes, (*[]byte)(&s.cards.ends), &s.cards.items,
		(*[]byte)(&s.idHashes), (*[]byte)(&s.byID), (*[]byte)(&s.byThread),
		(*[]byte)(&s.terms.ends), &s.terms.items, (*[]byte)(&s.postings.ends), &s.postings.items, (*[]byte)(&s.letters), &s.lengths,
	}
}

func (s *segment) encode() []byte {
	size := binary.MaxVarintLen64
	for _, field := range s.fields() {
		size += binary.MaxVarintLen32 + len(*field)
	}
	data := binary.AppendUvarint(make([]byte, 0, size), uint64(s.weight))
	for _, field := range s.fields() {
		data = append(binary.AppendUvarint(data, uint64(len(*field))), *field...)
	}
	return data
}

// decodeSegment takes what encode made, and nothing else.
func decodeSegment(name string, data []byte) *segment {
	s := &segment{name: name, data: data}
	s.weight, data = cutUvarint(data)
	for _, field := range s.fields() {
		size, rest := cutUvarint(data)
		*field, data = rest[:size], rest[size:]
	}
	return s
}

func cutUvarint(data []byte) (n int, rest []byte) {
	if data[0] < 0x80 {
		return int(data[0]), data[1:]
	}
	value, size := binary.Uvarint(data)
	return int(value), data[size:]
}

func (s *segment) card(number int) card { return s.cards.at(number) }

// held counts the removed documents too.
func (s *segment) held() int { return s.byID.len() }

// A column is a list of 32-bit numbers.
type column []byte

func (c column) len() int     { return len(c) / 4 }
func (c column) at(i int) int { return int(binary.LittleEndian.Uint32(c[4*i:])) }
func (c *column) add(n int)   { *c = binary.LittleEndian.AppendUint32(*c, uint32(n)) }

// A table is a list of strings of bytes.
type table struct {
	ends  column
	items []byte
}

func (t *table) len() int { return t.ends.len() }

func (t *table) at(i int) []byte {
	if i == 0 {
		return t.items[:t.ends.at(0)]
	}
	return t.items[t.ends.at(i-1):t.ends.at(i)]
}

func (t *table) add(item []byte) {
	t.items = append(t.items, item...)
	t.ends.add(len(t.items))
}

// find returns where a sorted table has an item, or would have.
func (t *table) find(item string) (int, bool) {
	i := sort.Search(t.len(), func(i int) bool { return string(t.at(i)) >= item })
	return i, i < t.len() && string(t.at(i)) == item
}

// A posting names the documents of one bucket that have a term count times.
type posting struct {
	docs   uint64
	bucket uint32
	count  uint8
	class  lengthClass // the bucket's, to save looking it up
}

// A cell is a posting's bucket and count as one number, which sorts higher counts first.
const cellsInBucket = maxCount + 1

func cellOf(bucket int, count uint8) int { return bucket*cellsInBucket + maxCount - int(count) }

const (
	moreSlots = 0x80 // is set on every slot but the last
	wholeMask = 0x40 // stands before 8 bytes, in the place of a longer list
)

// appendPosting writes how far a cell is from the last, and its documents.
func appendPosting(data []byte, step int, docs uint64) []byte {
	data = binary.AppendUvarint(data, uint64(step))
	if bits.OnesCount64(docs) > 6 {
		return binary.LittleEndian.AppendUint64(append(data, wholeMask), docs)
	}
	for slot := range slots(docs) {
		data = append(data, byte(slot)|moreSlots)
	}
	data[len(data)-1] &^= moreSlots
	return data
}

func cutPosting(data []byte) (step int, docs uint64, rest []byte) {
	if step, data = cutUvarint(data); data[0] == wholeMask {
		return step, binary.LittleEndian.Uint64(data[1:]), data[9:]
	}
	for i := 0; ; i++ {
		if docs |= 1 << (data[i] % bucketSize); data[i]&moreSlots == 0 {
			return step, docs, data[i+1:]
		}
	}
}

func slots(docs uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := docs; rest != 0 && yield(bits.TrailingZeros64(rest)); {
			rest &= rest - 1
		}
	}
}

// A part is what is left of a segment. Nothing that it points to ever changes.
type part struct {
	*segment
	live   []uint64 // by bucket
	docs   int
	length int64 // of those together
}

func newPart(s *segment, live []uint64) part {
	p := part{segment: s, live: live}
	for bucket, docs := range live {
		n := bits.OnesCount64(docs)
		p.docs, p.length = p.docs+n, p.length+int64(n)*lengthOf(s.classes[bucket])
	}
	return p
}

func (p part) without(number int) part {
	live := slices.Clone(p.live)
	live[number/bucketSize] &^= 1 << (number % bucketSize)
	return newPart(p.segment, live)
}

func (p part) isLive(number int) bool { return p.live[number/bucketSize]>>(number%bucketSize)&1 == 1 }

// numbers yields those of the live documents.
func (p part) numbers(yield func(int) bool) {
	for bucket, docs := range p.live {
		for slot := range slots(docs) {
			if !yield(bucket*bucketSize + slot) {
				return
			}
		}
	}
}

// A hashedID is an id that can be looked for in many segments.
type hashedID struct {
	bytes []byte
	hash  int
}

func hashID(id []byte) hashedID { return hashedID{id, int(crc32.ChecksumIEEE(id) >> 1)} }

// find returns the number of the live document with an id.
func (p part) find(id hashedID) (number int, ok bool) {
	i := sort.Search(p.held(), func(i int) bool { return p.idHashes.at(i) >= id.hash })
	for ; i < p.held() && p.idHashes.at(i) == id.hash; i++ {
		if number := p.byID.at(i); bytes.Equal(p.card(number).id(), id.bytes) {
			return number, p.isLive(number)
		}
	}
	return 0, false
}

// appendPostings adds the live postings of a term, with first added to each one's bucket.
func (p part) appendPostings(all []posting, term, first int) []posting {
	_, data := cutUvarint(p.postings.at(term))
	for cell := 0; len(data) > 0; {
		step, docs, rest := cutPosting(data)
		cell, data = cell+step, rest
		if bucket := cell / cellsInBucket; docs&p.live[bucket] != 0 {
			all = append(all, posting{docs & p.live[bucket], uint32(first + bucket), uint8(maxCount - cell%cellsInBucket), p.classes[bucket]})
		}
	}
	return all
}

// frequency returns how many live documents have a term.
func (p part) frequency(term int) int {
	having, data := cutUvarint(p.postings.at(term))
	for cell := 0; len(data) > 0 && p.docs < p.held(); {
		step, docs, rest := cutPosting(data)
		cell, data = cell+step, rest
		having -= bits.OnesCount64(docs &^ p.live[cell/cellsInBucket])
	}
	return having
}
