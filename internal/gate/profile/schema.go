package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A schema is as much of a JSON Schema as says which parameters there are.
type schema map[string]any

func parseSchema(raw json.RawMessage) (root schema) {
	_ = json.Unmarshal(raw, &root) // it was checked when the server listed it, and a function has none
	return root
}

// forms returns a schema and all that it refers to or may be, through arrays too.
func (root schema) forms(s any) (forms []schema) {
	for queue, visited := []any{s}, map[string]bool{}; len(queue) > 0; queue = queue[1:] {
		form, ok := queue[0].(map[string]any)
		if !ok {
			continue
		}
		forms, queue = append(forms, form), append(queue, form["items"])
		for _, key := range []string{"anyOf", "oneOf", "allOf", "prefixItems"} {
			alternatives, _ := form[key].([]any)
			queue = append(queue, alternatives...)
		}
		if ref, ok := form["$ref"].(string); ok && !visited[ref] {
			visited[ref], queue = true, append(queue, root.at(ref))
		}
	}
	return forms
}

func (root schema) at(ref string) (found any) {
	found = map[string]any(root)
	for _, key := range strings.Split(ref, "/")[1:] {
		members, _ := found.(map[string]any)
		found = members[key]
	}
	return found
}

// properties returns the keys that a schema names, each with its schemas. It is open if it may be an object with others.
func (root schema) properties(schemas ...any) (properties map[string][]any, open bool) {
	properties = map[string][]any{}
	for _, s := range schemas {
		for _, form := range root.forms(s) {
			own, named := form["properties"].(map[string]any)
			for name, property := range own {
				properties[name] = append(properties[name], property)
			}
			open = open || form["type"] == "object" && !named && form["additionalProperties"] != false
		}
	}
	return properties, open
}

// checkParam says why a tool has no such parameter, if so.
func checkParam(raw json.RawMessage, param string) error {
	keys := strings.Split(param, ".")
	if slices.Contains(keys, "") {
		return errors.New("cannot have a parameter with an empty name")
	}
	root := parseSchema(raw)
	if root == nil {
		return nil
	}
	schemas := []any{map[string]any(root)}
	for i, key := range keys {
		properties, open := root.properties(schemas...)
		if schemas = properties[key]; schemas == nil && open {
			return nil
		} else if schemas == nil {
			return fmt.Errorf("has no parameter %.80q; there it has %s", strings.Join(keys[:i+1], "."), someOf(slices.Collect(maps.Keys(properties))))
		}
	}
	return nil
}
