// Package rangeset finds what one set of keys lacks of another, at a cost that
// follows their difference and not their size.
//
// Keys are split into ranges by their leading hex digits. An [Index] gives each
// range a SHA-256 Merkle fingerprint, so two sides need only descend into the
// ranges where they differ. A sum of hashes would be cheaper to update, but a
// member who chooses many keys can make such sums collide.
//
// The package does no I/O of its own: keys come from a [Store], and messages
// travel through a function that the caller supplies.
package rangeset

import (
	"bytes"
	"encoding/hex"
)

// Key names one item. It must commit to the item's bytes with a hash, but need
// not be uniform: related items may share a short prefix to be stored together.
type Key [32]byte

// Compare orders keys bytewise.
func (k Key) Compare(other Key) int { return bytes.Compare(k[:], other[:]) }

func (k Key) digit(i int) int { return int(k[i/2]>>shift(i)) & (fanout - 1) }

func shift(digit int) int { return 4 * (1 - digit%2) }

// Range is all the keys that start with certain hex digits. The zero Range is
// every key.
type Range struct {
	first  Key
	digits int
}

// Only returns the range that holds k alone.
func Only(k Key) Range { return Range{first: k, digits: maxDigits} }

// First returns the least key in r.
func (r Range) First() Key { return r.first }

// Last returns the greatest key in r.
func (r Range) Last() Key {
	last := r.first
	for i := r.digits; i < maxDigits; i++ {
		last[i/2] |= (fanout - 1) << shift(i)
	}
	return last
}

// End returns the least key after r, or nil if r reaches the end of all keys.
func (r Range) End() []byte {
	end := r.Last()
	for i := len(end) - 1; i >= 0; i-- {
		if end[i]++; end[i] != 0 {
			return end[:]
		}
	}
	return nil
}

// Contains reports whether k is in r.
func (r Range) Contains(k Key) bool {
	whole := r.digits / 2
	return bytes.Equal(k[:whole], r.first[:whole]) &&
		(r.digits%2 == 0 || k.digit(r.digits-1) == r.first.digit(r.digits-1))
}

// String returns r's digits, followed by a star.
func (r Range) String() string { return hex.EncodeToString(r.first[:])[:r.digits] + "*" }

func (r Range) child(digit int) Range {
	r.first[r.digits/2] |= byte(digit) << shift(r.digits)
	r.digits++
	return r
}

// Summary stands for the keys in a range: equal summaries mean equal keys. The
// zero Summary is that of an empty range.
type Summary struct {
	Count uint64
	Hash  [32]byte
}
