package kv

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/fxamacker/cbor/v2"
)

// Key names a row by its parts, none of which may hold a zero byte. Rows sort
// part by part, and a shorter Key selects every row that it begins.
type Key []string

// Seq spells a number as a Key part that sorts numerically.
func Seq(n uint64) string { return fmt.Sprintf("%016x", n) }

// ParseSeq is the inverse of Seq. It returns 0 for anything else.
func ParseSeq(part string) uint64 {
	n, _ := strconv.ParseUint(part, 16, 64)
	return n
}

// Table is a named set of rows of one type, stored as CBOR under the names in
// their json tags. Renaming a table or a field changes the store's format.
type Table[T any] string

// Set is a Table whose keys are all that it holds.
type Set = Table[struct{}]

var (
	encoder, _ = cbor.EncOptions{Time: cbor.TimeRFC3339Nano}.EncMode()
	// Stored text is exact bytes, and need not be UTF-8.
	decoder, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: 1 << 24}.DecMode()
)

func (t Table[T]) encode(key Key) []byte {
	raw := append(append(make([]byte, 0, 64), t...), 0)
	for _, part := range key {
		raw = append(append(raw, part...), 0)
	}
	return raw
}

func (t Table[T]) decode(tx *Tx, raw []byte) (row T, ok bool) {
	if err := decoder.Unmarshal(raw, &row); err != nil {
		tx.Fail(damaged("a row of %s does not decode: %w", string(t), err))
		return row, false
	}
	return row, true
}

// Get returns the row at key.
func (t Table[T]) Get(tx *Tx, key Key) (row T, ok bool) {
	raw, ok := tx.Get(t.encode(key))
	if !ok {
		return row, false
	}
	return t.decode(tx, raw)
}

// Has reports whether there is a row at key.
func (t Table[T]) Has(tx *Tx, key Key) bool {
	_, ok := tx.Get(t.encode(key))
	return ok
}

// Put stores row at key.
func (t Table[T]) Put(tx *Tx, key Key, row T) {
	for _, part := range key {
		if strings.IndexByte(part, 0) >= 0 {
			tx.Fail(fmt.Errorf("a key of %s holds a zero byte", string(t)))
		}
	}
	raw, err := encoder.Marshal(row)
	tx.Fail(err)
	tx.Set(t.encode(key), raw)
}

// Add stores the zero row at key. It suits a Set.
func (t Table[T]) Add(tx *Tx, key Key) {
	var zero T
	t.Put(tx, key, zero)
}

// Delete removes the row at key, if there is one.
func (t Table[T]) Delete(tx *Tx, key Key) { tx.Delete(t.encode(key)) }

// Range selects rows for Table.Scan. The zero Range selects all, in order.
type Range struct {
	// Under keeps the rows whose keys begin with these parts.
	Under Key
	// Starting keeps those whose next part begins with this text.
	Starting string
	// From and Before, if set, bound that next part: From <= part < Before.
	From, Before string
	Reverse      bool
}

// Scan yields the selected rows, each with the parts of its key after r.Under.
func (t Table[T]) Scan(tx *Tx, r Range) iter.Seq2[Key, T] {
	under := string(t.encode(r.Under))
	bounds := Bounds{Prefix: []byte(under + r.Starting), Reverse: r.Reverse}
	if r.From != "" {
		bounds.From = []byte(under + r.From)
	}
	if r.Before != "" {
		bounds.Before = []byte(under + r.Before)
	}
	return func(yield func(Key, T) bool) {
		for key, raw := range tx.Scan(bounds) {
			row, ok := t.decode(tx, raw)
			rest := strings.TrimSuffix(string(key[len(under):]), "\x00")
			if !ok || !yield(strings.Split(rest, "\x00"), row) {
				return
			}
		}
	}
}

// Under yields the rows whose keys begin with the given parts.
func (t Table[T]) Under(tx *Tx, parts ...string) iter.Seq2[Key, T] {
	return t.Scan(tx, Range{Under: parts})
}

// DeleteUnder removes the rows whose keys begin with the given parts.
func (t Table[T]) DeleteUnder(tx *Tx, parts ...string) {
	for key := range t.Under(tx, parts...) {
		t.Delete(tx, slices.Concat(parts, key))
	}
}
