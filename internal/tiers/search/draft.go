package search

import (
	"cmp"
	"encoding/binary"
	"maps"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"
)

// A draft gathers the documents of a segment, and knows each by the order in which it came.
type draft struct {
	cards   []card
	classes []lengthClass
	live    map[string]int
	terms   map[string]*[]occurrence
	weight  int
}

// An occurrence is a document of a draft, times 256, plus how often it has some term.
type occurrence uint32

func (d *draft) enter(c card, class lengthClass) (doc int) {
	if d.live == nil {
		d.live, d.terms = map[string]int{}, map[string]*[]occurrence{}
	}
	doc = len(d.cards)
	d.live[string(c.id())], d.cards, d.classes = doc, append(d.cards, c), append(d.classes, class)
	d.weight++
	return doc
}

func (d *draft) term(key string) *[]occurrence {
	t := d.terms[key]
	if t == nil {
		t = new([]occurrence)
		d.terms[strings.Clone(key)] = t // key may point into the document's text
	}
	return t
}

func (d *draft) note(term *[]occurrence, doc int, count uint8) {
	*term = append(*term, occurrence(doc<<8|int(count)))
	d.weight++
}

// absorb enters a part's live documents.
func (d *draft) absorb(p part) {
	docs := make([]int, p.cards.len())
	for number := range p.numbers {
		docs[number] = d.enter(p.card(number), p.classes[number/bucketSize])
	}
	var postings []posting
	for i := range p.terms.len() {
		if postings = p.appendPostings(postings[:0], i, 0); len(postings) == 0 {
			continue
		}
		term := d.term(string(p.terms.at(i)))
		for _, posting := range postings {
			for slot := range slots(posting.docs) {
				d.note(term, docs[int(posting.bucket)*bucketSize+slot], posting.count)
			}
		}
	}
}

// finish returns a segment of the live documents, with no trace of any other.
func (d *draft) finish() part {
	var s segment
	numbers, live := d.writeDocuments(&s)
	d.writeTerms(&s, numbers)
	data := s.encode()
	return newPart(decodeSegment(newName(data), data), live)
}

// writeDocuments fills the buckets. It returns the number that it gave each document, or -1.
func (d *draft) writeDocuments(s *segment) (numbers []int, live []uint64) {
	numbers = slices.Repeat([]int{-1}, len(d.cards))
	docs := slices.SortedFunc(maps.Values(d.live), func(a, b int) int {
		return cmp.Or(cmp.Compare(d.classes[a], d.classes[b]), compareInTie(d.cards[a], d.cards[b]))
	})
	for i, doc := range docs {
		for i > 0 && d.classes[doc] != d.classes[docs[i-1]] && s.cards.len()%bucketSize != 0 {
			s.cards.add(nil)
		}
		if numbers[doc] = s.cards.len(); numbers[doc]%bucketSize == 0 {
			s.classes, live = append(s.classes, d.classes[doc]), append(live, 0)
		}
		s.cards.add(d.cards[doc])
		live[len(live)-1] |= 1 << (numbers[doc] % bucketSize)
	}
	s.weight = len(docs)

	hashes := make([]int, len(d.cards))
	for _, doc := range docs {
		hashes[doc] = hashID(d.cards[doc].id()).hash
	}
	slices.SortFunc(docs, func(a, b int) int { return cmp.Compare(hashes[a], hashes[b]) })
	for _, doc := range docs {
		s.idHashes.add(hashes[doc])
		s.byID.add(numbers[doc])
	}
	docs = slices.DeleteFunc(docs, func(doc int) bool { return d.cards[doc].thread() == 0 })
	slices.SortFunc(docs, func(a, b int) int { return compareInThread(d.cards[a], d.cards[b]) })
	for _, doc := range docs {
		s.byThread.add(numbers[doc])
	}
	return numbers, live
}

func (d *draft) writeTerms(s *segment, numbers []int) {
	var (
		masks   = make([]uint64, len(s.classes)*cellsInBucket) // by cell, of one term at a time
		cells   []int                                          // those that are not zero
		encoded []byte
	)
	for _, key := range slices.Sorted(maps.Keys(d.terms)) {
		having := 0
		for _, o := range *d.terms[key] {
			if number := numbers[o>>8]; number >= 0 {
				cell := cellOf(number/bucketSize, uint8(o))
				if masks[cell] |= 1 << (number % bucketSize); bits.OnesCount64(masks[cell]) == 1 {
					cells = append(cells, cell)
				}
				having++
			}
		}
		if having == 0 {
			continue
		}
		slices.Sort(cells)
		encoded = binary.AppendUvarint(encoded[:0], uint64(having))
		last := 0
		for _, cell := range cells {
			encoded = appendPosting(encoded, cell-last, masks[cell])
			last, masks[cell] = cell, 0
		}
		cells, s.weight = cells[:0], s.weight+having
		s.terms.add([]byte(key))
		s.postings.add(encoded)
		if word, ok := strings.CutPrefix(key, spellingMark); ok {
			s.letters.add(int(lettersOf(word)))
			s.lengths = append(s.lengths, byte(utf8.RuneCountInString(word)))
		}
	}
}
