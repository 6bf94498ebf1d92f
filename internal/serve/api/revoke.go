package api

import (
	"context"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/peer/owner"
)

// RevokeRequest names a source exactly, or a block by any unique prefix of its id.
type RevokeRequest struct {
	Target string `json:"target"`
	DryRun bool   `json:"dry_run,omitempty" doc:"Only report what would become unavailable"`
}

// Revoke makes a source or a block, and all that descends from it, unavailable.
var Revoke = post("revoke", "/v1/revoke", "Revoke a source or a block",
	func(ctx context.Context, o *owner.Owner, in RevokeRequest) (gate.Revocation, error) {
		if in.DryRun {
			return o.PreviewRevoke(in.Target)
		}
		return o.Revoke(ctx, in.Target)
	})

// EraseRequest names a block or a claim by any unique prefix of its id.
type EraseRequest struct {
	ID     string `json:"id"`
	DryRun bool   `json:"dry_run,omitempty" doc:"Only report what would be erased"`
}

// Erase removes bytes from this peer for good.
var Erase = post("erase", "/v1/erase", "Erase the bytes of a block or a claim",
	func(ctx context.Context, o *owner.Owner, in EraseRequest) (gate.Revocation, error) {
		if in.DryRun {
			return o.PreviewErase(in.ID)
		}
		return o.Erase(ctx, in.ID)
	})
