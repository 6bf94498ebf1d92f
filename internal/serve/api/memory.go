package api

import (
	"context"
	"net/http"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

func init() {
	explain(gate.ErrInvalid, http.StatusUnprocessableEntity, "invalid", "")
	explain(gate.ErrNotFound, http.StatusNotFound, "not_found", "see what there is with: peer list, peer sources or peer review list")
	explain(gate.ErrAmbiguous, http.StatusConflict, "ambiguous", "give more of the id")
	explain(gate.ErrDenied, http.StatusConflict, "denied", "read the rule of that name with: peer policy show")
	explain(gate.ErrUnavailable, http.StatusConflict, "unavailable", "see what became of it with: peer show ID")
	explain(gate.ErrErased, http.StatusConflict, "erased", "nothing lifts an erasure; see when it was made with: peer audit --event erase")
	explain(gate.ErrObjected, http.StatusConflict, "objected", "")
}

// Remember stores what the owner types.
var Remember = post("remember", "/v1/blocks", "Store a typed block",
	direct((*owner.Owner).Remember))

// ImportRequest is one batch of a source.
type ImportRequest struct {
	Source    string       `json:"source"`
	Namespace string       `json:"namespace,omitempty"`
	Pieces    []gate.Piece `json:"pieces" maxItems:"10000"`
}

// Import puts a batch in quarantine, all or none.
var Import = post("import", "/v1/import", "Put pieces of a source in quarantine",
	func(_ context.Context, o *owner.Owner, in ImportRequest) (gate.Imported, error) {
		return o.Import(in.Source, in.Namespace, in.Pieces)
	}, largeBody)

// BlockQuery selects a page of blocks, in the order of storing.
type BlockQuery struct {
	Label     string `query:"label"`
	Status    string `query:"status" doc:"quarantined, active, accepted, rejected, superseded, invalid or expired"`
	Source    string `query:"source"`
	Namespace string `query:"namespace"`
	Subject   string `query:"subject"`
	Held      bool   `query:"held" doc:"Only notes that a revocation or an eviction sent back to quarantine"`
	Newest    bool   `query:"newest" doc:"Latest first"`
	After     uint64 `query:"after" maximum:"9007199254740991" doc:"Continue past the block with this seq"`
	Limit     int    `query:"limit" minimum:"0" maximum:"1000"`
}

func (q BlockQuery) filter() local.Filter {
	return local.Filter{
		Label: tiers.Label(q.Label), Status: tiers.Status(q.Status), Source: q.Source,
		Namespace: q.Namespace, Subject: q.Subject, Held: q.Held, Newest: q.Newest, After: q.After,
	}
}

// Blocks lists blocks, quarantined ones included.
var Blocks = get("list-blocks", "/v1/blocks", "List blocks",
	func(_ context.Context, o *owner.Owner, in BlockQuery) ([]keeper.Listed, error) {
		blocks, err := o.List(in.filter(), in.Limit)
		if err != nil {
			return nil, err
		}
		return o.Annotate(blocks)
	})

// FindQuery ranks the blocks that a BlockQuery selects.
type FindQuery struct {
	BlockQuery
	Query string `query:"q" required:"true"`
}

// Find searches as the owner, who also sees the quarantine.
var Find = get("find-blocks", "/v1/find", "Rank blocks, quarantined ones included",
	func(_ context.Context, o *owner.Owner, in FindQuery) ([]keeper.Listed, error) {
		blocks, err := o.Find(in.Query, in.filter(), in.Limit)
		if err != nil {
			return nil, err
		}
		return o.Annotate(blocks)
	})

// BlockID names a block by any unique prefix of its id.
type BlockID struct {
	ID string `path:"id"`
}

// Block returns a block with its lineage.
var Block = get("show-block", "/v1/blocks/{id}", "Show a block and its lineage",
	func(_ context.Context, o *owner.Owner, in BlockID) (keeper.Shown, error) { return o.Show(in.ID) })

// Sources lists the names of all sources.
var Sources = get("list-sources", "/v1/sources", "List the sources",
	func(_ context.Context, o *owner.Owner, _ None) ([]string, error) { return o.Sources(-1) })

// SearchQuery is a planner's search, and where that planner stands.
type SearchQuery struct {
	Query       string `query:"q" required:"true"`
	Limit       int    `query:"limit" minimum:"0"`
	Namespace   string `query:"namespace"`
	Subject     string `query:"subject"`
	WithDefault bool   `query:"with_default" doc:"Search the default namespace too, as a coding agent in a project does"`
}

// Search returns exactly what a planner would get.
var Search = get("search", "/v1/search", "Search as a planner would",
	func(ctx context.Context, o *owner.Owner, in SearchQuery) ([]gate.Released, error) {
		return o.Search(ctx, gate.Query{Text: in.Query, Limit: in.Limit, Namespace: in.Namespace, Subject: in.Subject, WithDefault: in.WithDefault})
	})

// Notice is what agents are told with each search, if anything.
type Notice struct {
	Notice string `json:"notice,omitempty"`
}

// SearchNotice says whether searches leave out the community's knowledge.
var SearchNotice = get("search-notice", "/v1/search/notice", "What agents are told with each search just now",
	func(_ context.Context, o *owner.Owner, _ None) (Notice, error) { return Notice{o.SearchNotice()}, nil })
