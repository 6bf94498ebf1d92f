package local

import (
	"slices"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// Spares reports whether revoking leaves b for the owner to restore: a note
// that merely depends on what is revoked may well be sound.
func (c *Cascade) Spares(b tiers.Block) bool { return b.IsNote() && !c.IsRoot(b) && !c.Superseding }

// Changes reports whether b, which is of the cascade, has anything left to lose.
func (c *Cascade) Changes(b tiers.Block) bool {
	live := b.Status == tiers.Active || b.Status == tiers.Quarantined || b.Status == tiers.Accepted
	if c.Spares(b) || c.Superseding {
		return live
	}
	return b.Status != tiers.Invalid
}

// TakeBack makes a part of a cascade unavailable. The notes that it spares are
// held under the given revocation, and so is any that the part's readers write later.
func (tx *Tx) TakeBack(c *Cascade, part Part, revocation uint64) {
	for _, b := range part.Blocks {
		switch {
		case !c.Changes(b):
		case c.Superseding:
			tx.SetStatus(b, tiers.Superseded)
		case c.Spares(b):
			tx.rewrite(b, func(b *tiers.Block) {
				b.Status, b.Held, b.HeldBy = tiers.Quarantined, true, holdToo(b.HeldBy, revocation)
			})
		default:
			tx.SetStatus(b, tiers.Invalid)
		}
	}
	for _, conversation := range part.readers {
		tx.taint(conversation, revocation)
	}
}

// Holders returns the blocks that can hold b's bytes: those with the same
// content that its scope covers, and whatever was cut from or built around them.
func (tx *Tx) Holders(b tiers.Block) (holders []tiers.Block) {
	visited := map[string]bool{}
	visit := func(b tiers.Block) {
		if !visited[b.ID] {
			visited[b.ID], holders = true, append(holders, b)
		}
	}
	for twin := range tx.Copies(b.Content, b.Scope()) {
		visit(twin)
	}
	for i := 0; i < len(holders); i++ {
		for child := range tx.Children(holders[i].ID) {
			visit(child)
		}
	}
	return holders
}

// Erase removes a block's text for good, and leaves the rest of its record.
// The bytes stay in the database's files until those are rewritten.
func (tx *Tx) Erase(id string) {
	if b, ok := tx.Block(id); ok {
		raws.Delete(tx.Tx, kv.Key{id})
		tx.rewrite(b, func(b *tiers.Block) {
			DropName(b)
			b.Text, b.Derivation.Task, b.Status, b.Held, b.HeldBy, b.Erased = "", nil, tiers.Invalid, false, nil, true
		})
	}
}

// DropName removes from b what names the file that it came from.
func DropName(b *tiers.Block) {
	if b.Document = ""; b.Derivation.Op == tiers.ByImport || b.Derivation.Op == tiers.ByConfirm {
		b.Derivation.Where = ""
	}
}

// Unname is [DropName] for a stored block and its confirmed copies.
func (tx *Tx) Unname(id string) {
	b, ok := tx.Block(id)
	if !ok {
		return
	}
	tx.rewrite(b, DropName)
	for _, child := range slices.Collect(tx.Children(id)) {
		if child.Label == tiers.Confirmed {
			tx.Unname(child.ID)
		}
	}
}

// DropText removes a block's text, and leaves its standing as it is.
func (tx *Tx) DropText(id string) {
	if b, ok := tx.Block(id); ok && !b.Erased {
		tx.rewrite(b, func(b *tiers.Block) { b.Text, b.Dropped = "", true })
	}
}
