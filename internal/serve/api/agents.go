package api

import (
	"context"
	"net/http"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/registry"
)

func init() {
	explain(registry.ErrUnregistered, http.StatusNotFound, "unregistered", "")
	explain(registry.ErrRegistered, http.StatusConflict, "registered", "")
	explain(registry.ErrRegistration, http.StatusUnprocessableEntity, "bad_registration", "")
	explain(registry.ErrSuspended, http.StatusForbidden, "token_suspended", "")
}

// Named selects an agent, a front end, a wrapped server or a reviewer.
type Named struct {
	Name string `json:"name"`
}

// NewAgent describes an agent to add.
type NewAgent struct {
	Name           string   `json:"name"`
	Mediated       bool     `json:"mediated,omitempty" doc:"Whether every tool that it has goes through this peer"`
	Guarded        bool     `json:"guarded,omitempty" doc:"The same, for an agent that reads their output at once"`
	Tools          []string `json:"tools,omitempty" doc:"The only tools, or whole servers, that it may call; by default all that policy allows"`
	Namespaces     []string `json:"namespaces,omitempty" doc:"All that it can reach; it writes to the first unless a conversation names another"`
	RequireSubject bool     `json:"require_subject,omitempty" doc:"Refuse any conversation or report that names no subject"`
}

// AddAgent registers an agent.
var AddAgent = post("add-agent", "/v1/agents", "Register an agent and issue its token",
	func(_ context.Context, o *owner.Owner, in NewAgent) (registry.Credential, error) {
		return o.AddAgent(gate.Agent(in))
	})

// Agents lists the registered agents.
var Agents = get("list-agents", "/v1/agents", "List the agents",
	noInput((*owner.Owner).Agents))

// RotateAgent replaces an agent's token.
var RotateAgent = post("rotate-agent", "/v1/agents/rotate", "Replace an agent's token",
	func(_ context.Context, o *owner.Owner, in Named) (registry.Credential, error) {
		return o.RotateAgent(in.Name)
	})

// RevokeAgent removes an agent.
var RevokeAgent = post("revoke-agent", "/v1/agents/revoke", "End an agent's access",
	func(_ context.Context, o *owner.Owner, in Named) (registry.Agent, error) {
		return o.RevokeAgent(in.Name)
	})

// AgentSelection names one agent, or all.
type AgentSelection struct {
	Name string `json:"name,omitempty"`
	All  bool   `json:"all,omitempty" doc:"Every suspended one, in place of a name"`
}

// EnableAgents ends the suspension that a restore put on tokens.
var EnableAgents = post("enable-agents", "/v1/agents/enable", "Enable tokens that a restore suspended",
	func(_ context.Context, o *owner.Owner, in AgentSelection) ([]registry.Agent, error) {
		return o.EnableAgents(in.Name, in.All)
	})

// LocalQuery names the namespace that the local agent is to write to.
type LocalQuery struct {
	Namespace string `query:"namespace"`
}

// Token is a bearer token.
type Token struct {
	Token string `json:"token"`
}

// LocalToken gives the token of registry.LocalAgent.
var LocalToken = get("local-agent-token", "/v1/agents/local-token", "The token of the open agent that peer mcp is by default",
	func(_ context.Context, o *owner.Owner, in LocalQuery) (Token, error) {
		token, err := o.LocalToken(in.Namespace)
		return Token{token}, err
	}, cliOnly)
