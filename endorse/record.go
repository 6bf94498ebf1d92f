package endorse

import (
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
)

// A Record is well formed, but its signature has not been checked. It is immutable and
// safe for concurrent use. The zero Record is not a record, and never verifies.
//
// On the wire it is [statement, author, signature], where the statement is
// [format, kind, community, time, body].
type Record struct {
	wire      []byte
	id        ID
	community ID
	time      Time
	author    Key
	body      Body
}

// sealSize is the encoded size of the author and signature, which end a record.
const sealSize = 2 + ed25519.PublicKeySize + 2 + ed25519.SignatureSize

// Parse reads a record, refusing every encoding but the canonical one. The record keeps
// wire, so the caller must not change it afterwards. Errors wrap [ErrMalformed] or [ErrFormat].
func Parse(wire []byte) (r Record, err error) {
	// The limits on the fields keep what is read under MaxRecord.
	d := decoder{rest: wire}
	d.tuple("record", 3)
	items := d.list("statement", math.MaxInt32)
	if format := d.int("format", math.MaxInt32); d.err == nil && format != Format {
		return Record{}, fmt.Errorf("%w: it reads version %d, and the record is in %d", ErrFormat, Format, format)
	}
	if items != 5 {
		d.fail("statement", "has %d items, want 5", items)
	}
	kind := Kind(d.int("kind", math.MaxUint8))
	r.community = d.optionalID("community")
	if r.time = d.time("time"); r.time == 0 {
		d.fail("time", "missing")
	}
	r.body = d.body(kind, r.community)
	d.fixed("author", r.author[:])
	var signature [ed25519.SignatureSize]byte
	d.fixed("signature", signature[:])

	charter, isCharter := r.body.(Charter)
	first := isCharter && charter.Parent.IsZero()
	if first != r.community.IsZero() {
		d.fail("community", "must be empty in a first charter, and only there")
	}
	if d.err != nil {
		return Record{}, d.err
	}
	if len(d.rest) > 0 {
		return Record{}, fmt.Errorf("%w: %d bytes follow it", ErrMalformed, len(d.rest))
	}
	r.wire = slices.Clip(wire)
	r.id = sha256.Sum256(r.wire)
	if first {
		r.community = r.CharterID()
	}
	return r, nil
}

// Bytes returns the record's one encoding. The caller must not change it.
func (r Record) Bytes() []byte { return r.wire }

// ID names the whole record, signature included.
func (r Record) ID() ID { return r.id }

// Community returns the id of the community that the record was made for. For a first
// charter, that is the charter's own id.
func (r Record) Community() ID { return r.community }

// Time returns the date that the author gave the record.
func (r Record) Time() Time { return r.time }

// Author returns the key that the record names as its signer.
func (r Record) Author() Key { return r.author }

// Body returns what the record says. The caller must not change a [Charter]'s slices.
func (r Record) Body() Body { return r.body }

// Kind returns the type of the record's body.
func (r Record) Kind() Kind {
	if r.body == nil {
		return 0
	}
	return r.body.kind()
}

// CharterID names the charter that r signs, whoever signed it. It is zero for other kinds.
func (r Record) CharterID() ID {
	if r.Kind() != KindCharter {
		return ID{}
	}
	return sha256.Sum256(r.statement())
}

// ClaimID names the claim that an offer or verdict is about. It is zero for other kinds.
func (r Record) ClaimID() ID {
	switch body := r.body.(type) {
	case Offer:
		return body.Claim.ID()
	case Verdict:
		return body.Claim
	}
	return ID{}
}

func (r Record) statement() []byte { return r.wire[1 : len(r.wire)-sealSize] }

func (r Record) signature() [ed25519.SignatureSize]byte {
	return [ed25519.SignatureSize]byte(r.wire[len(r.wire)-ed25519.SignatureSize:])
}
