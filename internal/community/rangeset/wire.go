package rangeset

import (
	"encoding/binary"
	"errors"
)

// ErrMalformed means that the other side broke the protocol.
var ErrMalformed = errors.New("malformed range message")

// splitMark opens an answer that splits its range. A list opens with its length.
const splitMark = 0xff

// AppendRanges appends the encoding of ranges to out.
func AppendRanges(out []byte, ranges ...Range) []byte {
	for _, r := range ranges {
		out = append(append(out, byte(r.digits)), r.first[:(r.digits+1)/2]...)
	}
	return out
}

// ParseRanges is the inverse of AppendRanges. It accepts up to MaxRanges
// ranges, ascending and disjoint, so that no message asks for a key twice.
func ParseRanges(wire []byte) ([]Range, error) {
	var ranges []Range
	in := reader{rest: wire}
	for len(in.rest) > 0 && in.require(len(ranges) < MaxRanges) {
		r := Range{digits: int(in.byte())}
		if in.require(r.digits <= maxDigits) {
			copy(r.first[:], in.bytes((r.digits+1)/2))
			in.require(r.digits%2 == 0 || r.first.digit(r.digits) == 0)
			in.require(len(ranges) == 0 || ranges[len(ranges)-1].Last().Compare(r.first) < 0)
			ranges = append(ranges, r)
		}
	}
	if err := in.finish(); err != nil {
		return nil, err
	}
	return ranges, nil
}

// AppendSummary appends the encoding of s to out.
func AppendSummary(out []byte, s Summary) []byte {
	out = binary.AppendUvarint(out, s.Count)
	if s.Count == 0 {
		return out
	}
	return append(out, s.Hash[:]...)
}

// CutSummary decodes the summary at the start of wire, and returns what follows.
func CutSummary(wire []byte) (s Summary, rest []byte, err error) {
	in := reader{rest: wire}
	s = in.summary()
	return s, in.rest, in.err
}

// reader decodes a message. After its first error it yields only zeros.
type reader struct {
	rest []byte
	err  error
}

func (in *reader) require(ok bool) bool {
	if !ok {
		in.rest, in.err = nil, ErrMalformed
	}
	return in.err == nil
}

func (in *reader) finish() error {
	in.require(len(in.rest) == 0)
	return in.err
}

func (in *reader) bytes(n int) (b []byte) {
	if !in.require(n <= len(in.rest)) {
		return make([]byte, n)
	}
	b, in.rest = in.rest[:n], in.rest[n:]
	return b
}

func (in *reader) byte() byte { return in.bytes(1)[0] }

func (in *reader) summary() Summary {
	count, n := binary.Uvarint(in.rest)
	if !in.require(n == 1 || n > 1 && in.rest[n-1] != 0) { // the shortest spelling only
		return Summary{}
	}
	in.bytes(n)
	if count == 0 {
		return Summary{}
	}
	return Summary{Count: count, Hash: [32]byte(in.bytes(32))}
}
