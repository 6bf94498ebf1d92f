package shared

import (
	"bytes"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/kv"
)

func everyAuthor(endorse.Key) bool { return true }

// recount counts again every claim with a record by an affected author, in one
// pass over the records. Other reads and writes run between its updates, and
// [GuardRecount] withholds every claim until the last.
func (t *Tier) recount(affected func(endorse.Key) bool) error {
	for from := []byte{recordRows}; from != nil; {
		err := t.write(func(u *update) {
			var entries []entry
			entries, from = u.loadBatch(from)
			for _, claim := range groupByClaim(entries) {
				if slices.ContainsFunc(claim, func(e *entry) bool { return affected(e.author) }) {
					u.count(claim[0].claim, loadClaim(u.tx, claim[0].claim), claim)
				}
			}
			if from == nil {
				recountTable.Delete(u.tx, nil)
				u.state.recounting = false
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// loadBatch returns the records of whole claims, and the key after them or nil.
func (u *update) loadBatch(from []byte) (entries []entry, next []byte) {
	for key, value := range u.tx.Scan(kv.Bounds{Prefix: []byte{recordRows}, From: from}) {
		if n := len(entries); n >= batchRecords && locator(key[1:]) != locator(entries[n-1].key[:]) {
			return entries, bytes.Clone(key)
		}
		if e := decodeEntry(u.tx, u.state.council, key, value); e != nil {
			entries = append(entries, *e)
		}
	}
	return entries, nil
}
