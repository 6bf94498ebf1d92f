package keeper

import (
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
)

// Pane returns the pane of a request, named by any unique prefix of its id.
func (g *Gate) Pane(id string) (gate.Pane, error) {
	return g.paneOf(func(t *txn) (*request, error) {
		r, err := local.Resolve(t.Tx, requests, id)
		return &r, err
	})
}

// Panes returns what waits: first that on which a conversation is waiting,
// then the oldest. A limit of 0 is a page's worth, and a negative one is all.
// Only [Gate.Pane] looks for near-duplicates.
func (g *Gate) Panes(limit int) ([]gate.Pane, error) {
	if err := g.upkeep(); err != nil {
		return nil, err
	}
	return read(g, func(t *txn) ([]gate.Pane, error) {
		panes := []gate.Pane{}
		for r := range take(t.waiting, limit) {
			panes = append(panes, t.pane(r))
		}
		return panes, nil
	})
}

func (t *txn) waiting(yield func(*request) bool) {
	for _, id := range queue.Under(t.rows) { // the urgent lane sorts first
		if r, ok := t.request(id); ok && t.waits(r) && !yield(r) {
			return
		}
	}
}

// Waiting counts the requests that wait.
func (g *Gate) Waiting() (int, error) {
	if err := g.expireRequests(); err != nil {
		return 0, err
	}
	return read(g, func(t *txn) (waiting int, _ error) {
		for _, size := range queueSizes.Under(t.rows) {
			waiting += size
		}
		return waiting, nil
	})
}

// WaitingAfter counts the waiting requests that came after a mark, and returns
// the mark for the next call. The first mark is 0.
func (g *Gate) WaitingAfter(mark uint64) (count int, next uint64, err error) {
	next, err = read(g, func(t *txn) (uint64, error) {
		latest := mark
		for _, lane := range []lane{urgent, patient} {
			for key := range queue.Scan(t.rows, kv.Range{Under: kv.Key{string(lane)}, From: kv.Seq(mark + 1)}) {
				count, latest = count+1, max(latest, kv.ParseSeq(key[0]))
			}
		}
		return latest, nil
	})
	return count, next, err
}

// PaneFor returns the pane for the owner's own [Gate.Confirm] of a block.
func (g *Gate) PaneFor(block, use string) (gate.Pane, error) {
	return g.paneOf(func(t *txn) (*request, error) {
		r, _, err := t.ownersRequest(block, use)
		return r, err
	})
}

// paneOf builds a pane for a person, with what each candidate nearly repeats.
func (g *Gate) paneOf(find func(*txn) (*request, error)) (gate.Pane, error) {
	pane, err := read(g, func(t *txn) (gate.Pane, error) {
		r, err := find(t)
		if err != nil {
			return gate.Pane{}, err
		}
		return t.pane(r), nil
	})
	if err != nil || pane.Kind == gate.KindCall || pane.Kind == gate.KindFlag {
		return pane, err
	}
	candidates := pane.Values[0].Candidates
	for i := range candidates {
		if candidates[i].Similar, err = g.Similar(pane.Namespace, pane.Subject, candidates[i].Text); err != nil {
			return gate.Pane{}, err
		}
	}
	return pane, nil
}
