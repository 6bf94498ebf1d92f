package search

import (
	"math"
	"math/bits"
	"slices"
)

// A Vector is a direction, at four bits a dimension. Its bytes are stored, so
// their layout is part of the store's format: low half first, n for 2n - 15.
type Vector []byte

// Quantize returns the direction of v, or nil if it has none.
func Quantize(v []float32) Vector {
	var peak float64
	for _, x := range v {
		peak = max(peak, math.Abs(float64(x)))
	}
	if !(peak > 0) || math.IsInf(peak, 0) {
		return nil
	}
	q := make(Vector, vectorBytes(len(v)))
	for i := range 2 * len(q) {
		n := 8.0 // an odd length is padded with the least level
		if i < len(v) {
			n = min(math.Floor(8*float64(v[i])/peak)+8, 15)
		}
		q[i/2] |= byte(n) << (i % 2 * 4)
	}
	return q
}

func vectorBytes(dimensions int) int { return (dimensions + 1) / 2 }

// appendSigns adds a bit for each dimension. Two directions are about as far
// apart as the number of signs in which they differ.
func (v Vector) appendSigns(signs []uint64) []uint64 {
	for part := range slices.Chunk(v, 32) {
		var word uint64
		for _, b := range part {
			word = word<<2 | uint64(b>>7<<1|b>>3&1)
		}
		signs = append(signs, word)
	}
	return signs
}

func agreeingSigns(a, b []uint64) (n int) {
	b = b[:len(a)]
	for i, word := range a {
		n += bits.OnesCount64(^(word ^ b[i]))
	}
	return n
}

// cosine compares v with a unit vector. It is zero for one of another length.
func (v Vector) cosine(unit []float32) float64 {
	if len(v) != vectorBytes(len(unit)) {
		return 0
	}
	var dot float32
	var square int
	for i, x := range unit {
		level := 2*int(v[i>>1]>>(i&1*4)&15) - 15
		dot, square = dot+x*float32(level), square+level*level
	}
	return float64(dot) / math.Sqrt(float64(square))
}
