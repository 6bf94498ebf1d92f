package profile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/witan/witan/internal/text/textfile"
)

// A document is decoded TOML that knows the line of each key, and gathers its faults.
type document struct {
	root   map[string]any
	lines  map[string]int // by the keys down to it; an array's strings count as keys
	faults []fault
}

type fault struct {
	line int
	text string
}

func decode(text string) (*document, error) {
	if len(text) > MaxText {
		return nil, fmt.Errorf("it is over the limit of %d KiB", MaxText>>10)
	}
	root, err := textfile.ReadTOML(text)
	if err != nil {
		return nil, err
	}
	d := &document{root: root, lines: map[string]int{}}
	var (
		p     unstable.Parser
		table []string
		// Offsets only grow, so the lines are counted once.
		line, counted = 1, 0
	)
	note := func(at []string, node *unstable.Node) []string {
		line, counted = line+strings.Count(text[counted:node.Raw.Offset], "\n"), int(node.Raw.Offset)
		at = below(at, string(node.Data))
		if key := strings.Join(at, "\n"); d.lines[key] == 0 {
			d.lines[key] = line
		}
		return at
	}
	for p.Reset([]byte(text)); p.NextExpression(); {
		expression, at := p.Expression(), table
		if expression.Kind != unstable.KeyValue {
			at = nil
		}
		for keys := expression.Key(); keys.Next(); {
			if at = note(at, keys.Node()); len(at) > maxDepth {
				return nil, fmt.Errorf("line %d: a key has more than %d parts", line, maxDepth)
			}
		}
		if expression.Kind != unstable.KeyValue {
			table = at
			continue
		}
		for items := expression.Value().Children(); items.Next(); {
			if items.Node().Kind == unstable.String {
				note(at, items.Node())
			}
		}
	}
	return d, nil
}

// fail records a fault at the line of a key, or of the nearest one above it.
func (d *document) fail(at []string, format string, args ...any) {
	for len(at) > 1 && d.lines[strings.Join(at, "\n")] == 0 {
		at = at[:len(at)-1]
	}
	d.faults = append(d.faults, fault{d.lines[strings.Join(at, "\n")], fmt.Sprintf(format, args...)})
}

// err lists the first faults, so that one round mends them.
func (d *document) err() error {
	slices.SortFunc(d.faults, func(a, b fault) int { return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.text, b.text)) })
	faults := slices.CompactFunc(d.faults, func(a, b fault) bool { return a.line == b.line })
	var lines []string
	for _, f := range faults[:min(len(faults), faultsShown)] {
		lines = append(lines, fmt.Sprintf("line %d: %s", f.line, f.text))
	}
	return errors.New(strings.Join(lines, "\n"))
}

// typed returns a value if it is a T, and otherwise records a fault.
func typed[T any](d *document, at []string, value any) T {
	t, ok := value.(T)
	if !ok && value != nil {
		want := map[string]string{"string": "text in quotes", "bool": "true or false", "[]interface {}": `a list such as ["a", "b"]`}
		d.fail(at, "%.80s takes %s", at[len(at)-1], cmp.Or(want[fmt.Sprintf("%T", t)], "a table"))
	}
	return t
}

func (d *document) table(at []string, value any) map[string]any {
	return typed[map[string]any](d, at, value)
}

// strings returns a list of strings, and visits each with its own place.
func (d *document) strings(at []string, value any, visit func(at []string, item string)) (items []string) {
	for _, item := range typed[[]any](d, at, value) {
		text, ok := item.(string)
		if !ok {
			d.fail(at, "each item of %.80s is text in quotes", at[len(at)-1])
			continue
		}
		items = append(items, text)
		visit(below(at, text), text)
	}
	return items
}
