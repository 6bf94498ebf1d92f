package shared

import (
	"bytes"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/saved"
)

// Discard deletes the tier in db, which must not be open, so that another community's can take
// its place. It is safe to repeat. It keeps only the ids of erased contents, which stay refused.
func Discard(db *kv.DB) error {
	for from, done := []byte(nil), false; !done; {
		err := db.Space(kv.Shared).Update(func(tx *kv.Tx) error {
			rows := 0
			for key, value := range tx.Scan(kv.Bounds{From: from}) {
				if rows++; rows > batchRecords {
					from = bytes.Clone(key)
					return nil
				}
				if key[0] != contentRows || !bytes.Equal(value, []byte{byte(contentErased)}) {
					tx.Delete(key)
				}
			}
			done = true
			return nil
		})
		if err != nil {
			return err
		}
	}
	return saved.In(db, kv.Shared).Scrub(nil) // no row names an index now, so every file goes
}
