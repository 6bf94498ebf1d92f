package local

import (
	"slices"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// A Fallout walks from some roots to all that rests on them, in time linear in
// their number. It holds ids alone, and yields the blocks a [Part] at a time.
//
// The parts may come from different transactions, with other writers between,
// if each is revoked in the transaction that found it. Nothing is missed then:
// what is revoked gains no dependants, and all else has yet to be looked at.
type Fallout struct {
	roots map[string]bool
	// The blocks that came straight from source are roots too. Those up to lastRoot have been queued.
	source   string
	lastRoot uint64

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

// A Part is some of a fallout.
type Part struct {
	Blocks []tiers.Block
	// Last means that nothing is left, as of the part's transaction.
	Last bool
	// readers are conversations that were shown some of the fallout.
	readers []string
}

// FalloutOf starts a walk from the given blocks and claims.
func FalloutOf(roots ...string) *Fallout {
	f := &Fallout{roots: map[string]bool{}, reached: map[string]bool{}, earliest: map[string]uint64{}}
	for _, id := range roots {
		f.roots[id] = true
		f.reach(id)
	}
	return f
}

// FalloutOfSource starts a walk from the blocks that came straight from a
// source, and reports whether there are any. Those that come later join it.
func (tx *Tx) FalloutOfSource(source string) (*Fallout, bool) {
	f := FalloutOf()
	f.source = source
	f.reachNewRoots(tx)
	return f, len(f.next) > 0
}

// IsRoot reports whether the walk starts from b.
func (f *Fallout) IsRoot(b tiers.Block) bool {
	return f.roots[b.ID] || len(b.Derivation.Parents) == 0 && slices.Contains(b.Sources, f.source)
}

// Reaches reports whether the walk has come to id, though it may not have yielded it yet.
func (f *Fallout) Reaches(id string) bool { return f.reached[id] }

func (f *Fallout) reach(id string) {
	if !f.reached[id] {
		f.reached[id], f.next = true, append(f.next, id)
	}
}

func (f *Fallout) reachNewRoots(tx *Tx) {
	if f.source == "" {
		return
	}
	for key, id := range catalog.Scan(tx.Tx, kv.Range{Under: kv.Key{origin, f.source}, From: kv.Seq(f.lastRoot + 1)}) {
		f.lastRoot = kv.ParseSeq(key[0])
		f.reach(id)
	}
}

// Next returns the next part, of about size blocks and conversations. A long text counts for several.
func (f *Fallout) Next(tx *Tx, size int) (part Part) {
	for size > 0 {
		switch {
		case len(f.readings) > 0:
			r := f.readings[0]
			f.readings, part.readers = f.readings[1:], append(part.readers, r.conversation)
			f.followReading(tx, r)
			size--
		case len(f.generation) > 0:
			id := f.generation[0]
			f.generation = f.generation[1:]
			b, ok := tx.Block(id)
			if ok {
				part.Blocks = append(part.Blocks, b)
			}
			f.followEdges(tx, id)
			size -= 1 + len(b.Text)/bytesAsOneBlock
		default:
			if f.reachNewRoots(tx); len(f.next) == 0 {
				part.Last = true
				return part
			}
			f.generation, f.next = f.next, nil
			slices.Sort(f.generation)
		}
	}
	return part
}

func (f *Fallout) followEdges(tx *Tx, id string) {
	for key := range children.Under(tx.Tx, id) {
		f.reach(key[0])
	}
	for key, number := range seenIn.Under(tx.Tx, id) {
		if covered, ok := f.earliest[key[0]]; !ok || number < covered {
			f.readings = append(f.readings, reading{key[0], number})
		}
	}
}

// followReading reaches what a conversation composed after a release.
func (f *Fallout) followReading(tx *Tx, r reading) {
	since := kv.Range{Under: kv.Key{r.conversation}, From: kv.Seq(r.number)}
	if covered, ok := f.earliest[r.conversation]; ok {
		since.Before, r.number = kv.Seq(covered), min(r.number, covered)
	}
	f.earliest[r.conversation] = r.number
	for key := range composed.Scan(tx.Tx, since) {
		f.reach(key[1])
	}
}
