package zip215

import (
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

var prime = new(big.Int).Sub(new(big.Int).Lsh(big.NewInt(1), 255), big.NewInt(19))

func (e element) big() *big.Int {
	n := new(big.Int)
	for _, word := range slices.Backward(e[:]) {
		n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(word))
	}
	return n
}

func congruent(a, b *big.Int) bool {
	difference := new(big.Int).Sub(a, b)
	return difference.Mod(difference, prime).Sign() == 0
}

// awkwardElements holds those next to each multiple of p and to 2^256, which alone carry
// twice, and then others whose words are often all zeros or all ones.
func awkwardElements() (all []element) {
	const ones = 1<<64 - 1
	for _, k := range []uint64{0, 1, 2, 18, 19, 36, 37, 38, 39} {
		all = append(all, element{k}, element{k, 0, 0, 1 << 63}, element{^k, ones, ones, ones >> 1}, element{^k, ones, ones, ones})
	}
	random := rand.New(seeded())
	for range 200 {
		var e element
		for i := range e {
			e[i] = []uint64{0, ones, random.Uint64(), random.Uint64()}[random.IntN(4)]
		}
		all = append(all, e)
	}
	return all
}

func TestElementsAgreeWithBigIntegers(t *testing.T) {
	all := awkwardElements()
	for _, op := range []struct {
		name string
		fast func(e, a, b *element)
		slow func(z, a, b *big.Int) *big.Int
	}{
		{"add", (*element).add, (*big.Int).Add},
		{"subtract", (*element).subtract, (*big.Int).Sub},
		{"multiply", (*element).multiply, (*big.Int).Mul},
		{"multiply in Go", multiplyInGo, (*big.Int).Mul},
	} {
		for _, a := range all {
			for _, b := range all {
				overA, overB := a, b
				op.fast(&overA, &overA, &b)
				op.fast(&overB, &a, &overB)
				if overA != overB || !congruent(overA.big(), op.slow(new(big.Int), a.big(), b.big())) {
					t.Fatalf("%s %x and %x: got %x and %x", op.name, a, b, overA, overB)
				}
			}
		}
	}
	for _, e := range all {
		if back := elementOf(e.field()); !congruent(back.big(), e.big()) {
			t.Errorf("%x came back from the library as %x", e, back)
		}
	}
}
