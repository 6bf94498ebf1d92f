// Package chart draws the simulator's figures in one style, as SVG with the same data as CSV.
package chart

import (
	"bytes"
	"encoding/csv"
	"fmt"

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
