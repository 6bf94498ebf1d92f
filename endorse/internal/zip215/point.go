package zip215

import (
	"filippo.io/edwards25519"
	"filippo.io/edwards25519/field"
)

// edwards25519 exports neither precomputed points nor the cheap addition of one, and a
// batch is little else. So those are here. The formulas are the complete ones
// for extended coordinates with a = -1, by Hisil, Wong, Carter and Dawson.

var (
	one = new(field.Element).One()
	// d is the curve's constant, -121665/121666.
	d = func() *field.Element {
		d := new(field.Element).Invert(new(field.Element).Mult32(one, 121666))
		return d.Negate(d.Mult32(d, 121665))
	}()
	twiceD = elementOf(new(field.Element).Add(d, d))
)

// An addend is the point (x, y), prepared to be added many times.
type addend struct {
	yPlusX, yMinusX, twiceDXY element
}

func (q *addend) set(x, y element) {
	q.yPlusX.add(&y, &x)
	q.yMinusX.subtract(&y, &x)
	q.twiceDXY.multiply(&x, &y)
	q.twiceDXY.multiply(&q.twiceDXY, &twiceD)
}

// An accumulator is the point (x/z, y/z), where t = xy/z.
type accumulator struct {
	x, y, z, t element
}

// add adds q or, if negate is set, subtracts it.
func (p *accumulator) add(q *addend, negate bool) {
	var a, b, c, d, e, f, g, h element
	plus, minus, lower, upper := &q.yPlusX, &q.yMinusX, &f, &g
	if negate {
		plus, minus, lower, upper = minus, plus, upper, lower
	}
	a.subtract(&p.y, &p.x)
	b.add(&p.y, &p.x)
	d.add(&p.z, &p.z)
	c.multiply(&p.t, &q.twiceDXY)
	a.multiply(&a, minus)
	b.multiply(&b, plus)
	lower.subtract(&d, &c)
	upper.add(&d, &c)
	e.subtract(&b, &a)
	h.add(&b, &a)
	p.finish(&e, &f, &g, &h)
}

func (p *accumulator) double() {
	var a, b, c, e, f, g, h element
	e.add(&p.x, &p.y)
	a.multiply(&p.x, &p.x)
	b.multiply(&p.y, &p.y)
	c.multiply(&p.z, &p.z)
	e.multiply(&e, &e)
	h.add(&a, &b)
	g.subtract(&a, &b)
	c.add(&c, &c)
	e.subtract(&h, &e)
	f.add(&c, &g)
	p.finish(&e, &f, &g, &h)
}

func (p *accumulator) finish(e, f, g, h *element) {
	p.z.multiply(f, g)
	p.x.multiply(e, f)
	p.y.multiply(g, h)
	p.t.multiply(e, h)
}

// window is the width of the signed digits that a table serves: about one addition for
// every window+1 bits of a scalar, from a table of 6 KiB.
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
		t[i].set(elementOf(x.Multiply(x, zInverse)), elementOf(y.Multiply(y, zInverse)))
	}
	return &t
}
