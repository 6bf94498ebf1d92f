package wrap

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
)

// Rules are the owner's word on a server's tools, which they name as the server
// does. The server's own hints, such as readOnlyHint, count for nothing.
type Rules struct {
	Only   []string `json:"only,omitempty" doc:"The tools to wrap; by default all."`
	Prefix string   `json:"prefix,omitempty" doc:"Put before each tool's name."`
	Safe   []string `json:"safe,omitempty" doc:"TOOL or TOOL.PARAM: what needs no review."`
	High   []string `json:"high,omitempty" doc:"The high-impact tools."`
	Trust  []string `json:"trust,omitempty" doc:"TOOL.FIELD=KIND or TOOL.FIELD=A|B: output that a planner may read."`
}

// Pinned is a tool with the rules on it.
type Pinned struct {
	Tool
	// As is its name for planners and in uses, where a dot would start a parameter.
	As         string            `json:"as"`
	Safe       bool              `json:"safe,omitempty"`
	SafeParams []string          `json:"safe_params,omitempty"`
	High       bool              `json:"high,omitempty"`
	Trust      []gate.OutputRule `json:"trust,omitempty"`
	Profile    gate.Profile      `json:"profile,omitzero"`
}

// Apply returns the tools to wrap, and those that cannot be. A rule that matches
// nothing is an error: a mistyped High would leave a payment tool ordinary.
// Stored are the tools as they were last wrapped, if they were.
func (r Rules) Apply(l Listing, stored ...Pinned) (tools []Pinned, refused []Refusal, err error) {
	wanted := func(name string) bool { return len(r.Only) == 0 || slices.Contains(r.Only, name) }
	refused = slices.DeleteFunc(slices.Clone(l.Refused), func(t Refusal) bool { return !wanted(t.Name) })
	for _, tool := range l.Tools {
		if wanted(tool.Name) {
			tools = append(tools, Pinned{Tool: tool})
		}
	}
	if notInName.MatchString(r.Prefix) {
		return nil, nil, fmt.Errorf("the prefix %.80q may hold only letters, digits, _ and -", r.Prefix)
	}
	nameTools(tools, r.Prefix, stored)
	if len(tools) == 0 && len(refused) > 0 {
		return nil, nil, fmt.Errorf("none of its tools can be used; %q, for one: %s", refused[0].Name, refused[0].Why)
	} else if len(l.Tools) == 0 {
		return nil, nil, errors.New("it offers no tools")
	}
	for _, kind := range []struct {
		name  string
		rules []string
		apply func(tool *Pinned, rest string) error
	}{
		{"only", r.Only, func(_ *Pinned, rest string) error { return wholeTool(rest) }},
		{"safe", r.Safe, (*Pinned).markSafe},
		{"high", r.High, (*Pinned).markHigh},
		{"trust", r.Trust, (*Pinned).trust},
	} {
		for _, rule := range kind.rules {
			tool, rest := find(tools, rule)
			if tool == nil {
				err = noSuchTool(l, rule)
			} else {
				err = kind.apply(tool, rest)
			}
			if err != nil {
				return nil, nil, fmt.Errorf("%s %q: %w", kind.name, rule, err)
			}
		}
	}
	return tools, refused, nil
}

// find returns the tool with the longest name that begins rule, and what follows its dot.
func find(tools []Pinned, rule string) (found *Pinned, rest string) {
	for i, tool := range tools {
		after, ok := strings.CutPrefix(rule, tool.Name+".")
		if rule == tool.Name {
			return &tools[i], ""
		} else if ok && after != "" && (found == nil || len(after) < len(rest)) {
			found, rest = &tools[i], after
		}
	}
	return found, rest
}

func noSuchTool(l Listing, rule string) error {
	for _, refused := range l.Refused {
		if strings.HasPrefix(rule+".", refused.Name+".") {
			return fmt.Errorf("that tool is left out: %s; add the server without this rule", refused.Why)
		}
	}
	var names []string
	for _, tool := range l.Tools {
		names = append(names, tool.Name)
	}
	return fmt.Errorf("no such tool is being wrapped; the server's usable tools are: %s", strings.Join(names, ", "))
}

func wholeTool(rest string) error {
	if rest != "" {
		return errors.New("this applies to a whole tool")
	}
	return nil
}

func (p *Pinned) markSafe(parameter string) error {
	if parameter == "" {
		p.Safe = true
		return nil
	}
	var schema struct{ Properties map[string]json.RawMessage }
	_ = json.Unmarshal(p.Schema, &schema) // it was checked when listed
	if first, _, _ := strings.Cut(parameter, "."); len(schema.Properties) > 0 && schema.Properties[first] == nil {
		return fmt.Errorf("the tool has no such parameter; it has %q", slices.Sorted(maps.Keys(schema.Properties)))
	}
	p.SafeParams = append(p.SafeParams, parameter)
	return nil
}

func (p *Pinned) markHigh(rest string) error {
	if p.High = true; p.Safe {
		return errors.New("a tool cannot be both safe and high-impact")
	}
	return wholeTool(rest)
}

func (p *Pinned) trust(rest string) error {
	path, allowed, ok := strings.Cut(rest, "=")
	rule := gate.OutputRule{Path: path, Kind: allowed}
	if !ok {
		return errors.New("write TOOL.FIELD=KIND or TOOL.FIELD=A|B")
	} else if strings.Contains(allowed, "|") {
		rule.Kind, rule.Values = "", strings.FieldsFunc(allowed, func(r rune) bool { return r == '|' })
	}
	p.Trust = append(p.Trust, rule)
	return keeper.CheckOutputRule(rule)
}
