package chart

import (
	"math"
	"slices"
)

// Lengths are in points.
const (
	width      = 620
	plotHeight = 360 // with the title and the axes' labels
	margin     = 12
	lineHeight = 15
	noteHeight = 11
	labelRoom  = 20
	tickLength = 6
)

var (
	titleText  = lettering{size: 13, anchor: "middle"}
	labelText  = lettering{size: 11, anchor: "middle"}
	tickText   = lettering{size: 10}
	legendText = lettering{size: 10}
	noteText   = lettering{size: 8, ink: "#646464"}
	axisPen    = pen{ink: "black", width: 0.5}
	gridPen    = pen{ink: "#e8e8e8", width: 0.5}
)

// SVG draws the chart, with its legend and provenance beneath it, where they hide no data.
func (c Chart) SVG() []byte {
	provenance := c.Parameters + ". "
	if c.Seed != "" {
		provenance += "Seed " + c.Seed + ". "
	}
	notes := noteText.wrap(provenance+"peer "+c.Version, width-4*margin)
	named := slices.DeleteFunc(slices.Clone(c.Series), func(s Series) bool { return s.Name == "" })
	columns := legendColumns(named)
	rows := (len(named) + columns - 1) / columns
	legendEnd := float64(plotHeight + (rows+1)*lineHeight)

	page := newCanvas(c.Title, width, legendEnd+float64(len(notes)*noteHeight+4))
	page.text(titleText, spot{width / 2, margin + 6}, c.Title)
	f := c.frame()
	f.paint(page)
	for _, s := range c.Series {
		s.paint(page, f)
	}
	for i, s := range named {
		s.key(page, spot{float64(2*margin + i/rows*(width-3*margin)/columns), float64(plotHeight + (i%rows+1)*lineHeight)})
	}
	for i, line := range notes {
		page.text(noteText, spot{2 * margin, legendEnd + float64(i*noteHeight+3)}, line)
	}
	return page.finish()
}

func legendColumns(series []Series) int {
	var widest float64
	for _, s := range series {
		widest = max(widest, legendText.width(s.Name))
	}
	return max(1, min(3, int((width-3*margin)/(widest+44))))
}

// A frame is the part of the page that holds the data.
type frame struct {
	x, y     scale
	sideways bool // the measured axis is X, as it is beside a list of names
}

func (c Chart) frame() frame {
	f := frame{sideways: c.Y.Names != nil}
	f.x = c.X.fit(c.values(func(p Point) float64 { return p.X }, f.sideways))
	f.y = c.Y.fit(c.values(func(p Point) float64 { return p.Y }, !f.sideways))
	var widest float64
	for _, t := range f.y.ticks() {
		widest = max(widest, tickText.width(t.label))
	}
	f.x.from, f.x.to = margin+labelRoom+min(widest, width/2)+2*tickLength, width-2*margin
	f.y.from, f.y.to = plotHeight-labelRoom-lineHeight-tickLength, margin+labelRoom+4
	return f
}

// values returns one coordinate of every point, and their intervals' ends if asked.
func (c Chart) values(of func(Point) float64, intervals bool) (all []float64) {
	for _, s := range c.Series {
		for _, p := range s.Points {
			if all = append(all, of(p)); intervals && p.High > p.Low {
				all = append(all, p.Low, p.High)
			}
		}
	}
	return slices.DeleteFunc(all, func(x float64) bool { return !finite(x) })
}

func (f frame) place(x, y float64) (at spot, ok bool) {
	at = spot{f.x.place(x), f.y.place(y)}
	return at, finite(at.x) && finite(at.y)
}

// paint draws the grid and both axes.
func (f frame) paint(c *canvas) {
	left, right, bottom, top := f.x.from, f.x.to, f.y.from, f.y.to
	under, beside, upwards := tickText, tickText, labelText
	under.anchor, beside.anchor, upwards.upwards = "middle", "end", true
	for _, t := range f.x.ticks() {
		x := f.x.place(t.value)
		c.line(gridPen, spot{x, top}, spot{x, bottom})
		c.line(axisPen, spot{x, bottom}, spot{x, bottom + tickLength})
		c.text(under, spot{x, bottom + tickLength + 7}, t.label)
	}
	for _, t := range f.y.ticks() {
		y := f.y.place(t.value)
		c.line(gridPen, spot{left, y}, spot{right, y})
		c.line(axisPen, spot{left - tickLength, y}, spot{left, y})
		c.text(beside, spot{left - tickLength - 3, y}, t.label)
	}
	c.line(axisPen, spot{left, top}, spot{left, bottom}, spot{right, bottom})
	c.text(labelText, spot{(left + right) / 2, plotHeight - 8}, f.x.Label)
	c.text(upwards, spot{margin + 4, (top + bottom) / 2}, f.y.Label)
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
