package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// Confirm is the owner's accept of blocks for one use ("read" if empty), all or
// none. Each is named by any unique prefix of its id. It also restores a held
// note and overturns a reject. Confirming again returns the same block.
func (g *Gate) Confirm(use string, ids ...string) ([]gate.Outcome, error) {
	return write(g, func(t *txn) ([]gate.Outcome, error) {
		outcomes := make([]gate.Outcome, len(ids))
		for i, id := range ids {
			var err error
			if outcomes[i], err = t.confirmAsOwner(id, use); err != nil {
				return nil, err
			}
		}
		return outcomes, nil
	})
}

// Unconfirmed returns the ids of the blocks that confirming a whole source covers:
// what was imported from it or returned by it, and is still sound.
func (g *Gate) Unconfirmed(source string) ([]string, error) {
	if err := checkName("source", source); err != nil {
		return nil, err
	}
	return read(g, func(t *txn) (ids []string, _ error) {
		known := false
		for b := range t.List(local.Filter{Source: source}) {
			known = true
			if t.confirmable(b) {
				ids = append(ids, b.ID)
			}
		}
		if !known || source == "" {
			return nil, fmt.Errorf("%w: no source is named %q", gate.ErrNotFound, source)
		}
		return ids, nil
	})
}

// NextUnconfirmed returns the id of a source's first block after the given Seq
// that could be confirmed and has not been. It returns "" if there is none.
func (g *Gate) NextUnconfirmed(source string, after uint64) (string, error) {
	return read(g, func(t *txn) (string, error) {
		for b := range t.List(local.Filter{Source: source, After: after}) {
			confirmed := slices.ContainsFunc(slices.Collect(t.Children(b.ID)), func(child tiers.Block) bool { return child.Allows(tiers.Read, t.Now) })
			if t.confirmable(b) && !confirmed {
				return b.ID, nil
			}
		}
		return "", nil
	})
}

func (t *txn) confirmable(b tiers.Block) bool {
	op := b.Derivation.Op
	return (op == tiers.ByImport || op == tiers.ByCall) && b.Sound(t.Now) && len(b.Text) <= maxText
}

func (t *txn) ownersRequest(id, use string) (*request, tiers.Block, error) {
	use = cmp.Or(use, tiers.Read)
	b, err := t.Resolve(id)
	if err = errors.Join(err, checkUse(use)); err != nil {
		return nil, b, err
	}
	r := t.newRequest(gate.KindConfirm, ownerAt(b.Namespace, b.Subject))
	r.Values = []value{{Use: use, Candidates: []string{b.ID}}}
	t.aim(r, use)
	switch {
	case len(t.candidates(r.Values[0])) == 0:
		return nil, b, fmt.Errorf("block %s is %w: it was revoked or erased, or has expired", b.ID, gate.ErrUnavailable)
	case len(b.Text) > maxText:
		return nil, b, invalid("block %s is over the %d bytes that one decision can cover", b.ID, maxText)
	}
	return r, b, nil
}

// Confirmed reports whether a [Gate.Confirm] of the block for this use would change nothing.
func (g *Gate) Confirmed(id, use string) (bool, error) {
	return read(g, func(t *txn) (bool, error) {
		r, b, err := t.ownersRequest(id, use)
		return err == nil && t.confirmation(r, b) != "", err
	})
}

// confirmation returns the block that already grants what the owner's request asks, if any.
func (t *txn) confirmation(r *request, b tiers.Block) string {
	for _, done := range slices.AppendSeq([]tiers.Block{b}, t.Children(b.ID)) {
		here := done.Namespace == b.Namespace && done.Subject == b.Subject
		if here && done.Label != tiers.Composed && done.Allows(r.Values[0].Use, t.Now) && !t.rejectedFor(r, r.Values[0], b) {
			return done.ID
		}
	}
	return ""
}

func (t *txn) confirmAsOwner(id, use string) (gate.Outcome, error) {
	r, b, err := t.ownersRequest(id, use)
	if err != nil {
		return gate.Outcome{}, err
	}
	if done := t.confirmation(r, b); done != "" {
		return gate.Outcome{State: gate.Accepted, Blocks: []string{done}}, nil
	}
	if b.IsNote() {
		t.cancelRequestsOn(b.ID)
	}
	if err := t.acceptAsOwner(r, nil); err != nil {
		return gate.Outcome{}, fmt.Errorf("block %s: %w", b.ID, err)
	}
	return r.outcome(), nil
}
