package local

import (
	"slices"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/tiers"
)

// A Shelf is a set of blocks that are searched together. Each has its own
// index, so text that a planner may not read never sways the ranking of text
// that it may.
type Shelf struct{ kind, place, subject string }

const (
	trustedShelf  = "trusted"
	evidenceShelf = "evidence"
	waitingShelf  = "waiting" // one conversation's notes, before the gate accepts them
	backlogShelf  = "backlog" // the same notes by namespace, for the owner and shadow mode
)

// shelved is the durable form of the shelves, from which their indexes are rebuilt.
const shelved kv.Set = "shelved" // kind, place, subject, id

// Trusted returns the shelves of the blocks that any conversation in scope may read.
func (s Scope) Trusted() []Shelf { return s.shelves(trustedShelf) }

// Evidence returns the shelves of imported text and tool output.
func (s Scope) Evidence() []Shelf { return s.shelves(evidenceShelf) }

// Backlog returns the shelves of the notes that wait at the gate.
func (s Scope) Backlog() []Shelf { return s.shelves(backlogShelf) }

// Waiting returns the shelf of one conversation's notes that wait at the gate.
func Waiting(conversation string) Shelf { return Shelf{kind: waitingShelf, place: conversation} }

func (s Scope) shelves(kind string) (shelves []Shelf) {
	for namespace, subject := range s.places {
		shelves = append(shelves, Shelf{kind, namespace, subject})
	}
	return shelves
}

// AllShelves returns shelves that hold every searchable block once, for the owner.
func (tx *Tx) AllShelves() (shelves []Shelf) {
	for _, kind := range []string{trustedShelf, evidenceShelf, backlogShelf} {
		for namespace := range distinct(tx, shelved, kind) {
			for subject := range distinct(tx, shelved, kind, namespace) {
				shelves = append(shelves, Shelf{kind, namespace, subject})
			}
		}
	}
	return shelves
}

func shelvesOf(b tiers.Block) []Shelf {
	switch op := b.Derivation.Op; {
	case b.Status == tiers.Active && !b.SingleUse && slices.Contains(b.Uses, tiers.Read):
		return []Shelf{{trustedShelf, b.Namespace, b.Subject}}
	case b.Status != tiers.Quarantined || b.Held:
		return nil
	case op == tiers.ByImport || op == tiers.ByCall:
		return []Shelf{{evidenceShelf, b.Namespace, b.Subject}}
	case op == tiers.ByWrite:
		return []Shelf{Waiting(b.Derivation.Conversation), {backlogShelf, b.Namespace, b.Subject}}
	}
	return nil
}

func (s Shelf) key(id ...string) kv.Key { return append(kv.Key{s.kind, s.place, s.subject}, id...) }

func (tx *Tx) shelve(b tiers.Block) {
	for _, shelf := range shelvesOf(b) {
		shelved.Add(tx.Tx, shelf.key(b.ID))
		tx.onIndex(shelf, func(index *search.Index) { index.Add(b.ID, b.Text) })
	}
	if key, ok := statementKey(b); ok {
		statements.Add(tx.Tx, key)
	}
}

func (tx *Tx) unshelve(b tiers.Block) {
	for _, shelf := range shelvesOf(b) {
		shelved.Delete(tx.Tx, shelf.key(b.ID))
		tx.onIndex(shelf, func(index *search.Index) { index.Remove(b.ID) })
	}
	if key, ok := statementKey(b); ok {
		statements.Delete(tx.Tx, key)
	}
}

func (tx *Tx) onIndex(shelf Shelf, change func(*search.Index)) {
	tx.OnCommit(func() { tx.tier.indexes.change(shelf, change) })
}
