package profile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Format writes entries as TOML that [Parse] reads back.
func Format(entries map[string]Entry) string {
	var tables []string
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		tables = append(tables, entries[name].table(name))
	}
	return strings.Join(tables, "\n")
}

func (e Entry) table(name string) string {
	return fmt.Sprintf("[tools.%s]\n%s", key(name), e.Keys())
}

// Keys returns the lines of an entry's table.
func (e Entry) Keys() string {
	var b strings.Builder
	line := func(name string, value any, set bool) {
		if set {
			fmt.Fprintf(&b, "%s = %s\n", name, literal(value))
		}
	}
	line("description", e.Description, e.Description != "")
	line("effect", e.Effect, true)
	line("private", true, e.Private)
	line("untargeted", true, e.Untargeted)
	line("content", e.Content, len(e.Content) > 0)
	line("safe", e.Safe, len(e.Safe) > 0)
	line("relative_to", e.RelativeTo, len(e.RelativeTo) > 0)
	for _, param := range slices.Sorted(maps.Keys(e.Targets)) {
		line("targets."+key(param), append([]string{}, e.Targets[param]...), true)
	}
	return b.String()
}

func literal(value any) string {
	line, _ := toml.Marshal(map[string]any{"v": value}) // every field's type encodes
	return strings.TrimSuffix(strings.TrimPrefix(string(line), "v = "), "\n")
}

func key(name string) string {
	line, _ := toml.Marshal(map[string]int{name: 0}) // a string always encodes
	return strings.TrimSuffix(string(line), " = 0\n")
}
