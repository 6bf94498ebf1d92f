package convert

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ledongthuc/pdf"
	"golang.org/x/text/unicode/norm"

	"github.com/witan/witan/internal/lazy"
)

var (
	errEncrypted = errors.New("an encrypted PDF; save a copy without its password")
	errScanned   = errors.New("a scanned PDF, with pictures in place of text; run it through OCR, and save the result as text")
	errGarbled   = errors.New("a PDF whose fonts do not say which letters they draw; import the file that it was made from")
)

func readPDF(data []byte) (Result, error) {
	// The library wants this version, and nothing after the end. Later versions store text in the same way.
	if bytes.HasPrefix(data, []byte("%PDF-2.")) {
		data = slices.Concat([]byte("%PDF-1.7"), data[len("%PDF-1.7"):])
	}
	if end := bytes.LastIndex(data, []byte("%%EOF")); end >= 0 {
		data = data[:end+len("%%EOF")]
	}
	file, err := pdf.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && bytes.Contains(data, []byte("/Encrypt")) {
		return Result{}, errEncrypted
	} else if err != nil {
		return Result{}, damaged("PDF", err)
	}
	var (
		lines   []textLine
		hidden  hiddenText
		scanned []string
		fonts   = map[string]*font{}
	)
	for i, page := range leaves(file.Trailer().Key("Root").Key("Pages"), 0) {
		c := paint(page, fonts)
		seen, unseen := c.sorted()
		if len(seen) == 0 && c.pictures > 0 {
			scanned = append(scanned, strconv.Itoa(i+1))
		}
		lines = append(lines, joinLines(seen)...)
		for _, line := range joinLines(unseen) {
			hidden.add(line.text)
		}
		for annotation := range elements(page.Key("Annots")) {
			hidden.add(annotation.Key("Contents").Text())
		}
	}
	result := Result{Markdown: paragraphs(lines), Hidden: hidden.String()}
	switch {
	case len(lines) == 0 && len(scanned) > 0:
		return Result{}, errScanned
	case 20*strings.Count(result.Markdown, string(utf8.RuneError)) > utf8.RuneCountInString(result.Markdown):
		return Result{}, errGarbled
	case len(scanned) > 0:
		result.Unread = fmt.Sprintf("pages with pictures and no text, which may be scans: %.100s", strings.Join(scanned, ", "))
	}
	return result, nil
}

func leaves(node pdf.Value, depth int) (pages []pdf.Value) {
	if depth > maxDepth || node.Kind() != pdf.Dict {
		panic("its tree of pages is broken")
	}
	if node.Key("Kids").IsNull() {
		return []pdf.Value{node}
	}
	for kid := range elements(node.Key("Kids")) {
		pages = append(pages, leaves(kid, depth+1)...)
	}
	return pages
}

type textLine struct {
	text   string
	size   float64 // of its smallest letters, unless they are raised or lowered
	begins bool    // a paragraph
}

// joinLines puts a page's glyphs into lines, in the order that they were drawn. That is
// the order of reading, columns included, in what word processors and browsers write.
func joinLines(glyphs []glyph) (lines []textLine) {
	var text strings.Builder
	line, last := textLine{begins: true}, glyph{}
	flush := func() {
		if line.text = logical(oneLine(text.String())); line.text != "" {
			lines = append(lines, line)
		}
		text.Reset()
	}
	for i, g := range glyphs {
		along, across := last.offsetOf(g)
		switch size := max(g.size, last.size); {
		case i == 0:
			line.size = g.size
		case math.Abs(across) > 0.7*size:
			flush()
			line = textLine{size: g.size, begins: across > 0 || -across > 1.65*size}
		case g.text == last.text && math.Hypot(g.from.x-last.from.x, g.from.y-last.from.y) < 0.05*size: // drawn twice, to look bold
			continue
		case along > 0.15*size || along < -2*size:
			text.WriteByte(' ')
		case across > 0.2*size && g.size < last.size:
			g.text = raised(g.text)
		}
		if math.Abs(across) < 0.1*g.size && strings.TrimSpace(g.text) != "" {
			line.size = min(line.size, g.size)
		}
		text.WriteString(g.text)
		last = g
	}
	flush()
	return lines
}

var (
	// Ligatures, and the shapes of Arabic letters, have characters of their own that no query has.
	shapedLetters = lazy.Regexp(`[\x{FB00}-\x{FDFF}\x{FE70}-\x{FEFC}]+`)
	leftToRight   = lazy.Regexp(`[\p{Latin}\d](?:[^\p{Hebrew}\p{Arabic}]*[\p{Latin}\d])?`)
	rightToLeft   = lazy.Regexp(`[\p{Hebrew}\p{Arabic}](?:[^\p{Latin}\d]*[\p{Hebrew}\p{Arabic}])?`)
)

// logical returns a line in the order of reading, given in the order from left to right.
func logical(line string) string {
	balance := 0
	for _, r := range line {
		if isRightToLeft(r) {
			balance++
		} else if unicode.IsLetter(r) {
			balance--
		}
	}
	if balance > 0 {
		line = leftToRight.ReplaceAllStringFunc(reversed(line), reversed)
	} else {
		line = rightToLeft.ReplaceAllStringFunc(line, reversed)
	}
	return shapedLetters.ReplaceAllStringFunc(line, norm.NFKC.String)
}

func isRightToLeft(r rune) bool { return unicode.In(r, unicode.Hebrew, unicode.Arabic) }

func reversed(text string) string {
	runes := []rune(text)
	slices.Reverse(runes)
	return mirrored.Replace(string(runes))
}

var mirrored = strings.NewReplacer("(", ")", ")", "(", "[", "]", "]", "[")

// paragraphs joins lines. A short paragraph in larger letters than most is a heading, and the larger the higher.
func paragraphs(lines []textLine) string {
	if len(lines) == 0 {
		return ""
	}
	var blocks [][]string
	var sizes []float64
	letters := map[float64]int{}
	for i, line := range lines {
		size := math.Round(line.size)
		if letters[size] += len(line.text); i == 0 || line.begins || size != sizes[len(sizes)-1] {
			blocks, sizes = append(blocks, nil), append(sizes, size)
		}
		blocks[len(blocks)-1] = append(blocks[len(blocks)-1], line.text)
	}
	used := slices.Sorted(maps.Keys(letters))
	usual := slices.MaxFunc(used, func(a, b float64) int { return cmp.Compare(letters[a], letters[b]) })
	texts := make([]string, len(blocks))
	for i, block := range blocks {
		if texts[i] = plain(strings.Join(block, "\n")); sizes[i] >= 1.15*usual && len(block) <= 3 {
			texts[i] = headingLine(len(used)-slices.Index(used, sizes[i]), strings.Join(block, " "))
		}
	}
	return strings.Join(texts, "\n\n")
}
