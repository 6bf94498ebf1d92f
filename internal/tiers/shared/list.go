package shared

import (
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/quorum"
)

// Filter selects a page of claims. The zero Filter selects all.
type Filter struct {
	Status  []quorum.Status // any of these
	Use     string
	Stalled bool       // only those
	After   endorse.ID // the last claim of the page before
	Limit   int        // zero: no limit
}

func (f Filter) takes(s quorum.Status) bool {
	return len(f.Status) == 0 || slices.Contains(f.Status, s)
}

// Claims lists claims in the order of their ids' digests.
func (t *Tier) Claims(f Filter) ([]Claim, error) {
	return query(t, func(v *view) (claims []Claim, _ error) {
		for key, status := range v.tx.Scan(kv.Bounds{Prefix: []byte{byID}, From: rowKey(byID, f.After[:], []byte{0})}) {
			if s := quorum.Status(status[0]); !v.recounting && (!f.takes(s) || f.Stalled && s.Settled()) {
				continue
			}
			row := v.row(claimOf(key))
			if !row.listed() || !f.takes(row.Status) || f.Stalled && !v.stalled(&row) || f.Use != "" && (row.Terms == nil || row.Terms.Use != f.Use) {
				continue
			}
			if claims = append(claims, v.describe(claimOf(key), &row)); len(claims) == f.Limit {
				break
			}
		}
		return claims, nil
	})
}

// Queue lists the unsettled claims whose text is here, that nothing replaces and
// that this peer has not judged, oldest first. after and limit are as in a [Filter].
func (t *Tier) Queue(after endorse.ID, limit int) ([]Claim, error) {
	return query(t, func(v *view) (claims []Claim, _ error) {
		from := rowKey(bySeen, timeKey(loadClaim(v.tx, after).Seen), after[:], []byte{0})
		for key := range v.tx.Scan(kv.Bounds{Prefix: []byte{bySeen}, From: from}) {
			row := v.row(claimOf(key))
			if !row.waiting() {
				continue
			}
			if claims = append(claims, v.describe(claimOf(key), &row)); len(claims) == limit {
				break
			}
		}
		return claims, nil
	})
}
