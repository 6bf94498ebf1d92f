package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// There are three ways to take text back.
//
// Superseding says that it is out of date. It is no longer served, and all that
// was made from it stays. Revoking says that it was never to be trusted. What was
// made from it falls or is held, and a no keeps the text out of its scope. Erasing
// (erase.go) is revoking, after which the bytes go and the no is final.
//
// A block's id stands for its text in its scope, so every copy there goes with
// it. A source's name stands for what came from that source, and no other.

// A Target is what the owner takes back.
type Target struct {
	// Name is a source's, a document's id, or else any unique prefix of a block's id.
	Name string
	// Scope narrows a source to one namespace or subject. A block has its own.
	Scope tiers.Scope
}

// A takeBack is what must be stored to finish one after a crash.
type takeBack struct {
	How      how              `json:"how"`
	Source   string           `json:"source,omitempty"`
	Scope    tiers.Scope      `json:"scope"`
	Block    string           `json:"block,omitempty"`
	Document string           `json:"document,omitempty"`
	By       decide.Principal `json:"by"`
	// Number is its first ledger entry.
	Number uint64 `json:"number"`
}

// how is the result under which the ledger records a takeBack.
type how string

const (
	superseded how = "superseded"
	revoked    how = "revoked"
	flagged    how = "flagged"
	rejected   how = "rejected"
	erased     how = "erased"
	evicted    how = "claim-evicted"
)

// takingBack holds those that have begun and not ended.
const takingBack kv.Table[takeBack] = "taking-back" // number

// Supersede stops serving a source or a text, and keeps it as history.
func (o Owner) Supersede(ctx context.Context, target Target) (gate.Revocation, error) {
	return o.takeBack(ctx, superseded, target)
}

// Revoke makes a source or a text, and all its descendants, unavailable before
// it returns. It then rebuilds what the reader had derived from other evidence too.
//
// A large one takes many writes, and agents are served between them. Once begun
// it ends, whatever becomes of ctx: after a crash, before any agent is served.
func (o Owner) Revoke(ctx context.Context, target Target) (gate.Revocation, error) {
	return o.takeBack(ctx, revoked, target)
}

// PreviewSupersede returns what [Owner.Supersede] would do, and changes nothing.
func (o Owner) PreviewSupersede(target Target) (gate.Revocation, error) {
	return o.preview(superseded, target)
}

// PreviewRevoke returns what [Owner.Revoke] would do, and changes nothing.
func (o Owner) PreviewRevoke(target Target) (gate.Revocation, error) {
	return o.preview(revoked, target)
}

func (o Owner) preview(how how, target Target) (gate.Revocation, error) {
	return read(o.Gate, func(t *txn) (gate.Revocation, error) {
		r, err := t.revocationOf(how, target, o.who)
		if err != nil {
			return gate.Revocation{}, err
		}
		return t.preview(r), nil
	})
}

func (o Owner) takeBack(ctx context.Context, how how, target Target) (gate.Revocation, error) {
	r, err := read(o.Gate, func(t *txn) (*revocation, error) { return t.revocationOf(how, target, o.who) })
	if err := cmp.Or(o.check(), err); err != nil {
		return gate.Revocation{}, err
	}
	if err := o.takeBackInParts(r); err != nil {
		o.resuming.Lock()
		defer o.resuming.Unlock()
		o.unfinished = append(o.unfinished, r.takeBack)
		return gate.Revocation{}, err
	}
	report := r.finalReport()
	report.Rebuilt, err = o.rebuild(ctx, r.salvage)
	return report, err
}

func (g *Gate) takeBackInParts(r *revocation) error {
	for parts, last := 0, false; !last; parts++ {
		err := g.update(func(t *txn) error {
			// The parts grow, so that no agents can breed descendants faster than they fall.
			if last = t.takeBackPart(r, revokedAtOnce+parts/partsToGrow); last {
				takingBack.Delete(t.rows, kv.Key{kv.Seq(r.Number)})
				t.dropPending(r.Document)
			} else {
				takingBack.Put(t.rows, kv.Key{kv.Seq(r.Number)}, r.takeBack)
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
	return g.tier.View(func(tx *local.Tx) error {
		for _, what := range takingBack.Under(tx.Tx) {
			g.unfinished = append(g.unfinished, what)
		}
		return nil
	})
}

// resumeRevocations ends those that a crash or a failure cut short. It walks
// each again from its roots, since what has fallen stays in the lineage.
func (g *Gate) resumeRevocations() error {
	g.resuming.Lock()
	defer g.resuming.Unlock()
	for ; len(g.unfinished) > 0; g.unfinished = g.unfinished[1:] {
		r, err := read(g, func(t *txn) (*revocation, error) {
			r, _ := t.begun(g.unfinished[0])
			return r, nil
		})
		if err == nil {
			err = g.takeBackInParts(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// revocationOf starts on the source of that name, or else on the block whose id starts so.
func (t *txn) revocationOf(how how, target Target, by decide.Principal) (*revocation, error) {
	if err := checkName("source", target.Name); err != nil || target.Name == "" {
		return nil, cmp.Or(err, invalid("name a source or a block"))
	}
	if r, ok := t.begun(takeBack{How: how, Source: target.Name, Scope: target.Scope, By: by}); ok {
		return r, nil
	}
	if d, ok := t.document(target.Name); ok && target.Scope.Covers(d.Scope) {
		r, _ := t.begun(takeBack{How: how, Document: d.ID, By: by})
		return r, nil
	}
	b, err := t.Resolve(target.Name)
	switch {
	case errors.Is(err, gate.ErrNotFound) && target.Scope != tiers.Scope{}:
		return nil, fmt.Errorf("%w, and no source of that name in %s", err, target.Scope)
	case errors.Is(err, gate.ErrNotFound):
		return nil, fmt.Errorf("%w, and no source of that name", err)
	case err != nil:
		return nil, err
	case !target.Scope.Covers(b.Scope()):
		return nil, invalid("block %s is in %s, and not in %s", b.ID, b.Scope(), target.Scope)
	}
	r, _ := t.begun(takeBack{How: how, Block: b.ID, By: by})
	return r, nil
}

// begun returns the start of a takeBack's walk, and reports whether its target exists.
func (t *txn) begun(what takeBack) (r *revocation, exists bool) {
	r = &revocation{takeBack: what, sources: []string{what.Source}}
	if what.Source != "" {
		r.Cascade, exists = t.CascadeOfSource(what.Source, what.Scope)
	} else if d, ok := t.document(what.Document); ok {
		r.Cascade, r.Scope, r.sources, exists = local.CascadeOf(t.blocksOfDocument(d)...), d.Scope, []string{d.Source}, true
	} else {
		var b tiers.Block
		b, exists = t.Block(what.Block)
		copies := t.Copies(b.Content, b.Scope())
		if what.How == superseded {
			copies = t.CopiesAt(b.Content, b.Scope()) // a subject's own is not out of date with it
		}
		var roots []string
		for same := range copies {
			roots = append(roots, same.ID)
		}
		r.Cascade, r.Scope, r.sources = local.CascadeOf(roots...), b.Scope(), b.Sources
	}
	r.Superseding = what.How == superseded
	return r, exists
}

// revokeRejected revokes the trusted blocks whose text a person has rejected, with the originals that they confirm.
func (t *txn) revokeRejected(ids []string, by decide.Principal) {
	r := &revocation{takeBack: takeBack{How: rejected, By: by}}
	var roots []string
	for _, id := range ids {
		b, _ := t.Block(id)
		roots, r.sources = append(roots, id), append(r.sources, b.Sources...)
		if b.Label == tiers.Confirmed {
			if original, _ := t.Block(b.Derivation.Parents[0]); original.Scope() == b.Scope() && original.Status != tiers.Quarantined {
				roots = append(roots, original.ID)
			}
		}
	}
	r.Cascade, r.sources = local.CascadeOf(roots...), sortedSet(r.sources)
	t.takeBackAtOnce(r)
}

// supersedeBlocks stops serving exactly these blocks and their confirmed copies, and no other with the same text.
func (t *txn) supersedeBlocks(by decide.Principal, ids []string, sources ...string) gate.Revocation {
	if len(ids) == 0 {
		return gate.Revocation{}
	}
	r := &revocation{takeBack: takeBack{How: superseded, By: by}, Cascade: local.CascadeOf(ids...), sources: sources, byNewVersion: true}
	r.Superseding = true
	return t.takeBackAtOnce(r)
}
