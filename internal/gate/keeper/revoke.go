package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
)

// revoking holds the revocations that have begun and not ended.
const revoking kv.Set = "revoking" // source, block

// A target is what the owner revokes: a source, or else a block.
type target struct{ source, block string }

// Preview returns what [Gate.Revoke] would make unavailable, and changes nothing.
func (g *Gate) Preview(name string) (gate.Revocation, error) {
	return read(g, func(t *txn) (gate.Revocation, error) {
		r, err := t.revocationNamed(name)
		if err != nil {
			return gate.Revocation{}, err
		}
		return t.preview(r), nil
	})
}

// Revoke makes a source or a block, and all its descendants, unavailable before
// it returns. It then rebuilds what the reader had derived from other evidence too.
//
// A large one takes many writes, and agents are served between them. Once begun
// it ends, whatever becomes of ctx: after a crash, before any agent is served.
func (g *Gate) Revoke(ctx context.Context, name string) (gate.Revocation, error) {
	r, err := read(g, func(t *txn) (*revocation, error) { return t.revocationNamed(name) })
	if err != nil {
		return gate.Revocation{}, err
	}
	if err := g.revokeInParts(r); err != nil {
		g.resuming.Lock()
		defer g.resuming.Unlock()
		g.unfinished[r.target] = true
		return gate.Revocation{}, err
	}
	report := r.sortedReport()
	report.Rebuilt, err = g.rebuild(ctx, r.salvage)
	return report, err
}

func (g *Gate) revokeInParts(r *revocation) error {
	key := kv.Key{r.source, r.block}
	for parts, last := 0, false; !last; parts++ {
		err := g.update(func(t *txn) error {
			// The parts grow, so that no agents can breed descendants faster than they fall.
			if last = t.revokePart(r, revokedAtOnce+parts/partsToGrow); last {
				revoking.Delete(t.rows, key)
			} else {
				revoking.Add(t.rows, key)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (g *Gate) findUnfinished() error {
	g.unfinished = map[target]bool{}
	return g.tier.View(func(tx *local.Tx) error {
		for key := range revoking.Under(tx.Tx) {
			g.unfinished[target{key[0], key[1]}] = true
		}
		return nil
	})
}

// resumeRevocations ends those that a crash or a failure cut short. It walks
// each again from its roots, since what has fallen stays in the lineage.
func (g *Gate) resumeRevocations() error {
	g.resuming.Lock()
	defer g.resuming.Unlock()
	for what := range g.unfinished {
		r, err := read(g, func(t *txn) (*revocation, error) {
			r, _ := t.revocationOf(what)
			return r, nil
		})
		if err == nil {
			err = g.revokeInParts(r)
		}
		if err != nil {
			return err
		}
		delete(g.unfinished, what)
	}
	return nil
}

// revocationNamed starts on the source of that name, or else on the block whose id starts so.
func (t *txn) revocationNamed(name string) (*revocation, error) {
	if err := checkName("source", name); err != nil || name == "" {
		return nil, cmp.Or(err, invalid("name a source or a block"))
	}
	if r, ok := t.revocationOf(target{source: name}); ok {
		return r, nil
	}
	b, err := t.Resolve(name)
	if errors.Is(err, gate.ErrNotFound) {
		return nil, fmt.Errorf("%w, and no source of that name", err)
	}
	r, _ := t.revocationOf(target{block: b.ID})
	return r, err
}

// revocationOf starts the owner's revocation of a target, and reports whether that exists.
func (t *txn) revocationOf(what target) (r *revocation, exists bool) {
	r = &revocation{target: what, by: person, why: "revoked"}
	if what.source != "" {
		r.sources = []string{what.source}
		r.Cascade, exists = t.CascadeOfSource(what.source)
		return r, exists
	}
	b, exists := t.Block(what.block)
	r.Cascade, r.sources = local.CascadeOf(b.ID), b.Sources
	return r, exists
}
