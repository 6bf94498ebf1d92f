package chart

import (
	"fmt"
	"math"
)

// The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
var palette = []string{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#882255", "#999933", "#332288"}

func (s Series) ink() string {
	if s.Colour == Grey {
		return "#6e6e6e"
	}
	return palette[s.Colour%len(palette)]
}

func (s Series) pen() pen {
	if s.Style == Dashed {
		// Each colour has its own rhythm, so that curves that coincide both show.
		return pen{ink: s.ink(), width: 1.3, dashes: fmt.Sprint(6, 3+2*(max(0, s.Colour)%4))}
	}
	return pen{ink: s.ink(), width: 1.6}
}

func (s Series) marked() bool { return s.Style == Dots || s.Style == Joined }

// paint draws the series. A line breaks where a point has no place, such as a zero on a logarithmic axis.
func (s Series) paint(c *canvas, f frame) {
	c.within(spot{f.x.from, f.y.to}, spot{f.x.to, f.y.from}, func() {
		if s.Style != Dots {
			s.curve(c, f)
		}
		if s.marked() {
			s.whiskers(c, f)
		}
	})
	for _, p := range s.Points {
		if at, ok := f.place(p.X, p.Y); ok && s.marked() && f.x.holds(p.X) && f.y.holds(p.Y) {
			s.mark(c, at, p.Bound)
		}
	}
}

func (s Series) curve(c *canvas, f frame) {
	var run []spot
	for _, p := range s.Points {
		if at, ok := f.place(p.X, p.Y); ok {
			run = append(run, at)
		} else {
			c.line(s.pen(), run...)
			run = nil
		}
	}
	c.line(s.pen(), run...)
}

func (s Series) whiskers(c *canvas, f frame) {
	for _, p := range s.Points {
		low, lowOK := f.place(p.X, p.Low)
		high, highOK := f.place(p.X, p.High)
		if f.sideways {
			low, lowOK = f.place(p.Low, p.Y)
			high, highOK = f.place(p.High, p.Y)
		}
		if p.High > p.Low && lowOK && highOK {
			c.line(pen{ink: s.ink(), width: 0.8}, low, high)
		}
	}
}

// mark gives each colour a shape of its own, so that a figure survives printing in grey.
func (s Series) mark(c *canvas, at spot, hollow bool) {
	shapes := []struct {
		corners      int
		turn, radius float64
	}{{16, 0, 2.8}, {4, 0.125, 3.6}, {3, 0.25, 3.9}, {4, 0, 3.7}, {3, 0.75, 3.9}}
	shape := shapes[max(0, s.Colour)%len(shapes)]
	var outline []spot
	for i := range shape.corners {
		sin, cos := math.Sincos(2 * math.Pi * (shape.turn + float64(i)/float64(shape.corners)))
		outline = append(outline, spot{at.x + shape.radius*cos, at.y - shape.radius*sin})
	}
	if hollow {
		c.polygon("white", pen{ink: s.ink(), width: 0.9}, outline)
	} else {
		c.polygon(s.ink(), pen{}, outline)
	}
}

// key draws the series' entry in the legend.
func (s Series) key(c *canvas, at spot) {
	if s.Style != Dots {
		c.line(s.pen(), at, spot{at.x + 22, at.y})
	}
	if s.marked() {
		s.mark(c, spot{at.x + 11, at.y}, false)
	}
	c.text(legendText, spot{at.x + 28, at.y}, s.Name)
}
