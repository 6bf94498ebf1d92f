package hosts

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/witan/witan/internal/text/jsonline"
)

const blank = " \t\r\n"

// node is a value in a JSON document that may have comments and trailing commas.
// Its offsets hold until the document is next spliced.
type node struct {
	*hujson.Value
	parent *node
	start  int // of its name, if it has one
	name   string
}

// parseJSON returns the document's object. A file with nothing in it counts as {}.
func (d *document) parseJSON() (*node, error) {
	if strings.Trim(d.text, blank) == "" {
		d.text = "{}" + d.newline
	}
	if err := jsonLimits.Check([]byte(d.text)); err != nil {
		return nil, err
	}
	root, err := hujson.Parse([]byte(d.text))
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if root.Value.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	return &node{Value: &root, start: root.StartOffset}, nil
}

func (n *node) children() (all []*node) {
	switch v := n.Value.Value.(type) {
	case *hujson.Object:
		for i, m := range v.Members {
			all = append(all, &node{&v.Members[i].Value, n, m.Name.StartOffset, m.Name.Value.(hujson.Literal).String()})
		}
	case *hujson.Array:
		for i, e := range v.Elements {
			all = append(all, &node{&v.Elements[i], n, e.StartOffset, ""})
		}
	}
	return all
}

// member returns nil if n has none of that name.
func (n *node) member(name string) *node {
	for _, child := range n.children() {
		if child.name == name {
			return child
		}
	}
	return nil
}

// text is empty unless n is a string.
func (n *node) text() string {
	if literal, ok := n.Value.Value.(hujson.Literal); ok && literal.Kind() == '"' {
		return literal.String()
	}
	return ""
}

// texts returns those of a list, which may be nil.
func (n *node) texts() (all []string) {
	if n == nil {
		return nil
	}
	for _, child := range n.children() {
		all = append(all, child.text())
	}
	return all
}

// find parses the document and follows path as far as it exists. Every step
// but the last must be an object, and the last of the given kind.
func (d *document) find(kind hujson.Kind, path ...string) (at *node, missing []string, err error) {
	if at, err = d.parseJSON(); err != nil {
		return nil, nil, err
	}
	for i, name := range path {
		next, want := at.member(name), hujson.Kind('{')
		if next == nil {
			return at, path[i:], nil
		}
		for _, other := range at.children() {
			if other.name == name && other.start != next.start {
				return nil, nil, fmt.Errorf("line %d: %q is there twice", d.line(other.start), name)
			}
		}
		if i == len(path)-1 {
			want = kind
		}
		if want != 0 && next.Value.Value.Kind() != want {
			return nil, nil, fmt.Errorf("line %d: the value of %q should begin with %c", d.line(next.start), name, want)
		}
		at = next
	}
	return at, nil, nil
}

// set gives the key at path a value, unless it has that value already.
func (d *document) set(value any, path ...string) error {
	at, missing, err := d.find(0, path...)
	if err != nil {
		return err
	}
	if missing != nil {
		d.insert(at, missing, value)
		return nil
	}
	var have, want any
	old := at.Clone()
	old.Standardize()
	_ = json.Unmarshal(old.Pack(), &have) // if it fails, the two differ
	_ = json.Unmarshal([]byte(jsonline.Of(value)), &want)
	if !reflect.DeepEqual(have, want) {
		d.splice(at.StartOffset, at.EndOffset, jsonline.Of(value))
	}
	return nil
}

func (d *document) setIfMissing(value any, path ...string) error {
	at, missing, err := d.find(0, path...)
	if missing != nil {
		d.insert(at, missing, value)
	}
	return err
}

// insert makes value the last child of in: an array's element if path is empty,
// and otherwise a member, nested as path says. It copies the layout around it.
func (d *document) insert(in *node, path []string, value any) {
	name := ""
	for i := len(path) - 1; i > 0; i-- {
		value = map[string]any{path[i]: value}
	}
	if len(path) > 0 {
		name = jsonline.Of(path[0]) + ": "
	}
	siblings, closer := in.children(), in.EndOffset-1
	end := len(strings.TrimRight(d.text[:closer], blank))
	indent, lead, tail := d.indentAt(in.start)+d.indentUnit(), "\n", ""
	var last *node
	if len(siblings) > 0 {
		last = siblings[len(siblings)-1]
		if last.AfterExtra != nil { // the file uses trailing commas
			tail = ","
		}
		if d.line(last.start) > d.line(in.StartOffset) {
			indent = d.indentAt(last.start)
		} else if d.line(last.EndOffset) == d.line(closer) {
			lead, indent = " ", ""
		}
	} else if d.line(end) == d.line(closer) {
		tail = "\n" + d.indentAt(in.start)
	}
	text := bytes.NewBufferString(jsonline.Of(value))
	if compact := text.Bytes(); lead == "\n" {
		text = new(bytes.Buffer)
		_ = json.Indent(text, compact, indent, d.indentUnit()) // it was just encoded
	}
	d.splice(end, end, lead+indent+name+text.String()+tail)
	if last != nil && last.AfterExtra == nil {
		d.splice(last.EndOffset, last.EndOffset, ",")
	}
}

// indentAt returns the indentation of the line that offset is on.
func (d *document) indentAt(offset int) string {
	line := d.text[strings.LastIndexByte(d.text[:offset], '\n')+1 : offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (d *document) indentUnit() string {
	for line := range strings.Lines(d.text) {
		if rest := strings.TrimLeft(line, " \t"); strings.HasPrefix(rest, `"`) {
			return cmp.Or(line[:len(line)-len(rest)], "  ")
		}
	}
	return "  "
}

// alone reports whether n is all that its parent holds, comments included.
func (d *document) alone(n *node) bool {
	return strings.Trim(d.text[n.parent.StartOffset+1:n.start]+d.text[n.EndOffset:n.parent.EndOffset-1], blank+",") == ""
}

// cut removes n, and whatever held nothing else. A file left as {} is left empty.
func (d *document) cut(n *node) {
	for n.parent.parent != nil && d.alone(n) {
		n = n.parent
	}
	if root := n.parent; d.alone(n) && strings.Trim(string(root.BeforeExtra)+string(root.AfterExtra), blank) == "" {
		d.splice(0, len(d.text), "")
		return
	}
	siblings := n.parent.children()
	start, end := len(strings.TrimRight(d.text[:n.start], blank)), n.EndOffset
	hasComma := n.AfterExtra != nil || n.start != siblings[len(siblings)-1].start
	if hasComma {
		comma := end + len(n.AfterExtra)
		d.splice(comma, comma+1, "")
	}
	before := d.text[strings.LastIndexByte(d.text[:start], '\n')+1 : start]
	if after, _, _ := strings.Cut(d.text[end:], "\n"); strings.Contains(before, "//") && strings.Trim(after, blank) != "" {
		start = n.start // or what follows could land in a comment
	}
	d.splice(start, end, "")
	if !hasComma && len(siblings) > 1 {
		previous := siblings[len(siblings)-2]
		comma := previous.EndOffset + len(previous.AfterExtra)
		d.splice(comma, comma+1, "")
	}
}
