package shared

import (
	"bytes"
	"cmp"
	"errors"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/rangeset"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/quorum"
)

// The first byte of a record's row. A record whose author stops counting is
// set aside and not deleted, because a later charter can undo a removal.
const (
	markAside byte = iota
	markInSet
)

// entry is an offer or verdict while its claim is being counted.
type entry struct {
	record endorse.Verified
	key    rangeset.Key
	claim  endorse.ID
	author endorse.Key
	time   endorse.Time
	kind   quorum.Kind // zero for an offer
	seat   *seat       // nil if the roster does not know the author

	wasInSet bool // as the disk has it
	inSet    bool
	dropped  bool // neither in the set nor worth keeping

	// Only an entry that has just arrived has these.
	content []byte
	result  *Result
}

func newEntry(r endorse.Verified) entry {
	e := entry{record: r, claim: r.ClaimID(), author: r.Author(), time: r.Time()}
	if verdict, ok := r.Body().(endorse.Verdict); ok {
		e.kind = quorum.Kind(verdict.Kind) // both are numbered as on the wire
	}
	return e
}

func (e *entry) isOffer() bool  { return e.kind == 0 }
func (e *entry) isStored() bool { return e.result == nil }

// sameSlot reports whether the set has room for only one of the two.
func (e *entry) sameSlot(other *entry) bool { return e.kind == other.kind && e.author == other.author }

// bySlot orders one claim's entries so that the first in each slot is the one to keep.
func bySlot(a, b *entry) int {
	if order := bytes.Compare(a.author[:], b.author[:]); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.time, b.time), a.record.ID().Compare(b.record.ID()))
}

// decodeEntry reads a row of recordRows. It returns nil once it has failed tx.
func decodeEntry(tx *kv.Tx, c *electorate, key, value []byte) *entry {
	if len(value) == 0 {
		tx.Fail(damaged(errors.New("a record is empty")))
		return nil
	}
	r, err := endorse.ReloadVerified(bytes.Clone(value[1:]))
	if err != nil {
		tx.Fail(damaged(err))
		return nil
	}
	e := newEntry(r)
	e.key, e.seat = rangeset.Key(key[1:]), c.seats[e.author]
	e.wasInSet = value[0] == markInSet
	e.inSet = e.wasInSet
	return &e
}

// loadEntries returns every stored record on a claim.
func loadEntries(tx *kv.Tx, c *electorate, claim endorse.ID) (entries []*entry) {
	at := locate(claim)
	for key, value := range tx.Scan(kv.Bounds{Prefix: rowKey(recordRows, at[:])}) {
		if e := decodeEntry(tx, c, key, value); e != nil && e.claim == claim {
			entries = append(entries, e)
		}
	}
	return entries
}

// votes returns the verdicts among entries that the rule counts.
func votes(entries []*entry) []quorum.Verdict {
	verdicts := make([]quorum.Verdict, 0, len(entries))
	for _, e := range entries {
		if e.votes() {
			verdicts = append(verdicts, quorum.Verdict{Time: int64(e.time), Voter: e.seat.voter, Family: e.seat.family, Kind: e.kind})
		}
	}
	return verdicts
}

func (e *entry) votes() bool { return e.inSet && !e.isOffer() && e.seat != nil && e.seat.voter != "" }
