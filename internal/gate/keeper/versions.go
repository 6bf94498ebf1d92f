package keeper

import (
	"cmp"
	"errors"
	"iter"
	"slices"
	"strings"

	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// A text that was corrected is a chain of versions. Each is known by its original block,
// and the whole chain by its first, so an id keeps its meaning through review and correction.
const versionLinks kv.Table[versionLink] = "version-links" // original

type versionLink struct {
	First string `json:"first,omitempty"`
	Next  string `json:"next,omitempty"`
	// Inherits lists the earlier versions whose metadata this one has too.
	Inherits []string `json:"inherits,omitempty"`
}

func (t *txn) linkOf(original string) versionLink {
	link, _ := versionLinks.Get(t.rows, kv.Key{original})
	return link
}

// outlived holds the imported texts that were deleted or corrected here. Their file knows nothing of that,
// so importing it again, under any name, must not bring them back. A person's confirm of one does.
const outlived kv.Set = "outlived" // content, namespace, subject

func outlivedKey(b tiers.Block) kv.Key { return kv.Key{b.Content, b.Namespace, b.Subject} }

func (t *txn) keepFromImports(original tiers.Block) {
	if original.Derivation.Op == tiers.ByImport {
		outlived.Add(t.rows, outlivedKey(original))
	}
}

// original returns the block that b confirms, or else b. A subject's copy of a wider text stands for itself.
func (t *txn) original(b tiers.Block) tiers.Block {
	if b.Label == tiers.Confirmed {
		if parent, _ := t.Block(b.Derivation.Parents[0]); parent.Scope() == b.Scope() {
			return parent
		}
	}
	return b
}

// versionsFrom yields the originals of the block with this id and of those that replaced it, in order.
func (t *txn) versionsFrom(id string) iter.Seq[tiers.Block] {
	return func(yield func(tiers.Block) bool) {
		for b, ok := t.Block(id); ok; {
			if b = t.original(b); !yield(b) {
				return
			}
			b, ok = t.Block(t.linkOf(b.ID).Next)
		}
	}
}

func (t *txn) firstVersion(b tiers.Block) string {
	id := t.original(b).ID
	return cmp.Or(t.linkOf(id).First, id)
}

// current returns the latest version that p may read of a block, or else the claim with that id.
func (t *txn) current(p caller, id string) (tiers.Block, bool) {
	for version := range t.versionsFrom(id) {
		if confirmed, ok := t.confirmedCopy(version); ok {
			version = confirmed
		}
		if b, ok := t.readable(p, version.ID); ok {
			return b, true
		}
	}
	return t.readable(p, id)
}

// replaced returns what an accept of a request would replace now, if anything.
func (t *txn) replaced(r *request) (old tiers.Block) {
	if r.Replaces != "" {
		if b, ok := t.current(r.For, r.Replaces); ok && b.Status == tiers.Active {
			old = b
		}
	}
	return old
}

// supersede puts one text in the place of another.
func (t *txn) supersede(by decide.Principal, old, next tiers.Block, inherit bool) []string {
	old, next = t.original(old), t.original(next)
	if old.ID == next.ID {
		return nil
	}
	t.linkVersions(old, next, inherit)
	t.keepFromImports(old)
	t.cancelRequestsOn(old.ID)
	return t.supersedeBlocks(by, []string{old.ID}, old.Sources...).Superseded
}

// linkVersions joins no two scopes, and nothing that is in a chain already, which could close a circle.
func (t *txn) linkVersions(old, next tiers.Block, inherit bool) {
	if old.Scope() != next.Scope() || versionLinks.Has(t.rows, kv.Key{next.ID}) {
		return
	}
	link := versionLink{First: t.firstVersion(old)}
	if inherit {
		link.Inherits = t.bequest(old)
	}
	versionLinks.Put(t.rows, kv.Key{old.ID}, versionLink{link.First, next.ID, t.linkOf(old.ID).Inherits})
	versionLinks.Put(t.rows, kv.Key{next.ID}, link)
}

// unlinkNext makes old the latest version again, if the next is one of some blocks.
func (t *txn) unlinkNext(old tiers.Block, among []string) {
	if link := t.linkOf(old.ID); slices.Contains(among, link.Next) {
		versionLinks.Delete(t.rows, kv.Key{link.Next})
		link.Next = ""
		versionLinks.Put(t.rows, kv.Key{old.ID}, link)
	}
}

// replaceable returns the text that p's planner names as out of date.
func (t *txn) replaceable(p caller, id string) (tiers.Block, error) {
	old, ok := t.current(p, id)
	switch {
	case !ok || old.Type == tiers.Item:
		return old, misuse{errors.New("replaces names no memory that you can read; search for it again, and give its id in full")}
	case old.Label == tiers.Community && (old.Document != "" || strings.Contains(old.ID, ".")):
		return old, misuse{errors.New("a note cannot replace a part of the community's document; flag it, and say what is right")}
	}
	return old, nil
}

// known returns the memory that a new note would only repeat in p's conversation, if there is one.
func (t *txn) known(p caller, note tiers.Block, use string) tiers.Block {
	if copies := t.trustedCopies(p, note, use, true); len(copies) > 0 {
		return copies[0]
	}
	for same := range t.CopiesAt(note.Content, p.scope()) {
		if same.Type == note.Type && use == tiers.Read && same.Derivation.Conversation == p.Conversation && t.waitingOn(same.ID) != nil {
			return same
		}
		if same.Status != tiers.Rejected || use != tiers.Read {
			continue
		}
		for r := range t.requestsOn(same.ID) { // asking again would be a second look
			if original, ok := t.readable(p, r.Original); ok {
				return original
			}
		}
	}
	return tiers.Block{}
}

// skipped reports whether an automatic reviewer gave no verdict on another note with b's text and scope.
func (t *txn) skipped(b tiers.Block) bool {
	for same := range t.CopiesAt(b.Content, b.Scope()) {
		for r := range t.requestsOn(same.ID) {
			if r.Skipped && same.ID != b.ID {
				return true
			}
		}
	}
	return false
}

// requestsOn yields the requests that have shown a block, and are still kept.
func (t *txn) requestsOn(block string) iter.Seq[*request] {
	return func(yield func(*request) bool) {
		for key := range requestsOn.Under(t.rows, block) {
			if r, ok := t.request(key[0]); ok && !yield(r) {
				return
			}
		}
	}
}

// waitingOn returns a request that waits and shows a block, or nil.
func (t *txn) waitingOn(block string) *request {
	for r := range where(t.requestsOn(block), t.waits) {
		return r
	}
	return nil
}
