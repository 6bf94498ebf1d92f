package endorse

import (
	"fmt"
	"slices"
)

// Attach returns r as it travels: the record, then its content if there is any. The
// content is outside the signature, so a peer can erase it and keep the record. The
// caller must have checked it with [Record.CheckContent], and must not change the result.
func Attach(r Record, content []byte) []byte {
	if len(content) == 0 {
		return r.wire
	}
	return encoder(slices.Clip(r.wire)).bytes(content)
}

// ParseAttached reads what [Attach] wrote, which may be a bare record, and checks the
// content against the offer. The content is nil if it is absent or empty; to tell which,
// use [ContentID.IsEmpty]. Both results keep wire, as with [Parse].
func ParseAttached(wire []byte) (r Record, content []byte, err error) {
	r, rest, err := parsePrefix(wire)
	if err != nil || len(rest) == 0 {
		return r, nil, err
	}
	d := decoder{rest: rest}
	if content = d.bytes("content", MaxContent); len(content) == 0 || len(d.rest) > 0 {
		d.fail("content", "must be one byte string that is not empty")
		return Record{}, nil, d.err
	}
	if err := r.CheckContent(content); err != nil {
		return Record{}, nil, err
	}
	return r, content, nil
}

// CheckContent returns an error that wraps [ErrContent] unless r offers exactly content,
// and content is within [MaxContent].
func (r Record) CheckContent(content []byte) error {
	offer, ok := r.body.(Offer)
	switch {
	case !ok:
		return fmt.Errorf("%w: only an offer has any, and this is a record of kind %s", ErrContent, r.Kind())
	case len(content) > MaxContent:
		return fmt.Errorf("%w: it has %d bytes, and the limit is %d; share it in parts", ErrContent, len(content), MaxContent)
	case ContentIDOf(content) != offer.Claim.Content:
		return fmt.Errorf("%w: it is not what the offer names", ErrContent)
	}
	return nil
}
