package shared

import (
	"encoding/hex"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/quorum"
)

// Conduct is what one key has in the set, and how its verdicts fared. It is for
// stewards to read: it never enters the rule.
type Conduct struct {
	Offers      int `json:"offers"`
	Accepts     int `json:"accepts"`
	Rejects     int `json:"rejects"`
	Disputes    int `json:"disputes"`
	Withdrawals int `json:"withdrawals"`
	// AcceptedEvicted counts its accepts of claims that are now evicted. A later
	// verdict does not take one off, or a member could clean its own record.
	AcceptedEvicted int `json:"accepted_evicted"`
	// DisputesLost counts its disputes of claims that are now confirmed.
	DisputesLost int `json:"disputes_lost"`
}

// authorSummary sums up one key's records in the set.
type authorSummary struct {
	Conduct Conduct       `json:"conduct"`
	Record  quorum.Record `json:"record"`  // of its offers
	Cleared int           `json:"cleared"` // those of the failed ones that the owner has forgiven
	Signed  recordSum     `json:"signed"`
	Newest  endorse.Time  `json:"newest"` // none of them is later
}

// member is what the tier keeps in memory about one key.
type member struct {
	authorSummary
	heartbeats
	row      kv.Key
	authored bool // some record of its is on disk
	dirty    bool
	recent   recent
}

func (t *Tier) member(key endorse.Key) *member {
	m := t.members[key]
	if m == nil {
		m = &member{row: kv.Key{hex.EncodeToString(key[:])}}
		t.members[key] = m
	}
	return m
}

func (t *Tier) loadMembers(tx *kv.Tx) {
	named := func(row kv.Key) *member {
		var key endorse.Key
		raw, err := hex.DecodeString(row[0])
		tx.Fail(damaged(err))
		copy(key[:], raw)
		return t.member(key)
	}
	for row, l := range summaryTable.Under(tx) {
		m := named(row)
		m.authorSummary, m.authored, m.recent.floor = l, true, l.Newest
	}
	for row, p := range heartbeatsTable.Under(tx) {
		named(row).heartbeats = p
	}
}

// account moves an entry's share of its author's summary, as the entry enters or
// leaves the set and as its claim's row changes.
func (u *update) account(e *entry, from, to *claimRow) {
	moved := count(e.inSet) - count(e.wasInSet)
	blamed := count(e.inSet && isBlamed(e.kind, to.Status)) - count(e.wasInSet && isBlamed(e.kind, from.Status))
	if moved == 0 && blamed == 0 && (!e.isOffer() || !e.inSet || from.Outcome == to.Outcome) {
		return
	}
	m := u.member(e.author)
	u.touch(m)
	m.Newest = max(m.Newest, e.time)
	switch c := &m.Conduct; e.kind {
	case quorum.Accept:
		c.Accepts += moved
		c.AcceptedEvicted += blamed
	case quorum.Reject:
		c.Rejects += moved
	case quorum.Dispute:
		c.Disputes += moved
		c.DisputesLost += blamed
	case quorum.Withdraw:
		c.Withdrawals += moved
	default:
		c.Offers += moved
		m.Record.Add(from.Outcome, -count(e.wasInSet))
		m.Record.Add(to.Outcome, count(e.inSet))
		u.offered = true
	}
	if id := e.record.ID(); moved > 0 {
		m.Signed.add(id)
		m.recent.add(stamp{e.time, id})
	} else if moved < 0 {
		m.Signed.remove(id)
		m.recent.remove(stamp{e.time, id})
	}
}

// touch has a member's summary saved with the update.
func (u *update) touch(m *member) {
	if !m.dirty {
		m.dirty, m.authored, u.authors = true, true, append(u.authors, m)
	}
}

func isBlamed(kind quorum.Kind, status quorum.Status) bool {
	return kind == quorum.Accept && status == quorum.Evicted || kind == quorum.Dispute && status == quorum.Confirmed
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func (u *update) saveLedgers() {
	for _, m := range u.authors {
		// A forgiven offer that is confirmed after all must not leave its pardon for another.
		m.dirty, m.Cleared = false, min(m.Cleared, m.Record.Failed)
		summaryTable.Put(u.tx, m.row, m.authorSummary)
		if u.match(m) {
			heartbeatsTable.Put(u.tx, m.row, m.heartbeats)
		}
	}
}

// Conduct returns that of one key.
func (t *Tier) Conduct(key endorse.Key) Conduct {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if m := t.members[key]; m != nil {
		return m.Conduct
	}
	return Conduct{}
}

// Activity is what this peer knows of one member.
type Activity struct {
	Conduct
	// HeardAt is the time as of which this peer is sure to hold all the member's
	// offers and verdicts. It is zero if it has never been.
	HeardAt endorse.Time
}

// Activity returns that of every key with a record or a heartbeat here.
func (t *Tier) Activity() (map[endorse.Key]Activity, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.err != nil {
		return nil, t.err
	}
	all := make(map[endorse.Key]Activity, len(t.members))
	for key, m := range t.members {
		all[key] = Activity{m.Conduct, m.HeardAt}
	}
	return all, nil
}
