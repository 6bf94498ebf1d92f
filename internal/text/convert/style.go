package convert

import (
	"cmp"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"

	"github.com/JohannesKaufmann/dom"
	"github.com/andybalholm/cascadia"
	"golang.org/x/image/colornames"
	"golang.org/x/net/html"

	"github.com/witan/witan/internal/lazy"
)

// A style is an element's CSS properties, in lower case.
type style map[string]string

// A declaration is one property that a rule gives an element.
type declaration struct {
	property, value string
	weight          cascadia.Specificity
}

var cssComment = lazy.Regexp(`(?s)/\*.*?\*/`)

// readStyles applies a page's own style sheets and attributes. It fetches nothing.
func readStyles(root *html.Node) map[*html.Node]style {
	declared := map[*html.Node][]declaration{}
	for n := range root.Descendants() {
		if n.Type != html.ElementNode {
			continue
		}
		if n.Data == "style" && isForScreens(dom.GetAttributeOr(n, "media", "")) {
			applySheet(cssComment.ReplaceAllString(textOf(n), ""), root, declared)
		}
		for _, a := range n.Attr {
			if property := presentational[a.Key]; property != "" && (a.Key != "color" || n.Data == "font") {
				declared[n] = append(declared[n], declarations(property+":"+a.Val, cascadia.Specificity{-1})...)
			} else if a.Key == "style" {
				declared[n] = append(declared[n], declarations(cssComment.ReplaceAllString(a.Val, ""), cascadia.Specificity{inlineWeight})...)
			}
		}
	}
	styles := map[*html.Node]style{}
	for n, all := range declared {
		slices.SortStableFunc(all, func(a, b declaration) int { return slices.Compare(a.weight[:], b.weight[:]) })
		styles[n] = style{}
		for _, d := range all {
			styles[n][d.property] = d.value
		}
	}
	return styles
}

const inlineWeight, importantWeight = 1 << 10, 1 << 20

// presentational maps the attributes of old HTML and of SVG to their properties.
var presentational = map[string]string{"color": "color", "text": "color", "bgcolor": "background", "display": "display", "visibility": "visibility", "opacity": "opacity"}

// isForScreens reports whether a media query holds on every screen.
func isForScreens(media string) bool {
	return slices.Contains([]string{"", "all", "screen", "only screen"}, strings.ToLower(oneLine(media)))
}

func applySheet(sheet string, root *html.Node, declared map[*html.Node][]declaration) {
	for sheet != "" {
		var selectors, body string
		selectors, body, sheet = cutRule(sheet)
		if media, ok := strings.CutPrefix(selectors, "@media"); ok && isForScreens(media) || strings.HasPrefix(selectors, "@layer") {
			applySheet(body, root, declared)
			continue
		}
		if len(declarations(body, cascadia.Specificity{})) == 0 {
			continue
		}
		group, _ := cascadia.ParseGroupWithPseudoElements(selectors) // a browser too ignores a rule that it cannot read
		for _, selector := range group {
			if selector.PseudoElement() != "" {
				continue
			}
			given := declarations(body, selector.Specificity())
			for _, n := range cascadia.QueryAll(root, selector) {
				declared[n] = append(declared[n], given...)
			}
		}
	}
}

// cutRule takes the first rule from a style sheet.
func cutRule(sheet string) (selectors, body, rest string) {
	selectors, rest, _ = strings.Cut(sheet, "{")
	selectors = strings.TrimSpace(selectors[strings.LastIndexByte(selectors, ';')+1:]) // after any @import
	depth := 1
	for i, r := range rest {
		switch r {
		case '{':
			depth++
		case '}':
			if depth--; depth == 0 {
				return selectors, rest[:i], rest[i+1:]
			}
		}
	}
	return selectors, rest, ""
}

// hiding lists the properties that can hide text.
var hiding = strings.Fields(`display visibility content-visibility opacity color background font-size position left right top
	text-indent margin-left margin-top width height max-width max-height overflow clip clip-path transform`)

func declarations(body string, weight cascadia.Specificity) (found []declaration) {
	for text := range strings.SplitSeq(strings.ToLower(body), ";") {
		property, value, _ := strings.Cut(text, ":")
		value, _, important := strings.Cut(value, "!")
		d := declaration{strings.TrimSpace(property), strings.TrimSpace(value), weight}
		if important {
			d.weight[0] += importantWeight
		}
		if d.property == "background-color" || d.property == "background-image" && d.value != "none" {
			d.property = "background"
		}
		if slices.Contains(hiding, d.property) {
			found = append(found, d)
		}
	}
	return found
}

var (
	cssNumber = lazy.Regexp(`^([-+]?[\d.]+)([a-z%]*)$`)
	nothing   = lazy.Regexp(`^rect\((?:\s*[01](?:px)?\s*,?){4}\)|^inset\((?:50|100)%\)|^circle\(0(?:px|%)?\)|scale[xy]?\(0(?:,\s*0)?\)`)
)

// points reads a length, given the size of the text that it may be relative to.
func points(value string, em float64) (float64, bool) {
	m := cssNumber.FindStringSubmatch(value)
	if m == nil {
		return 0, false
	}
	n, err := strconv.ParseFloat(m[1], 64)
	unit, known := map[string]float64{"": 0.75, "px": 0.75, "pt": 1, "in": 72, "cm": 28.35, "mm": 2.835, "rem": 12, "vw": 9, "vh": 6, "em": em, "%": em / 100}[m[2]]
	return n * unit, known && err == nil
}

// removes reports whether s hides an element with all that is in it.
func (s style) removes() bool {
	atMost := func(limit float64, properties ...string) bool {
		return slices.ContainsFunc(properties, func(property string) bool {
			length, ok := points(s[property], plainLook.size)
			return ok && length <= limit && (length == 0 || !strings.HasSuffix(s[property], "%"))
		})
	}
	const offPage = -700
	placed := s["position"] != "" && s["position"] != "static"
	return s["display"] == "none" || s["content-visibility"] == "hidden" || isTransparent(s["opacity"]) ||
		placed && atMost(offPage, "left", "right", "top") || atMost(offPage, "text-indent", "margin-left", "margin-top") ||
		(s["overflow"] == "hidden" || s["overflow"] == "clip") && atMost(1, "width", "height", "max-width", "max-height") ||
		nothing.MatchString(s["clip"]) || nothing.MatchString(s["clip-path"]) || nothing.MatchString(s["transform"])
}

func isTransparent(alpha string) bool {
	n, ok := fraction(alpha, 1)
	return ok && n < 0.1
}

// fraction reads a number, or a percentage of whole.
func fraction(value string, whole float64) (float64, bool) {
	digits, percent := strings.CutSuffix(value, "%")
	n, err := strconv.ParseFloat(digits, 64)
	if percent {
		n *= whole / 100
	}
	return n, err == nil
}

// A look is what text inherits. An element inside may undo any of it.
type look struct {
	invisible, clear bool
	size             float64
	ink, paper       *colour // nil if it is not known, as for a picture
}

var plainLook = look{size: 12, ink: &black, paper: &white}

func (l look) isUnseen() bool {
	return l.invisible || l.clear || l.size < minPoints || l.ink != nil && l.paper != nil && l.ink.blendsInto(*l.paper)
}

func (l look) with(s style) look {
	if v := s["visibility"]; v != "" && v != "inherit" {
		l.invisible = v == "hidden" || v == "collapse"
	}
	if size, ok := points(s["font-size"], l.size); ok {
		l.size = size
	} else if v := s["font-size"]; v != "" && v != "inherit" {
		l.size = plainLook.size
	}
	if v := s["color"]; v != "" && v != "inherit" {
		l.ink, l.clear = cssColour(v)
	}
	if paper, clear := cssColour(cmp.Or(s["background"], "none")); !clear {
		l.paper = paper
	}
	return l
}

// cssColour returns nil for a colour that it cannot read.
func cssColour(value string) (c *colour, clear bool) {
	if named, ok := colornames.Map[value]; ok {
		return &colour{float64(named.R), float64(named.G), float64(named.B)}, false
	}
	if digits, ok := strings.CutPrefix(value, "#"); ok {
		return hexColour(digits)
	}
	parts := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("(),/ ", r) })
	if len(parts) == 5 && isTransparent(parts[4]) {
		return nil, true
	}
	if len(parts) < 4 || !strings.HasPrefix(value, "rgb") {
		return nil, value == "transparent" || value == "none"
	}
	c = new(colour)
	for i := range c {
		c[i], _ = fraction(parts[i+1], 255)
	}
	return c, false
}

func hexColour(digits string) (c *colour, clear bool) {
	if len(digits) <= 4 {
		var doubled []byte
		for _, digit := range []byte(digits) {
			doubled = append(doubled, digit, digit)
		}
		digits = string(doubled)
	}
	rgba, err := hex.DecodeString(digits)
	if err != nil || len(rgba) < 3 {
		return nil, false
	}
	return &colour{float64(rgba[0]), float64(rgba[1]), float64(rgba[2])}, len(rgba) == 4 && rgba[3] < minContrast
}
