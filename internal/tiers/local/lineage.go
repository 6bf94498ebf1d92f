package local

import (
	"iter"
	"slices"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// What a planner composes depends on all that was released in its conversation
// before. An edge for each pair would grow with the square of a conversation,
// so releases are numbered and a composed block records how many came first.
const (
	children  kv.Set             = "children"  // parent, child
	exposures kv.Table[exposure] = "exposures" // conversation
	released  kv.Table[string]   = "released"  // conversation, number → block or claim
	seenIn    kv.Table[uint64]   = "seen-in"   // block or claim, conversation → number
	composed  kv.Set             = "composed"  // conversation, releases before it, block
)

// exposure is what one conversation has been shown.
type exposure struct {
	Seen uint64 `json:"seen"`
	// Tainted means that some of it has since been revoked or evicted.
	Tainted bool `json:"tainted,omitempty"`
	// TaintedBy numbers the revocations that did so, where they are known.
	TaintedBy []uint64 `json:"tainted_by,omitempty"`
}

// See records that a block or claim was released in a conversation.
func (tx *Tx) See(conversation, id string) {
	if seenIn.Has(tx.Tx, kv.Key{id, conversation}) {
		return
	}
	b, _ := tx.Block(id) // a claim has none
	b.ID = id
	tx.SeeNew(conversation, b)
}

// SeeNew is [Tx.See] for a block that was only just added, which spares it two lookups.
func (tx *Tx) SeeNew(conversation string, b tiers.Block) {
	c, _ := exposures.Get(tx.Tx, kv.Key{conversation})
	c.Seen++
	exposures.Put(tx.Tx, kv.Key{conversation}, c)
	released.Put(tx.Tx, kv.Key{conversation, kv.Seq(c.Seen)}, b.ID)
	seenIn.Put(tx.Tx, kv.Key{b.ID, conversation}, c.Seen)
	// A host can report what the owner has already revoked.
	if b.Status == tiers.Invalid {
		tx.taint(conversation, 0)
	}
}

// SeeAll records that a conversation has been shown all that another has, past that one's first
// releases, and is as tainted. It returns the number of releases to pass over next time.
func (tx *Tx) SeeAll(conversation, other string, past uint64) uint64 {
	var ids []string
	for _, id := range tx.SeenAfter(other, past) {
		ids = append(ids, id)
	}
	for _, id := range ids {
		tx.See(conversation, id)
	}
	theirs, _ := exposures.Get(tx.Tx, kv.Key{other})
	if theirs.Tainted {
		tx.taint(conversation, 0)
	}
	for _, revocation := range theirs.TaintedBy {
		tx.taint(conversation, revocation)
	}
	return theirs.Seen
}

// Releases counts what a conversation has been shown.
func (tx *Tx) Releases(conversation string) uint64 {
	c, _ := exposures.Get(tx.Tx, kv.Key{conversation})
	return c.Seen
}

// SeenAt returns the number of the release by which a conversation was first shown something, or 0.
func (tx *Tx) SeenAt(conversation, id string) uint64 {
	number, _ := seenIn.Get(tx.Tx, kv.Key{id, conversation})
	return number
}

// SeenUpTo yields the ids of a conversation's first releases, the latest first.
func (tx *Tx) SeenUpTo(conversation string, releases uint64) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, id := range released.Scan(tx.Tx, kv.Range{Under: kv.Key{conversation}, Before: kv.Seq(releases + 1), Reverse: true}) {
			if !yield(id) {
				return
			}
		}
	}
}

// SeenAfter yields the numbers and ids of a conversation's releases past its first ones, in order.
func (tx *Tx) SeenAfter(conversation string, past uint64) iter.Seq2[uint64, string] {
	return func(yield func(uint64, string) bool) {
		for key, id := range released.Scan(tx.Tx, kv.Range{Under: kv.Key{conversation}, From: kv.Seq(past + 1)}) {
			if !yield(kv.ParseSeq(key[0]), id) {
				return
			}
		}
	}
}

// Composed yields the ids of the blocks that a conversation composed.
func (tx *Tx) Composed(conversation string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for key := range composed.Under(tx.Tx, conversation) {
			if !yield(key[1]) {
				return
			}
		}
	}
}

func (tx *Tx) taint(conversation string, revocation uint64) {
	c, _ := exposures.Get(tx.Tx, kv.Key{conversation})
	if c.Tainted = true; revocation != 0 {
		c.TaintedBy = holdToo(c.TaintedBy, revocation)
	}
	exposures.Put(tx.Tx, kv.Key{conversation}, c)
}

// holdToo adds a revocation to a list. Past the limit the newest takes the last place, so the list still has several.
func holdToo(revocations []uint64, revocation uint64) []uint64 {
	if slices.Contains(revocations, revocation) {
		return revocations
	}
	return append(slices.Clip(revocations[:min(len(revocations), maxHolders-1)]), revocation)
}

// Tainted reports whether a conversation was shown something since revoked or evicted.
func (tx *Tx) Tainted(conversation string) bool {
	c, _ := exposures.Get(tx.Tx, kv.Key{conversation})
	return c.Tainted
}

// link records a new block's edges. A note from a tainted conversation is born held.
func (tx *Tx) link(b *tiers.Block) {
	for _, parent := range b.Derivation.Parents {
		children.Add(tx.Tx, kv.Key{parent, b.ID})
	}
	if b.Label != tiers.Composed {
		return
	}
	conversation := b.Derivation.Conversation
	c, _ := exposures.Get(tx.Tx, kv.Key{conversation})
	b.Derivation.Seen = c.Seen
	composed.Add(tx.Tx, kv.Key{conversation, kv.Seq(c.Seen), b.ID})
	if c.Tainted && b.IsNote() {
		b.Status, b.Held, b.HeldBy = tiers.Quarantined, true, c.TaintedBy
		if len(b.HeldBy) == 0 {
			b.HeldBy = []uint64{b.Decision} // its own entry stands in for the revocation
		}
	}
}

// Children yields the blocks that name id as a parent.
func (tx *Tx) Children(id string) iter.Seq[tiers.Block] {
	return func(yield func(tiers.Block) bool) {
		for key := range children.Under(tx.Tx, id) {
			if b, ok := tx.Block(key[0]); ok && !yield(b) {
				return
			}
		}
	}
}

// DependsOn yields the ids of the blocks and claims that b depends on directly.
func (tx *Tx) DependsOn(b tiers.Block) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, parent := range b.Derivation.Parents {
			if !yield(parent) {
				return
			}
		}
		if b.Label != tiers.Composed {
			return
		}
		before := kv.Range{Under: kv.Key{b.Derivation.Conversation}, Before: kv.Seq(b.Derivation.Seen + 1)}
		for _, id := range released.Scan(tx.Tx, before) {
			if !yield(id) {
				return
			}
		}
	}
}
