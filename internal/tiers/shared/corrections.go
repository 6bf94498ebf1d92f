package shared

import (
	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
)

// Corrections returns up to limit unsettled claims that are offered in place of one.
func (t *Tier) Corrections(id endorse.ID, limit int) ([]Claim, error) {
	return query(t, func(v *view) (pending []Claim, _ error) {
		for key := range v.tx.Scan(kv.Bounds{Prefix: rowKey(byReplaced, id[:])}) {
			row := v.row(claimOf(key))
			if !row.listed() || row.Status.Settled() || row.replaced() || row.Terms.expired(v.now) {
				continue
			}
			if pending = append(pending, v.describe(claimOf(key), &row)); len(pending) == limit {
				break
			}
		}
		return pending, nil
	})
}
