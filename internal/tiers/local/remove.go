package local

import (
	"iter"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// Removing leaves no trace, so it is only for what nothing rests on, or when all that does goes too.

// Remove deletes a block and every row that names it, but for the ledger's.
func (tx *Tx) Remove(id string) {
	b, ok := tx.Block(id)
	if !ok {
		return
	}
	tx.unindex(b)
	for _, f := range facetsOf(b) {
		catalog.Delete(tx.Tx, kv.Key{f.name, f.value, kv.Seq(b.Seq)})
	}
	for _, parent := range b.Derivation.Parents {
		children.Delete(tx.Tx, kv.Key{parent, id})
	}
	if b.Label == tiers.Composed {
		composed.Delete(tx.Tx, kv.Key{b.Derivation.Conversation, kv.Seq(b.Derivation.Seen), id})
	}
	children.DeleteUnder(tx.Tx, id)
	byContent.Delete(tx.Tx, contentKey(b))
	raws.Delete(tx.Tx, kv.Key{id})
	blocks.Delete(tx.Tx, kv.Key{id})
}

// IsRestedOn reports whether anything was made from a block, or any conversation is known to have read it.
func (tx *Tx) IsRestedOn(id string) bool {
	for range children.Under(tx.Tx, id) {
		return true
	}
	for range seenIn.Under(tx.Tx, id) {
		return true
	}
	return false
}

// RemoveReleases forgets what a conversation was shown.
func (tx *Tx) RemoveReleases(conversation string) {
	for _, id := range released.Under(tx.Tx, conversation) {
		seenIn.Delete(tx.Tx, kv.Key{id, conversation})
	}
	released.DeleteUnder(tx.Tx, conversation)
	exposures.Delete(tx.Tx, kv.Key{conversation})
}

// Undecide forgets that there was ever anything to find about a content, unless a block still has it.
func (tx *Tx) Undecide(content string) {
	for range byContent.Under(tx.Tx, content) {
		return
	}
	decided.Delete(tx.Tx, kv.Key{content})
}

// Counters yields the name of every count.
func (tx *Tx) Counters() iter.Seq[kv.Key] {
	return func(yield func(kv.Key) bool) {
		for name := range counters.Under(tx.Tx) {
			if !yield(name) {
				return
			}
		}
	}
}

// RemoveCounter makes a name count from the start again.
func (tx *Tx) RemoveCounter(name kv.Key) { counters.Delete(tx.Tx, name) }

// Readers yields the conversations that were shown a block or claim.
func (tx *Tx) Readers(id string) iter.Seq[string] { return Distinct(tx, seenIn, id) }
