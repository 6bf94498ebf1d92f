package convert

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/ledongthuc/pdf"
	"golang.org/x/text/encoding/charmap"

	"github.com/witan/witan/internal/lazy"
)

// A font says which letters a PDF's codes stand for, and how wide they are.
type font struct {
	codeSize int // in bytes
	letters  map[int]string
	widths   map[int]float64 // as a fraction of its size
	usual    float64         // the width of other codes
	height   float64         // of its letters, as a multiple of its size
}

// load reads a font, unless an earlier page has.
func (c *canvas) load(v pdf.Value) *font {
	key := v.String() // it has the numbers of the objects that the font refers to
	if c.fonts[key] == nil {
		c.fonts[key] = readFont(v)
	}
	return c.fonts[key]
}

func readFont(v pdf.Value) *font {
	f := &font{codeSize: 1, letters: map[int]string{}, widths: map[int]float64{}, usual: 0.5, height: 1}
	if v.Key("Subtype").Name() == "Type0" {
		f.readComposite(v)
	} else {
		f.readSimple(v)
	}
	// The library ignores this map if the font also has an encoding, which is then often wrong.
	interpret(bytes.Join(mappings.FindAll(unpacked(v.Key("ToUnicode")), -1), []byte("\n")), f.readMapping)
	return f
}

var mappings = lazy.Regexp(`(?s)beginbf(?:char|range).*?endbf(?:char|range)`)

func (f *font) readSimple(v pdf.Value) {
	unit := cmp.Or(v.Key("FontMatrix").Index(0).Float64(), 0.001)
	first, widest := int(v.Key("FirstChar").Int64()), 0.0
	for i, width := range numbers(slices.Collect(elements(v.Key("Widths")))) {
		f.widths[first+i], widest = width*unit, max(widest, width*unit)
	}
	if widest > 2 { // a font of bitmaps, whose size means nothing
		f.height = widest
	}
	differences := v.Key("Encoding").Kind() == pdf.Dict
	encoder := (&pdf.Font{V: v}).Encoder()
	for code := range 256 {
		letter := encoder.Decode(string([]byte{byte(code)}))
		if differences && letter == string(rune(code)) { // the library forgets what they are differences from
			letter = string(baseEncoding(v).DecodeByte(byte(code)))
		}
		f.letters[code] = letter
	}
}

func baseEncoding(v pdf.Value) *charmap.Charmap {
	if v.Key("Encoding").Key("BaseEncoding").Name() == "MacRomanEncoding" {
		return charmap.Macintosh
	}
	return charmap.Windows1252
}

func (f *font) readComposite(v pdf.Value) {
	glyphs := v.Key("DescendantFonts").Index(0)
	f.codeSize, f.usual = 2, cmp.Or(glyphs.Key("DW").Float64(), 1000)/1000
	for w := slices.Collect(elements(glyphs.Key("W"))); len(w) >= 2; {
		first := int(w[0].Int64())
		if w[1].Kind() == pdf.Array || len(w) == 2 {
			for i, width := range numbers(slices.Collect(elements(w[1]))) {
				f.widths[first+i] = width / 1000
			}
			w = w[2:]
			continue
		}
		for code := max(first, 0); code <= min(int(w[1].Int64()), math.MaxUint16); code++ {
			f.widths[code] = w[2].Float64() / 1000
		}
		w = w[3:]
	}
}

// readMapping follows one operator of a map from codes to letters.
func (f *font) readMapping(operator string, operands []pdf.Value) {
	for ; operator == "endbfchar" && len(operands) >= 2; operands = operands[2:] {
		f.letters[codeOf(operands[0].RawString())] = lettersOf(operands[1], 0)
	}
	for ; operator == "endbfrange" && len(operands) >= 3; operands = operands[3:] {
		first, last, to := codeOf(operands[0].RawString()), codeOf(operands[1].RawString()), operands[2]
		for i := range min(last-first, math.MaxUint16) + 1 {
			if to.Kind() == pdf.Array {
				f.letters[first+i] = lettersOf(to.Index(i), 0)
			} else {
				f.letters[first+i] = lettersOf(to, i)
			}
		}
	}
}

func codeOf(raw string) (code int) {
	for _, b := range []byte(raw) {
		code = code<<8 | int(b)
	}
	return code
}

// lettersOf reads UTF-16, and counts on from its last letter.
func lettersOf(v pdf.Value, plus int) string {
	var units []uint16
	for pair := range slices.Chunk([]byte(v.RawString()), 2) {
		units = append(units, uint16(codeOf(string(pair))))
	}
	if len(units) > 0 {
		units[len(units)-1] += uint16(plus)
	}
	text := string(utf16.Decode(units))
	if strings.ContainsFunc(text, isRightToLeft) {
		return reversed(text) // as its whole line is, until that is turned round
	}
	return text
}

// write follows an operator that shows text.
func (c *canvas) write(operator string, operands []pdf.Value) {
	if len(operands) == 0 || c.font == nil {
		return
	}
	if n := numbers(operands); operator == `"` && len(n) == 2 {
		c.wordGap, c.letterGap = n[0], n[1]
	}
	if operator == "'" || operator == `"` {
		c.newLine(0, -c.leading)
	}
	last := operands[len(operands)-1]
	c.show(last.RawString())
	for v := range elements(last) {
		c.show(v.RawString())
		c.text = shift(-v.Float64()/1000*c.size*c.wide, 0).then(c.text)
	}
}

func (c *canvas) show(codes string) {
	f := c.font
	for ; len(codes) >= f.codeSize; codes = codes[f.codeSize:] {
		code := codeOf(codes[:f.codeSize])
		text, known := f.letters[code]
		if !known || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }) {
			text = string(utf8.RuneError)
		}
		width, known := f.widths[code]
		if !known {
			width = f.usual
		}
		m, height := c.text.then(c.space), c.size*f.height
		advance := width*c.size + c.letterGap
		if codes[:f.codeSize] == " " {
			advance += c.wordGap
		}
		length := math.Copysign(math.Hypot(m[0], m[1]), c.size*c.wide)
		g := glyph{
			text: text, ink: c.ink, over: len(c.patches),
			from: m.apply(0, 0), to: m.apply((width*c.size+min(c.letterGap, 0.1*c.size))*c.wide, 0), centre: m.apply(width*c.size*c.wide/2, height/3),
			heading: point{m[0] / length, m[1] / length}, size: math.Abs(height) * math.Hypot(m[2], m[3]),
		}
		const fill, neither = 0, 3 // the other modes draw an outline, in a colour of its own
		if c.mode%4 != fill {
			g.ink = nil
		}
		g.unpainted = c.mode%4 == neither || c.mode%4 == fill && c.alpha < 0.1 || !c.clip.has(g.centre)
		c.glyphs, c.text = append(c.glyphs, g), shift(advance*c.wide, 0).then(c.text)
	}
}
