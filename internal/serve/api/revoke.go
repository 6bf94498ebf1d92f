package api

import (
	"context"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/tiers"
)

// RevokeRequest names a source exactly, or a block by any unique prefix of its id.
type RevokeRequest struct {
	Target    string `json:"target"`
	Namespace string `json:"namespace,omitempty" doc:"Only what the source has in this namespace"`
	Subject   string `json:"subject,omitempty" doc:"Only what the source has about this subject"`
	DryRun    bool   `json:"dry_run,omitempty" doc:"Only report what would become unavailable"`
}

func (r RevokeRequest) target() keeper.Target {
	return keeper.Target{Name: r.Target, Scope: tiers.Scope{Namespace: r.Namespace, Subject: r.Subject}}
}

// Supersede stops serving a source or a text that is out of date.
var Supersede = post("supersede", "/v1/supersede", "Stop serving a source or a block, and keep what was made from it",
	func(ctx context.Context, o *owner.Owner, in RevokeRequest) (gate.Revocation, error) {
		if in.DryRun {
			return o.PreviewSupersede(in.target())
		}
		return o.Supersede(ctx, in.target())
	})

// Revoke makes a source or a block, and all that descends from it, unavailable.
var Revoke = post("revoke", "/v1/revoke", "Revoke a source or a block",
	func(ctx context.Context, o *owner.Owner, in RevokeRequest) (gate.Revocation, error) {
		if in.DryRun {
			return o.PreviewRevoke(in.target())
		}
		return o.Revoke(ctx, in.target())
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
