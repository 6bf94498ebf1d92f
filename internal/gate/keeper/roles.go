package keeper

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/files"
	"github.com/witan/witan/internal/gate/target"
)

// A role is what the owner has said that one leaf of a call is for.
type role int

const (
	sensitive role = iota // nothing was said, so it needs a precedent or a review
	free
	content
	aimed // it is a target
)

// roleOf returns the role of a leaf, and a target's sources.
func (c *call) roleOf(leaf *tree) (role, []string) {
	p := c.tool.Profile
	for param, sources := range p.Targets {
		if slices.Equal(strings.Split(param, "."), leaf.path) {
			if leaf.isEmpty() && (leaf.token || target.Arguments(sources, target.Under) == nil) { // an empty path is a folder
				return free, nil
			}
			return aimed, sources
		}
	}
	switch {
	case p.Effect != "" && len(leaf.path) == 0: // a call with no arguments
		return free, nil
	case c.couldBeTarget(leaf.path):
		if leaf.isEmpty() && leaf.token {
			return free, nil
		}
		return sensitive, nil
	case covers(p.Content, leaf.path):
		return content, nil
	case c.tool.Safe, covers(c.tool.SafeParams, leaf.path), covers(p.Safe, leaf.path), p.Effect == gate.Reads && c.isOrdinary(leaf.path[0]):
		return free, nil
	}
	return sensitive, nil
}

func (n *tree) isEmpty() bool {
	return n.text == "" || n.token && (n.text == "null" || n.text == "[]" || n.text == "{}")
}

func (n *tree) isUnder(path []string) bool {
	return len(path) > 0 && len(path) <= len(n.path) && slices.Equal(path, n.path[:len(path)])
}

// covers reports whether a path is one of some parameters, or lies below one.
func covers(params, path []string) bool {
	return slices.ContainsFunc(params, func(param string) bool {
		keys := strings.Split(param, ".")
		return len(keys) <= len(path) && slices.Equal(keys, path[:len(keys)])
	})
}

// couldBeTarget reports whether a tool might take a leaf for a target that it is not: one
// below it, a string of JSON above it, or its name in another case, as Go's decoder would.
func (c *call) couldBeTarget(path []string) bool {
	for param := range c.tool.Profile.Targets {
		keys := strings.Split(param, ".")
		if n := min(len(keys), len(path)); slices.EqualFunc(keys[:n], path[:n], strings.EqualFold) {
			return true
		}
	}
	return false
}

// isOrdinary reports whether a parameter of a read is known not to be a target
// by another name. Without a schema, that takes every target being there beside it.
func (c *call) isOrdinary(param string) bool {
	if len(c.tool.Profile.Targets) == 0 {
		return true
	}
	if c.declared == nil {
		var schema struct{ Properties map[string]json.RawMessage }
		_ = json.Unmarshal(c.tool.Schema, &schema) // a function has none
		c.declared = slices.AppendSeq([]string{}, maps.Keys(schema.Properties))
	}
	if len(c.declared) > 0 {
		return slices.Contains(c.declared, param)
	}
	for name := range c.tool.Profile.Targets {
		if first, _, _ := strings.Cut(name, "."); !slices.Contains(c.arguments.keys, first) {
			return false
		}
	}
	return true
}

// placeOf looks a target up as a path. Any target of a write may be one, whatever gives it authority.
func (t *txn) placeOf(p gate.Profile, sources []string, path string) (place decide.Place) {
	folders := target.Arguments(sources, target.Under)
	var readings []string
	if folders != nil || filepath.IsAbs(path) {
		readings = files.Resolve(path, p.RelativeTo)
	}
	allowed := ""
	for _, folder := range folders {
		if len(readings) > 0 && !slices.ContainsFunc(readings, func(r string) bool { return !target.Within(r, folder) }) {
			place.Folder, allowed = string(target.Under)+":"+folder, folder
		}
	}
	writes := p.Effect != gate.Reads
	place.Protected = writes && !slices.Contains(readings, path) && files.Protected(path, allowed) || slices.ContainsFunc(readings, func(r string) bool {
		// A folder that holds the home counts as the home: a search walks into it, and Git would stage and show its keys.
		return files.Overlap(r, t.Home) || r != allowed && files.IsGitFolder(r) || writes && files.ProtectedPlace(r, allowed)
	})
	return place
}
