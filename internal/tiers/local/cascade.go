package local

import (
	"slices"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// A Cascade walks from some roots to all that rests on them, in time linear in
// their number. It holds ids alone, and yields the blocks a [Part] at a time.
//
// The parts may come from different transactions, with other writers between,
// if each is revoked in the transaction that found it. Nothing is missed then:
// what is revoked gains no dependants, and all else has yet to be looked at.
type Cascade struct {
	// Superseding keeps the walk to the roots and their confirmed copies: what was made from text that is merely out of date stays.
	Superseding bool

	roots map[string]bool
	// The blocks that came straight from a source, under any of its names, are roots too.
	// lastRoot holds, for each name, the last of them that has been queued.
	lastRoot map[string]uint64
	scope    tiers.Scope

	reached map[string]bool
	// Generations are taken in the order of their ids, which is the store's own.
	generation, next []string
	readings         []reading
	// earliest holds, for each conversation that was shown any of it, the first such release.
	earliest map[string]uint64
}

// A reading is a numbered release in a conversation.
type reading struct {
	conversation string
	number       uint64
}

// A Part is some of a cascade.
type Part struct {
	Blocks []tiers.Block
	// Last means that nothing is left, as of the part's transaction.
	Last bool
	// readers are conversations that were shown some of the cascade.
	readers []string
}

// CascadeOf starts a walk from the given blocks and claims.
func CascadeOf(roots ...string) *Cascade {
	c := &Cascade{roots: map[string]bool{}, reached: map[string]bool{}, earliest: map[string]uint64{}}
	for _, id := range roots {
		c.roots[id] = true
		c.reach(id)
	}
	return c
}

// CascadeOfSource starts a walk from the blocks in a scope that came straight
// from a source, and reports whether there are any. Those that come later join it.
func (tx *Tx) CascadeOfSource(source string, scope tiers.Scope) (*Cascade, bool) {
	c := CascadeOf()
	c.lastRoot, c.scope = map[string]uint64{}, scope
	for _, name := range spellings(source) {
		c.lastRoot[name] = 0
	}
	c.reachNewRoots(tx)
	return c, len(c.next) > 0
}

// IsRoot reports whether the walk starts from b.
func (c *Cascade) IsRoot(b tiers.Block) bool {
	return c.roots[b.ID] || len(b.Derivation.Parents) == 0 && c.IsOfSource(b)
}

// IsOfSource reports whether b has the walk's source among its own, and is in the walk's scope.
func (c *Cascade) IsOfSource(b tiers.Block) bool {
	named := func(source string) bool { _, ok := c.lastRoot[source]; return ok }
	return slices.ContainsFunc(b.Sources, named) && c.scope.Covers(b.Scope())
}

// Reaches reports whether the walk has come to id, though it may not have yielded it yet.
func (c *Cascade) Reaches(id string) bool { return c.reached[id] }

func (c *Cascade) reach(id string) {
	if !c.reached[id] {
		c.reached[id], c.next = true, append(c.next, id)
	}
}

func (c *Cascade) reachNewRoots(tx *Tx) {
	for source, last := range c.lastRoot {
		for key, id := range catalog.Scan(tx.Tx, kv.Range{Under: kv.Key{origin, source}, From: kv.Seq(last + 1)}) {
			c.lastRoot[source] = kv.ParseSeq(key[0])
			if c.scope != (tiers.Scope{}) {
				if b, _ := tx.Block(id); !c.scope.Covers(b.Scope()) {
					continue
				}
			}
			c.reach(id)
		}
	}
}

// Next returns the next part, of about size blocks and conversations. A long text counts for several.
func (c *Cascade) Next(tx *Tx, size int) (part Part) {
	for size > 0 {
		switch {
		case len(c.readings) > 0:
			r := c.readings[0]
			c.readings, part.readers = c.readings[1:], append(part.readers, r.conversation)
			c.followReading(tx, r)
			size--
		case len(c.generation) > 0:
			id := c.generation[0]
			c.generation = c.generation[1:]
			b, ok := tx.Block(id)
			if ok {
				part.Blocks = append(part.Blocks, b)
			}
			c.followEdges(tx, id)
			size -= 1 + len(b.Text)/bytesAsOneBlock
		default:
			if c.reachNewRoots(tx); len(c.next) == 0 {
				part.Last = true
				return part
			}
			c.generation, c.next = c.next, nil
			slices.Sort(c.generation)
		}
	}
	return part
}

func (c *Cascade) followEdges(tx *Tx, id string) {
	if c.Superseding {
		for child := range tx.Children(id) {
			if child.Label == tiers.Confirmed {
				c.reach(child.ID)
			}
		}
		return
	}
	for key := range children.Under(tx.Tx, id) {
		c.reach(key[0])
	}
	for key, number := range seenIn.Under(tx.Tx, id) {
		if covered, ok := c.earliest[key[0]]; !ok || number < covered {
			c.readings = append(c.readings, reading{key[0], number})
		}
	}
}

// followReading reaches what a conversation composed after a release.
func (c *Cascade) followReading(tx *Tx, r reading) {
	since := kv.Range{Under: kv.Key{r.conversation}, From: kv.Seq(r.number)}
	if covered, ok := c.earliest[r.conversation]; ok {
		since.Before, r.number = kv.Seq(covered), min(r.number, covered)
	}
	c.earliest[r.conversation] = r.number
	for key := range composed.Scan(tx.Tx, since) {
		c.reach(key[1])
	}
}
