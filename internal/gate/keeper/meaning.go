package keeper

import (
	"context"

	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/tiers"
)

// An Embedder lets searches go by meaning as well as by words. It stands outside
// the gate: besides queries, it gets text only from [Gate.TrustedTexts].
type Embedder interface {
	// Meaning embeds a query and readies the indexes' vectors, within a short time
	// and outside any transaction. The zero Meaning ranks by words alone.
	Meaning(ctx context.Context, query string, indexes []*search.Index) search.Meaning
}

// meaningFor embeds a search's query. No other query leaves the peer: those of
// fill, of the owner's listings and of a pane can be cut from quarantined text.
func (g *Gate) meaningFor(ctx context.Context, p caller, query string, items bool) (search.Meaning, error) {
	if g.Setup().Embedder == nil {
		return search.Meaning{}, nil
	}
	// Not the notes that wait: one would get the vector of its twin in any
	// namespace, and its ranking would tell the writer that there is a twin.
	indexes, err := g.trustedIndexes(p, items)
	if err != nil {
		return search.Meaning{}, err
	}
	return g.meaningOver(ctx, p, query, indexes)
}

func (g *Gate) meaningOver(ctx context.Context, p caller, query string, trusted []*search.Index) (search.Meaning, error) {
	embedder := g.Setup().Embedder
	if embedder == nil {
		return search.Meaning{}, nil
	}
	// A planner that shadow mode has shown quarantined text may be quoting it.
	exposed, err := read(g, func(t *txn) (bool, error) { return t.state(p).Shadowed, nil })
	if exposed || err != nil {
		return search.Meaning{}, err
	}
	meaning := embedder.Meaning(ctx, query, trusted)
	return meaning, g.upkeep() // a claim may have been evicted during the wait
}

// trustedIndexes returns the indexes of all that is trusted within p's reach. One may be nil.
func (g *Gate) trustedIndexes(p caller, items bool) ([]*search.Index, error) {
	indexes, err := g.tier.Indexes(only(items, p.reach().Trusted())...)
	if err != nil {
		return nil, err
	}
	claims, err := g.ReleasedClaims()
	return append(indexes, claims), err
}

// TrustedTexts returns the text of each block or claim that is trusted for
// reading now, and "" for any other id. Shadow mode makes no difference.
func (g *Gate) TrustedTexts(ids []string) ([]string, error) {
	if err := g.upkeep(); err != nil {
		return nil, err
	}
	return read(g, func(t *txn) ([]string, error) {
		texts := make([]string, len(ids))
		for i, id := range ids {
			if b, ok := t.Block(id); !ok {
				if b, claim, _ := t.sharedText(id, caller{}); claim.Use == tiers.Read && stands(claim) {
					texts[i] = b.Text
				}
			} else if b.Allows(tiers.Read, t.Now) && !t.suspended(b, tiers.Read) {
				texts[i] = b.Text
			}
		}
		return texts, nil
	})
}

// Contents returns the content id of each block or claim, and "" for an unknown id.
func (g *Gate) Contents(ids []string) ([]string, error) {
	return read(g, func(t *txn) ([]string, error) {
		contents := make([]string, len(ids))
		for i, id := range ids {
			if b, ok := t.Block(id); ok {
				contents[i] = b.Content
			} else if b, _, ok := t.sharedText(id, caller{}); ok {
				contents[i] = b.Content
			}
		}
		return contents, nil
	})
}

// TrustedAfter looks at up to n active blocks stored after seq. It returns
// those that are for reading, and the Seq of the last that it looked at.
func (g *Gate) TrustedAfter(seq uint64, n int) (ids []string, last uint64, err error) {
	last = seq
	err = g.view(func(t *txn) error {
		for b := range take(t.List(local.Filter{Status: tiers.Active, After: seq}), n) {
			if last = b.Seq; b.Allows(tiers.Read, t.Now) {
				ids = append(ids, b.ID)
			}
		}
		return nil
	})
	return ids, last, err
}

// ReleasedClaims returns the index of the community's released read claims. It may be nil.
func (g *Gate) ReleasedClaims() (*search.Index, error) {
	if claims := g.Setup().Claims; claims != nil {
		return claims.Index()
	}
	return nil, nil
}
