package shared

import (
	"bytes"
	"context"
	"maps"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
)

// recount is one pass over the records, which counts again every claim that an
// affected author has signed something on. Until it ends no stored row can be
// trusted, so readers count each claim that they look at: see [view.row].
type recount struct {
	affected map[endorse.Key]bool
	everyone bool   // a restart has lost who is affected
	from     []byte // the next record
}

// beginRecount also takes the first step, which is all that a small community needs.
func (u *update) beginRecount(affected map[endorse.Key]bool) {
	maps.Copy(affected, u.owed.affected)
	u.owed.affected, u.owed.from, u.state.recounting = affected, nil, true
	recountTable.Add(u.tx, nil)
	u.stepRecount()
}

// Recount finishes any recount that a change of roster or rule has begun, unless
// ctx ends first. Other reads and writes go on meanwhile. Until then every claim
// already reads as it should, but the totals, the digest and OnChange lag.
func (t *Tier) Recount(ctx context.Context) error {
	for t.shown.Load().recounting {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := t.write((*update).stepRecount); err != nil {
			return err
		}
		if err := t.updateIndex(); err != nil {
			return err
		}
	}
	return nil
}

func (u *update) stepRecount() {
	if !u.state.recounting {
		return // another caller has finished it
	}
	entries, next := loadBatch(u.tx, u.state.electorate, u.owed.from)
	for _, claim := range groupByClaim(entries) {
		if u.owed.everyone || slices.ContainsFunc(claim, func(e *entry) bool { return u.owed.affected[e.author] }) {
			u.count(claim[0].claim, loadClaim(u.tx, claim[0].claim), claim)
		}
	}
	if u.owed.from = next; next == nil {
		recountTable.Delete(u.tx, nil)
		u.owed, u.state.recounting, u.rejudge = recount{}, false, true
	}
}

// recountNow counts a claim ahead of the pass. If a new verdict made up for a
// revoked one in a single count, the claim would be confirmed again without settling.
func (u *update) recountNow(id endorse.ID) {
	if u.state.recounting {
		u.count(id, loadClaim(u.tx, id), loadEntries(u.tx, u.state.electorate, id))
	}
}

// loadBatch returns the records of whole claims, and the key after them or nil.
func loadBatch(tx *kv.Tx, c *electorate, from []byte) (entries []entry, next []byte) {
	for key, value := range tx.Scan(kv.Bounds{Prefix: []byte{recordRows}, From: from}) {
		if n := len(entries); n >= batchRecords && locator(key[1:]) != locator(entries[n-1].key[:]) {
			return entries, bytes.Clone(key)
		}
		if e := decodeEntry(tx, c, key, value); e != nil {
			entries = append(entries, *e)
		}
	}
	return entries, nil
}

// row returns a claim's row as the present roster and rule have it.
func (v *view) row(id endorse.ID) claimRow {
	row := loadClaim(v.tx, id)
	if v.recounting && row.Stored > 0 {
		v.tally(&row, v.entries(id), v.now)
	}
	return row
}

// entries does the same for its records.
func (v *view) entries(id endorse.ID) []*entry {
	entries := loadEntries(v.tx, v.electorate, id)
	if v.recounting {
		selectSet(entries)
	}
	return entries
}

// mayBeReplaced reports whether the recount could yet find a claim replaced: a
// revoked objection may be all that held its replacement back.
func (v *view) mayBeReplaced(id endorse.ID) bool {
	if v.recounting {
		for range v.tx.Scan(kv.Bounds{Prefix: rowKey(byReplaced, id[:])}) {
			return true
		}
	}
	return false
}
