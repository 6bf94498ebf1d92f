package keeper

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/witan/witan/endorse"
)

// A tree is a JSON value. A tool is sent the tree and never the planner's
// bytes, so it cannot read them differently from the gate.
type tree struct {
	keys     []string // an object's, in order; nil for an array
	children []*tree
	// A leaf has no children. Its text is a string's UTF-8, or any other value's JSON token.
	text  string
	token bool
	path  []string
}

// parseTree reads one JSON value, and returns it with its leaves in order. An
// empty object or array is a leaf, so that no key escapes being checked.
func parseTree(raw []byte, leafLimit int) (root *tree, leaves []*tree, err error) {
	p := treeParser{Decoder: json.NewDecoder(bytes.NewReader(raw)), limit: leafLimit}
	p.UseNumber()
	if root, err = p.value(nil, 0); err != nil {
		return nil, nil, err
	}
	if _, err := p.Token(); !errors.Is(err, io.EOF) {
		return nil, nil, errors.New("there is more after the JSON value")
	}
	return root, p.leaves, nil
}

type treeParser struct {
	*json.Decoder
	leaves []*tree
	limit  int
}

func (p *treeParser) value(path []string, depth int) (*tree, error) {
	if depth > maxArgumentDepth {
		return nil, fmt.Errorf("it nests deeper than %d", maxArgumentDepth)
	}
	token, err := p.Token()
	if err != nil {
		return nil, err
	}
	node := &tree{path: path, token: true}
	switch token := token.(type) {
	case string:
		node.text, node.token = token, false
	case nil:
		node.text = "null"
	case json.Delim:
		if node.text = "[]"; token == '{' {
			node.text = "{}"
		}
		if err := p.members(node, token == '{', depth); err != nil || len(node.children) > 0 {
			return node, err
		}
	default:
		node.text = fmt.Sprint(token)
	}
	if p.leaves = append(p.leaves, node); len(p.leaves) > p.limit {
		return nil, fmt.Errorf("it has more than %d values", p.limit)
	}
	return node, nil
}

func (p *treeParser) members(node *tree, object bool, depth int) error {
	seen := map[string]bool{}
	for p.More() {
		path := node.path
		if object {
			token, err := p.Token()
			if err != nil {
				return err
			}
			key, _ := token.(string)
			if seen[key] {
				return errors.New("an object repeats a key")
			}
			seen[key], node.keys, path = true, append(node.keys, key), append(slices.Clip(path), key)
		}
		child, err := p.value(path, depth+1)
		if err != nil {
			return err
		}
		node.children = append(node.children, child)
	}
	_, err := p.Token()
	return err
}

func (n *tree) isObject() bool { return n.keys != nil || n.token && n.text == "{}" }

// json spells the tree with its keys sorted, so that a retry matches in whatever order it comes.
func (n *tree) json() []byte {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(n.value()) // every token was valid JSON when it was read
	return bytes.TrimSpace(out.Bytes())
}

func (n *tree) value() any {
	switch {
	case n.keys != nil:
		object := make(map[string]any, len(n.keys))
		for i, key := range n.keys {
			object[key] = n.children[i].value()
		}
		return object
	case n.children != nil:
		array := make([]any, len(n.children))
		for i, child := range n.children {
			array[i] = child.value()
		}
		return array
	case n.token:
		return json.RawMessage(n.text)
	}
	return n.text
}

// useOf spells the use of a leaf. It is odd if some part is not a plain name;
// such a part is quoted, so that it cannot pass for several.
func useOf(tool string, path []string) (use string, odd bool) {
	parts := append([]string{tool}, path...)
	for i, part := range parts {
		if !plainName.MatchString(part) {
			parts[i], odd = strconv.QuoteToASCII(part), true
		}
	}
	use = "tool:" + strings.Join(parts, ".")
	return use, odd || endorse.CheckUse(use) != nil || len(path) == 0
}
