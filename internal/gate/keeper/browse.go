package keeper

import (
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/tiers"
)

// The methods here show the owner everything, quarantined text included. For
// each, a limit of 0 is a page's worth, and a negative one is all.

// List returns the blocks that a filter selects.
func (g *Gate) List(f local.Filter, limit int) ([]tiers.Block, error) {
	if err := errors.Join(checkFilter(f), g.upkeep()); err != nil {
		return nil, err
	}
	return read(g, func(t *txn) ([]tiers.Block, error) {
		return slices.AppendSeq([]tiers.Block{}, take(t.listed(f), limit)), nil
	})
}

// listed yields the blocks that a filter selects, by the status that the owner is shown.
func (t *txn) listed(f local.Filter) iter.Seq[tiers.Block] {
	stored := f
	if f.Status == tiers.Expired || f.Status == tiers.Rejected {
		stored.Status = ""
	}
	return func(yield func(tiers.Block) bool) {
		for b := range t.List(stored) {
			if b = t.asShown(b); f.Matches(b) && !yield(b) {
				return
			}
		}
	}
}

func expired(b tiers.Block, now time.Time) bool {
	return !b.ExpiresAt.IsZero() && !now.Before(b.ExpiresAt)
}

// asShown gives a block the status that is true of it now: the clock, and a no
// to its text, change that without changing the block.
func (t *txn) asShown(b tiers.Block) tiers.Block {
	if expired(b, t.Now) && b.Sound(time.Time{}) {
		b.Status = tiers.Expired
	} else if b.Status == tiers.Quarantined && isEvidence(b) {
		if _, refused := t.standing(b); refused {
			b.Status = tiers.Rejected
		}
	}
	return b
}

func checkFilter(f local.Filter) error {
	switch {
	case f.Label == tiers.Community:
		return invalid("community claims are not stored as blocks; run: peer claims")
	case !slices.Contains([]tiers.Label{"", tiers.Untrusted, tiers.Typed, tiers.Confirmed, tiers.Composed}, f.Label):
		return invalid("a label is untrusted, typed, confirmed or composed, not %.40q", f.Label)
	case !slices.Contains([]tiers.Status{"", tiers.Quarantined, tiers.Active, tiers.Accepted, tiers.Rejected, tiers.Superseded, tiers.Invalid, tiers.Expired}, f.Status):
		return invalid("a status is quarantined, active, accepted, rejected, superseded, invalid or expired, not %.40q", f.Status)
	}
	return nil
}

// Find ranks the searchable blocks that a filter selects: trusted ones, imports, tool output and waiting notes.
func (g *Gate) Find(query string, f local.Filter, limit int) ([]tiers.Block, error) {
	corpora, err := read(g, func(t *txn) ([]local.Corpus, error) { return t.AllCorpora(), checkFilter(f) })
	if err != nil {
		return nil, err
	}
	indexes, err := g.tier.Indexes(corpora...)
	if err != nil {
		return nil, err
	}
	if limit <= 0 {
		limit = defaultPage
	}
	return read(g, func(t *txn) ([]tiers.Block, error) {
		found := []tiers.Block{}
		search.Rank(query, limit, func(id string) bool {
			b, ok := t.Block(id)
			b = t.asShown(b)
			if ok = ok && f.Matches(b); ok {
				found = append(found, b)
			}
			return ok
		}, indexes...)
		return found, nil
	})
}

// Sources returns the names of the sources, in order.
func (g *Gate) Sources(limit int) ([]string, error) {
	return read(g, func(t *txn) ([]string, error) { return slices.AppendSeq([]string{}, take(t.Sources(), limit)), nil })
}

// Namespaces returns the names of the namespaces that hold blocks, in order.
func (g *Gate) Namespaces() ([]string, error) {
	return read(g, func(t *txn) ([]string, error) { return slices.AppendSeq([]string{}, t.Namespaces()), nil })
}

// Listed is a block with what the community has since made of it.
type Listed struct {
	tiers.Block
	// Suspended means that the claim which this peer signed for it has gone wrong, so it is not released.
	Suspended bool `json:"suspended"`
}

// Annotate says of each block whether it is suspended.
func (g *Gate) Annotate(blocks []tiers.Block) ([]Listed, error) {
	return read(g, func(t *txn) ([]Listed, error) {
		listed := make([]Listed, len(blocks))
		for i, b := range blocks {
			listed[i] = Listed{b, t.suspendedForAnyUse(b)}
		}
		return listed, nil
	})
}

func (t *txn) suspendedForAnyUse(b tiers.Block) bool {
	return slices.ContainsFunc(b.Uses, func(use string) bool { return t.suspended(b, use) })
}

// Shown is a block with its lineage.
type Shown struct {
	tiers.Block
	// Suspended is as in [Listed].
	Suspended bool    `json:"suspended"`
	Lineage   Lineage `json:"lineage"`
}

// A Lineage is a graph of blocks and claims.
type Lineage struct {
	// Nodes holds the starting block first. A claim appears as a block labelled community.
	Nodes []tiers.Block `json:"nodes"`
	Edges []Edge        `json:"edges"`
	// Partial means that the graph is larger than what is given.
	Partial bool `json:"partial,omitempty"`
}

// An Edge says that Child was made from Parent, or composed after reading it.
type Edge struct {
	Parent string `json:"parent"`
	Child  string `json:"child"`
}

// Show returns a block, named by any unique prefix of its id, with all that it
// depends on and the blocks made directly from it.
func (g *Gate) Show(id string) (Shown, error) {
	return read(g, func(t *txn) (Shown, error) {
		b, err := t.Resolve(id)
		if err != nil {
			return Shown{}, err
		}
		shown := Shown{Block: t.asShown(b), Suspended: t.suspendedForAnyUse(b), Lineage: t.lineage(b)}
		for child := range take(t.Children(b.ID), maxLineage) {
			shown.Lineage.Nodes = append(shown.Lineage.Nodes, t.asShown(child))
			shown.Lineage.Edges = append(shown.Lineage.Edges, Edge{b.ID, child.ID})
		}
		return shown, nil
	})
}

// DependsOn returns the ids of all the blocks and claims that a block depends on directly.
func (g *Gate) DependsOn(b tiers.Block) ([]string, error) {
	return read(g, func(t *txn) ([]string, error) { return slices.Collect(t.DependsOn(b)), nil })
}

// ReadIn returns the ids of the blocks and claims that a conversation was shown, in order.
// A block that it composed depends on as many of the first as its derivation has seen.
func (g *Gate) ReadIn(conversation string) ([]string, error) {
	return read(g, func(t *txn) (ids []string, _ error) {
		for _, id := range t.SeenAfter(conversation, 0) {
			ids = append(ids, id)
		}
		return ids, nil
	})
}

// lineage walks up from b, the nearest ancestors first.
func (t *txn) lineage(b tiers.Block) Lineage {
	graph := Lineage{Nodes: []tiers.Block{t.asShown(b)}, Edges: []Edge{}}
	drawn := map[string]bool{b.ID: true}
	for i := 0; i < len(graph.Nodes); i++ {
		for id := range t.DependsOn(graph.Nodes[i]) {
			if len(graph.Edges) == maxLineage {
				graph.Partial = true
				return graph
			}
			graph.Edges = append(graph.Edges, Edge{id, graph.Nodes[i].ID})
			if !drawn[id] {
				drawn[id], graph.Nodes = true, append(graph.Nodes, t.asShown(t.blockOrClaim(id)))
			}
		}
	}
	return graph
}

func (t *txn) blockOrClaim(id string) tiers.Block {
	if b, ok := t.Block(id); ok {
		return b
	}
	b, _, known := t.sharedText(id, caller{})
	if !known {
		b.ID, b.Content = id, ""
	}
	return b
}
