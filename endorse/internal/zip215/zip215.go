// Package zip215 verifies Ed25519 signatures, singly and in batches, under the
// cofactored rule of ZIP-215, which makes the two agree on every input.
package zip215

import (
	"bytes"
	"crypto/rand"
	"crypto/sha512"
	"errors"

	"filippo.io/edwards25519"
)

// CheckKey refuses keys that are off the curve, not canonical, or of small order.
func CheckKey(key [32]byte) error {
	_, err := decodeKey(key)
	return err
}

func decodeKey(key [32]byte) (*edwards25519.Point, error) {
	p, err := new(edwards25519.Point).SetBytes(key[:])
	switch {
	case err != nil:
		return nil, errors.New("not a point on the curve")
	case isSmall(p):
		return nil, errors.New("of small order, so anyone could sign with it")
	case !bytes.Equal(p.Bytes(), key[:]):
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
	s := Signed{key: key, signature: signature}
	h := sha512.New()
	h.Write(signature[:32])
	h.Write(key[:])
	h.Write(message)
	_, _ = s.challenge.SetUniformBytes(h.Sum(nil))
	return s
}

// Verify checks one signature.
func Verify(key [32]byte, message []byte, signature [64]byte) bool {
	return holds([]Signed{NewSigned(key, message, signature)})
}

// A Verifier checks batches.
type Verifier struct{}

// Verify reports which signatures hold.
func (*Verifier) Verify(batch []Signed) []bool {
	valid, all := make([]bool, len(batch)), holds(batch)
	for i := range batch {
		valid[i] = all || holds(batch[i:i+1])
	}
	return valid
}

func holds(batch []Signed) bool {
	base := edwards25519.NewScalar()
	scalars, points := []*edwards25519.Scalar{base}, []*edwards25519.Point{edwards25519.NewGeneratorPoint()}
	for _, s := range batch {
		a, errA := decodeKey(s.key)
		r, errR := new(edwards25519.Point).SetBytes(s.signature[:32])
		response, errS := edwards25519.NewScalar().SetCanonicalBytes(s.signature[32:])
		if errors.Join(errA, errR, errS) != nil {
			return false
		}
		var random [32]byte
		rand.Read(random[:16])
		z, _ := edwards25519.NewScalar().SetCanonicalBytes(random[:])
		base.Subtract(base, response.Multiply(response, z))
		scalars, points = append(scalars, z, edwards25519.NewScalar().Multiply(z, &s.challenge)), append(points, r, a)
	}
	return isSmall(edwards25519.NewIdentityPoint().VarTimeMultiScalarMult(scalars, points))
}
