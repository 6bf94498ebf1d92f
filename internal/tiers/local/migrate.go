package local

import (
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// Format1Contents lists every block of a format 1 store that has yet to be upgraded.
const Format1Contents kv.Set = "by-content" // content, label, id

// Upgrade stores a format 1 block again, as change leaves it, with the rows that format 2 keeps for it.
func (tx *Tx) Upgrade(b tiers.Block, change func(*tiers.Block)) {
	b = tx.rewrite(b, change)
	byContent.Add(tx.Tx, contentKey(b))
	tx.catalog(b, nil)
}
