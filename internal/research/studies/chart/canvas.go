package chart

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strings"
)

// A spot is a place on the page, in points from its top left corner.
type spot struct{ x, y float64 }

// A pen draws lines. Its dashes are SVG's stroke-dasharray.
type pen struct {
	ink    string
	width  float64
	dashes string
}

// lettering is how text is set. Its anchor is SVG's text-anchor.
type lettering struct {
	size    float64
	anchor  string
	ink     string
	upwards bool
}

// canvas writes the few elements of SVG that a chart needs. A plotting library would do it too,
// but loads its fonts whenever the program starts, for every command.
type canvas struct{ bytes.Buffer }

func newCanvas(title string, width, height float64) *canvas {
	c := new(canvas)
	c.WriteString(xml.Header)
	// The three fonts have the same widths.
	fmt.Fprintf(c, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]gpt" height="%[2]gpt" viewBox="0 0 %[1]g %[2]g" `+
		`font-family="Liberation Sans,Arial,Helvetica,sans-serif" stroke-linejoin="round">`+"\n", width, height)
	fmt.Fprintf(c, "<title>%s</title>\n", escape(title))
	c.WriteString(`<rect width="100%" height="100%" fill="white"/>` + "\n")
	return c
}

func (c *canvas) finish() []byte {
	c.WriteString("</svg>\n")
	return c.Bytes()
}

// within shows only as much of what draw draws as lies between two corners.
func (c *canvas) within(from, to spot, draw func()) {
	fmt.Fprintf(c, `<svg x="%.2[1]f" y="%.2[2]f" width="%.2[3]f" height="%.2[4]f" viewBox="%.2[1]f %.2[2]f %.2[3]f %.2[4]f">`+"\n",
		from.x, from.y, to.x-from.x, to.y-from.y)
	draw()
	c.WriteString("</svg>\n")
}

func (c *canvas) line(p pen, through ...spot) {
	if len(through) > 1 {
		fmt.Fprintf(c, `<polyline points="%s" fill="none"%s/>`+"\n", coordinates(through), p.attributes())
	}
}

func (c *canvas) polygon(fill string, edge pen, corners []spot) {
	fmt.Fprintf(c, `<polygon points="%s" fill="%s"%s/>`+"\n", coordinates(corners), fill, edge.attributes())
}

// text sets one line, with the middle of its letters' height at the spot.
func (c *canvas) text(l lettering, at spot, line string) {
	fmt.Fprintf(c, `<text x="%.2f" y="%.2f" font-size="%g"`, at.x, at.y+0.35*l.size, l.size)
	if l.anchor != "" {
		fmt.Fprintf(c, ` text-anchor="%s"`, l.anchor)
	}
	if l.ink != "" {
		fmt.Fprintf(c, ` fill="%s"`, l.ink)
	}
	if l.upwards {
		fmt.Fprintf(c, ` transform="rotate(-90 %.2f %.2f)"`, at.x, at.y)
	}
	fmt.Fprintf(c, ">%s</text>\n", escape(line))
}

func (p pen) attributes() (all string) {
	if p.width > 0 {
		all = fmt.Sprintf(` stroke="%s" stroke-width="%g"`, p.ink, p.width)
	}
	if p.dashes != "" {
		all += ` stroke-dasharray="` + p.dashes + `"`
	}
	return all
}

// width estimates the length of a line from the classes of its letters. It errs on the long side.
func (l lettering) width(line string) (sum float64) {
	for _, r := range line {
		switch {
		case strings.ContainsRune(" !',./:;I[]fijlt|", r):
			sum += 0.28
		case strings.ContainsRune("()-r", r):
			sum += 0.34
		case strings.ContainsRune("%@MWmw", r), r >= '⺀': // from here on, scripts are square
			sum++
		case 'A' <= r && r <= 'Z':
			sum += 0.75
		default:
			sum += 0.56
		}
	}
	return sum * l.size
}

func (l lettering) wrap(paragraph string, room float64) []string {
	lines := []string{""}
	for word := range strings.FieldsSeq(paragraph) {
		if last := &lines[len(lines)-1]; *last == "" || l.width(*last+" "+word) < room {
			*last = strings.TrimSpace(*last + " " + word)
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func coordinates(spots []spot) string {
	pairs := make([]string, len(spots))
	for i, at := range spots {
		pairs[i] = fmt.Sprintf("%.2f,%.2f", at.x, at.y)
	}
	return strings.Join(pairs, " ")
}

// escape also replaces the characters that XML cannot hold at all.
func escape(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a builder takes every write
	return b.String()
}
