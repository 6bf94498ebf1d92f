package keeper

import (
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/local"
)

// An erasure is all that goes with some blocks.
type erasure struct {
	revocation
	blocks, contents []string
	entries          []local.Entry
}

// Erase revokes blocks and removes their bytes for good: from them, from every
// block with the same content, and from all that was cut from those. It also returns
// the contents that are gone, none of which the gate is still handing to the
// community. The bytes leave the store's files at its next scrub.
func (g *Gate) Erase(ids ...string) (report gate.Revocation, contents []string, err error) {
	err = g.update(func(t *txn) error {
		e, err := t.erasureOf(ids)
		if err != nil {
			return err
		}
		for _, entry := range e.entries {
			t.log(entry)
		}
		report = t.revoke(&e.revocation)
		for _, id := range e.blocks {
			t.Erase(id)
		}
		report.Erased, contents = e.blocks, e.contents
		t.sends = true // which waits for an offer that has already read its text
		return nil
	})
	return report, contents, err
}

// PreviewErase returns what [Gate.Erase] would, and changes nothing.
func (g *Gate) PreviewErase(ids ...string) (report gate.Revocation, contents []string, err error) {
	err = g.view(func(t *txn) error {
		e, err := t.erasureOf(ids)
		if err != nil {
			return err
		}
		report = t.preview(&e.revocation)
		report.Erased, contents = e.blocks, e.contents
		return nil
	})
	return report, contents, err
}

func (t *txn) erasureOf(ids []string) (*erasure, error) {
	e, taken := &erasure{revocation: revocation{by: person, why: "erased"}}, map[string]bool{}
	for _, id := range ids {
		b, err := t.Resolve(id)
		if err != nil {
			return nil, err
		}
		if taken[b.ID] {
			continue
		}
		own := slices.DeleteFunc(t.Copies(b), func(id string) bool { return taken[id] })
		for _, id := range own {
			twin, _ := t.Block(id)
			taken[id], e.blocks, e.contents = true, append(e.blocks, id), append(e.contents, twin.Content)
		}
		e.entries = append(e.entries, local.Entry{Event: local.EventErase, Actor: owner, Result: "erased", Sources: b.Sources, Content: b.Content, Blocks: own})
		e.sources = append(e.sources, b.Sources...)
	}
	e.Cascade, e.sources = local.CascadeOf(e.blocks...), sortedSet(e.sources)
	return e, nil
}
