// Package jsonshape refuses JSON that would swell when decoded. A limit on bytes
// does not do that: "{}," is three bytes of text and some fifty of memory.
package jsonshape

import (
	"bytes"
	"fmt"
)

// Limits bound a document. Depth is required, and the others are no bound if zero.
type Limits struct {
	// Depth is how far objects and arrays may nest.
	Depth int
	// Width is the most members of one object or array, and Values of all of them together.
	Width, Values int
}

// Check reads text once, without decoding it. It allows comments, and leaves
// all else that is malformed to the decoder.
func (l Limits) Check(text []byte) error {
	var (
		widths = make([]int, 0, 16) // of the open objects and arrays
		values int
		awaits bool // a member may begin here
	)
	for i := 0; i < len(text); i++ {
		c := text[i]
		switch {
		case c <= ' ':
			continue
		case c == '/':
			i += commentEnd(text[i:])
			continue
		case c == ']' || c == '}':
			widths = widths[:max(len(widths)-1, 0)]
		case awaits:
			last := len(widths) - 1
			if widths[last]++; l.Width > 0 && widths[last] > l.Width {
				return fmt.Errorf("it has more than %d values in one list or object", l.Width)
			}
			if values++; l.Values > 0 && values > l.Values {
				return fmt.Errorf("it has more than %d values", l.Values)
			}
		}
		switch c {
		case '"':
			i += stringEnd(text[i:])
		case '[', '{':
			if widths = append(widths, 0); len(widths) > l.Depth {
				return fmt.Errorf("it is nested more than %d deep", l.Depth)
			}
		}
		awaits = c == '[' || c == '{' || c == ',' && len(widths) > 0
	}
	return nil
}

// stringEnd returns the offset of the quote that closes the one with which text begins.
func stringEnd(text []byte) int {
	i := 1
	for ; i < len(text) && text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i
}

// commentEnd returns the offset of the last byte of the comment with which text begins, if it does.
func commentEnd(text []byte) int {
	var closing string
	switch {
	case bytes.HasPrefix(text, []byte("//")):
		closing = "\n"
	case bytes.HasPrefix(text, []byte("/*")):
		closing = "*/"
	default:
		return 0
	}
	inside, _, _ := bytes.Cut(text[2:], []byte(closing))
	return 1 + len(inside) + len(closing)
}
