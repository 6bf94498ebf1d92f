package keeper

import (
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// An erasure is all that goes with some blocks.
type erasure struct {
	revocation
	named   []tiers.Block
	holders []tiers.Block
	entries []local.Entry
}

// Erase revokes blocks and removes their bytes for good: from them, from every
// copy in their scopes, and from all that was cut from those. Other scopes keep
// theirs. It also returns the contents that the rest of the peer must now drop,
// none of which the gate is still handing to the community. The bytes leave the
// store's files at its next scrub.
func (o Owner) Erase(ids ...string) (report gate.Revocation, contents []string, err error) {
	err = o.update(func(t *txn) error {
		e, err := t.erasureOf(ids, o.who)
		if err != nil {
			return err
		}
		for _, entry := range e.entries {
			t.log(entry)
		}
		report, contents = t.takeBackAtOnce(&e.revocation), t.orphaned(e)
		for _, b := range e.holders {
			t.Erase(b.ID)
		}
		for _, b := range e.named {
			if d, _ := t.document(b.Derivation.Document); len(d.Pending.refs()) > 0 && t.assemble(d.Pending, t.mayBeServed).text == "" {
				t.dropPending(d.ID)
			}
		}
		t.eraseNames(e.holders)
		for _, b := range e.named {
			t.refuse(b.Content, decide.Refusal{Scope: b.Scope(), Use: decide.AnyUse, How: decide.WasErased, By: o.who})
		}
		report.Erased = idsOf(e.holders)
		t.sends = true // which waits for an offer that has already read its text
		return nil
	})
	return report, contents, err
}

// PreviewErase returns what [Owner.Erase] would, and changes nothing.
func (o Owner) PreviewErase(ids ...string) (report gate.Revocation, contents []string, err error) {
	err = o.view(func(t *txn) error {
		e, err := t.erasureOf(ids, o.who)
		if err != nil {
			return err
		}
		report, contents = t.preview(&e.revocation), t.orphaned(e)
		report.Erased = idsOf(e.holders)
		return nil
	})
	return report, contents, err
}

// eraseNames takes the name from each document that has lost its last passage with these blocks.
// Its row stays, with hashes alone, so that the passages stay out under any heading.
func (t *txn) eraseNames(erased []tiers.Block) {
	gone := map[string]bool{"": false}
	for _, id := range t.documentsWith(erased) {
		if _, met := gone[id]; met {
			continue
		}
		d, stored := t.document(id)
		d.ID = id
		all := t.blocksOfDocument(d)
		current := append(d.Served.without(), d.Pending.without()...)
		if !stored { // it was deleted or renamed
			current = all
		}
		if gone[id] = !slices.ContainsFunc(current, t.keepsText); !gone[id] {
			continue
		}
		for _, block := range all {
			t.Unname(block)
		}
		if stored {
			t.dropPending(id)
			d, _ = t.document(id)
			documentsOf.Delete(t.rows, kv.Key{d.Source, d.File, id})
			d.File = ""
			t.saveDocument(d)
		}
	}
	if len(gone) == 1 {
		return
	}
	for key, a := range answers.Under(t.rows) {
		for i, d := range a.Documents {
			if gone[d.ID] {
				a.Documents[i].File, a.Final = "", FinalChanged
				answers.Put(t.rows, key, a)
			}
		}
	}
}

func (t *txn) keepsText(id string) bool {
	b, stored := t.Block(id)
	return stored && !b.Erased && b.Type != TypeHidden
}

func (t *txn) erasureOf(ids []string, by decide.Principal) (*erasure, error) {
	e, taken := &erasure{revocation: revocation{takeBack: takeBack{How: erased, By: by}}}, map[string]bool{}
	for _, id := range ids {
		b, err := t.Resolve(id)
		if err != nil {
			return nil, err
		}
		if e.named = append(e.named, b); taken[b.ID] {
			continue
		}
		own := slices.DeleteFunc(t.Holders(b), func(b tiers.Block) bool { return taken[b.ID] })
		for _, holder := range own {
			taken[holder.ID] = true
		}
		e.holders, e.sources = append(e.holders, own...), append(e.sources, b.Sources...)
		e.entries = append(e.entries, local.Entry{
			Event: local.EventErase, Actor: by.Name, Namespace: b.Namespace, Result: string(erased), Sources: b.Sources, Content: b.Content, Blocks: idsOf(own),
		})
	}
	e.Cascade, e.sources = local.CascadeOf(idsOf(e.holders)...), sortedSet(e.sources)
	return e, nil
}

// orphaned returns the erased contents on which nobody else depends: no other
// scope trusts the text, and it is no claim that a subject's text merely equals.
func (t *txn) orphaned(e *erasure) (contents []string) {
	for _, b := range e.holders {
		needed := !t.speaksForPeer(b) && len(t.claimsOn(b.Content)) > 0
		for other := range t.Trusted(b.Content) {
			if needed = needed || !e.Reaches(other.ID) && (t.speaksForPeer(other) || len(t.claimsOn(b.Content)) == 0); needed {
				break
			}
		}
		if !needed {
			contents = append(contents, b.Content)
		}
		for version := range t.versionsOf(b) {
			for _, claim := range t.claimsOf(version) {
				contents = append(contents, claim.Content.String())
			}
		}
	}
	return sortedSet(contents)
}

// under returns a new block as it may be stored under the no that stands against
// its text, if any: an erased text's bytes must not reach the disk again.
func under(no decide.Refusal, b tiers.Block) tiers.Block {
	if no.How == decide.WasErased && !b.Dropped {
		local.DropName(&b)
		b.Text, b.Derivation.Task, b.Status, b.Erased = "", nil, tiers.Invalid, true
	}
	return b
}
