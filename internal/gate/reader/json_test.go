package reader

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func decoded(text string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // parseJSON has validated it
	return value
}

// rebuilt is what encoding/json should make of n, from its leaves alone.
func rebuilt(n *node) any {
	object, array := map[string]any{}, []any{}
	for _, child := range n.children {
		value := rebuilt(child)
		object[child.key], array = value, append(array, value)
	}
	switch {
	case n.isObject():
		return object
	case n.isArray():
		return array
	case n.isString():
		return n.value()
	}
	return decoded(n.raw)
}

func FuzzJSONIsReadAsTheLibraryReadsIt(f *testing.F) {
	f.Add(orders)
	f.Add(`{"a.b":[{"":"\ud83d\ude00\ud83d"}], "a":1, "a":[true,null,-1E+3], "$":{"*":"\n","'":0}}`)
	f.Fuzz(func(t *testing.T, text string) {
		root := parseJSON(text)
		if root == nil {
			return
		}
		if got, want := rebuilt(root), decoded(text); !reflect.DeepEqual(got, want) {
			t.Fatalf("read %#v, want %#v", got, want)
		}
		// The path that a finding reports leads back to its leaf.
		for offset := range text {
			leaf := root.leafAt(offset)
			if leaf == nil || leaf.start != offset || leaf.path() == "" || len(leaf.path()) > maxPathBytes {
				continue
			}
			steps, err := parsePath(leaf.path())
			found := false
			follow(root, steps, func(n *node) { found = found || n.leafAt(offset) == leaf })
			if err != nil || !found {
				t.Fatalf("%q does not lead to %s: %v", leaf.path(), leaf.raw, err)
			}
			if leaf.isString() && leaf.offsetOf(len(leaf.value())) != leaf.start+len(leaf.raw)-1 {
				t.Fatalf("the end of %s is misplaced", leaf.raw)
			}
		}
	})
}
