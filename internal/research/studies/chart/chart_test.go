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
		c := Chart{Title: "<b>&", Y: Axis{Log: true}, Series: []Series{{Name: "=<script>", Style: Joined, Points: points}}, Seed: "7", Version: "v1"}
		svg, err := c.SVG()
		if err != nil || bytes.Contains(svg, []byte("<script>")) || bytes.Contains(svg, []byte("NaN")) || !bytes.Contains(svg, []byte("Seed 7. peer v1")) {
			t.Fatalf("%v: %v\n%s", points, err, svg)
		}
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
