package convert

import (
	"math"
	"slices"

	"github.com/ledongthuc/pdf"

	"github.com/witan/witan/internal/lazy"
)

// The library reads a PDF's objects. Its own reader of text misses what is in
// forms and tells nothing of how text is painted, so this file follows the operators.

type point struct{ x, y float64 }

type matrix [6]float64

var identity = matrix{1, 0, 0, 1, 0, 0}

func (m matrix) apply(x, y float64) point {
	return point{m[0]*x + m[2]*y + m[4], m[1]*x + m[3]*y + m[5]}
}

// then returns the transformation of m followed by n.
func (m matrix) then(n matrix) matrix {
	origin := n.apply(m[4], m[5])
	return matrix{m[0]*n[0] + m[1]*n[2], m[0]*n[1] + m[1]*n[3], m[2]*n[0] + m[3]*n[2], m[2]*n[1] + m[3]*n[3], origin.x, origin.y}
}

func shift(x, y float64) matrix { return matrix{1, 0, 0, 1, x, y} }

type box struct{ low, high point }

func around(points ...point) box {
	b := box{point{math.Inf(1), math.Inf(1)}, point{math.Inf(-1), math.Inf(-1)}}
	for _, p := range points {
		b = box{point{min(b.low.x, p.x), min(b.low.y, p.y)}, point{max(b.high.x, p.x), max(b.high.y, p.y)}}
	}
	return b
}

func (b box) within(c box) box {
	return box{point{max(b.low.x, c.low.x), max(b.low.y, c.low.y)}, point{min(b.high.x, c.high.x), min(b.high.y, c.high.y)}}
}

func (b box) has(p point) bool {
	return b.low.x <= p.x && p.x <= b.high.x && b.low.y <= p.y && p.y <= b.high.y
}

// A glyph is a letter on a page.
type glyph struct {
	text             string
	from, to, centre point
	heading          point // the direction of writing, of length 1
	size             float64
	ink              *colour // nil if it is not known
	unpainted        bool
	over             int // how many of the page's patches were painted before it
}

// offsetOf returns how far past the end of g the next glyph begins, and how far above.
func (g glyph) offsetOf(next glyph) (along, across float64) {
	x, y := next.from.x-g.to.x, next.from.y-g.to.y
	return x*g.heading.x + y*g.heading.y, y*g.heading.x - x*g.heading.y
}

// A patch is a filled shape or a picture.
type patch struct {
	box
	paint  *colour // nil if it is not known
	covers bool    // it is opaque, and fills its box
}

// A pen is the graphics state.
type pen struct {
	space                                   matrix
	clip                                    box
	ink                                     *colour
	inkSpace                                pdf.Value
	alpha                                   float64
	blended, masked                         bool
	font                                    *font
	size, letterGap, wordGap, wide, leading float64
	mode                                    int
}

// A canvas is a page being painted.
type canvas struct {
	pen
	saved      []pen
	text, line matrix
	path       []point
	clipping   bool
	fonts      map[string]*font

	glyphs   []glyph
	patches  []patch
	pictures int
}

func paint(page pdf.Value, fonts map[string]*font) *canvas {
	inherited := func(key string) pdf.Value {
		node := page
		for depth := 0; node.Key(key).IsNull() && depth < maxDepth; depth++ {
			node = node.Key("Parent")
		}
		return node.Key(key)
	}
	c := &canvas{fonts: fonts, pen: pen{space: identity, ink: &black, alpha: 1, wide: 1, clip: around(point{-1e9, -1e9}, point{1e9, 1e9})}}
	for _, key := range []string{"MediaBox", "CropBox"} {
		if n := numbers(slices.Collect(elements(inherited(key)))); len(n) == 4 {
			c.clip = c.clip.within(around(point{n[0], n[1]}, point{n[2], n[3]}))
		}
	}
	c.run(page.Key("Contents"), inherited("Resources"), 0)
	return c
}

// sorted parts the glyphs that show from those that do not.
func (c *canvas) sorted() (seen, unseen []glyph) {
	for _, g := range c.glyphs {
		paper, covered := &white, false
		for i, p := range c.patches {
			switch {
			case !p.has(g.centre):
			case i >= g.over:
				covered = covered || p.covers
			case p.covers:
				paper = p.paint
			default:
				paper = nil
			}
		}
		if g.unpainted || covered || g.size < minPoints || g.ink != nil && paper != nil && g.ink.blendsInto(*paper) {
			unseen = append(unseen, g)
		} else {
			seen = append(seen, g)
		}
	}
	return seen, unseen
}

// The library would take the bytes of a picture for operators.
var inlinePicture = lazy.Regexp(`(?s)\bBI\s*/[A-Z].*?\bID\s.*?[\s>]EI(?:\s|$)`)

// run paints a page or a form. Like the library, it panics at damage.
func (c *canvas) run(contents, resources pdf.Value, depth int) {
	if depth > maxDepth {
		panic("a form contains itself")
	}
	fonts := map[string]*font{}
	interpret(inlinePicture.ReplaceAll(unpacked(contents), []byte(" EI ")), func(operator string, operands []pdf.Value) {
		var first pdf.Value
		if len(operands) > 0 {
			first = operands[0]
		}
		switch name := first.Name(); operator {
		case "Tf":
			if fonts[name] == nil {
				fonts[name] = c.load(resources.Key("Font").Key(name))
			}
			c.font, c.size = fonts[name], append(numbers(operands), 0)[0]
		case "gs":
			c.setState(resources.Key("ExtGState").Key(name))
		case "cs":
			c.ink, c.inkSpace = &black, resources.Key("ColorSpace").Key(name)
		case "Do":
			c.place(resources.Key("XObject").Key(name), resources, depth)
		case "Tj", "TJ", "'", `"`:
			c.write(operator, operands)
		default:
			n := numbers(operands)
			c.setInk(operator, n)
			n = append(n, make([]float64, max(6-len(n), 0))...)
			c.move(operator, n)
			c.draw(operator, n)
		}
	})
}

func (c *canvas) setState(state pdf.Value) {
	if alpha := state.Key("ca"); !alpha.IsNull() {
		c.alpha = alpha.Float64()
	}
	if mode := state.Key("BM"); !mode.IsNull() {
		c.blended = mode.Name() != "Normal"
	}
	if mask := state.Key("SMask"); !mask.IsNull() {
		c.masked = mask.Name() != "None"
	}
}

func (c *canvas) setInk(operator string, n []float64) {
	switch operator {
	case "g", "rg", "k":
		c.inkSpace = pdf.Value{}
	case "sc", "scn":
	default:
		return
	}
	switch space := c.inkSpace.Index(0).Name(); {
	case space != "" && !slices.Contains([]string{"ICCBased", "CalRGB", "CalGray"}, space):
		c.ink = nil
	case len(n) == 1:
		c.ink = &colour{255 * n[0], 255 * n[0], 255 * n[0]}
	case len(n) == 3:
		c.ink = &colour{255 * n[0], 255 * n[1], 255 * n[2]}
	case len(n) == 4:
		light := 255 * (1 - n[3])
		c.ink = &colour{light * (1 - n[0]), light * (1 - n[1]), light * (1 - n[2])}
	default:
		c.ink = nil
	}
}

// place paints a form or a picture.
func (c *canvas) place(object, resources pdf.Value, depth int) {
	if object.Key("Subtype").Name() != "Form" {
		c.draw("EI", nil)
		return
	}
	before, saved := c.pen, c.saved
	if n := numbers(slices.Collect(elements(object.Key("Matrix")))); len(n) == 6 {
		c.space = matrix(n).then(c.space)
	}
	if own := object.Key("Resources"); !own.IsNull() {
		resources = own
	}
	c.saved, c.masked = nil, c.masked || c.blended || c.alpha < 1 // a form's own settings cannot make it opaque
	c.run(object, resources, depth+1)
	c.pen, c.saved = before, saved
}

// move follows the operators that say where and how text goes.
func (c *canvas) move(operator string, n []float64) {
	switch operator {
	case "q":
		c.saved = append(c.saved, c.pen)
	case "Q":
		if last := len(c.saved) - 1; last >= 0 {
			c.pen, c.saved = c.saved[last], c.saved[:last]
		}
	case "cm":
		c.space = matrix(n).then(c.space)
	case "BT":
		c.text, c.line = identity, identity
	case "Tm":
		c.text, c.line = matrix(n), matrix(n)
	case "TD":
		c.leading = -n[1]
		c.newLine(n[0], n[1])
	case "Td":
		c.newLine(n[0], n[1])
	case "T*":
		c.newLine(0, -c.leading)
	case "TL":
		c.leading = n[0]
	case "Tc":
		c.letterGap = n[0]
	case "Tw":
		c.wordGap = n[0]
	case "Tz":
		c.wide = n[0] / 100
	case "Tr":
		c.mode = int(n[0])
	}
}

func (c *canvas) newLine(x, y float64) {
	c.line = shift(x, y).then(c.line)
	c.text = c.line
}

// draw follows the operators that paint under or over text, or clip it.
func (c *canvas) draw(operator string, n []float64) {
	switch operator {
	case "m", "l":
		c.path = append(c.path, c.space.apply(n[0], n[1]))
	case "c", "v", "y":
		c.path = append(c.path, c.space.apply(n[0], n[1]), c.space.apply(n[2], n[3]))
		if operator == "c" {
			c.path = append(c.path, c.space.apply(n[4], n[5]))
		}
	case "re":
		c.path = append(c.path, c.corners(n[0], n[1], n[2], n[3])...)
	case "W", "W*":
		c.clipping = true
	case "EI":
		c.pictures++
		c.patches = append(c.patches, patch{box: around(c.corners(0, 0, 1, 1)...).within(c.clip)})
	case "sh":
		c.patches = append(c.patches, patch{box: c.clip})
	case "f", "F", "f*", "B", "B*", "b", "b*":
		opaque := c.alpha == 1 && !c.blended && !c.masked && c.ink != nil
		c.patches = append(c.patches, patch{around(c.path...).within(c.clip), c.ink, opaque && isBox(c.path)})
		fallthrough
	case "n", "S", "s":
		if c.clipping {
			c.clip, c.masked = c.clip.within(around(c.path...)), c.masked || !isBox(c.path)
		}
		c.path, c.clipping = c.path[:0], false
	}
}

func (c *canvas) corners(x, y, width, height float64) []point {
	return []point{c.space.apply(x, y), c.space.apply(x+width, y), c.space.apply(x+width, y+height), c.space.apply(x, y+height)}
}

// isBox reports whether a path is one upright rectangle.
func isBox(path []point) bool {
	b := around(path...)
	return len(path) <= 5 && !slices.ContainsFunc([]point{b.low, b.high, {b.low.x, b.high.y}, {b.high.x, b.low.y}}, func(corner point) bool {
		return !slices.Contains(path, corner)
	})
}
