package chart

import (
	"math"
	"slices"
	"strconv"

	"github.com/witan/witan/internal/research/studies/setup"
)

// Axis is one side of a chart.
type Axis struct {
	Label    string
	Log      bool
	Min, Max float64  // if both are 0, it fits the data
	Names    []string // if set, the values 0, 1, … stand for these
}

func (a Axis) cell(x float64) string {
	if a.Names != nil {
		return setup.Cell(a.Names[int(math.Round(x))])
	}
	return setup.Figure(x)
}

// A scale lays the values from lo to hi along one side of the page.
type scale struct {
	Axis
	lo, hi   float64
	from, to float64 // where they lie
}

func (a Axis) fit(data []float64) scale {
	lo, hi := a.span(data)
	return scale{Axis: a, lo: lo, hi: hi}
}

// place is not finite for a value that the axis cannot show.
func (s scale) place(x float64) float64 {
	share := (x - s.lo) / (s.hi - s.lo)
	if s.Log {
		share = math.Log(x/s.lo) / math.Log(s.hi/s.lo)
	}
	return s.from + share*(s.to-s.from)
}

func (s scale) holds(x float64) bool {
	return s.lo-math.Abs(s.lo)*1e-9 <= x && x <= s.hi+math.Abs(s.hi)*1e-9
}

func (a Axis) span(data []float64) (lo, hi float64) {
	data = slices.DeleteFunc(data, func(x float64) bool { return a.Log && x <= 0 })
	switch {
	case a.Min != a.Max:
		return a.Min, a.Max
	case a.Names != nil:
		return -0.6, float64(len(a.Names)) - 0.4
	case len(data) == 0:
		return 0.1, 1
	}
	lo, hi = slices.Min(data), slices.Max(data)
	if a.Log {
		lo = max(lo, hi*1e-30)
		pad := max(1.1, math.Pow(hi/lo, 0.04))
		return lo / pad, hi * pad
	}
	pad := (hi - lo) * 0.04
	if pad == 0 {
		pad = 0.5
	}
	return lo - pad, hi + pad
}

type tick struct {
	value float64
	label string
}

func (s scale) ticks() (ticks []tick) {
	lo, hi := s.lo, s.hi
	add := func(x float64, label string) {
		if s.holds(x) {
			ticks = append(ticks, tick{x, label})
		}
	}
	switch {
	case s.Names != nil:
		for i, name := range s.Names {
			add(float64(i), name)
		}
	case s.Log && hi/lo > 4:
		decades := math.Log10(hi / lo)
		every, multiples := int(decades/9)+1, []float64{1}
		if decades < 2.5 {
			multiples = []float64{1, 2, 5}
		}
		for e := int(math.Floor(math.Log10(lo))); e <= int(math.Ceil(math.Log10(hi))); e++ {
			for _, m := range multiples {
				if e%every == 0 {
					add(m*math.Pow10(e), short(m*math.Pow10(e)))
				}
			}
		}
	default:
		step := math.Pow10(int(math.Floor(math.Log10((hi - lo) / 8))))
		for _, m := range []float64{1, 2, 5, 10} {
			if (hi-lo)/(step*m) <= 10 {
				step *= m
				break
			}
		}
		for i := math.Ceil(lo / step); i*step <= hi*(1+1e-9); i++ {
			add(i*step, short(i*step))
		}
	}
	return ticks
}

// short writes 0.001 and 10000 in full, and what is beyond them as 1e-4.
func short(x float64) string {
	if x == 0 {
		return "0"
	}
	if size := math.Abs(x); size >= 0.000999 && size < 1e6 {
		return strconv.FormatFloat(x, 'g', 6, 64)
	}
	exponent := int(math.Floor(math.Log10(math.Abs(x)) + 1e-9))
	return strconv.FormatFloat(x/math.Pow10(exponent), 'g', 4, 64) + "e" + strconv.Itoa(exponent)
}
