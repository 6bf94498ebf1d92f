package mcp

import (
	"bytes"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A handle is "witan:handle:" and 1 to 20 digits.
const shortestHandle, longestHandle = 14, 33

var handleSchema = schema{"type": "string", "pattern": "^witan:handle:[0-9]+$"}

// admitHandles lets a handle stand for any number, flag or constrained string
// in a tool's arguments, however deep. Hosts that check arguments against the
// schema would otherwise refuse it.
func admitHandles(text json.RawMessage) json.RawMessage {
	var root schema
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&root) != nil || root == nil {
		return json.RawMessage(`{"type":"object"}`)
	}
	// Every change waits until all are known, since each would move what references name.
	s := survey{root: root, refs: refsIn(root, nil), known: map[string]takes{}}
	slices.Sort(s.refs)
	s.visit(root, "#", false)
	if len(s.narrow) == 0 {
		return text
	}
	for _, node := range s.narrow {
		widen(node)
	}
	return mustJSON(root)
}

// widen makes a handle one of node's choices.
func widen(node schema) {
	if isChoice(node) {
		node["anyOf"] = append(node["anyOf"].([]any), handleSchema)
		return
	}
	constraints := maps.Clone(node)
	maps.DeleteFunc(constraints, func(keyword string, _ any) bool { return describes(keyword) })
	maps.DeleteFunc(node, func(keyword string, _ any) bool { return !describes(keyword) })
	node["anyOf"] = []any{constraints, handleSchema}
}

// describes reports whether a keyword only informs. Hosts and models look for those at a parameter's top.
func describes(keyword string) bool {
	return slices.Contains([]string{"description", "title", "default", "examples", "deprecated"}, keyword)
}

// isChoice reports whether anyOf is node's only constraint.
func isChoice(node schema) bool {
	for keyword := range node {
		if keyword != "anyOf" && !describes(keyword) {
			return false
		}
	}
	_, ok := node["anyOf"].([]any)
	return ok
}

// survey finds the parts of one schema that must be widened.
type survey struct {
	root   schema
	refs   []string         // every reference, sorted
	known  map[string]takes // by reference
	narrow []schema         // what it found
}

// subschemas are the keywords to look under. Widening under "not" or "if" would narrow the whole.
var subschemas = map[string]struct {
	named bool // it holds schemas by name, and not one or a list
	inner bool // they describe a member or an element, and not the same value
}{
	"properties": {true, true}, "patternProperties": {true, true},
	"additionalProperties": {inner: true}, "unevaluatedProperties": {inner: true},
	"items": {inner: true}, "prefixItems": {inner: true}, "additionalItems": {inner: true}, "unevaluatedItems": {inner: true},
	"$defs": {named: true}, "definitions": {named: true}, "dependentSchemas": {named: true},
	"anyOf": {}, "oneOf": {}, "allOf": {}, "then": {}, "else": {},
}

var (
	escapeKey   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapeKey = strings.NewReplacer("~0", "~", "~1", "/")
)

// visit surveys v, which stands at a JSON pointer. With whole, v is all that
// describes some value, and so the place to admit a handle for it.
func (s *survey) visit(v any, at string, whole bool) {
	switch node := v.(type) {
	case []any:
		for i, element := range node {
			s.visit(element, at+"/"+strconv.Itoa(i), whole)
		}
	case schema:
		if whole && s.needsHandle(node, at) {
			s.narrow = append(s.narrow, node)
		}
		for keyword, child := range node {
			if kind, ok := subschemas[keyword]; kind.named {
				members, _ := child.(schema)
				for name, member := range members {
					s.visit(member, at+"/"+keyword+"/"+escapeKey.Replace(name), kind.inner)
				}
			} else if ok {
				s.visit(child, at+"/"+keyword, kind.inner)
			}
		}
	}
}

func (s *survey) needsHandle(node schema, at string) bool {
	// A constant is no secret from the planner, and often tells the choices of a oneOf apart.
	if _, constant := node["const"]; constant {
		return false
	}
	if node["x-mcp-header"] != nil { // which may not stand beside or inside an anyOf
		return false
	}
	if t := s.takes(node); t.handle || !t.scalar {
		return false
	}
	// Nor may anything move that a reference names.
	i, _ := slices.BinarySearch(s.refs, at+"/")
	return isChoice(node) || i == len(s.refs) || !strings.HasPrefix(s.refs[i], at+"/")
}

// takes is what a schema accepts.
type takes struct {
	scalar bool // perhaps some string, number or flag
	handle bool // surely every handle
}

func (t takes) and(u takes) takes { return takes{t.scalar && u.scalar, t.handle && u.handle} }
func (t takes) or(u takes) takes  { return takes{t.scalar || u.scalar, t.handle || u.handle} }

func (s *survey) takes(v any) takes {
	node, ok := v.(schema)
	if !ok {
		return takes{v == true, v == true}
	}
	t := takes{true, true}
	for keyword, value := range node {
		list, _ := value.([]any)
		switch keyword {
		case "type":
			is := func(name string) bool { return value == name || slices.Contains(list, any(name)) }
			t = t.and(takes{is("string") || is("number") || is("integer") || is("boolean"), is("string")})
		case "enum", "const", "pattern", "format", "not", "if":
			t.handle = false
		case "minLength":
			t.handle = t.handle && number(value) <= shortestHandle
		case "maxLength":
			t.handle = t.handle && number(value) >= longestHandle
		case "$ref":
			t = t.and(s.follow(pointer(value)))
		case "allOf":
			for _, part := range list {
				t = t.and(s.takes(part))
			}
		case "anyOf", "oneOf":
			var some takes
			for _, choice := range list {
				some = some.or(s.takes(choice))
			}
			some.handle = some.handle && keyword == "anyOf" // a oneOf refuses what fits twice
			t = t.and(some)
		}
	}
	return t
}

// follow looks at each reference's target once, since they may loop or multiply.
func (s *survey) follow(ref string) takes {
	if t, ok := s.known[ref]; ok {
		return t
	}
	s.known[ref] = takes{}
	t := takes{scalar: true} // of an anchor or another document, nothing is known
	if target := s.lookUp(ref); target != nil {
		t = s.takes(target)
	}
	s.known[ref] = t
	return t
}

func (s *survey) lookUp(ref string) any {
	var v any = schema{"#": s.root}
	for key := range strings.SplitSeq(ref, "/") {
		list, _ := v.([]any)
		members, _ := v.(schema)
		if i, err := strconv.Atoi(key); err == nil && 0 <= i && i < len(list) {
			v = list[i]
		} else {
			v = members[unescapeKey.Replace(key)]
		}
	}
	return v
}

// refsIn appends the references in v to refs.
func refsIn(v any, refs []string) []string {
	switch v := v.(type) {
	case []any:
		for _, element := range v {
			refs = refsIn(element, refs)
		}
	case schema:
		for key, member := range v {
			if refs = refsIn(member, refs); key == "$ref" {
				refs = append(refs, pointer(member))
			}
		}
	}
	return refs
}

// pointer is a reference without its percent-encoding, or "" if it is malformed.
func pointer(ref any) string {
	text, _ := ref.(string)
	text, _ = url.PathUnescape(text)
	return text
}

func number(v any) float64 {
	n, _ := v.(json.Number)
	f, _ := n.Float64() // a bound that is no number counts as 0
	return f
}
