package keeper

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// A pin grants no trust: it says only when to give what is trusted anyway. It
// is on a whole document or claim, and follows that through its versions.
type pinRow struct {
	ID       string      `json:"id"`
	Document string      `json:"document,omitempty"`
	Scope    tiers.Scope `json:"scope"`
	Seq      uint64      `json:"seq"`
}

const pinned kv.Table[pinRow] = "pinned" // namespace, subject, id

func (p pinRow) key() kv.Key { return kv.Key{p.Scope.Namespace, p.Scope.Subject, p.ID} }

// A Pin is a memory that hooks give at the start of each conversation in its scope.
type Pin struct {
	ID string `json:"id"`
	tiers.Scope
	Served []gate.Released `json:"served" doc:"What it gives now, which is nothing if that was taken back"`
	Tokens int             `json:"tokens"`
}

// Pin pins a block, in its own scope, or a claim, in the given one. A passage stands for its document.
func (o Owner) Pin(id string, scope tiers.Scope) (Pin, error) {
	p, err := ownerIn(scope.Namespace, scope.Subject)
	if err != nil {
		return Pin{}, err
	}
	return change(o, func(t *txn) (Pin, error) {
		row, err := t.pinOf(id, p.scope())
		if err != nil {
			return Pin{}, err
		}
		pin := t.describePin(row)
		if len(pin.Served) == 0 {
			return pin, fmt.Errorf("%s is %w: only what agents can read can be pinned, so confirm it first", row.ID, gate.ErrUnavailable)
		}
		others := slices.Collect(t.pinsAt(row.Scope))
		if i := slices.IndexFunc(others, func(other pinRow) bool { return t.samePin(other, row) }); i >= 0 {
			return t.describePin(others[i]), nil
		}
		if len(others) >= maxPins {
			return pin, invalid("%s has %d pins, which is the limit; remove one with: peer unpin ID", row.Scope, maxPins)
		}
		row.Seq = t.Next("pins")
		pinned.Put(t.rows, row.key(), row)
		return pin, nil
	})
}

// Unpin removes every pin of a block or a claim. The memory stays.
func (o Owner) Unpin(id string) ([]Pin, error) {
	return change(o, func(t *txn) (removed []Pin, _ error) {
		named, err := t.pinOf(id, tiers.Scope{})
		if err != nil {
			return nil, err
		}
		for key, row := range pinned.Under(t.rows) {
			if t.samePin(row, named) {
				pinned.Delete(t.rows, key)
				removed = append(removed, t.describePin(row))
			}
		}
		if removed == nil {
			return nil, fmt.Errorf("%w: %s is not pinned", gate.ErrNotFound, named.ID)
		}
		return removed, nil
	})
}

// Pins lists the pins of every scope.
func (g *Gate) Pins() ([]Pin, error) {
	return read(g, func(t *txn) ([]Pin, error) {
		pins := []Pin{}
		for _, row := range pinned.Under(t.rows) {
			pins = append(pins, t.describePin(row))
		}
		return pins, nil
	})
}

func (t *txn) pinOf(id string, claimScope tiers.Scope) (pinRow, error) {
	if _, claim, ok := t.sharedText(id, caller{}); ok {
		return pinRow{ID: claim.ID.String(), Scope: claimScope}, nil
	}
	b, err := t.Resolve(id)
	if confirmed, ok := t.confirmedCopy(b); ok && b.Label != tiers.Confirmed {
		b = confirmed
	}
	return pinRow{ID: b.ID, Document: b.Derivation.Document, Scope: b.Scope()}, err
}

func (t *txn) samePin(a, b pinRow) bool {
	return t.latestClaim(a.ID) == t.latestClaim(b.ID) || a.Document != "" && a.Document == b.Document
}

// latestClaim follows a claim to the version that is served. Any other id it returns as it is.
func (t *txn) latestClaim(id string) string {
	for claim, ok := t.standingOf(id); ok && claim.Retired(); claim, ok = t.standingOf(id) {
		id = claim.ReplacedBy.String()
	}
	return id
}

func (t *txn) describePin(row pinRow) Pin {
	blocks := t.pinnedBlocks(ownerAt(row.Scope), row)
	pin := Pin{ID: row.ID, Scope: row.Scope, Served: asReleased(blocks)}
	for _, b := range blocks {
		pin.Tokens += tokensIn(contextItem(b))
	}
	return pin
}

func (t *txn) pinnedBlocks(p caller, row pinRow) []tiers.Block {
	if d, ok := t.document(row.Document); ok {
		return t.servedPassages(p, d)
	}
	b, ok := t.current(p, t.latestClaim(row.ID))
	if !ok || b.Status != tiers.Active || b.Type == tiers.Item {
		return nil
	}
	return t.wholeDocument(p, b)
}

// pinnedFor returns what is pinned within p's reach, scope by scope, the oldest pin first.
func (t *txn) pinnedFor(p caller) (blocks []tiers.Block) {
	for scope := range p.reach().Scopes {
		for _, row := range slices.SortedFunc(t.pinsAt(scope), func(a, b pinRow) int { return cmp.Compare(a.Seq, b.Seq) }) {
			blocks = append(blocks, t.pinnedBlocks(p, row)...)
		}
	}
	return blocks
}

func (t *txn) pinsAt(scope tiers.Scope) iter.Seq[pinRow] {
	return func(yield func(pinRow) bool) {
		for _, row := range pinned.Under(t.rows, scope.Namespace, scope.Subject) {
			if !yield(row) {
				return
			}
		}
	}
}

// movePin keeps a document pinned under its new name.
func (t *txn) movePin(from, to *document) {
	for row := range t.pinsAt(from.Scope) {
		if row.Document == from.ID {
			row.Document = to.ID
			pinned.Put(t.rows, row.key(), row)
		}
	}
}
