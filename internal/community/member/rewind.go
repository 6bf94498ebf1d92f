package member

import (
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
)

// Rewind prepares for the Member's clock going back, so that no claim or invitation
// that has expired returns. Call [Member.Rewound] once it has gone back.
func (m *Member) Rewind(from, to time.Time) error {
	tier := m.tier.Load()
	if tier == nil {
		return nil
	}
	if err := tier.Rewind(endorse.TimeOf(from), endorse.TimeOf(to)); err != nil {
		return err
	}
	return m.space.Update(func(tx *kv.Tx) error {
		for key, row := range invitationTable.Under(tx) {
			row.Expires -= endorse.TimeOf(from) - endorse.TimeOf(to)
			invitationTable.Put(tx, key, row)
		}
		for key := range spendingTable.Scan(tx, kv.Range{From: kv.Seq(uint64(to.Add(time.Hour).UnixMicro()))}) {
			spendingTable.Delete(tx, key)
		}
		return nil
	})
}

// Rewound lets members be heard again after the clock has gone back.
func (m *Member) Rewound() error {
	tier := m.tier.Load()
	if tier == nil {
		return nil
	}
	defer m.beatNow.Raise()
	return tier.Rewound()
}

// redate signs again what this peer signed while its clock was far ahead. No member
// takes those records, and lacking them none can take its heartbeats as proof.
func (d *delivery) redate() error {
	redatings, err := d.tier.Postdated()
	for _, r := range redatings {
		body := r.Record.Body()
		var content []byte
		switch b := body.(type) {
		case endorse.Offer:
			content, _ = d.tier.Content(b.Claim.Content) // it may have been erased
		case endorse.Removal:
			b.Cutoff = min(b.Cutoff, r.At)
			body = b
		}
		if err := d.sign(r.At, body, content); err != nil {
			return err
		}
		if r.Record.Kind().IsRoster() {
			if err := d.tier.Supersede(r.Record, d.items[len(d.items)-1].Record); err != nil {
				return err
			}
		}
	}
	if len(redatings) > 0 {
		d.log.Warn("records that were signed while the clock was ahead have been signed again", "records", len(redatings))
	}
	return err
}
