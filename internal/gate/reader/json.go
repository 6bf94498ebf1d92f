package reader

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// A node is a JSON value that knows its place in the text, which citations need
// and encoding/json does not tell.
type node struct {
	raw      string
	start    int
	parent   *node
	key      string // if the parent is an object
	repeated bool   // a sibling has the same key, and parsers disagree on which counts
	children []*node
}

func (n *node) isObject() bool { return n.raw[0] == '{' }
func (n *node) isArray() bool  { return n.raw[0] == '[' }
func (n *node) isString() bool { return n.raw[0] == '"' }
func (n *node) isLeaf() bool   { return !n.isObject() && !n.isArray() }

// value returns a string's contents, or any other value as it was written.
func (n *node) value() string {
	if n.isString() {
		return unquote(n.raw)
	}
	return n.raw
}

func unquote(raw string) (s string) {
	if !strings.Contains(raw, `\`) {
		return raw[1 : len(raw)-1]
	}
	_ = json.Unmarshal([]byte(raw), &s) // parseJSON has validated it
	return s
}

// path returns the keys that lead to n, or "" if they do not identify it.
func (n *node) path() string {
	var path string
	for ; n.parent != nil; n = n.parent {
		switch {
		case n.repeated || len(n.key) > maxKeyBytes:
			return ""
		case n.parent.isArray():
		case n.key == "" || strings.ContainsAny(n.key, `.[]*$"`):
			path = "[" + strconv.Quote(n.key) + "]" + path
		default:
			path = "." + n.key + path
		}
	}
	return strings.TrimPrefix(path, ".")
}

// leafAt returns the leaf that holds the byte at offset, or nil. n may be nil.
func (n *node) leafAt(offset int) *node {
	if n == nil || offset < n.start || offset >= n.start+len(n.raw) {
		return nil
	}
	if n.isLeaf() {
		return n
	}
	for _, child := range n.children {
		if leaf := child.leafAt(offset); leaf != nil {
			return leaf
		}
	}
	return nil
}

// offsetOf returns where in the text the byte n.value()[i] was written.
func (n *node) offsetOf(i int) int {
	if !n.isString() {
		return n.start + i
	}
	escaped := func(at int) rune {
		if !strings.HasPrefix(n.raw[at:], `\u`) {
			return 0
		}
		r, _ := strconv.ParseUint(n.raw[at+2:at+6], 16, 16)
		return rune(r)
	}
	at := 1
	for i > 0 {
		written, decoded := 1, 1
		if strings.HasPrefix(n.raw[at:], `\u`) {
			r := escaped(at)
			if written = 6; utf16.IsSurrogate(r) {
				if r = utf16.DecodeRune(r, escaped(at+6)); r != utf8.RuneError {
					written = 12
				}
			}
			decoded = utf8.RuneLen(r)
		} else if n.raw[at] == '\\' {
			written = 2
		}
		at, i = at+written, i-decoded
	}
	return n.start + at
}

// parseJSON returns nil unless text is one JSON value within the limits.
func parseJSON(text string) *node {
	if len(text) > maxEvidenceBytes || !json.Valid([]byte(text)) || !utf8.ValidString(text) {
		return nil
	}
	p := parser{text: text}
	return p.value(0)
}

// A parser walks text that is known to be valid.
type parser struct {
	text  string
	at    int
	nodes int
}

// next moves to the next value, key or closing bracket and returns its first byte.
func (p *parser) next() byte {
	p.at = len(p.text) - len(strings.TrimLeft(p.text[p.at:], " \t\r\n,:"))
	return p.text[p.at]
}

func (p *parser) string() (raw string) {
	start := p.at
	for p.at++; p.text[p.at] != '"'; p.at++ {
		if p.text[p.at] == '\\' {
			p.at++
		}
	}
	p.at++
	return p.text[start:p.at]
}

func (p *parser) value(depth int) *node {
	if p.nodes++; depth > maxDepth || p.nodes > maxRegions {
		return nil
	}
	first := p.next()
	n := &node{start: p.at}
	switch first {
	case '"':
		p.string()
	case '{', '[':
		seen := map[string]*node{}
		for p.at++; p.next() != '}' && p.next() != ']'; {
			var key string
			if first == '{' {
				key = unquote(p.string())
			}
			child := p.value(depth + 1)
			if child == nil {
				return nil
			}
			child.parent, child.key, n.children = n, key, append(n.children, child)
			if twin := seen[key]; twin != nil {
				twin.repeated, child.repeated = true, true
			} else if first == '{' {
				seen[key] = child
			}
		}
		p.at++
	default:
		p.at = len(p.text) - len(strings.TrimLeft(p.text[p.at:], "0123456789+-.Etruefalsn"))
	}
	n.raw = p.text[n.start:p.at]
	return n
}
