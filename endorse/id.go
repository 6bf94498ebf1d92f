package endorse

import (
	"bytes"
	"crypto/sha256"
	"fmt"

	"github.com/ipfs/go-cid"
	"github.com/multiformats/go-multihash"
)

// An ID names a record, a claim, a charter or a community. It is the SHA-256 digest of
// a DAG-CBOR value, and is written as a CIDv1. The zero ID means "none", and is written
// as the empty string.
type ID [sha256.Size]byte

// A ContentID names exact bytes. It is their SHA-256 digest, and is written as a raw CIDv1.
type ContentID [sha256.Size]byte

// ContentIDOf names content. Nothing is normalised.
func ContentIDOf(content []byte) ContentID { return sha256.Sum256(content) }

var emptyContent = ContentIDOf(nil)

// ParseID reads what [ID.String] wrote for an ID other than zero.
func ParseID(s string) (ID, error) {
	id, err := parseCID(s, cid.DagCBOR)
	if err == nil && ID(id).IsZero() {
		return id, fmt.Errorf("%w %q: it names nothing", ErrID, s)
	}
	return id, err
}

// ParseContentID reads what [ContentID.String] wrote.
func ParseContentID(s string) (ContentID, error) { return parseCID(s, cid.Raw) }

// IsZero reports whether id names nothing.
func (id ID) IsZero() bool { return id == ID{} }

// Compare orders ids by their digests. This is the order that breaks ties.
func (id ID) Compare(other ID) int { return bytes.Compare(id[:], other[:]) }

func (id ID) String() string {
	if id.IsZero() {
		return ""
	}
	return newCID(cid.DagCBOR, id).String()
}

// MarshalText implements [encoding.TextMarshaler].
func (id ID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *ID) UnmarshalText(text []byte) (err error) {
	if len(text) == 0 {
		*id = ID{}
		return nil
	}
	*id, err = ParseID(string(text))
	return err
}

// IsEmpty reports whether id names the empty content, with which a claim only retracts.
func (id ContentID) IsEmpty() bool { return id == emptyContent }

func (id ContentID) String() string { return newCID(cid.Raw, id).String() }

// MarshalText implements [encoding.TextMarshaler].
func (id ContentID) MarshalText() ([]byte, error) { return []byte(id.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (id *ContentID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseContentID(string(text))
	return err
}

func newCID(codec uint64, digest [sha256.Size]byte) cid.Cid {
	return cid.NewCidV1(codec, append(multihash.Multihash{multihash.SHA2_256, sha256.Size}, digest[:]...))
}

// parseCID accepts only the spelling that String gives, so ids can be compared as text.
func parseCID(s string, codec uint64) (digest [sha256.Size]byte, err error) {
	const textLen = 59
	if len(s) == textLen {
		if c, err := cid.Decode(s); err == nil && len(c.Hash()) == 2+sha256.Size {
			if digest := [sha256.Size]byte(c.Hash()[2:]); newCID(codec, digest).String() == s {
				return digest, nil
			}
		}
	}
	return digest, fmt.Errorf("%w %.80q: want %d characters that start with %.7s", ErrID, s, textLen, newCID(codec, digest))
}
