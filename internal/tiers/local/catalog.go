package local

import (
	"iter"
	"slices"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// catalog lists the blocks under each facet that an owner can filter by.
const catalog kv.Table[string] = "catalog" // facet, value, seq → id

type facet struct{ name, value string }

var everything = facet{"all", ""}

// origin lists, by source, the blocks that have no parents.
const origin = "origin"

func facetsOf(b tiers.Block) []facet {
	facets := []facet{everything, {"label", string(b.Label)}, {"status", string(b.Status)}, {"namespace", b.Namespace}}
	for _, source := range b.Sources {
		facets = append(facets, facet{"source", source})
		if len(b.Derivation.Parents) == 0 {
			facets = append(facets, facet{origin, source})
		}
	}
	if b.Subject != "" {
		facets = append(facets, facet{"subject", b.Subject})
	}
	if b.Derivation.Document != "" && b.Label == tiers.Untrusted {
		facets = append(facets, facet{"document", b.Derivation.Document})
	}
	if b.Held {
		facets = append(facets, facet{"held", ""})
	}
	for _, revocation := range b.HeldBy {
		facets = append(facets, facet{"held", kv.Seq(revocation)})
	}
	return facets
}

// catalog lists b under its facets, in place of those that it had before.
func (tx *Tx) catalog(b tiers.Block, before []facet) {
	now, seq := facetsOf(b), kv.Seq(b.Seq)
	for _, f := range before {
		if !slices.Contains(now, f) {
			catalog.Delete(tx.Tx, kv.Key{f.name, f.value, seq})
		}
	}
	for _, f := range now {
		if !slices.Contains(before, f) {
			catalog.Put(tx.Tx, kv.Key{f.name, f.value, seq}, b.ID)
		}
	}
}

// A Filter selects blocks. Its zero fields select everything.
type Filter struct {
	Source    string       `json:"source,omitempty"`
	Label     tiers.Label  `json:"label,omitempty"`
	Status    tiers.Status `json:"status,omitempty"`
	Namespace string       `json:"namespace,omitempty"`
	Subject   string       `json:"subject,omitempty"`
	Held      bool         `json:"held,omitempty"`
	// HeldBy selects the notes that one revocation holds.
	HeldBy uint64 `json:"held_by,omitempty"`
	// Newest lists the latest block first.
	Newest bool `json:"newest,omitempty"`
	// After continues a listing past the block with this Seq.
	After uint64 `json:"after,omitempty"`
}

// facets returns what the filter asks for, the likeliest to be rare first.
func (f Filter) facets() []facet {
	facets := slices.DeleteFunc([]facet{
		{"subject", f.Subject}, {"source", f.Source}, {"label", string(f.Label)}, {"status", string(f.Status)}, {"namespace", f.Namespace},
	}, func(f facet) bool { return f.value == "" })
	if f.HeldBy != 0 {
		facets = slices.Insert(facets, 0, facet{"held", kv.Seq(f.HeldBy)})
	} else if f.Held {
		facets = slices.Insert(facets, 0, facet{"held", ""})
	}
	if len(facets) == 0 {
		return []facet{everything}
	}
	return facets
}

// Matches reports whether the filter selects b.
func (f Filter) Matches(b tiers.Block) bool {
	return hasAll(facetsOf(b), f.facets())
}

func hasAll(has, wanted []facet) bool {
	return !slices.ContainsFunc(wanted, func(want facet) bool { return !slices.Contains(has, want) })
}

// List yields the blocks that f selects, in the order of storing.
func (tx *Tx) List(f Filter) iter.Seq[tiers.Block] {
	r := kv.Range{Reverse: f.Newest}
	switch {
	case f.After > 0 && f.Newest:
		r.Before = kv.Seq(f.After)
	case f.After > 0:
		r.From = kv.Seq(f.After + 1)
	}
	return matching(tx, catalog, f.facets(), r, func(_ uint64, id string) (tiers.Block, bool) {
		b, ok := tx.Block(id)
		return b, ok && f.Matches(b)
	})
}

// matching walks an index's first facet within r, and yields what load approves,
// which must be listed under every facet. After a miss the other facets say
// where to leap to, so a rare one keeps the walk short wherever it stands.
func matching[T, V any](tx *Tx, index kv.Table[T], facets []facet, r kv.Range, load func(seq uint64, row T) (V, bool)) iter.Seq[V] {
	// from scans one facet, starting at seq if that is set.
	from := func(f facet, seq string) iter.Seq2[kv.Key, T] {
		rest := r
		rest.Under = kv.Key{f.name, f.value}
		if seq != "" && r.Reverse {
			rest.Before = kv.Seq(kv.ParseSeq(seq) + 1)
		} else if seq != "" {
			rest.From = seq
		}
		return index.Scan(tx.Tx, rest)
	}
	// leap returns seq if the other facets all list it, or else the next number worth trying, if any.
	leap := func(seq string) string {
		for _, f := range facets[1:] {
			next := ""
			for key := range from(f, seq) {
				next = key[0]
				break
			}
			if next != seq {
				return next
			}
		}
		return seq
	}
	return func(yield func(V) bool) {
		for at, more := "", true; more; {
			more = false
			for key, row := range from(facets[0], at) {
				if found, ok := load(kv.ParseSeq(key[0]), row); ok {
					if !yield(found) {
						return
					}
				} else if at = leap(key[0]); at != key[0] {
					more = at != ""
					break
				}
			}
		}
	}
}

// ImportedFor yields the id of every block that was imported for any version of a document.
func (tx *Tx) ImportedFor(document string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, id := range catalog.Under(tx.Tx, "document", document) {
			if !yield(id) {
				return
			}
		}
	}
}

// Sources yields the name of every source, in order.
func (tx *Tx) Sources() iter.Seq[string] { return Distinct(tx, catalog, "source") }

// Namespaces yields the name of every namespace that holds a block, in order.
func (tx *Tx) Namespaces() iter.Seq[string] { return Distinct(tx, catalog, "namespace") }

// Holding returns the revocations that still hold a note, the oldest first.
func (tx *Tx) Holding() (revocations []uint64) {
	for part := range Distinct(tx, catalog, "held") {
		if part != "" {
			revocations = append(revocations, kv.ParseSeq(part))
		}
	}
	return revocations
}

// Distinct yields each key part that follows under, with one seek apiece.
func Distinct[T any](tx *Tx, table kv.Table[T], under ...string) iter.Seq[string] {
	return distinct(tx, table, kv.Range{Under: under})
}

func distinct[T any](tx *Tx, table kv.Table[T], within kv.Range) iter.Seq[string] {
	return func(yield func(string) bool) {
		for r, more := within, true; more; {
			more = false
			for key := range table.Scan(tx.Tx, r) {
				r.From, more = key[0]+"\x01", yield(key[0])
				break
			}
		}
	}
}
