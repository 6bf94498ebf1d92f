package convert

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

type wordStyles struct {
	byID     map[string]*element
	usual    string   // the id of a paragraph's style if it names none
	defaults *element // of runs
}

func newWordStyles(root *element) wordStyles {
	s := wordStyles{byID: root.index("style", "styleId"), defaults: root.at("docDefaults", "rPrDefault")}
	for _, style := range root.all("style") {
		if style.attribute("type") == "paragraph" && slices.Contains([]string{"1", "true"}, style.attribute("default")) {
			s.usual = style.attribute("styleId")
		}
	}
	return s
}

// chain returns a style, and then those that it is based on.
func (s wordStyles) chain(id string) (styles []*element) {
	for ; s.byID[id] != nil && len(styles) < maxDepth; id = s.byID[id].at("basedOn").value() {
		styles = append(styles, s.byID[id])
	}
	return styles
}

// inherited returns a property from the first of sources that has it.
func inherited(sources []*element, names ...string) *element {
	for _, source := range sources {
		if property := source.at(names...); property != nil {
			return property
		}
	}
	return nil
}

// isUnseen reports whether a run is marked as hidden, is tiny, or has the colour of its background.
func (s wordStyles) isUnseen(run *element, paragraph []*element, paper colour) bool {
	sources := slices.Concat([]*element{run}, s.chain(run.at("rPr", "rStyle").value()), paragraph, []*element{s.defaults})
	property := func(name string) *element { return inherited(sources, "rPr", name) }
	halfPoints, err := strconv.ParseFloat(property("sz").value(), 64)
	if property("vanish").isOn() || err == nil && halfPoints < 2*minPoints {
		return true
	}
	paper = shaded(paper, property("shd"))
	highlight, _ := cssColour(strings.ToLower(property("highlight").value()))
	ink, _ := hexColour(property("color").value())
	if ink == nil { // Word chooses one that shows, except on a highlight
		return highlight != nil && black.blendsInto(*highlight)
	}
	return ink.blendsInto(*cmp.Or(highlight, &paper))
}

func shaded(paper colour, shading *element) colour {
	fill, _ := hexColour(shading.attribute("fill"))
	return *cmp.Or(fill, &paper)
}

// headingLevel returns the level of a paragraph with these properties, or 0.
func headingLevel(properties []*element) int {
	if level, err := strconv.ParseUint(inherited(properties, "pPr", "outlineLvl").value(), 10, 8); err == nil {
		return int(min(level, 9)+1) % 10 // 9 is the body's
	}
	for _, style := range properties {
		// Built-in styles have these names in every language.
		name := strings.ToLower(style.at("name").value())
		if level, err := strconv.ParseUint(strings.TrimPrefix(name, "heading "), 10, 8); err == nil && strings.HasPrefix(name, "heading ") {
			return int(level)
		} else if name == "title" {
			return 1
		}
	}
	return 0
}

// wordLists numbers paragraphs as Word does, since text refers to them by number.
type wordLists struct {
	lists, kinds map[string]*element
	counts       map[string]*[9]int // by kind, the items so far at each level
	begun        map[string]bool
}

func newWordLists(root *element) wordLists {
	return wordLists{root.index("num", "numId"), root.index("abstractNum", "abstractNumId"), map[string]*[9]int{}, map[string]bool{}}
}

// next returns what goes before the next item of a list, or nothing if there is no such list.
func (l wordLists) next(id, depth string) (indent, label string) {
	depth = cmp.Or(depth, "0")
	kind := l.lists[id].at("abstractNumId").value()
	levels := l.kinds[kind].index("lvl", "ilvl")
	level, err := strconv.Atoi(depth)
	if levels[depth] == nil || err != nil || level < 0 || level > 8 {
		return "", ""
	}
	if l.counts[kind] == nil {
		l.counts[kind] = new([9]int)
	}
	counts := l.counts[kind]
	start := func(level int) int {
		n, _ := strconv.Atoi(cmp.Or(levels[strconv.Itoa(level)].at("start").value(), "1"))
		return n
	}
	if restart, err := strconv.Atoi(l.lists[id].index("lvlOverride", "ilvl")[depth].at("startOverride").value()); err == nil && !l.begun[id] {
		counts[level] = restart - start(level)
	}
	l.begun[id] = true
	counts[level]++
	clear(counts[level+1:])
	if indent = strings.Repeat("   ", level); levels[depth].at("numFmt").value() == "bullet" {
		return indent, "- "
	}
	label = levels[depth].at("lvlText").value()
	for i := range level + 1 {
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), numeral(start(i)+max(counts[i], 1)-1, levels[strconv.Itoa(i)].at("numFmt").value()))
	}
	return indent, strings.TrimLeft(label+" ", " ")
}

func numeral(n int, format string) (text string) {
	switch {
	case strings.HasSuffix(format, "Letter") && 0 < n && n <= 26:
		text = string(rune('a' + n - 1))
	case strings.HasSuffix(format, "Roman") && 0 < n && n < 40:
		text = strings.Repeat("x", n/10) + []string{"", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"}[n%10]
	default:
		return strconv.Itoa(n)
	}
	if strings.HasPrefix(format, "upper") {
		return strings.ToUpper(text)
	}
	return text
}
