package chart

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/witan/witan/sim"
)

func TestZerosAndOddNamesStillMakeAPicture(t *testing.T) {
	for _, points := range [][]Point{nil, {{X: 1}}, {{X: 1, Y: 0.5}, {X: 2}, Sampled(3, sim.Estimate(0, 1000))}} {
		c := Chart{Title: "<b>&\x00", Y: Axis{Log: true}, Series: []Series{{Name: "=<script>", Style: Joined, Points: points}}, Seed: "7", Version: "v1"}
		svg := c.SVG()
		if bytes.Contains(svg, []byte("<script>")) || bytes.Contains(svg, []byte("NaN")) || !bytes.Contains(svg, []byte("Seed 7. peer v1")) {
			t.Fatalf("%v:\n%s", points, svg)
		}
		var err error
		for tokens := xml.NewDecoder(bytes.NewReader(svg)); err == nil; {
			_, err = tokens.Token()
		}
		if !errors.Is(err, io.EOF) {
			t.Error(err)
		}
		if csv := string(c.CSV()); len(points) == 3 && !strings.Contains(csv, "'=<script>,3,0.003682084,,,true,,,7,v1") {
			t.Error(csv)
		}
	}
}

func TestALineBreaksWhereALogarithmicAxisHasNoPlace(t *testing.T) {
	c := Chart{
		X: Axis{Min: 0, Max: 4}, Y: Axis{Log: true, Min: 0.01, Max: 1},
		Series: []Series{{Points: []Point{{X: 0, Y: 1}, {X: 1, Y: 0.1}, {X: 2}, {X: 3, Y: 0.1}, {X: 4, Y: 0.01}}}},
	}
	f := c.frame()
	at := func(across, up float64) spot {
		return spot{f.x.from + across*(f.x.to-f.x.from), f.y.from + up*(f.y.to-f.y.from)}
	}
	for _, run := range [][]spot{{at(0, 1), at(0.25, 0.5)}, {at(0.75, 0.5), at(1, 0)}} {
		if want := `points="` + coordinates(run) + `"`; !bytes.Contains(c.SVG(), []byte(want)) {
			t.Errorf("no %s in\n%s", want, c.SVG())
		}
	}
}
