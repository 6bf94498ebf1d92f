package console

import (
	"fmt"
	"math"
	"strings"
)

// A chart is laid out here and drawn as SVG by a template, so that the style sheet colours it.
type chart struct {
	Title, XLabel  string
	XTicks, YTicks []tick
	Lines          []line
	// Marks are horizontal thresholds.
	Marks []tick
	x, y  scale
}

type tick struct {
	At    float64
	Label string
	Class string
}

type line struct {
	Class, Path string
	Dots        []dot
}

type dot struct {
	X, Y  float64
	Class string
}

// The plot's edges inside the template's 400 by 240 view box.
const plotLeft, plotRight, plotTop, plotBottom = 56, 388, 14, 196

type scale struct {
	low, high float64
	log       bool
}

// share says how far along the scale a value lies, from 0 to 1.
func (s scale) share(v float64) float64 {
	v = min(max(v, s.low), s.high)
	if s.log {
		return math.Log(v/s.low) / math.Log(s.high/s.low)
	}
	return (v - s.low) / (s.high - s.low)
}

func tenth(v float64) float64 { return math.Round(10*v) / 10 }

func (c *chart) across(x float64) float64 { return tenth(plotLeft + c.x.share(x)*(plotRight-plotLeft)) }
func (c *chart) up(y float64) float64     { return tenth(plotBottom - c.y.share(y)*(plotBottom-plotTop)) }

func (c *chart) addLine(class string, xs, ys []float64) *line {
	var path strings.Builder
	for i := range xs {
		fmt.Fprintf(&path, "%c%g %g", "ML"[min(i, 1)], c.across(xs[i]), c.up(ys[i]))
	}
	c.Lines = append(c.Lines, line{Class: class, Path: path.String()})
	return &c.Lines[len(c.Lines)-1]
}

// wholeTicks returns about five round numbers within a scale.
func wholeTicks(s scale, place func(float64) float64) (ticks []tick) {
	step := 1.0
	for i := 0; (s.high-s.low)/step > 6; i++ {
		step *= []float64{2, 2.5, 2}[i%3]
	}
	for v := math.Ceil(s.low/step) * step; v <= s.high; v += step {
		ticks = append(ticks, tick{At: place(v), Label: fmt.Sprint(int(v))})
	}
	return ticks
}
