package zip215

import (
	"encoding/binary"
	"math/bits"

	"filippo.io/edwards25519/field"
)

// An element is a number modulo p = 2^255 - 19, in four words, least significant first.
// Any 256 bits are one, so nothing has to be kept within bounds. A product takes 20
// multiplications of words and little else, which makes it faster than a [field.Element]'s.
//
// The receiver of a method may be one of its arguments.
type element [4]uint64

// wrap is 2^256 modulo p.
const wrap = 38

func elementOf(x *field.Element) (e element) {
	b := x.Bytes()
	for i := range e {
		e[i] = binary.LittleEndian.Uint64(b[8*i:])
	}
	return e
}

func (e *element) field() *field.Element {
	var b [32]byte
	for i, word := range e {
		binary.LittleEndian.PutUint64(b[8*i:], word)
	}
	x, _ := new(field.Element).SetBytes(b[:]) // fails only on another length, and ignores bit 255
	return x.Add(x, new(field.Element).Mult32(one, uint32(e[3]>>63)*19))
}

func (e *element) add(a, b *element) {
	w0, carry := bits.Add64(a[0], b[0], 0)
	w1, carry := bits.Add64(a[1], b[1], carry)
	w2, carry := bits.Add64(a[2], b[2], carry)
	w3, carry := bits.Add64(a[3], b[3], carry)
	w0, carry = bits.Add64(w0, carry*wrap, 0)
	w1, carry = bits.Add64(w1, 0, carry)
	w2, carry = bits.Add64(w2, 0, carry)
	w3, carry = bits.Add64(w3, 0, carry)
	e[0], e[1], e[2], e[3] = w0+carry*wrap, w1, w2, w3 // a second carry leaves w0 small
}

func (e *element) subtract(a, b *element) {
	w0, borrow := bits.Sub64(a[0], b[0], 0)
	w1, borrow := bits.Sub64(a[1], b[1], borrow)
	w2, borrow := bits.Sub64(a[2], b[2], borrow)
	w3, borrow := bits.Sub64(a[3], b[3], borrow)
	w0, borrow = bits.Sub64(w0, borrow*wrap, 0)
	w1, borrow = bits.Sub64(w1, 0, borrow)
	w2, borrow = bits.Sub64(w2, 0, borrow)
	w3, borrow = bits.Sub64(w3, 0, borrow)
	e[0], e[1], e[2], e[3] = w0-borrow*wrap, w1, w2, w3 // a second borrow leaves w0 large
}

func (e *element) multiply(a, b *element) { multiply(e, a, b) }

// multiplyInGo is what the assembly does, for processors that have none.
func multiplyInGo(e, a, b *element) {
	var w0, w1, w2, w3, w4, w5, w6, w7, top uint64
	w0, w1, w2, w3, w4 = addRow(0, 0, 0, 0, a, b[0])
	w1, w2, w3, w4, w5 = addRow(w1, w2, w3, w4, a, b[1])
	w2, w3, w4, w5, w6 = addRow(w2, w3, w4, w5, a, b[2])
	w3, w4, w5, w6, w7 = addRow(w3, w4, w5, w6, a, b[3])
	w0, w1, w2, w3, top = addRow(w0, w1, w2, w3, &element{w4, w5, w6, w7}, wrap)
	e.add(&element{w0, w1, w2, w3}, &element{top * wrap})
}

// addRow returns the five words of w + a·k.
func addRow(w0, w1, w2, w3 uint64, a *element, k uint64) (_, _, _, _, w4 uint64) {
	high0, low0 := bits.Mul64(a[0], k)
	high1, low1 := bits.Mul64(a[1], k)
	high2, low2 := bits.Mul64(a[2], k)
	w4, low3 := bits.Mul64(a[3], k)
	w0, carry := bits.Add64(w0, low0, 0)
	w1, carry = bits.Add64(w1, low1, carry)
	w2, carry = bits.Add64(w2, low2, carry)
	w3, carry = bits.Add64(w3, low3, carry)
	w4, _ = bits.Add64(w4, 0, carry)
	w1, carry = bits.Add64(w1, high0, 0)
	w2, carry = bits.Add64(w2, high1, carry)
	w3, carry = bits.Add64(w3, high2, carry)
	w4, _ = bits.Add64(w4, 0, carry)
	return w0, w1, w2, w3, w4
}
