package zip215

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"slices"

	"filippo.io/edwards25519"
)

// A sum is a multi-scalar multiplication, laid out by bit: row i lists the points to be
// taken 2^i times. All its terms share one run of doublings.
type sum [256][]step

type step struct {
	point  *addend
	negate bool
}

// addMultiple adds k times the table's point, writing k in odd signed digits.
func (s *sum) addMultiple(t *table, k *edwards25519.Scalar) {
	var padded [32 + 8]byte
	copy(padded[:], k.Bytes())
	carry := 0
	for i := 0; i < len(s); {
		digit := int(binary.LittleEndian.Uint64(padded[i/8:])>>(i%8)&(1<<window-1)) + carry
		if digit%2 == 0 {
			i += min(bits.TrailingZeros(uint(digit)), window)
			continue
		}
		if carry = digit >> (window - 1); carry == 1 {
			digit = 1<<window - digit
		}
		s[i] = append(s[i], step{&t[digit/2], carry == 1})
		i += window
	}
}

// addSparse adds z times p.
func (s *sum) addSparse(p *addend, z *coefficient) {
	for j, i := range z.bits {
		s[i] = append(s[i], step{p, z.negative(j)})
	}
}

// total evaluates the sum and empties it.
func (s *sum) total() *edwards25519.Point {
	p := accumulator{y: element{1}, z: element{1}}
	// Tables outgrow the processor's cache. Copying a run of points before adding any
	// lets the misses overlap, where each would otherwise stall an addition.
	var fetched [32]addend
	for i := len(s) - 1; i >= 0; i-- {
		p.double()
		for steps := range slices.Chunk(s[i], len(fetched)) {
			for j, step := range steps {
				fetched[j] = *step.point
			}
			for j, step := range steps {
				p.add(&fetched[j], step.negate)
			}
		}
		s[i] = s[i][:0]
	}
	total, err := new(edwards25519.Point).SetExtendedCoordinates(p.x.field(), p.y.field(), p.z.field(), p.t.field())
	if err != nil {
		panic("zip215: a sum of curve points is off the curve")
	}
	return total
}

// A coefficient is a secret random weight, which keeps forged residues from cancelling.
//
// The usual choice is any 128-bit number, but all that soundness needs is one of 2^128
// values. This is a sum of 24 signed powers of two, none adjacent and all below 2^251.
// Such sums are distinct modulo the group's order, and there are C(228, 24)·2^24 > 2^131
// of them. Multiplying by one takes 24 additions and no table; the doublings are free,
// since the keys' full-width scalars need them anyway.
type coefficient struct {
	bits  [coefficientWeight]uint8
	signs uint64
}

const (
	coefficientWeight = 24
	coefficientSlots  = 251 - (coefficientWeight - 1) // less one gap between neighbours
)

func (z *coefficient) negative(j int) bool { return z.signs>>j&1 == 1 }

// draw sets z uniformly at random, and returns its value.
func (z *coefficient) draw(random *rand.ChaCha8) (value edwards25519.Scalar) {
	var taken [4]uint64
	for n := 0; n < coefficientWeight; {
		for word, left := random.Uint64(), 8; left > 0 && n < coefficientWeight; word, left = word>>8, left-1 {
			if slot := uint8(word); slot < coefficientSlots && taken[slot/64]>>(slot%64)&1 == 0 {
				taken[slot/64] |= 1 << (slot % 64)
				n++
			}
		}
	}
	z.signs = random.Uint64()

	var bySign [2][32]byte
	j := 0
	for w, word := range taken {
		for ; word != 0; word, j = word&(word-1), j+1 {
			i := uint8(w*64 + bits.TrailingZeros64(word) + j)
			z.bits[j] = i
			bySign[z.signs>>j&1][i/8] |= 1 << (i % 8)
		}
	}
	var minus edwards25519.Scalar
	_, _ = value.SetCanonicalBytes(bySign[0][:]) // both are below 2^251
	_, _ = minus.SetCanonicalBytes(bySign[1][:])
	return *value.Subtract(&value, &minus)
}
