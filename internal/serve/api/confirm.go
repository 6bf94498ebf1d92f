package api

import (
	"context"
	"errors"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/tiers"
)

// PaneQuery names a block and the use that it would be confirmed for.
type PaneQuery struct {
	ID  string `path:"id"`
	Use string `query:"use"`
}

// ConfirmPane returns what the owner should see before confirming a block.
var ConfirmPane = get("show-pane", "/v1/blocks/{id}/pane", "The pane for confirming a block",
	func(_ context.Context, o *owner.Owner, in PaneQuery) (gate.Pane, error) {
		return o.PaneFor(in.ID, in.Use)
	}, cliOnly)

// SourceQuery names a source exactly, and perhaps narrows it to a scope.
type SourceQuery struct {
	Source    string `query:"source" required:"true"`
	Namespace string `query:"namespace"`
	Subject   string `query:"subject"`
}

// ConfirmPreview says what confirming a source covers.
var ConfirmPreview = get("preview-confirm", "/v1/confirm/preview", "List what confirming a source would cover",
	func(_ context.Context, o *owner.Owner, in SourceQuery) (owner.Coverage, error) {
		return o.PreviewConfirm(in.Source, tiers.Scope{Namespace: in.Namespace, Subject: in.Subject})
	}, cliOnly)

// HeldQuery names a revocation.
type HeldQuery struct {
	Revocation uint64 `query:"revocation" maximum:"9007199254740991" doc:"Its number. Default: the latest that holds a note"`
}

// Held lists the notes that one revocation holds.
var Held = get("list-held", "/v1/held", "List the notes that one revocation holds",
	func(_ context.Context, o *owner.Owner, in HeldQuery) (owner.HeldNotes, error) {
		return o.Held(in.Revocation)
	})

// ConfirmRequest is the owner's accept of blocks for one use.
type ConfirmRequest struct {
	IDs  []string `json:"ids" minItems:"1" maxItems:"1000"`
	Use  string   `json:"use,omitempty" doc:"read, the default, or tool:NAME.PATH"`
	Lift bool     `json:"lift,omitempty" doc:"A person has read this one block, so accept it even if it was rejected, revoked or superseded"`
}

// Confirm accepts blocks at the gate in one write, and skips those against which a no stands. It also restores held notes.
var Confirm = post("confirm", "/v1/confirm", "Accept blocks at the gate",
	func(_ context.Context, o *owner.Owner, in ConfirmRequest) ([]gate.Outcome, error) {
		if !in.Lift {
			return o.ConfirmBatch(in.Use, in.IDs...)
		}
		if len(in.IDs) != 1 {
			return nil, invalid(errors.New("a no is lifted for one block at a time"))
		}
		outcome, err := o.Confirm(in.Use, in.IDs[0])
		return []gate.Outcome{outcome}, err
	})
