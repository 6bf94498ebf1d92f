package shared

import (
	"crypto/sha256"
	"encoding/hex"
	"iter"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/rangeset"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/quorum"
)

// Summary is the tier at a glance.
type Summary struct {
	// Records counts the set: roster records, offers and verdicts.
	Records int
	// Digest is equal on peers that hold the same set and follow the same charter.
	Digest string
	Claims map[quorum.Status]int
	// Waiting is the length of [Tier.Queue].
	Waiting int
	// Barred counts the barred authors, and HeldBack the claims that [GuardAuthor] withholds.
	Barred, HeldBack int
	// Stalled counts the stalled claims. With MoreStalled it counts only the latest.
	Stalled     int
	MoreStalled bool
	// Recounting means that the figures above are still catching up with a change of roster or rule.
	Recounting bool
	// Withheld is the guard that withholds every read claim, if one does.
	Withheld Guard
}

// Summary costs as much as the changes since it was last asked for.
func (t *Tier) Summary() (Summary, error) {
	if err := t.checkpoint(maxJournal / 2); err != nil {
		return Summary{}, err
	}
	set, err := t.ranges.Summary(rangeset.Range{})
	if err != nil {
		return Summary{}, err
	}
	return query(t, func(v *view) (Summary, error) {
		digest := sha256.Sum256(append(append([]byte("witan set\x00"), v.electorate.digest[:]...), set.Hash[:]...))
		s := Summary{
			Records:    len(v.electorate.records) + int(set.Count),
			Digest:     hex.EncodeToString(digest[:]),
			Claims:     map[quorum.Status]int{},
			Waiting:    v.totals.Waiting,
			Barred:     len(v.barred),
			HeldBack:   v.totals.HeldBack,
			Recounting: v.recounting,
			Withheld:   v.withholdsAll(endorse.UseRead, v.now),
		}
		s.Stalled, s.MoreStalled = v.countStalled()
		for status, n := range v.totals.ByStatus {
			s.Claims[quorum.Status(status)] = n
		}
		return s, nil
	})
}

// Ranges fingerprints the set's offers and verdicts, for catch-up.
func (t *Tier) Ranges() *rangeset.Index { return t.ranges }

// Scan passes the offers and verdicts in r to yield, until it returns false. An
// offer comes with its content if that is here. The slices are valid only during the call.
func (t *Tier) Scan(r rangeset.Range, yield func(record, content []byte) bool) error {
	return t.read(func(v *view) error {
		for _, wire := range v.set(r) {
			record, err := endorse.Parse(wire)
			if err != nil {
				return damaged(err)
			}
			var content []byte
			if offer, ok := record.Body().(endorse.Offer); ok {
				_, content = loadContent(v.tx, offer.Claim.Content)
			}
			if !yield(wire, content) {
				break
			}
		}
		return nil
	})
}

func (v *view) set(r rangeset.Range) iter.Seq2[rangeset.Key, []byte] {
	first := r.First()
	bounds := kv.Bounds{Prefix: []byte{recordRows}, From: rowKey(recordRows, first[:])}
	if end := r.End(); end != nil {
		bounds.Before = rowKey(recordRows, end)
	}
	return func(yield func(rangeset.Key, []byte) bool) {
		for key, value := range v.tx.Scan(bounds) {
			if len(value) > 0 && value[0] == markInSet && !yield(rangeset.Key(key[1:]), value[1:]) {
				return
			}
		}
	}
}

// setKeys is the tier as a [rangeset.Store].
type setKeys struct{ tier *Tier }

func (s setKeys) Keys(r rangeset.Range, yield func(rangeset.Key) bool) error {
	return s.tier.read(func(v *view) error {
		for key := range v.set(r) {
			if !yield(key) {
				break
			}
		}
		return nil
	})
}
