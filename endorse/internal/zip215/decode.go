package zip215

import "filippo.io/edwards25519/field"

// lanes is how many points are decoded side by side. Decoding one is a chain of 250
// squarings, each waiting for the last; a processor can overlap several chains.
const lanes = 8

type vector [lanes]field.Element

var sqrtMinusOne, _ = new(field.Element).SqrtRatio(new(field.Element).Negate(one), one)

// decodeNonces sets the R of up to lanes terms from its encoding, or marks it as off the
// curve. It accepts what edwards25519.Point.SetBytes accepts.
func decodeNonces(terms []term) {
	// x² = u/v, where u = y² - 1 and v = dy² + 1. If there is a root, it is
	// u(uv)^((p-5)/8), or that times the square root of -1.
	var y, u, v, guesses vector
	for i := range terms {
		_, _ = y[i].SetBytes(terms[i].encodedR[:]) // fails only on another length
		u[i].Square(&y[i])
		v[i].Multiply(&u[i], d).Add(&v[i], one)
		u[i].Subtract(&u[i], one)
		guesses[i].Multiply(&u[i], &v[i])
	}
	raise(guesses[:len(terms)])
	for i := range terms {
		x := guesses[i].Multiply(&guesses[i], &u[i])
		if !settleRoot(x, &u[i], &v[i]) {
			terms[i].offCurve = true
			continue
		}
		if x.IsNegative() != int(terms[i].encodedR[31]>>7) {
			x.Negate(x)
		}
		terms[i].r.set(elementOf(x), elementOf(&y[i]))
	}
}

// settleRoot turns a guess x into a square root of u/v, and reports whether there is one.
// A wrong guess only costs time, so no verdict rests on the assembly that made it.
func settleRoot(x, u, v *field.Element) bool {
	var check field.Element
	if check.Square(x).Multiply(&check, v).Equal(u) == 1 {
		return true
	}
	if check.Negate(&check).Equal(u) == 1 {
		x.Multiply(x, sqrtMinusOne)
		return true
	}
	_, isSquare := x.SqrtRatio(u, v)
	return isSquare == 1
}

// raise takes up to lanes elements to the power (p-5)/8.
func raise(xs []field.Element) {
	if raiseWide(xs) {
		return
	}
	var x vector
	copy(x[:], xs)
	x = pow22523(x, func(a vector, k int, b vector) vector {
		for range k {
			for i := range xs {
				a[i].Square(&a[i])
			}
		}
		for i := range xs {
			a[i].Multiply(&a[i], &b[i])
		}
		return a
	})
	copy(xs, x[:])
}

// pow22523 returns x^(2^252 - 3), given that shift(a, k, b) is a^(2^k)·b.
func pow22523[V any](x V, shift func(a V, k int, b V) V) V {
	// onesK is x to the power whose binary digits are K ones.
	ones2 := shift(x, 1, x)
	ones4 := shift(ones2, 2, ones2)
	ones5 := shift(ones4, 1, x)
	ones10 := shift(ones5, 5, ones5)
	ones20 := shift(ones10, 10, ones10)
	ones40 := shift(ones20, 20, ones20)
	ones50 := shift(ones40, 10, ones10)
	ones100 := shift(ones50, 50, ones50)
	ones200 := shift(ones100, 100, ones100)
	ones250 := shift(ones200, 50, ones50)
	return shift(ones250, 2, x)
}
