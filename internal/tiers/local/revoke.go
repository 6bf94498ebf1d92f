package local

import (
	"github.com/witan/witan/tiers"
)

// Spares reports whether revoking leaves b for the owner to restore: a note
// that merely depends on what is revoked may well be sound.
func (c *Cascade) Spares(b tiers.Block) bool { return b.IsNote() && !c.IsRoot(b) }

// Changes reports whether revoking changes b, which is of the cascade.
func (c *Cascade) Changes(b tiers.Block) bool {
	if c.Spares(b) {
		return !b.Held && (b.Status == tiers.Active || b.Status == tiers.Quarantined)
	}
	return b.Status != tiers.Invalid
}

// Revoke makes a part of a cascade unavailable. Notes that it spares are held
// in quarantine, and so is any that the part's readers write later.
func (tx *Tx) Revoke(c *Cascade, part Part) {
	for _, b := range part.Blocks {
		switch {
		case !c.Changes(b):
		case c.Spares(b):
			tx.rewrite(b, func(b *tiers.Block) { b.Status, b.Held = tiers.Quarantined, true })
		default:
			tx.SetStatus(b, tiers.Invalid)
		}
	}
	for _, conversation := range part.readers {
		tx.taint(conversation)
	}
}

// Copies returns the ids of the blocks that can hold b's bytes: b, every block
// with the same content, and whatever was cut from or built around those.
func (tx *Tx) Copies(b tiers.Block) (ids []string) {
	visited := map[string]bool{}
	visit := func(b tiers.Block) {
		if !visited[b.ID] {
			visited[b.ID], ids = true, append(ids, b.ID)
		}
	}
	for twin := range tx.WithContent(b.Content, tiers.Untrusted, tiers.Typed, tiers.Confirmed, tiers.Composed) {
		visit(twin)
	}
	for i := 0; i < len(ids); i++ {
		for child := range tx.Children(ids[i]) {
			visit(child)
		}
	}
	return ids
}

// Erase removes a block's text for good, and leaves the rest of its record.
// The bytes stay in the database's files until those are rewritten.
func (tx *Tx) Erase(id string) {
	if b, ok := tx.Block(id); ok {
		tx.rewrite(b, func(b *tiers.Block) {
			b.Text, b.Derivation.Task, b.Status, b.Held, b.Erased = "", nil, tiers.Invalid, false, true
		})
	}
}
