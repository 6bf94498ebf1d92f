package node

import (
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/tiers"
)

// Authenticate returns the agent or front end whose token it is, or [registry.ErrUnknownToken]
// or [registry.ErrSuspended].
func (n *Node) Authenticate(token string) (registry.Agent, error) {
	return n.Registry.Authenticate(token)
}

// Conversation begins or resumes a conversation. The caller vouches for the agent.
func (n *Node) Conversation(agent gate.Agent, session gate.Session) (*keeper.Conversation, error) {
	return n.Gate.Conversation(agent, session)
}

// IsStranger reports whether nothing is stored about a session's subject, and stores nothing.
func (n *Node) IsStranger(agent gate.Agent, session gate.Session) bool {
	return n.Gate.IsStranger(agent, session)
}

// Tools returns what an agent may call, by name.
func (n *Node) Tools(agent gate.Agent) (map[string]keeper.Tool, error) { return n.Gate.ToolsOf(agent) }

// Announce records a host's word on what one of its sessions is about to do.
func (n *Node) Announce(agent gate.Agent, scope tiers.Scope, a keeper.Announcement) (keeper.Announced, error) {
	return n.Gate.Announce(agent, scope, a)
}

// ReportFork records a host's word that one of its sessions has another's history.
func (n *Node) ReportFork(agent gate.Agent, scope tiers.Scope, fork keeper.Fork) error {
	return n.Gate.ReportFork(agent, scope, fork)
}

// First reports whether a hook is the first to get one of its host's events.
func (n *Node) First(agent gate.Agent, scope tiers.Scope, event string) (bool, error) {
	return n.Gate.First(agent, scope, event)
}

// Context returns the trusted memory that a host should add to its agent's context.
func (n *Node) Context(agent gate.Agent, scope tiers.Scope, prompt keeper.Prompt) (string, error) {
	return n.Gate.Context(agent, scope, prompt)
}

// Report records a host's word on what its agent read from some sources or, with
// none, on what the owner last asked of it.
func (n *Node) Report(agent gate.Agent, scope tiers.Scope, session, text string, sources ...string) error {
	if sources = slices.DeleteFunc(slices.Clone(sources), func(s string) bool { return s == "" }); len(sources) == 0 {
		return n.Gate.ReportRequest(agent, scope, session, text)
	}
	return n.Gate.ReportOutput(agent, scope, session, text, sources...)
}
