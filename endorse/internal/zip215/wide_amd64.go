//go:build !purego

package zip215

import (
	"encoding/binary"

	"filippo.io/edwards25519/field"
	"golang.org/x/sys/cpu"
)

// A wide is eight field elements, each as nine limbs of about 29 bits, least significant
// first. One limb of all eight fills two AVX2 registers.
type wide [9][lanes]uint64

const (
	limbBits = 29
	limbMask = 1<<limbBits - 1
)

// shiftWide sets a to a^(2^k)·b, for k > 0. Limbs are below 2^29 + 2^15, before and after.
//
//go:noescape
func shiftWide(a *wide, k int, b *wide)

// raiseWide is raise for processors with AVX2. On others it does nothing and returns false.
func raiseWide(xs []field.Element) bool {
	if !cpu.X86.HasAVX2 {
		return false
	}
	var x wide
	for lane := range xs {
		x.set(lane, &xs[lane])
	}
	x = pow22523(x, func(a wide, k int, b wide) wide {
		shiftWide(&a, k, &b)
		return a
	})
	for lane := range xs {
		x.get(lane, &xs[lane])
	}
	return true
}

func (w *wide) set(lane int, x *field.Element) {
	var padded [32 + 8]byte
	copy(padded[:], x.Bytes())
	for i := range w {
		bit := i * limbBits
		w[i][lane] = binary.LittleEndian.Uint64(padded[bit/8:]) >> (bit % 8) & limbMask
	}
}

func (w *wide) get(lane int, x *field.Element) {
	var packed [64]byte
	var pending uint64 // what the limbs so far put at and above this limb's first byte
	for i := range w {
		bit := i * limbBits
		pending += w[i][lane] << (bit % 8)
		binary.LittleEndian.PutUint64(packed[bit/8:], pending)
		pending >>= ((bit+limbBits)/8 - bit/8) * 8
	}
	_, _ = x.SetWideBytes(packed[:]) // fails only on another length
}
