// Package roster works out who belongs to a community and who votes, from its charters,
// admissions and removals. It is pure: no I/O, clock or randomness.
//
// Peers that were given the same records have the same roster, whatever the order. The
// one exception is deliberate: if stewards pass two rival amendments, each peer stays
// with the one that it saw first, and reports the other.
package roster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/witan/witan/endorse"
)

// A Roster is an immutable snapshot, safe for concurrent use. Callers must not change
// the slices and maps that its methods return.
type Roster struct {
	community endorse.ID
	chain     chain
	changes   map[endorse.ID]endorse.Verified // the admissions and removals that count
	membership
}

// New returns a community's empty roster, to which every record but the first charter is early.
func New(community endorse.ID) *Roster {
	return &Roster{community: community}
}

// Restore builds a roster from records, taking the chain that leads to the charter head
// wherever there are rivals. head is what [Roster.CharterID] returned before a restart,
// or what an invitation names; the chain may go on past it. Records that do not count
// are left out. If the records do not reach head, the error wraps [ErrEarly].
func Restore(community, head endorse.ID, records []endorse.Verified) (*Roster, error) {
	r, _ := New(community).with(records, ancestry(head, records))
	if _, ok := r.chain.find(head); !ok && !head.IsZero() {
		return nil, fmt.Errorf("%w: the records do not lead to charter %s", ErrEarly, head)
	}
	return r, nil
}

// With returns the roster that also holds records, or r itself if none of them is news.
// errs[i] is what [Roster.Judge] says of records[i] once all are in, so their order does
// not matter. Records with an error are not remembered: offer early ones again later.
func (r *Roster) With(records ...endorse.Verified) (next *Roster, errs []error) {
	return r.with(records, nil)
}

func (r *Roster) with(records []endorse.Verified, preferred map[endorse.ID]bool) (*Roster, []error) {
	next := *r
	var changed bool
	next.chain, changed = r.chain.with(r.community, records, preferred)

	errs := make([]error, len(records))
	news := map[endorse.ID]endorse.Verified{}
	for i, v := range records {
		if !v.Kind().IsRoster() {
			errs[i] = fmt.Errorf("%w: a record of kind %s is no part of a roster", ErrInvalid, v.Kind())
			continue
		}
		errs[i] = next.Judge(v)
		if _, held := r.changes[v.ID()]; errs[i] == nil && !held && v.Kind() != endorse.KindCharter {
			news[v.ID()] = v
		}
	}
	if !changed && len(news) == 0 {
		return r, errs
	}
	for id, v := range r.changes {
		if next.chain.authorize(v) == nil { // an amendment may have dropped its author
			news[id] = v
		}
	}
	next.changes = news
	next.membership = newMembership(next.chain, slices.SortedFunc(maps.Values(news), byTimeThenID))
	return &next, errs
}

// Without returns the roster less some admissions and removals, or r itself if none is named.
func (r *Roster) Without(ids ...endorse.ID) *Roster {
	if len(ids) == 0 {
		return r
	}
	next := *r
	next.changes = maps.Clone(r.changes)
	for _, id := range ids {
		delete(next.changes, id)
	}
	next.membership = newMembership(next.chain, slices.SortedFunc(maps.Values(next.changes), byTimeThenID))
	return &next
}

// Community returns the community's id.
func (r *Roster) Community() endorse.ID { return r.community }

// Records returns the roster's part of the community's set, in an order in which each
// record is valid given those before it: charters, oldest first, then the rest by time.
func (r *Roster) Records() []endorse.Verified {
	return append(r.chain.records(), slices.SortedFunc(maps.Values(r.changes), byTimeThenID)...)
}

// Diff says how to turn a store of old's records into one of r's. Records do leave the
// set: for one, those of a dropped steward that the charter does not list.
func (r *Roster) Diff(old *Roster) (added, dropped []endorse.Verified) {
	if r == old {
		return nil, nil
	}
	now, before := r.Records(), old.Records()
	return without(now, before), without(before, now)
}

func without(records, others []endorse.Verified) (rest []endorse.Verified) {
	skip := make(map[endorse.ID]bool, len(others))
	for _, v := range others {
		skip[v.ID()] = true
	}
	for _, v := range records {
		if !skip[v.ID()] {
			rest = append(rest, v)
		}
	}
	return rest
}

func byTimeThenID(a, b endorse.Verified) int {
	return cmp.Or(cmp.Compare(a.Time(), b.Time()), a.ID().Compare(b.ID()))
}
