// Package zip215 verifies Ed25519 signatures, singly and in batches, under the
// cofactored rule of ZIP-215, which makes the two agree on every input. Unlike ZIP-215,
// it refuses the keys that [CheckKey] refuses.
//
// A signature (R, s) by the key A holds if its residue, R + [h]A - [s]B, has small order,
// where h is the hash of R, A and the message, and B is the base point.
//
// Nothing here is constant-time: keys, messages and signatures are all public.
package zip215

import (
	"bytes"
	"crypto/sha512"
	"errors"

	"filippo.io/edwards25519"
	"filippo.io/edwards25519/field"
)

// Verify checks one signature. It is the plain statement of the rule that a [Verifier] speeds up.
func Verify(key [32]byte, message []byte, signature [64]byte) bool {
	a, errA := decodeKey(key)
	r, errR := new(edwards25519.Point).SetBytes(signature[:32])
	s, errS := new(edwards25519.Scalar).SetCanonicalBytes(signature[32:])
	if errA != nil || errR != nil || errS != nil {
		return false
	}
	h := NewSigned(key, message, signature).challenge
	residue := new(edwards25519.Point).VarTimeDoubleScalarBaseMult(&h, a, s.Negate(s))
	return isSmall(residue.Add(residue, r))
}

// CheckKey refuses keys that are off the curve, of small order, or not canonical.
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

// Signed is a signature with its message already hashed.
type Signed struct {
	key       [32]byte
	signature [64]byte
	challenge edwards25519.Scalar
}

// NewSigned does not keep message.
func NewSigned(key [32]byte, message []byte, signature [64]byte) Signed {
	input := append(append(append(make([]byte, 0, 512), signature[:32]...), key[:]...), message...)
	digest := sha512.Sum512(input)
	s := Signed{key: key, signature: signature}
	_, _ = s.challenge.SetUniformBytes(digest[:]) // fails only on another length
	return s
}
