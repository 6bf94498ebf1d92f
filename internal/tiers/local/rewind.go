package local

import (
	"time"

	"github.com/witan/witan/tiers"
)

// Expire brings a block's expiry forward, for a clock that is put back past it.
func (tx *Tx) Expire(id string, at time.Time) {
	if b, ok := tx.Block(id); ok && b.ExpiresAt.After(at) {
		tx.rewrite(b, func(b *tiers.Block) { b.ExpiresAt = at.UTC() })
	}
}
