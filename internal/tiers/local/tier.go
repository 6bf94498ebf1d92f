// Package local is the tier of a peer's own memory: immutable blocks, their
// lineage, and a hash-chained ledger of all that happened to them.
//
// It stores and finds; it decides nothing. Package keeper is its only writer.
package local

import (
	"fmt"
	"strings"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/saved"
	"github.com/witan/witan/tiers"
)

const (
	blocks    kv.Table[tiers.Block] = "blocks"           // id
	byContent kv.Set                = "contents"         // content, namespace, subject, id
	trusted   kv.Set                = "trusted-contents" // content, namespace, subject, label, id
	counters  kv.Table[uint64]      = "counters"         // name
)

// Tier is the local tier. It is safe for concurrent use.
type Tier struct {
	space    *kv.Space
	now      func() time.Time
	indexes  indexCache
	disk     *saved.Indexes
	expiries expiryWatch
}

// Open returns the local tier of db. It reads nothing until asked.
func Open(db *kv.DB, now func() time.Time) *Tier {
	return &Tier{space: db.Space(kv.Local), now: now, disk: saved.In(db, kv.Local)}
}

// Tx is a transaction on the tier, at one instant.
type Tx struct {
	*kv.Tx
	Now  time.Time
	tier *Tier
}

// Update runs fn alone. On a nil return its writes are on disk.
func (t *Tier) Update(fn func(*Tx) error) error { return t.space.Update(t.wrap(fn)) }

// View runs fn on a snapshot.
func (t *Tier) View(fn func(*Tx) error) error { return t.space.View(t.wrap(fn)) }

func (t *Tier) wrap(fn func(*Tx) error) func(*kv.Tx) error {
	return func(tx *kv.Tx) error { return fn(&Tx{Tx: tx, Now: t.now().UTC(), tier: t}) }
}

// Next counts one more of what the parts name, and returns the new count.
func (tx *Tx) Next(name ...string) uint64 {
	n := tx.Count(name...) + 1
	counters.Put(tx.Tx, name, n)
	return n
}

// Count returns what [Tx.Next] last did for a name, or 0.
func (tx *Tx) Count(name ...string) uint64 {
	n, _ := counters.Get(tx.Tx, name)
	return n
}

// CountFrom makes a name's count go on from n.
func (tx *Tx) CountFrom(n uint64, name ...string) { counters.Put(tx.Tx, name, n) }

// ContentID returns the CID under which blocks and claims know text.
func ContentID(text string) string { return endorse.ContentIDOf([]byte(text)).String() }

// Add stores a block under its ID, which must be new, and returns it as stored.
func (tx *Tx) Add(b tiers.Block) tiers.Block {
	b.Seq, b.Version, b.ValidFrom = tx.Next("blocks"), max(b.Version, 1), tx.Now
	if !b.Erased && !b.Dropped {
		b.Content = ContentID(b.Text)
	}
	tx.link(&b)
	blocks.Put(tx.Tx, kv.Key{b.ID}, b)
	byContent.Add(tx.Tx, contentKey(b))
	tx.catalog(b, nil)
	tx.index(b)
	return b
}

// rewrite replaces a stored block by one that differs only in what may change.
func (tx *Tx) rewrite(b tiers.Block, change func(*tiers.Block)) tiers.Block {
	tx.unindex(b)
	before := facetsOf(b)
	change(&b)
	blocks.Put(tx.Tx, kv.Key{b.ID}, b)
	tx.catalog(b, before)
	tx.index(b)
	return b
}

// SetStatus changes the status of a block as just read. An invalid block stays invalid.
func (tx *Tx) SetStatus(b tiers.Block, status tiers.Status) tiers.Block {
	if b.Status == tiers.Invalid {
		return b
	}
	return tx.rewrite(b, func(b *tiers.Block) { b.Status, b.Held, b.HeldBy = status, false, nil })
}

// Accept takes a block that has just been confirmed out of quarantine, and gives
// it no use: only the block that confirmed it is read.
func (tx *Tx) Accept(b tiers.Block) {
	status := tiers.Accepted
	if b.IsNote() {
		status = tiers.Active
	}
	tx.rewrite(b, func(b *tiers.Block) { b.Status, b.Held, b.HeldBy, b.Uses = status, false, nil, nil })
}

// Block returns the block with exactly this id.
func (tx *Tx) Block(id string) (tiers.Block, bool) { return blocks.Get(tx.Tx, kv.Key{id}) }

// Resolve returns the one block whose id starts with prefix. Python's Memory puts @ and the subject after an id.
func (tx *Tx) Resolve(prefix string) (tiers.Block, error) {
	prefix, _, _ = strings.Cut(prefix, "@")
	return Resolve(tx, blocks, prefix)
}

// Resolve returns the one row of a table whose key starts with prefix.
func Resolve[T any](tx *Tx, table kv.Table[T], prefix string) (row T, err error) {
	var rows []T
	for _, row := range table.Scan(tx.Tx, kv.Range{Starting: prefix}) {
		if rows = append(rows, row); len(rows) > 1 {
			break
		}
	}
	switch {
	case len(rows) == 0 || prefix == "":
		return row, fmt.Errorf("%w: %q", gate.ErrNotFound, prefix)
	case len(rows) > 1:
		return row, fmt.Errorf("%w: %q", gate.ErrAmbiguous, prefix)
	}
	return rows[0], nil
}

// raws holds a passage's own stretch of its document, where that differs from its text.
const raws kv.Table[string] = "raw-texts" // block

// Raw returns the stretch of its document that a passage was made from.
func (tx *Tx) Raw(b tiers.Block) string {
	if raw, ok := raws.Get(tx.Tx, kv.Key{b.ID}); ok {
		return raw
	}
	return b.Text
}

// SetRaw records that stretch, unless the block was erased. It goes when the block's text does.
func (tx *Tx) SetRaw(id, raw string) {
	if b, _ := tx.Block(id); !b.Erased && tx.Raw(b) != raw {
		raws.Put(tx.Tx, kv.Key{id}, raw)
	}
}
