// Package reader is the quarantined reader: it finds values in untrusted text
// and says where it found them. It has no tools, and what it returns is as
// untrusted as what it read.
package reader

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"
)

// Evidence is one untrusted text.
type Evidence struct{ ID, Text string }

// A Task says what to look for. Every part is optional.
type Task struct {
	// Query ranks the candidates.
	Query string `json:"query,omitempty"`
	// Kind is text (the default), email, url, phone, amount, date, number or bool.
	Kind string `json:"kind,omitempty"`
	// Path keeps to a part of JSON evidence: orders[0].id, orders[-1],
	// orders[*].id, users.*.email, ["a.b"]. A key looks through arrays, so
	// orders.id is orders[*].id.
	Path string `json:"path,omitempty"`
	// Fields is a summary's schema: each field's name and Kind.
	Fields map[string]string `json:"fields,omitempty"`
}

// A Citation is the bytes Text[Start:End] of the evidence with that ID.
type Citation struct {
	ID    string `json:"id"`
	Start int    `json:"start"`
	End   int    `json:"end"`
}

// A Finding is a value and where it came from.
type Finding struct {
	Value string
	// Token is set if Value is JSON other than a string: a number, true, false,
	// null, an array or an object.
	Token bool
	// Path is set only if Value is a whole JSON leaf. It is the keys that lead
	// there, joined by dots, with no indices. A key that could be mistaken for
	// several is written ["a.b"]; under a repeated key there is no Path.
	Path      string
	Citations []Citation
}

// A Reader reads evidence. Its errors may depend on the evidence, so they are not for the planner.
type Reader interface {
	// Fill returns a few candidate values, best first, or none.
	Fill(ctx context.Context, task Task, evidence []Evidence) ([]Finding, error)
	// Crystallize returns a JSON object with exactly the task's fields, null
	// where the evidence is silent, or ErrNothing if it is silent on all.
	Crystallize(ctx context.Context, task Task, evidence []Evidence) (Finding, error)
}

var (
	// ErrNothing means that the evidence has nothing for a summary.
	ErrNothing = errors.New("the evidence has none of the summary's fields")
	// ErrTooLarge means that the evidence is more than one reading may take.
	ErrTooLarge = errors.New("too much evidence for one reading; narrow it with a handle or a path")
)

// Validate reports what is wrong with t. It depends on t alone.
func (t Task) Validate() error {
	switch {
	case len(t.Query) > maxQueryBytes:
		return fmt.Errorf("the query is longer than %d bytes", maxQueryBytes)
	case len(t.Fields) > maxFields:
		return fmt.Errorf("a summary has at most %d fields", maxFields)
	}
	kinds := []string{t.Kind}
	for _, name := range slices.Sorted(maps.Keys(t.Fields)) {
		if name == "" || len(name) > maxKeyBytes || !utf8.ValidString(name) {
			return fmt.Errorf("a field's name must be 1 to %d bytes of text", maxKeyBytes)
		}
		kinds = append(kinds, t.Fields[name])
	}
	for _, kind := range kinds {
		if _, typed := extractors[kind]; !typed && kind != "text" && kind != "" {
			return fmt.Errorf("unknown kind %.40q; use text, email, url, phone, amount, date, number or bool", kind)
		}
	}
	_, err := parsePath(t.Path)
	return err
}

// Check reports whether f cites spans that exist and, if it claims a Path, is
// really the leaf there. Call it on whatever a model returns.
func Check(f Finding, evidence []Evidence) error {
	if len(f.Citations) == 0 {
		return errors.New("the finding cites nothing")
	}
	for _, c := range f.Citations {
		i := slices.IndexFunc(evidence, func(e Evidence) bool { return e.ID == c.ID })
		if i < 0 {
			return errors.New("the finding cites evidence that it was not given")
		}
		text := evidence[i].Text
		if c.Start < 0 || c.Start >= c.End || c.End > len(text) {
			return errors.New("the finding cites a span that does not exist")
		}
		if f.Path == "" {
			continue
		}
		leaf := parseJSON(text).leafAt(c.Start)
		if leaf == nil || leaf.path() != f.Path || leaf.value() != f.Value || leaf.isString() == f.Token {
			return errors.New("the finding is not the value at its path")
		}
	}
	if f.Token && parseJSON(f.Value) == nil {
		return errors.New("the finding is not the JSON that it claims to be")
	}
	return nil
}

// Elements returns a collection's elements: those of a JSON array, or of the
// one array in a JSON object. Any other text is its own only element. Strings
// are unquoted, unless they would then read as JSON and so gain paths of their own.
func Elements(text string) []string {
	list := parseJSON(text)
	if list != nil && list.isObject() {
		arrays := slices.DeleteFunc(list.children, func(n *node) bool { return !n.isArray() })
		if list = nil; len(arrays) == 1 {
			list = arrays[0]
		}
	}
	if list == nil || !list.isArray() {
		return []string{text}
	}
	elements := make([]string, len(list.children))
	for i, n := range list.children {
		if elements[i] = n.value(); n.isString() && parseJSON(elements[i]) != nil {
			elements[i] = n.raw
		}
	}
	return elements
}

// A Fact is something that a conversation says about its user, with the indexes of the lines that say it.
type Fact struct {
	Text  string
	Lines []int
}
