package chart

import (
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// painter draws one series. The library's own plotters panic at a zero on a logarithmic axis, and rates
// are often zero.
type painter struct {
	Series
	chart Chart
}

func (s painter) Plot(c draw.Canvas, p *plot.Plot) {
	toX, toY := p.Transforms(&c)
	place := func(x, y float64) (at vg.Point, ok bool) {
		if s.chart.X.Log && x <= 0 || s.chart.Y.Log && y <= 0 || math.IsNaN(x+y) {
			return at, false
		}
		return vg.Point{X: toX(x), Y: toY(y)}, true
	}
	var runs [][]vg.Point
	broken := true
	for _, pt := range s.Points {
		at, ok := place(pt.X, pt.Y)
		if ok && broken {
			runs = append(runs, nil)
		}
		if broken = !ok; ok {
			runs[len(runs)-1] = append(runs[len(runs)-1], at)
		}
	}
	if s.Style != Dots {
		c.StrokeLines(s.pen(), c.ClipLinesXY(runs...)...)
	}
	if s.Style != Dots && s.Style != Joined {
		return
	}
	for _, pt := range s.Points {
		low, lowOK := place(pt.X, pt.Low)
		high, highOK := place(pt.X, pt.High)
		if s.chart.sideways() {
			low, lowOK = place(pt.Low, pt.Y)
			high, highOK = place(pt.High, pt.Y)
		}
		if pt.High > pt.Low && lowOK && highOK {
			c.StrokeLines(draw.LineStyle{Color: s.ink(), Width: 0.8}, c.ClipLinesXY([]vg.Point{low, high})...)
		}
		if at, ok := place(pt.X, pt.Y); ok && c.Contains(at) {
			s.mark(c, at, pt.Bound)
		}
	}
}

func (s Series) pen() draw.LineStyle {
	if s.Style == Dashed {
		// Each colour has its own rhythm, so that curves that coincide both show.
		return draw.LineStyle{Color: s.ink(), Width: 1.3, Dashes: []vg.Length{6, vg.Length(3 + 2*(max(0, s.Colour)%4))}}
	}
	return draw.LineStyle{Color: s.ink(), Width: 1.6}
}

// mark gives each colour a shape of its own, so that a figure survives printing in grey.
func (s Series) mark(c draw.Canvas, at vg.Point, hollow bool) {
	shapes := []struct {
		corners      int
		turn, radius float64
	}{{16, 0, 2.8}, {4, 0.125, 3.6}, {3, 0.25, 3.9}, {4, 0, 3.7}, {3, 0.75, 3.9}}
	shape := shapes[max(0, s.Colour)%len(shapes)]
	var outline []vg.Point
	for i := range shape.corners + 1 {
		sin, cos := math.Sincos(2 * math.Pi * (shape.turn + float64(i)/float64(shape.corners)))
		outline = append(outline, at.Add(vg.Point{X: vg.Length(shape.radius * cos), Y: vg.Length(shape.radius * sin)}))
	}
	if !hollow {
		c.FillPolygon(s.ink(), outline)
		return
	}
	c.FillPolygon(color.White, outline)
	c.StrokeLines(draw.LineStyle{Color: s.ink(), Width: 0.9}, outline)
}

// key draws the series' entry in the legend.
func (s Series) key(c draw.Canvas, at vg.Point) {
	if s.Style != Dots {
		c.StrokeLine2(s.pen(), at.X, at.Y, at.X+22, at.Y)
	}
	if s.Style == Dots || s.Style == Joined {
		s.mark(c, at.Add(vg.Point{X: 11}), false)
	}
	label := lettering(10)
	label.YAlign = draw.YCenter
	c.FillText(label, at.Add(vg.Point{X: 28}), s.Name)
}
