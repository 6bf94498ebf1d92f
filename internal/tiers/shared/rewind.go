package shared

import (
	"cmp"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
)

// Rewind prepares for the tier's clock going back. A claim that has expired by from
// stays expired on this peer, and a silence is no shorter than it was. It reads
// every claim.
func (t *Tier) Rewind(from, to endorse.Time) error {
	rewound := func(row claimRow) claimRow {
		if row.Terms != nil && row.Terms.expired(from) && !row.Terms.expired(to) {
			terms := *row.Terms
			terms.Expires, row.Terms = max(1, to), &terms // zero would mean never
		}
		if row.Seen > to+maxSkew {
			row.Seen = to
		}
		if row.OpenSince > to+maxSkew {
			row.OpenSince = to
		}
		return row
	}
	changed, err := query(t, func(v *view) (ids []endorse.ID, _ error) {
		for key := range v.tx.Scan(kv.Bounds{Prefix: []byte{claimRows}}) {
			old := loadClaim(v.tx, claimOf(key))
			if row := rewound(old); !old.equal(&row) {
				ids = append(ids, claimOf(key))
			}
		}
		return ids, nil
	})
	for ids := range slices.Chunk(changed, batchRecords) {
		err = cmp.Or(err, t.write(func(u *update) {
			for _, id := range ids {
				old := loadClaim(u.tx, id)
				u.save(id, old, rewound(old))
			}
			u.stale = append(u.stale, ids...)
		}))
	}
	return cmp.Or(err, t.changePulses(func(m *member) { m.HeardAt, m.Pending = max(0, m.HeardAt-(from-to)), 0 }))
}

// Rewound follows the clock's going back. Heartbeats that now lie far ahead would
// make every later one look old, so they are kept only as evidence for [GuardClock].
func (t *Tier) Rewound() error {
	limit := t.now() + maxSkew
	return t.changePulses(func(m *member) {
		if m.BeatAt > limit {
			m.heartbeats = heartbeats{Ahead: m.BeatAt, HeardAt: m.HeardAt}
			m.recent = recent{floor: m.Newest}
		}
		if m.HeardAt > limit {
			m.HeardAt = 0
		}
	})
}

func (t *Tier) changePulses(change func(*member)) error {
	return t.write(func(u *update) {
		for _, m := range u.members {
			change(m)
			heartbeatsTable.Put(u.tx, m.row, m.heartbeats)
		}
		u.heard = true
	})
}

// A Redating is one of this peer's records that is dated too far ahead for any member
// to take, and the date at which to sign it again.
type Redating struct {
	Record endorse.Verified
	At     endorse.Time
}

// Postdated returns what this peer signed while its clock was far ahead, oldest first.
// It returns nothing until other members' heartbeats show that the clock is now
// right: one that is far behind would backdate sound records.
//
// An offer or verdict is superseded once its twin is ingested, since the set keeps
// the earlier of two. An admission or removal needs [Tier.Supersede].
func (t *Tier) Postdated() (redatings []Redating, err error) {
	var limit, newest endorse.Time
	t.mu.Lock()
	if m := t.members[t.self]; m != nil {
		newest = m.Newest
	}
	t.mu.Unlock()
	var scanned bool
	err = t.read(func(v *view) error {
		if limit = v.now + maxSkew; v.contact.clocks > limit || v.contact.clocks < v.now-maxSkew {
			return nil
		}
		// If the members hold the same roster, it was not this peer's clock alone that was ahead.
		for _, r := range v.electorate.changesBy(t.self, limit) {
			if v.contact.latest < v.now-maxSkew {
				redatings = append(redatings, Redating{r, v.now})
			}
		}
		if scanned = newest > limit; scanned {
			redatings = append(redatings, v.postdatedBy(t.self, limit)...)
		}
		return nil
	})
	if err == nil && scanned && len(redatings) == 0 {
		err = t.write(func(u *update) {
			m := u.member(t.self)
			m.Newest, u.authors = limit, append(u.authors, m)
		})
	}
	slices.SortFunc(redatings, func(a, b Redating) int { return cmp.Compare(a.Record.Time(), b.Record.Time()) })
	for i := range redatings {
		redatings[i].At += endorse.Time(i)
	}
	return redatings, err
}

// changesBy returns a steward's admissions and removals that are dated after limit.
func (c *electorate) changesBy(steward endorse.Key, limit endorse.Time) []endorse.Verified {
	if c.newest <= limit {
		return nil
	}
	return slices.DeleteFunc(c.Records(), func(r endorse.Verified) bool {
		return r.Author() != steward || r.Time() <= limit || r.Kind() == endorse.KindCharter
	})
}

func (v *view) postdatedBy(author endorse.Key, limit endorse.Time) (redatings []Redating) {
	for key, value := range v.tx.Scan(kv.Bounds{Prefix: []byte{recordRows}}) {
		e := decodeEntry(v.tx, v.electorate, key, value)
		if e == nil || e.author != author || e.time <= limit || !e.inSet {
			continue
		}
		at := v.now // and after the verdicts that it answered
		for _, other := range loadEntries(v.tx, v.electorate, e.claim) {
			if other.time < min(e.time, v.now+maxSkew/2) {
				at = max(at, other.time+1)
			}
		}
		redatings = append(redatings, Redating{e.record, at})
	}
	return redatings
}

// Supersede replaces an admission or removal that no member can have taken with its twin.
func (t *Tier) Supersede(old, twin endorse.Verified) error {
	var result Result
	return cmp.Or(t.amend([]arrival{{twin, &result}}, old.ID()), result.Err)
}
