package zip215

import (
	"bytes"
	"math/big"
	"math/rand/v2"
	"testing"

	"filippo.io/edwards25519"
	"filippo.io/edwards25519/field"
)

func seeded() *rand.ChaCha8 { return rand.NewChaCha8([32]byte{}) }

// edgy returns bytes with long runs of zeros and ones, where carries go wrong.
func edgy(source *rand.ChaCha8) (b [32]byte) {
	random := rand.New(source)
	fill := []byte{0, 0xff}[random.IntN(2)]
	for i, noise := 0, 1+random.IntN(16); i < len(b); i++ {
		if b[i] = fill; random.IntN(noise) == 0 {
			b[i] = byte(random.Uint32())
		}
	}
	return b
}

func edgyScalar(random *rand.ChaCha8) *edwards25519.Scalar {
	b := edgy(random)
	b[31] &= 0x0f
	s, _ := new(edwards25519.Scalar).SetCanonicalBytes(b[:])
	if random.Uint64()%2 == 0 {
		s.Negate(s)
	}
	return s
}

// A wrong power would not change a verdict, only slow it, so only this test would notice.
func TestRaiseMatchesTheLibrary(t *testing.T) {
	random := seeded()
	for round := range 400 {
		xs := make([]field.Element, 1+round%lanes)
		want := make([]field.Element, len(xs))
		for i := range xs {
			b := edgy(random)
			_, _ = xs[i].SetBytes(b[:])
			want[i].Pow22523(&xs[i])
		}
		raise(xs)
		for i := range xs {
			if xs[i].Equal(&want[i]) != 1 {
				t.Fatalf("round %d, lane %d: got %x, want %x", round, i, xs[i].Bytes(), want[i].Bytes())
			}
		}
	}
}

func TestAWrongGuessDoesNotChangeARoot(t *testing.T) {
	four, two := new(field.Element).Mult32(one, 4), new(field.Element).Mult32(one, 2)
	if x := *d; !settleRoot(&x, four, one) || x.Square(&x).Equal(four) != 1 {
		t.Error("missed the root of 4")
	}
	if x := *d; settleRoot(&x, two, one) {
		t.Error("found a root of 2, which has none")
	}
}

func TestNoncesDecodeAsInTheLibrary(t *testing.T) {
	random := seeded()
	for range 200 {
		terms := make([]term, lanes)
		for i := range terms {
			terms[i].encodedR = edgy(random)
		}
		decodeNonces(terms)
		for _, got := range terms {
			want, err := new(edwards25519.Point).SetBytes(got.encodedR[:])
			if got.offCurve != (err != nil) {
				t.Fatalf("%x: off the curve is %v, and the library says %v", got.encodedR, got.offCurve, err)
			}
			if s := (sum{{{point: &got.r}}}); err == nil && s.total().Equal(want) != 1 {
				t.Fatalf("%x decoded to another point", got.encodedR)
			}
		}
	}
}

func TestSumMatchesTheLibrary(t *testing.T) {
	random := seeded()
	var s sum
	for round := range 100 {
		var scalars []*edwards25519.Scalar
		var points []*edwards25519.Point
		for range 1 + round%3 {
			p, k := new(edwards25519.Point).ScalarBaseMult(edgyScalar(random)), edgyScalar(random)
			multiples := newTable(p)
			var z coefficient
			value := z.draw(random)
			s.addMultiple(multiples, k)
			s.addSparse(&multiples[0], &z)
			scalars, points = append(scalars, k, &value), append(points, p, p)
		}
		want := edwards25519.NewIdentityPoint().VarTimeMultiScalarMult(scalars, points)
		if got := s.total(); !bytes.Equal(got.Bytes(), want.Bytes()) {
			t.Fatalf("round %d: the sums differ", round)
		}
	}
}

// Soundness rests on the count of coefficients, and on their being distinct: that needs
// gaps between their bits, and no bit above 250.
func TestCoefficientsAreDrawnFromOver2To128Values(t *testing.T) {
	count := new(big.Int).Binomial(coefficientSlots, coefficientWeight)
	if bits := count.BitLen() - 1 + coefficientWeight; bits < 131 {
		t.Errorf("only 2^%d coefficients", bits)
	}
	const draws = 20_000
	random := seeded()
	var uses [256][2]int
	for range draws {
		var z coefficient
		z.draw(random)
		for j, bit := range z.bits {
			if bit > 250 || j > 0 && bit < z.bits[j-1]+2 {
				t.Fatalf("bits %v", z.bits)
			}
			uses[bit][z.signs>>j&1]++
		}
	}
	const expected = draws * coefficientWeight / 251 / 2
	for bit, bySign := range uses[:251] {
		if min(bySign[0], bySign[1]) < expected*3/4 || max(bySign[0], bySign[1]) > expected*4/3 {
			t.Errorf("bit %d was used %v times by sign, want about %d", bit, bySign, expected)
		}
	}
}
