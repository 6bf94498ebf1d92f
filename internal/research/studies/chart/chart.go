// Package chart draws the simulator's figures in one style, as SVG with the same data as CSV.
package chart

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"html"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/witan/witan/internal/research/studies/setup"
	"github.com/witan/witan/sim"
)

// Chart is one panel.
type Chart struct {
	Title  string
	X, Y   Axis
	Series []Series
	// What it takes to make it again. Both outputs carry them.
	Parameters, Seed, Version string
}

// Series is one entry of the legend. With no name it has none.
type Series struct {
	Name   string
	Style  Style
	Colour int // an index into the palette, or Grey
	Points []Point
}

// Style is how a series is drawn.
type Style int

// The styles.
const (
	Line Style = iota
	Dashed
	Dots // with whiskers for intervals
	Joined
)

// Grey is the colour of reference lines.
const Grey = -1

// Point is one value. If High > Low it has that interval on its measured axis.
type Point struct {
	X, Y      float64
	Low, High float64
	Bound     bool   // no event was seen: it is drawn hollow, at its upper bound
	Note      string // for the CSV
}

// Sampled returns the point for a sampled rate.
func Sampled(x float64, r sim.Rate) Point {
	if r.Events == 0 {
		return Point{X: x, Y: r.High, Bound: true}
	}
	return Point{X: x, Y: r.Rate, Low: r.Low, High: r.High}
}

// CSV returns one row for each point.
func (c Chart) CSV() []byte {
	rows := [][]string{{"series", c.X.Label, c.Y.Label, "low", "high", "upper_bound_only", "note", "parameters", "seed", "version"}}
	for _, s := range c.Series {
		for _, p := range s.Points {
			low, high := "", ""
			if p.High > p.Low {
				low, high = setup.Figure(p.Low), setup.Figure(p.High)
			}
			rows = append(rows, []string{setup.Cell(s.Name), c.X.cell(p.X), c.Y.cell(p.Y), low, high, fmt.Sprint(p.Bound), p.Note, c.Parameters, c.Seed, c.Version})
		}
	}
	var b bytes.Buffer
	_ = csv.NewWriter(&b).WriteAll(rows) // a buffer takes every write
	return b.Bytes()
}

const (
	width      = 620
	plotHeight = 360
	margin     = 12
	lineHeight = 15
	labelRoom  = 20
)

// The first seven are Okabe and Ito's, which colour-blind readers can tell apart.
var palette = []color.NRGBA{
	{0, 114, 178, 255}, {213, 94, 0, 255}, {0, 158, 115, 255}, {204, 121, 167, 255}, {230, 159, 0, 255},
	{86, 180, 233, 255}, {0, 0, 0, 255}, {136, 34, 85, 255}, {153, 153, 51, 255}, {51, 34, 136, 255},
}

func (s Series) ink() color.Color {
	if s.Colour == Grey {
		return color.Gray{Y: 110}
	}
	return palette[s.Colour%len(palette)]
}

func lettering(size vg.Length) text.Style {
	return text.Style{Color: color.Black, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

// SVG draws the chart, with its legend and provenance beneath it, where they hide no data.
func (c Chart) SVG() ([]byte, error) {
	p := plot.New()
	p.Title.Text, p.Title.TextStyle.Font, p.Title.Padding = c.Title, lettering(13).Font, 10
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = color.Gray{Y: 232}, color.Gray{Y: 232}
	p.Add(grid)
	for _, s := range c.Series {
		p.Add(painter{s, c})
	}
	c.X.apply(&p.X, c.values(func(p Point) float64 { return p.X }, c.sideways()))
	c.Y.apply(&p.Y, c.values(func(p Point) float64 { return p.Y }, !c.sideways()))

	named := slices.DeleteFunc(slices.Clone(c.Series), func(s Series) bool { return s.Name == "" })
	provenance := c.Parameters + ". "
	if c.Seed != "" {
		provenance += "Seed " + c.Seed + ". "
	}
	notes := wrap(provenance+"peer "+c.Version, lettering(8))
	columns := legendColumns(named)
	rows := (len(named) + columns - 1) / columns
	below := vg.Length(rows*lineHeight + len(notes)*11 + 2*margin)

	canvas := vgsvg.New(width, plotHeight+below)
	page := draw.New(canvas)
	page.FillPolygon(color.White, []vg.Point{{}, {X: width}, page.Max, {Y: page.Max.Y}})
	frame := draw.Crop(page, margin+labelRoom, -2*margin, below+labelRoom, -margin)
	p.Draw(frame)
	// The library misplaces the room for a logarithmic axis's label, so both labels are drawn here.
	data := p.DataCanvas(frame)
	centre, label := data.Center(), lettering(11)
	label.XAlign, label.YAlign = draw.XCenter, draw.YCenter
	page.FillText(label, vg.Point{X: centre.X, Y: below + 6}, c.X.Label)
	label.Rotation = math.Pi / 2
	page.FillText(label, vg.Point{X: margin + 4, Y: centre.Y}, c.Y.Label)
	for i, s := range named {
		at := vg.Point{X: 2*margin + vg.Length(i/rows*(width-3*margin)/columns), Y: below - vg.Length((i%rows+1)*lineHeight)}
		s.key(page, at)
	}
	small := lettering(8)
	small.Color = color.Gray{Y: 100}
	for i, line := range notes {
		page.FillText(small, vg.Point{X: 2 * margin, Y: vg.Length((len(notes)-i)*11 - 4)}, line)
	}
	var b bytes.Buffer
	if _, err := canvas.WriteTo(&b); err != nil {
		return nil, err
	}
	// Arial has the same widths, for readers who lack Liberation Sans.
	svg := strings.ReplaceAll(b.String(), "font-family:Liberation Sans", "font-family:Liberation Sans,Arial,Helvetica,sans-serif")
	return []byte(strings.Replace(svg, "<g ", "<title>"+html.EscapeString(c.Title)+"</title>\n<g ", 1)), nil
}

// sideways reports whether the measured axis is X, as it is beside a list of names.
func (c Chart) sideways() bool { return c.Y.Names != nil }

// values returns one coordinate of every point, and their intervals' ends if asked.
func (c Chart) values(of func(Point) float64, intervals bool) (all []float64) {
	for _, s := range c.Series {
		for _, p := range s.Points {
			if all = append(all, of(p)); intervals && p.High > p.Low {
				all = append(all, p.Low, p.High)
			}
		}
	}
	return slices.DeleteFunc(all, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) })
}

func legendColumns(series []Series) int {
	widest := vg.Length(1)
	for _, s := range series {
		widest = max(widest, lettering(10).Width(s.Name))
	}
	return max(1, min(3, int((width-3*margin)/(widest+44))))
}

func wrap(paragraph string, style text.Style) []string {
	lines := []string{""}
	for word := range strings.FieldsSeq(paragraph) {
		if last := &lines[len(lines)-1]; *last == "" || style.Width(*last+" "+word) < width-4*margin {
			*last = strings.TrimSpace(*last + " " + word)
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
