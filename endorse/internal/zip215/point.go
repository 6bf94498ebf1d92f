package zip215

import (
	"filippo.io/edwards25519"
	"filippo.io/edwards25519/field"
)

// edwards25519 exports neither precomputed points nor the cheap addition of one, and a
// batch is little else. So those are here, on its field elements. The formulas are the
// complete ones for extended coordinates with a = -1, by Hisil, Wong, Carter and Dawson.

var (
	one = new(field.Element).One()
	// d is the curve's constant, -121665/121666.
	d = func() *field.Element {
		d := new(field.Element).Invert(new(field.Element).Mult32(one, 121666))
		return d.Negate(d.Mult32(d, 121665))
	}()
	twiceD = new(field.Element).Add(d, d)
)

// An addend is the point (x, y), prepared to be added many times.
type addend struct {
	yPlusX, yMinusX, twiceDXY field.Element
}

func (q *addend) set(x, y *field.Element) {
	q.yPlusX.Add(y, x)
	q.yMinusX.Subtract(y, x)
	q.twiceDXY.Multiply(x, y).Multiply(&q.twiceDXY, twiceD)
}

// An accumulator is the point (x/z, y/z), where t = xy/z.
type accumulator struct {
	x, y, z, t field.Element
}

// add adds q or, if negate is set, subtracts it.
func (p *accumulator) add(q *addend, negate bool) {
	var a, b, c, d, e, f, g, h field.Element
	plus, minus, lower, upper := &q.yPlusX, &q.yMinusX, &f, &g
	if negate {
		plus, minus, lower, upper = minus, plus, upper, lower
	}
	a.Subtract(&p.y, &p.x)
	b.Add(&p.y, &p.x)
	d.Add(&p.z, &p.z)
	c.Multiply(&p.t, &q.twiceDXY)
	a.Multiply(&a, minus)
	b.Multiply(&b, plus)
	lower.Subtract(&d, &c)
	upper.Add(&d, &c)
	p.finish(e.Subtract(&b, &a), &f, &g, h.Add(&b, &a))
}

func (p *accumulator) double() {
	var a, b, c, e, f, g, h field.Element
	a.Square(&p.x)
	b.Square(&p.y)
	c.Square(&p.z).Add(&c, &c)
	e.Add(&p.x, &p.y).Square(&e)
	h.Add(&a, &b)
	g.Subtract(&a, &b)
	p.finish(e.Subtract(&h, &e), f.Add(&c, &g), &g, &h)
}

func (p *accumulator) finish(e, f, g, h *field.Element) {
	p.z.Multiply(f, g)
	p.x.Multiply(e, f)
	p.y.Multiply(g, h)
	p.t.Multiply(e, h)
}

// window is the width of the signed digits that a table serves: about one addition for
// every window+1 bits of a scalar, from a table of 7.5 KiB.
const window = 8

// A table holds the odd multiples of a point: P, 3P, 5P and so on.
type table [1 << (window - 2)]addend

var baseTable = newTable(edwards25519.NewGeneratorPoint())

func newTable(p *edwards25519.Point) *table {
	var (
		t        table
		points   [len(t)]edwards25519.Point
		products [len(t) + 1]field.Element // of the z of all earlier points, to share one inversion
	)
	twice := new(edwards25519.Point).Double(p)
	points[0].Set(p)
	products[0].One()
	for i := range points {
		if i > 0 {
			points[i].Add(&points[i-1], twice)
		}
		_, _, z, _ := points[i].ExtendedCoordinates()
		products[i+1].Multiply(&products[i], z)
	}
	inverse := new(field.Element).Invert(&products[len(t)])
	for i := len(t) - 1; i >= 0; i-- {
		x, y, z, _ := points[i].ExtendedCoordinates()
		zInverse := new(field.Element).Multiply(inverse, &products[i])
		inverse.Multiply(inverse, z)
		t[i].set(x.Multiply(x, zInverse), y.Multiply(y, zInverse))
	}
	return &t
}
