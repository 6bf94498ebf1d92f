package api

import (
	"context"

	"github.com/witan/witan/internal/extern/wrap"
	"github.com/witan/witan/internal/peer/owner"
)

// SignedIn is a server with the grant that the owner's browser got for it.
type SignedIn struct {
	Name  string     `json:"name"`
	Spec  wrap.Spec  `json:"spec"`
	Grant wrap.Grant `json:"grant"`
}

// KeepSignIn hands a grant to the peer. No operation gives one back.
var KeepSignIn = post("keep-sign-in", "/v1/tools/sign-in", "Keep the tokens of a sign-in to an MCP server",
	func(ctx context.Context, o *owner.Owner, in SignedIn) (Named, error) {
		return Named{in.Name}, o.SignIn(ctx, in.Name, in.Spec, in.Grant)
	}, cliOnly)

// DiscardSignIns undoes KeepSignIn for a server that was then not added.
var DiscardSignIns = post("discard-sign-ins", "/v1/tools/sign-in/discard", "Delete the tokens of a server that was not added",
	func(_ context.Context, o *owner.Owner, in Named) (Named, error) { return in, o.DiscardSignIns(in.Name) }, cliOnly)
