package api

import (
	"context"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/tiers"
)

// PinRequest names a block or a claim by any unique prefix of its id.
type PinRequest struct {
	ID        string `json:"id"`
	Namespace string `json:"namespace,omitempty" doc:"Where a claim is pinned; a block is pinned in its own scope"`
}

// Pin has hooks give a memory at the start of each conversation.
var Pin = post("pin", "/v1/pins", "Pin a block, with its document, or a claim",
	func(_ context.Context, o *owner.Owner, in PinRequest) (keeper.Pin, error) {
		return o.Pin(in.ID, tiers.Scope{Namespace: in.Namespace})
	})

// Unpin ends that, in every scope.
var Unpin = post("unpin", "/v1/pins/remove", "Remove a pin, and keep its memory",
	func(_ context.Context, o *owner.Owner, in PinRequest) ([]keeper.Pin, error) { return o.Unpin(in.ID) })

// Pins lists the pins.
var Pins = get("list-pins", "/v1/pins", "List the pins", noInput((*owner.Owner).Pins))

// Project returns the namespace of a repository's project.
var Project = post("project", "/v1/projects", "The namespace of a repository's project", direct((*owner.Owner).Project), cliOnly)
