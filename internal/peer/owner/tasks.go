package owner

import (
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/tiers"
)

// AddFrontEnd registers a front end for some agents, or for all, and issues its token.
func (o *Owner) AddFrontEnd(name string, agents []string) (registry.Credential, error) {
	c, err := o.node.Registry.AddFrontEnd(name, agents)
	return c, o.logged(err, "front end added", "front_end", name)
}

// Unlist takes a value out of a list, in every scope that scope covers.
func (o *Owner) Unlist(name, text string, scope tiers.Scope) (gate.Revocation, error) {
	return o.gate().Unlist(name, text, scope)
}
