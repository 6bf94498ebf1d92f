package node

import (
	"slices"

	"github.com/witan/witan/internal/extern/llm"
)

// Variables names all that the node reads from its environment on the owner's
// word: for wrapped servers, reviewers, models and notices.
func (n *Node) Variables() []string {
	names := slices.Clone(desktop)
	c := n.Home.Config
	for _, model := range []llm.Endpoint{readerEndpoint(c), pickerEndpoint(c), embedEndpoint(c)} {
		names = append(names, model.Variables()...)
	}
	// A store that cannot be read fails the request that follows, which says why.
	servers, _ := n.Registry.ToolServers()
	for _, server := range servers {
		names = append(names, server.Spec.Variables()...)
	}
	reviewers, _ := n.Registry.Reviewers()
	for _, reviewer := range reviewers {
		names = append(names, reviewer.Variables()...)
	}
	return names
}
