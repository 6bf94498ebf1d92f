package endorse

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ipfs/go-cid"
)

// This file is the part of DAG-CBOR that records use. A general decoder accepts other
// spellings of a value, so it must encode again and compare; this one reads only the
// canonical spelling, in one pass and without reflection.

// CBOR's major types, in place in an item's first byte, and its simple values.
const (
	majorUint   = 0 << 5
	majorNegint = 1 << 5
	majorBytes  = 2 << 5
	majorText   = 3 << 5
	majorArray  = 4 << 5
	majorMask   = 7 << 5

	cborFalse = 0xf4
	cborTrue  = 0xf5
	cborNull  = 0xf6
)

// linkPrefix precedes a digest: tag 42, 37 bytes, no multibase, CIDv1, codec, sha2-256.
func linkPrefix(codec byte) [9]byte {
	return [...]byte{0xd8, 42, 0x58, 37, 0, 1, codec, 0x12, sha256.Size}
}

// An encoder is the bytes so far. Each method appends one item.
type encoder []byte

func (e encoder) head(major byte, n uint64) encoder {
	switch {
	case n < 24:
		return append(e, major|byte(n))
	case n <= math.MaxUint8:
		return append(e, major|24, byte(n))
	case n <= math.MaxUint16:
		return binary.BigEndian.AppendUint16(append(e, major|25), uint16(n))
	case n <= math.MaxUint32:
		return binary.BigEndian.AppendUint32(append(e, major|26), uint32(n))
	}
	return binary.BigEndian.AppendUint64(append(e, major|27), n)
}

func (e encoder) int(n int64) encoder {
	if n < 0 {
		return e.head(majorNegint, uint64(^n))
	}
	return e.head(majorUint, uint64(n))
}

func (e encoder) array(n int) encoder    { return e.head(majorArray, uint64(n)) }
func (e encoder) bytes(b []byte) encoder { return append(e.head(majorBytes, uint64(len(b))), b...) }
func (e encoder) text(s string) encoder  { return append(e.head(majorText, uint64(len(s))), s...) }

func (e encoder) bool(b bool) encoder {
	if b {
		return append(e, cborTrue)
	}
	return append(e, cborFalse)
}

func (e encoder) link(codec byte, digest [sha256.Size]byte) encoder {
	prefix := linkPrefix(codec)
	return append(append(e, prefix[:]...), digest[:]...)
}

func (e encoder) id(id ID) encoder {
	if id.IsZero() {
		return append(e, cborNull)
	}
	return e.link(cid.DagCBOR, id)
}

// A decoder reads items in turn. Its first error sticks, and later reads return zeros.
// Each method takes the name of the field, for that error.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) fail(field, format string, args ...any) {
	if d.err == nil {
		d.err = fmt.Errorf("%w: %s: %w", ErrMalformed, field, fmt.Errorf(format, args...))
	}
	d.rest = nil
}

func (d *decoder) take(field string, n int) []byte {
	if len(d.rest) < n {
		d.fail(field, "cut short")
		return nil
	}
	b := d.rest[:n:n]
	d.rest = d.rest[n:]
	return b
}

// skip consumes the one-byte item b, if that is next.
func (d *decoder) skip(b byte) bool {
	if len(d.rest) == 0 || d.rest[0] != b {
		return false
	}
	d.rest = d.rest[1:]
	return true
}

// head reads an integer, or the length of a string or array, of at most limit.
func (d *decoder) head(field string, major byte, limit uint64) uint64 {
	first := d.take(field, 1)
	if first == nil {
		return 0
	}
	n := uint64(first[0] &^ majorMask)
	switch {
	case major == majorUint && first[0]&majorMask == majorNegint:
		d.fail(field, "negative")
	case first[0]&majorMask != major || n > 27:
		d.fail(field, "wrong type")
	case n >= 24:
		width := 1 << (n - 24)
		n = 0
		for _, b := range d.take(field, width) {
			n = n<<8 | uint64(b)
		}
		if n < 24 || n>>(width/2*8) == 0 {
			d.fail(field, "not in its shortest form")
		}
	}
	if n > limit {
		d.fail(field, "%d is over the limit of %d", n, limit)
	}
	if d.err != nil {
		return 0
	}
	return n
}

func (d *decoder) int(field string, limit int) int {
	return int(d.head(field, majorUint, uint64(limit)))
}

func (d *decoder) time(field string) Time { return Time(d.head(field, majorUint, uint64(MaxTime))) }

// list reads the length of an array of at most limit items.
func (d *decoder) list(field string, limit int) int {
	return int(d.head(field, majorArray, uint64(limit)))
}

// tuple reads the head of an array of exactly n items.
func (d *decoder) tuple(field string, n int) {
	if got := d.list(field, MaxRecord); got != n {
		d.fail(field, "has %d items, want %d", got, n)
	}
}

func (d *decoder) bytes(field string, limit int) []byte {
	return d.take(field, int(d.head(field, majorBytes, uint64(limit))))
}

// fixed reads a byte string that exactly fills out.
func (d *decoder) fixed(field string, out []byte) {
	if n := copy(out, d.bytes(field, len(out))); n != len(out) {
		d.fail(field, "has %d bytes, want %d", n, len(out))
	}
}

func (d *decoder) text(field string, limit int) string {
	b := d.take(field, int(d.head(field, majorText, uint64(limit))))
	if !utf8.Valid(b) {
		d.fail(field, "not UTF-8")
	}
	return string(b)
}

// name reads text that has no control characters.
func (d *decoder) name(field string, limit int) string {
	s := d.text(field, limit)
	if strings.ContainsFunc(s, unicode.IsControl) {
		d.fail(field, "has a control character")
	}
	return s
}

func (d *decoder) bool(field string) bool {
	if d.skip(cborTrue) {
		return true
	}
	if !d.skip(cborFalse) {
		d.fail(field, "wrong type")
	}
	return false
}

func (d *decoder) link(field string, codec byte) (digest [sha256.Size]byte) {
	prefix := linkPrefix(codec)
	if string(d.take(field, len(prefix))) != string(prefix[:]) {
		d.fail(field, "missing, or not a link of the right sort")
	}
	copy(digest[:], d.take(field, len(digest)))
	return digest
}

func (d *decoder) id(field string) ID {
	id := ID(d.link(field, cid.DagCBOR))
	if id.IsZero() { // which has its own spelling
		d.fail(field, "all zeros")
	}
	return id
}

func (d *decoder) optionalID(field string) ID {
	if d.skip(cborNull) {
		return ID{}
	}
	return d.id(field)
}

// member reads a key that is being given power, so it must pass [Key.Check].
func (d *decoder) member(field string) (key Key) {
	if d.fixed(field, key[:]); d.err != nil {
		return key
	}
	if err := key.Check(); err != nil {
		d.fail(field, "%w", err)
	}
	return key
}
