package zip215

import (
	"crypto/rand"

	"filippo.io/edwards25519"
)

// VerifyEach reports, for each signature, what [Verify] would. The chance that it
// accepts a given bad one is below 2^-127.
//
// A batch has one answer for all its signatures, so those of a failed batch are checked
// singly. However many a sender spoils, each is checked at most twice. Halving a failed
// batch instead would check each again at every level.
func VerifyEach(all []Signed) []bool {
	valid := make([]bool, len(all))
	equations, places := decodeByKey(all)
	for start := 0; start < len(equations); start += maxBatch {
		batch := equations[start:min(start+maxBatch, len(equations))]
		allHold := len(batch) > 1 && holdTogether(batch) // a batch of one is slower than a single check
		for i, e := range batch {
			valid[places[start+i]] = allHold || e.holds()
		}
	}
	return valid
}

// decodeByKey returns the equations of the well-formed signatures, and the place of each
// in all. Those of one key are adjacent and share its point.
func decodeByKey(all []Signed) (equations []equation, places []int) {
	byKey := map[[32]byte][]int{}
	for i, signed := range all {
		byKey[signed.Key] = append(byKey[signed.Key], i)
	}
	for key, itsPlaces := range byKey {
		a, err := decodeKey(key)
		if err != nil {
			continue
		}
		for _, i := range itsPlaces {
			if e, ok := newEquation(a, all[i]); ok {
				equations, places = append(equations, e), append(places, i)
			}
		}
	}
	return equations, places
}

// holdTogether reports whether a weighted sum of the residues has small order:
//
//	Σ [z]R + Σ [zh]A - [Σ zs]B
//
// Each weight z is secret and random, so that forged residues cannot be made to cancel.
//
// This is ed25519consensus's batch equation, except that the terms of one key are merged.
// A catch-up has many records by each member, and without the merging it takes as long
// as crypto/ed25519 would to verify them.
func holdTogether(batch []equation) bool {
	var (
		scalars []*edwards25519.Scalar
		points  []*edwards25519.Point
	)
	base := edwards25519.NewScalar()
	perKey := map[*edwards25519.Point]*edwards25519.Scalar{}
	for _, e := range batch {
		z := randomWeight()
		scalars, points = append(scalars, z), append(points, e.r)
		if perKey[e.a] == nil {
			perKey[e.a] = edwards25519.NewScalar()
		}
		perKey[e.a].MultiplyAdd(z, e.h, perKey[e.a])
		base.MultiplyAdd(z, e.s, base)
	}
	for a, k := range perKey {
		scalars, points = append(scalars, k), append(points, a)
	}
	scalars, points = append(scalars, base.Negate(base)), append(points, edwards25519.NewGeneratorPoint())
	return isSmall(new(edwards25519.Point).VarTimeMultiScalarMult(scalars, points))
}

// randomWeight returns a scalar of 128 random bits.
func randomWeight() *edwards25519.Scalar {
	var b [32]byte
	_, _ = rand.Read(b[:16])                                 // never fails
	z, _ := new(edwards25519.Scalar).SetCanonicalBytes(b[:]) // it is far below the group's order
	return z
}
