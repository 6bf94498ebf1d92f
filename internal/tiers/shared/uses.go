package shared

import (
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
)

// Uses returns the uses for which a content has been offered.
func (t *Tier) Uses(content endorse.ContentID) ([]string, error) {
	return query(t, func(v *view) (uses []string, _ error) {
		for key := range v.tx.Scan(kv.Bounds{Prefix: rowKey(byContent, content[:])}) {
			if row := v.row(claimOf(key)); row.listed() {
				uses = append(uses, row.Terms.Use)
			}
		}
		return slices.Compact(uses), nil
	})
}
