package api

import (
	"context"
	"net/http"

	"github.com/witan/witan/internal/extern/review"
	"github.com/witan/witan/internal/extern/wrap"
	"github.com/witan/witan/internal/gate/profile"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/registry"
)

func init() {
	explain(wrap.ErrSignIn, http.StatusFailedDependency, "tool_sign_in", "") // first, since it comes inside the next
	explain(registry.ErrToolServer, http.StatusFailedDependency, "tool_server", "")
	explain(profile.ErrProfile, http.StatusUnprocessableEntity, "bad_profile", "nothing was changed")
	explain(registry.ErrModel, http.StatusFailedDependency, "model", "")
}

// InspectTools shows what AddTools would pin.
var InspectTools = post("inspect-tools", "/v1/tools/inspect", "Run an MCP server once and see what it offers",
	func(ctx context.Context, o *owner.Owner, in registry.ToolSource) (registry.ToolProposal, error) {
		return o.InspectToolServer(ctx, in)
	})

// ConfirmedServer is a server whose tools the owner has read.
type ConfirmedServer struct {
	registry.ToolSource
	Pins []string `json:"pins,omitempty" doc:"The pin of each tool that the inspection showed. Functions need none."`
}

// AddTools wraps a server.
var AddTools = post("add-tools", "/v1/tools", "Wrap an MCP server or declare functions, in place of any of that name",
	func(ctx context.Context, o *owner.Owner, in ConfirmedServer) (registry.ToolServer, error) {
		return o.AddToolServer(ctx, in.ToolSource, in.Pins)
	})

// ToolQuery says whether to contact the servers.
type ToolQuery struct {
	Check bool `query:"check" doc:"Start each server and compare its tools with their pins"`
}

// Tools lists the wrapped servers.
var Tools = get("list-tools", "/v1/tools", "List the wrapped servers",
	func(ctx context.Context, o *owner.Owner, in ToolQuery) ([]registry.ToolServer, error) {
		if in.Check {
			return o.CheckToolServers(ctx)
		}
		return o.ToolServers()
	})

// RemoveTools unwraps a server.
var RemoveTools = post("remove-tools", "/v1/tools/remove", "Stop a wrapped server and withdraw its tools",
	func(_ context.Context, o *owner.Owner, in Named) (Named, error) {
		return in, o.RemoveToolServer(in.Name)
	})

// NewReviewer describes a reviewer to add.
type NewReviewer struct {
	review.Spec
	NoCheck bool `json:"no_check,omitempty" doc:"Add a model without first asking it a question"`
}

// AddReviewer registers an automatic reviewer.
var AddReviewer = post("add-reviewer", "/v1/reviewers", "Add a command or a model as a reviewer",
	func(ctx context.Context, o *owner.Owner, in NewReviewer) (Named, error) {
		return Named{in.Name}, o.AddReviewer(ctx, in.Spec, !in.NoCheck)
	})

// Reviewers lists the automatic reviewers.
var Reviewers = get("list-reviewers", "/v1/reviewers", "List the automatic reviewers",
	noInput((*owner.Owner).Reviewers))

// RemoveReviewer removes an automatic reviewer.
var RemoveReviewer = post("remove-reviewer", "/v1/reviewers/remove", "Stop asking a reviewer",
	func(_ context.Context, o *owner.Owner, in Named) (Named, error) { return in, o.RemoveReviewer(in.Name) })

// ReviewRule gives the rule that this peer's reviewers must be good enough for.
var ReviewRule = get("review-rule", "/v1/reviewers/rule", "The community's rule or, with no community, the default one",
	noInput((*owner.Owner).Rule), cliOnly)
