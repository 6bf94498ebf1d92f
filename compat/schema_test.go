package compat

import (
	"path"
	"slices"
	"strings"
)

// schema is the part of JSON Schema that names fields.
type schema struct {
	Ref        string `json:"$ref"`
	AnyOf      []*schema
	Type       any // a name, or a name and "null"
	Enum       []any
	Items      *schema
	Properties map[string]*schema
	Required   []string
}

func (s *schema) kind() any {
	if names, ok := s.Type.([]any); ok {
		return names[0]
	} else if s.Type == nil {
		return "any"
	}
	return s.Type
}

// schemaWalk spells schemas out, since their names are those of Go types and may change.
type schemaWalk struct {
	facts facts
	named map[string]*schema
	above []*schema
}

// enter resolves s. It returns nil if s is inside itself.
func (w *schemaWalk) enter(s *schema) *schema {
	if len(s.AnyOf) > 0 {
		s = s.AnyOf[0] // the other is null
	}
	if s.Ref != "" {
		s = w.named[path.Base(s.Ref)]
	}
	if slices.Contains(w.above, s) {
		return nil
	}
	w.above = append(w.above, s)
	return s
}

// describe adds the values that s names, and returns its own line.
func (w schemaWalk) describe(at string, s *schema) string {
	at = strings.TrimSpace(at)
	for _, value := range s.Enum {
		if value != nil {
			w.facts.add("%s may be %v", at, value)
		}
	}
	return at + " " + s.kind().(string)
}

func (w schemaWalk) input(owner, at string, s *schema, required bool) {
	if s = w.enter(s); s == nil {
		return
	}
	line := w.facts.input(owner, w.describe(at, s), required)
	if s.Items != nil {
		w.input(line, at+"[]", s.Items, false)
	}
	for name, field := range s.Properties {
		w.input(line, at+"."+name, field, slices.Contains(s.Required, name))
	}
}

func (w schemaWalk) output(at string, s *schema, optional bool) {
	if s = w.enter(s); s == nil {
		return
	}
	w.facts.output(w.describe(at, s), optional)
	if s.Items != nil {
		w.output(at+"[]", s.Items, false)
	}
	for name, field := range s.Properties {
		w.output(at+"."+name, field, !slices.Contains(s.Required, name))
	}
}
