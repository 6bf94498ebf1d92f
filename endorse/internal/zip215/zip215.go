// Package zip215 verifies Ed25519 signatures, singly and in batches, under the
// cofactored rule of ZIP-215, which makes the two agree on every input. Unlike ZIP-215,
// it refuses the keys that [CheckKey] refuses.
//
// A signature (R, s) by the key A holds if its residue, R + [h]A - [s]B, has small order,
// where h is the hash of R, A and the message, and B is the base point.
//
// All arithmetic is edwards25519's. Nothing here is constant-time: keys, messages and
// signatures are all public.
package zip215

import (
	"bytes"
	"crypto/sha512"
	"errors"
	"slices"

	"filippo.io/edwards25519"
	"filippo.io/edwards25519/field"
)

// Signed is a message, its signature, and the key that is said to have made it.
type Signed struct {
	Key       [32]byte
	Message   []byte
	Signature [64]byte
}

// Verify checks one signature.
func Verify(signed Signed) bool {
	a, err := decodeKey(signed.Key)
	if err != nil {
		return false
	}
	e, ok := newEquation(a, signed)
	return ok && e.holds()
}

// An equation is a decoded signature, with the names that the package comment uses.
type equation struct {
	a, r *edwards25519.Point
	h, s *edwards25519.Scalar
}

// newEquation takes the decoded key. It refuses an R off the curve, and an s that is not
// reduced, which would give a record a second id.
func newEquation(a *edwards25519.Point, signed Signed) (_ equation, ok bool) {
	r, errR := new(edwards25519.Point).SetBytes(signed.Signature[:32])
	s, errS := new(edwards25519.Scalar).SetCanonicalBytes(signed.Signature[32:])
	return equation{a: a, r: r, h: signed.challenge(), s: s}, errR == nil && errS == nil
}

// challenge hashes R and A as they were received, even if R is not canonical.
func (s Signed) challenge() *edwards25519.Scalar {
	digest := sha512.Sum512(slices.Concat(s.Signature[:32], s.Key[:], s.Message))
	h, _ := new(edwards25519.Scalar).SetUniformBytes(digest[:]) // fails only on another length
	return h
}

func (e equation) holds() bool {
	residue := new(edwards25519.Point).VarTimeDoubleScalarBaseMult(e.h, e.a, new(edwards25519.Scalar).Negate(e.s))
	return isSmall(residue.Add(residue, e.r))
}

// CheckKey refuses keys that are off the curve, of small order, or not canonical.
// ZIP-215 allows the last two, but under a key of small order one fixed signature holds
// for every message, and a second encoding would give one signer two names.
func CheckKey(key [32]byte) error {
	_, err := decodeKey(key)
	return err
}

func decodeKey(key [32]byte) (*edwards25519.Point, error) {
	p, err := new(edwards25519.Point).SetBytes(key[:])
	if err != nil {
		return nil, errors.New("not a point on the curve")
	}
	if isSmall(p) {
		return nil, errors.New("of small order, so anyone could sign with it")
	}
	// Only y can be misspelt here: the sign of x is ambiguous at points of small order alone.
	key[31] &^= 0x80
	if y, _ := new(field.Element).SetBytes(key[:]); !bytes.Equal(y.Bytes(), key[:]) {
		return nil, errors.New("not in its canonical encoding")
	}
	return p, nil
}

func isSmall(p *edwards25519.Point) bool {
	return new(edwards25519.Point).MultByCofactor(p).Equal(edwards25519.NewIdentityPoint()) == 1
}
