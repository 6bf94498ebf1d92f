package shared

import (
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/quorum"
)

// A Shift is a claim whose status would change.
type Shift struct {
	Claim    endorse.ID
	From, To quorum.Status
}

// Foresee returns the claims that would become confirmed, or cease to be, if keys were revoked.
// It reads every record, and changes nothing.
func (t *Tier) Foresee(revoked []endorse.Key) ([]Shift, error) {
	return query(t, func(v *view) (shifts []Shift, _ error) {
		isRevoked := func(e *entry) bool { return slices.Contains(revoked, e.author) }
		for batch, next := loadBatch(v.tx, v.electorate, nil); ; batch, next = loadBatch(v.tx, v.electorate, next) {
			for _, entries := range groupByClaim(batch) {
				if !slices.ContainsFunc(entries, isRevoked) {
					continue
				}
				selectSet(entries) // a recount may not have reached them
				s := Shift{Claim: entries[0].claim, From: v.electorate.rule.Status(votes(entries))}
				s.To = v.electorate.rule.Status(votes(slices.DeleteFunc(entries, isRevoked)))
				if (s.From == quorum.Confirmed) != (s.To == quorum.Confirmed) {
					shifts = append(shifts, s)
				}
			}
			if next == nil {
				return shifts, nil
			}
		}
	})
}
