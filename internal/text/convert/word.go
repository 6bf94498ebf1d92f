package convert

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// An element is one of a Word file's, with names out of their namespaces. Its methods accept nil.
type element struct {
	XMLName    xml.Name
	Attributes []xml.Attr `xml:",any,attr"`
	Children   []*element `xml:",any"`
	Text       string     `xml:",chardata"`
}

// all returns the children of a name.
func (e *element) all(name string) (found []*element) {
	if e == nil {
		return nil
	}
	for _, child := range e.Children {
		if child.XMLName.Local == name {
			found = append(found, child)
		}
	}
	return found
}

// at follows a path of names.
func (e *element) at(names ...string) *element {
	for _, name := range names {
		found := e.all(name)
		if len(found) == 0 {
			return nil
		}
		e = found[0]
	}
	return e
}

func (e *element) attribute(name string) string {
	if e != nil {
		for _, a := range e.Attributes {
			if a.Name.Local == name {
				return a.Value
			}
		}
	}
	return ""
}

func (e *element) value() string { return e.attribute("val") }

// isOn reads a switch, which is on by being there.
func (e *element) isOn() bool {
	return e != nil && !slices.Contains([]string{"0", "false", "off"}, e.value())
}

// index returns the children of a name by one of their attributes.
func (e *element) index(name, attribute string) map[string]*element {
	index := map[string]*element{}
	for _, child := range e.all(name) {
		index[child.attribute(attribute)] = child
	}
	return index
}

// allText returns every word under e, shown or not.
func (e *element) allText() string {
	if name := e.XMLName.Local; name == "t" || name == "delText" {
		return e.Text
	}
	var text strings.Builder
	for _, child := range e.Children {
		if text.WriteString(child.allText()); slices.Contains([]string{"p", "tab", "br"}, child.XMLName.Local) {
			text.WriteByte(' ')
		}
	}
	return text.String()
}

// A word is a Word file being read.
type word struct {
	archive *zip.Reader
	err     error // the first in reading a part
	wordStyles
	lists  wordLists
	links  map[string]*element
	notes  map[string]map[string]*element // footnotes and endnotes that nothing has cited yet, by id
	cited  []citation
	hidden hiddenText
}

type citation struct {
	label string
	note  *element
}

func readWord(data []byte) (Result, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return Result{}, damaged("Word", err)
	}
	w := &word{archive: archive}
	w.wordStyles, w.lists = newWordStyles(w.part("styles.xml")), newWordLists(w.part("numbering.xml"))
	w.links = w.part("_rels/document.xml.rels").index("Relationship", "Id")
	w.notes = map[string]map[string]*element{
		"footnoteReference": w.part("footnotes.xml").index("footnote", "id"),
		"endnoteReference":  w.part("endnotes.xml").index("endnote", "id"),
	}
	body := w.part("document.xml").at("body")
	if body == nil {
		return Result{}, cmp.Or(w.err, damaged("Word", "it has no body"))
	}
	blocks := append(w.margins(body), w.blocks(body, white)...)
	w.links = nil // the notes have ids of their own
	for i := 0; i < len(w.cited); i++ {
		blocks = append(blocks, w.cited[i].label+": "+oneLine(strings.Join(w.blocks(w.cited[i].note, white), " ")))
	}
	for _, comment := range w.part("comments.xml").all("comment") {
		w.hidden.add(comment.allText())
	}
	return Result{Markdown: strings.Join(blocks, "\n\n"), Hidden: w.hidden.String()}, w.err
}

// part returns a file of the archive, or nil if it is absent or w.err is set.
func (w *word) part(name string) *element {
	f, err := w.archive.Open(path.Join("word", name))
	if errors.Is(err, fs.ErrNotExist) || w.err != nil {
		return nil
	} else if err != nil {
		w.err = damaged("Word", err)
		return nil
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || info.Size() > maxUnpacked { // reading past the stated size fails
		w.err = errTooLarge
		return nil
	}
	root := new(element)
	if err := xml.NewDecoder(f).Decode(root); err != nil {
		w.err = damaged("Word", err)
		return nil
	}
	return root
}

// margins returns the last section's usual header and footer, which may say that the document is a draft.
func (w *word) margins(body *element) (blocks []string) {
	links := w.links
	defer func() { w.links = links }()
	w.links = nil // they have ids of their own
	for _, kind := range []string{"headerReference", "footerReference"} {
		if link := links[body.at("sectPr").index(kind, "type")["default"].attribute("id")]; link != nil {
			if part := w.part(path.Base(link.attribute("Target"))); part != nil {
				blocks = append(blocks, w.blocks(part, white)...)
			}
		}
	}
	return blocks
}

// blocks converts the paragraphs and tables under e.
func (w *word) blocks(e *element, paper colour) (blocks []string) {
	for _, child := range e.Children {
		switch child.XMLName.Local {
		case "p":
			blocks = append(blocks, w.paragraph(child, paper))
		case "tbl":
			blocks = append(blocks, w.table(child, paper))
		case "del", "moveFrom":
			w.hidden.add(child.allText())
		default:
			blocks = append(blocks, w.blocks(child, paper)...)
		}
	}
	return slices.DeleteFunc(blocks, func(block string) bool { return block == "" })
}

// within returns the children of a name, also from inside content controls.
func (e *element) within(name string) (found []*element) {
	for _, child := range e.Children {
		if child.XMLName.Local == name {
			found = append(found, child)
		} else {
			found = append(found, child.within(name)...)
		}
	}
	return found
}

func (w *word) table(table *element, paper colour) string {
	var rows [][]string
	paper = shaded(paper, table.at("tblPr", "shd"))
	for _, row := range table.within("tr") {
		if row.at("trPr", "del") != nil {
			w.hidden.add(row.allText())
			continue
		}
		var cells []string
		for _, cell := range row.within("tc") {
			text := strings.Join(w.blocks(cell, shaded(paper, cell.at("tcPr", "shd"))), " ")
			if merge := cell.at("tcPr", "vMerge"); merge != nil && text == "" && merge.value() != "restart" && len(rows) > 0 && len(cells) < len(rows[len(rows)-1]) {
				text = rows[len(rows)-1][len(cells)]
			}
			span, _ := strconv.ParseUint(cell.at("tcPr", "gridSpan").value(), 10, 6)
			cells = append(append(cells, text), make([]string, max(span, 1)-1)...)
		}
		rows = append(rows, cells)
	}
	return pipeTable(rows)
}

// A wordLine is a paragraph being read.
type wordLine struct {
	styles []*element // the paragraph's
	paper  colour
	text   []byte
	unseen strings.Builder // the latest runs, if they were hidden
}

func (w *word) paragraph(p *element, paper colour) string {
	line := &wordLine{styles: w.chain(cmp.Or(p.at("pPr", "pStyle").value(), w.usual))}
	properties := append([]*element{p}, line.styles...)
	line.paper = shaded(paper, inherited(properties, "pPr", "shd"))
	w.inline(p, line)
	w.hidden.add(line.unseen.String())
	text := strings.TrimSpace(string(line.text))
	if text == "" {
		return ""
	}
	indent, label := w.lists.next(inherited(properties, "pPr", "numPr", "numId").value(), inherited(properties, "pPr", "numPr", "ilvl").value())
	if level := headingLevel(properties); level > 0 {
		return headingLine(level, label+text)
	}
	return indent + label + plain(text)
}

func (w *word) inline(e *element, line *wordLine) {
	for _, child := range e.Children {
		switch name := child.XMLName.Local; name {
		case "pPr", "rPr", "Fallback": // the last repeats a drawing for older programs
		case "del", "moveFrom":
			line.unseen.WriteString(child.allText())
		case "r":
			if w.isUnseen(child, line.styles, line.paper) {
				line.unseen.WriteString(child.allText())
				continue
			}
			w.hidden.add(line.unseen.String())
			line.unseen.Reset()
			w.inline(child, line)
		case "t":
			text := child.Text
			if e.at("rPr", "vertAlign").value() == "superscript" {
				text = raised(text)
			}
			line.text = append(line.text, text...)
		case "tab", "ptab":
			line.text = append(line.text, ' ')
		case "br", "cr":
			line.text = append(line.text, '\n')
		case "noBreakHyphen":
			line.text = append(line.text, '-')
		case "txbxContent":
			line.text = append(line.text, "\n"+strings.Join(w.blocks(child, line.paper), "\n")+"\n"...)
		case "footnoteReference", "endnoteReference":
			if id := child.attribute("id"); w.notes[name][id] != nil {
				label := "[^" + strconv.Itoa(len(w.cited)+1) + "]"
				line.text, w.cited = append(line.text, label...), append(w.cited, citation{label, w.notes[name][id]})
				delete(w.notes[name], id)
			}
		case "hyperlink":
			start := len(line.text)
			w.inline(child, line)
			if text, to := string(line.text[start:]), w.links[child.attribute("id")].attribute("Target"); text != "" && to != "" && to != text {
				line.text = append(line.text[:start], "["+text+"]("+to+")"...)
			}
		default:
			w.inline(child, line)
		}
	}
}
