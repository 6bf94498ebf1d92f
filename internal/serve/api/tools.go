package api

import (
	"context"
	"net/http"

	"github.com/witan/witan/internal/extern/review"
	"github.com/witan/witan/internal/extern/wrap"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/quorum"
)

func init() {
	explain(registry.ErrToolServer, http.StatusFailedDependency, "tool_server", "")
	explain(registry.ErrModel, http.StatusFailedDependency, "model", "")
}

// ToolServer describes an MCP server to wrap.
type ToolServer struct {
	Name  string     `json:"name"`
	Spec  wrap.Spec  `json:"spec"`
	Rules wrap.Rules `json:"rules,omitempty"`
}

// InspectTools shows what AddTools would pin.
var InspectTools = post("inspect-tools", "/v1/tools/inspect", "Run an MCP server once and see what it offers",
	func(ctx context.Context, n *node.Node, in ToolServer) (registry.ToolProposal, error) {
		return n.InspectToolServer(ctx, in.Name, in.Spec, in.Rules)
	})

// ConfirmedServer is a server whose tools the owner has read.
type ConfirmedServer struct {
	ToolServer
	Pins []string `json:"pins" doc:"The pin of each tool that the inspection showed"`
}

// AddTools wraps a server.
var AddTools = post("add-tools", "/v1/tools", "Wrap an MCP server, in place of any of that name",
	func(ctx context.Context, n *node.Node, in ConfirmedServer) (registry.ToolServer, error) {
		return n.AddToolServer(ctx, in.Name, in.Spec, in.Rules, in.Pins)
	})

// ToolQuery says whether to contact the servers.
type ToolQuery struct {
	Check bool `query:"check" doc:"Start each server and compare its tools with their pins"`
}

// Tools lists the wrapped servers.
var Tools = get("list-tools", "/v1/tools", "List the wrapped servers",
	func(ctx context.Context, n *node.Node, in ToolQuery) ([]registry.ToolServer, error) {
		if in.Check {
			return n.CheckToolServers(ctx)
		}
		return n.ToolServers()
	})

// RemoveTools unwraps a server.
var RemoveTools = post("remove-tools", "/v1/tools/remove", "Stop a wrapped server and withdraw its tools",
	func(_ context.Context, n *node.Node, in Named) (Named, error) { return in, n.RemoveToolServer(in.Name) })

// NewReviewer describes a reviewer to add.
type NewReviewer struct {
	review.Spec
	NoCheck bool `json:"no_check,omitempty" doc:"Add a model without first asking it a question"`
}

// AddReviewer registers an automatic reviewer.
var AddReviewer = post("add-reviewer", "/v1/reviewers", "Add a command or a model as a reviewer",
	func(ctx context.Context, n *node.Node, in NewReviewer) (Named, error) {
		return Named{in.Name}, n.AddReviewer(ctx, in.Spec, !in.NoCheck)
	})

// Reviewers lists the automatic reviewers.
var Reviewers = get("list-reviewers", "/v1/reviewers", "List the automatic reviewers",
	func(_ context.Context, n *node.Node, _ None) ([]review.Spec, error) { return n.Reviewers() })

// RemoveReviewer removes an automatic reviewer.
var RemoveReviewer = post("remove-reviewer", "/v1/reviewers/remove", "Stop asking a reviewer",
	func(_ context.Context, n *node.Node, in Named) (Named, error) { return in, n.RemoveReviewer(in.Name) })

// ReviewRule gives the rule that this peer's reviewers must be good enough for.
var ReviewRule = get("review-rule", "/v1/reviewers/rule", "The community's rule or, with no community, the default one",
	func(_ context.Context, n *node.Node, _ None) (quorum.Params, error) {
		if joined, err := n.Community.Joined(); err != nil {
			return quorum.Params{}, err
		} else if !joined {
			return quorum.Preset("")
		}
		charter, _, err := n.Community.Charters()
		return charter.Rule, err
	}, cliOnly)
