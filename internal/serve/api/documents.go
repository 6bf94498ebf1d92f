package api

import (
	"context"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/importing"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/tiers"
)

// ImportSource names a source, and the scope that an import of it is given.
type ImportSource struct {
	Source string `json:"source"`
	tiers.Scope
}

// BeginImport starts a pass over a source's documents.
var BeginImport = post("begin-import", "/v1/documents/begin", "Begin to make a source match some documents",
	func(_ context.Context, o *owner.Owner, in ImportSource) (keeper.Begun, error) {
		return o.BeginImport(in.Source, in.Scope)
	})

// ImportDocuments stores a batch of a pass.
var ImportDocuments = post("import-documents", "/v1/documents", "Put documents up for review, unless they are unchanged",
	direct((*owner.Owner).ImportDocuments), largeBody)

// EndImport finds what a pass did not have.
var EndImport = post("end-import", "/v1/documents/end", "Put up for review the deletion of what the pass did not have in some places",
	direct((*owner.Owner).EndImport), largeBody)

// Documents lists a source's documents.
var Documents = get("list-documents", "/v1/documents", "List a source's documents",
	func(_ context.Context, o *owner.Owner, in SourceQuery) ([]keeper.Summary, error) {
		return o.Documents(in.Source, tiers.Scope{Namespace: in.Namespace, Subject: in.Subject})
	})

// DocumentsRequest is the owner's accept of waiting versions for one use.
type DocumentsRequest struct {
	IDs []string `json:"ids" minItems:"1" maxItems:"1000" doc:"The pending id of each"`
	Use string   `json:"use,omitempty"`
}

// ConfirmDocuments accepts waiting versions, as a batch.
var ConfirmDocuments = post("confirm-documents", "/v1/documents/confirm", "Accept documents' waiting versions, as a batch",
	func(_ context.Context, o *owner.Owner, in DocumentsRequest) ([]gate.Outcome, error) {
		return o.ConfirmDocuments(in.Use, in.IDs...)
	})

// Follow keeps a source in step with its files.
var Follow = post("follow", "/v1/follows", "Import files again whenever they change, while the peer runs",
	func(_ context.Context, o *owner.Owner, in importing.Job) (importing.Job, error) {
		return in, o.Follow(in)
	})

// Follows lists what is followed.
var Follows = get("list-follows", "/v1/follows", "List the followed files and folders", noInput((*owner.Owner).Follows))

// Unfollow stops following a source.
var Unfollow = post("unfollow", "/v1/follows/remove", "Stop following a source; its documents stay",
	func(_ context.Context, o *owner.Owner, in Named) (Named, error) { return in, o.Unfollow(in.Name) })

// PathQuery names a file or a folder on the peer's machine.
type PathQuery struct {
	Path string `query:"path" required:"true"`
}

// SourcesWith lists the sources that have documents from there.
var SourcesWith = get("sources-with", "/v1/sources/with", "List the sources that have documents from a path",
	func(_ context.Context, o *owner.Owner, in PathQuery) ([]string, error) { return o.SourcesWith(in.Path) }, cliOnly)
