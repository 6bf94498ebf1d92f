package keeper

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
)

const thisCall = "this one call"

// choices tries each way of accepting a call, and words what its effects would let through.
func (t *txn) choices(d *decision) (choices []gate.Choice) {
	plain := ""
	for _, extent := range []gate.Extent{"", gate.Once, gate.ForTask, gate.Always} {
		answer, effects := t.try(decide.Owner, decide.Action{Verb: decide.Accept, Extent: extent}, d)
		if allows := t.allowedBy(d, effects); extent == "" {
			plain = allows
		} else if answer.Err == nil {
			choices = append(choices, gate.Choice{Extent: extent, Allows: allows})
		}
	}
	if len(choices) > 0 {
		// Without a profile, a plain accept keeps each value that policy lets it keep.
		usual := 0
		if plain != thisCall {
			usual = len(choices) - 1
		}
		choices[usual].Default = true
	}
	return choices
}

func (t *txn) allowedBy(d *decision, effects []decide.Effect) string {
	var forTask, forGood, scopes []string
	for _, effect := range effects {
		switch e := effect.(type) {
		case decide.Permit:
			forTask = append(forTask, fmt.Sprintf("value %d as %s", e.Value+1, paramOf(d.Values[e.Value].Use)))
		case decide.Waive:
			for _, doubt := range e.Doubts {
				forTask = append(forTask, fmt.Sprintf(waivers[doubt], d.Tool))
			}
		case decide.Trust:
			if !e.SingleUse {
				forGood, scopes = append(forGood, fmt.Sprintf("value %d %s", e.Value+1, t.filling(e.Uses[len(e.Uses)-1]))), append(scopes, e.Scope.String())
			}
		}
	}
	allowed := thisCall
	if len(forGood) > 0 {
		allowed += fmt.Sprintf("; from now on, for every agent in %s: %s", strings.Join(sortedSet(scopes), " or "), strings.Join(forGood, ", "))
	}
	if len(forTask) > 0 {
		allowed += "; until this conversation's next request: " + strings.Join(forTask, ", ")
	}
	return allowed
}

// filling says where a value that is trusted for a use will pass.
func (t *txn) filling(use string) string {
	if name, isList := strings.CutPrefix(use, ListUse("")); isList {
		return fmt.Sprintf("in list %s (as %s)", name, cmp.Or(strings.Join(t.takersOf(use), " or "), "nothing yet"))
	}
	return "as " + paramOf(use)
}

var waivers = map[decide.Reason]string{
	decide.NotInTask:   "other calls of %s whose targets have authority",
	decide.NoTarget:    "other calls of %s with no target",
	decide.ReadPrivate: "other calls of %s that could carry private output",
}

func paramOf(use string) string { return strings.TrimPrefix(use, toolSource("")) }

// takersOf returns the targets, as TOOL.PARAM, that have a list among their sources.
func (t *txn) takersOf(list string) (takers []string) {
	for _, name := range slices.Sorted(maps.Keys(t.Tools)) {
		targets := t.Tools[name].Profile.Targets
		for _, param := range slices.Sorted(maps.Keys(targets)) {
			if slices.Contains(targets[param], list) {
				takers = append(takers, name+"."+param)
			}
		}
	}
	return takers
}
