package shared

import (
	"cmp"
	"slices"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/quorum"
)

// Precedes reports whether a found support before b did. Of two claims that say
// the same, peers with the same records so agree on which one stays.
func (t *Tier) Precedes(a, b endorse.ID) (bool, error) {
	return query(t, func(v *view) (bool, error) {
		return cmp.Or(cmp.Compare(v.supportedAt(a), v.supportedAt(b)), a.Compare(b)) < 0, nil
	})
}

// supportedAt is the date of the first accept past as many as hostile voters could backdate.
func (v *view) supportedAt(id endorse.ID) int64 {
	accepts := slices.DeleteFunc(quorum.Standings(votes(v.entries(id))), func(s quorum.Verdict) bool { return s.Kind != quorum.Accept })
	if f := v.electorate.rule.Hostile; f < len(accepts) {
		return accepts[f].Time
	}
	return int64(always)
}

// correctionsTurn is how long a correction that nobody settles keeps others from being offered.
const correctionsTurn = time.Hour

// Correction returns a claim that is on its way to replacing this one, or zero.
// A second would be its rival, and if both were confirmed neither would be served.
func (t *Tier) Correction(of endorse.ID) (endorse.ID, error) {
	return query(t, func(v *view) (endorse.ID, error) {
		old := v.row(of)
		for id := range v.offeredAfter(of) {
			row := v.row(id)
			if !row.listed() || old.Terms == nil || row.Terms.Use != old.Terms.Use || row.Terms.Content.IsEmpty() {
				continue
			}
			c := v.describe(id, &row)
			if c.HasText && c.Status != quorum.Evicted && !c.Stuck && !c.Own.Objects() && v.now-c.Seen < span(correctionsTurn) {
				return id, nil
			}
		}
		return endorse.ID{}, nil
	})
}
