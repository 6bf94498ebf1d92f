package reader

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/witan/witan/internal/lazy"
)

// A step goes from a JSON value to some of its children.
type step struct {
	key      string
	index    int
	indexed  bool // the key is a number, so it can pick from an array
	wildcard bool
}

var stepSyntax = lazy.Regexp(`^(?:\.([^.\[\]]+)|\.?\[(\*?|-?\d+|"(?:[^"\\]|\\.)*"|'[^']*')\])`)

func parsePath(path string) ([]step, error) {
	if len(path) > maxPathBytes {
		return nil, fmt.Errorf("the path is longer than %d bytes", maxPathBytes)
	}
	rest := "." + path
	switch {
	case path == "" || path == "$" || path == ".":
		return nil, nil
	case strings.HasPrefix(path, "$.") || strings.HasPrefix(path, "$["):
		rest = path[1:]
	case path[0] == '.':
		rest = path
	}
	var steps []step
	for rest != "" {
		m := stepSyntax.FindStringSubmatch(rest)
		if m == nil {
			return nil, fmt.Errorf("cannot read the path at %q; write it like orders[0].items[*].name", rest)
		}
		s := step{key: m[1] + m[2]}
		var err error
		switch {
		case s.key == "*" || s.key == "":
			s.wildcard = true
		case strings.HasPrefix(m[2], `'`):
			s.key = s.key[1 : len(s.key)-1]
		case strings.HasPrefix(m[2], `"`):
			if s.key, err = strconv.Unquote(s.key); err != nil {
				return nil, fmt.Errorf("cannot read the path's key %s: %w", m[2], err)
			}
		default:
			s.index, err = strconv.Atoi(s.key)
			s.indexed = err == nil
		}
		steps, rest = append(steps, s), rest[len(m[0]):]
	}
	return steps, nil
}

// follow calls visit on each value that steps lead to, in the order of the text.
func follow(n *node, steps []step, visit func(*node)) {
	if len(steps) == 0 {
		visit(n)
		return
	}
	s := steps[0]
	for i, child := range n.children {
		switch {
		case s.wildcard, n.isObject() && child.key == s.key,
			n.isArray() && s.indexed && (i == s.index || i == len(n.children)+s.index):
			follow(child, steps[1:], visit)
		case n.isArray() && !s.indexed:
			follow(child, steps, visit)
		}
	}
}
