package owner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/tiers"
)

// AddFrontEnd registers a front end for some agents, or for all, and issues its token.
func (o *Owner) AddFrontEnd(name string, agents []string) (registry.Credential, error) {
	if err := o.checkNotAPerson(name); err != nil {
		return registry.Credential{}, err
	}
	c, err := o.node.Registry.AddFrontEnd(name, agents)
	return c, o.logged(err, "front end added", "front_end", name)
}

// Unlist takes a value out of a list, in every scope that scope covers.
func (o *Owner) Unlist(name, text string, scope tiers.Scope) (gate.Revocation, error) {
	return o.gate().Unlist(name, text, scope)
}

// AcceptSuggestions confirms some of what Suggest returns for the same filter, each
// named by a unique prefix of its id. If one is not among them, it confirms none.
func (o *Owner) AcceptSuggestions(f keeper.AuditFilter, ids []string) (accepted []keeper.Suggestion, _ error) {
	found, err := o.Suggest(f)
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		// A short prefix could come to mean another suggestion, which an attacker's calls had added.
		i := slices.IndexFunc(found.Suggestions, func(s keeper.Suggestion) bool { return len(id) >= shortestID && strings.HasPrefix(s.ID, id) })
		if i < 0 {
			return nil, hint.With(fmt.Errorf("%w: nothing is suggested as %.40q", gate.ErrNotFound, id), "give the id as it is printed by: peer audit suggest")
		}
		if !slices.ContainsFunc(accepted, func(s keeper.Suggestion) bool { return s.ID == found.Suggestions[i].ID }) {
			accepted = append(accepted, found.Suggestions[i])
		}
	}
	for _, s := range accepted {
		if s.Source != "" {
			err = o.logged(o.node.Registry.Allow(s.Tool, s.Param, s.Source), "profile widened", "tool", s.Tool)
		} else {
			_, err = o.Confirm(keeper.ListUse(s.List), s.Block)
		}
		if err != nil {
			return nil, fmt.Errorf("suggestion %s, and any after it: %w", s.ID, err)
		}
	}
	return accepted, nil
}

const shortestID = 12
