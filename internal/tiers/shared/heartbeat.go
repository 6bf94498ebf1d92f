package shared

import (
	"bytes"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
)

// heartbeats holds a member's latest heartbeat, and what its heartbeats have proved.
type heartbeats struct {
	Heartbeat   []byte       `json:"heartbeat"`
	BeatAt      endorse.Time `json:"beat_at"`
	Fingerprint [32]byte     `json:"fingerprint"`
	// Pending is what HeardAt becomes once this peer's copy has that fingerprint.
	Pending endorse.Time `json:"pending"`
	HeardAt endorse.Time `json:"heard_at"`
	// Ahead is the date of a later heartbeat that was too early to store.
	Ahead endorse.Time `json:"ahead"`
}

// NextHeartbeat returns the time and body of the heartbeat that this peer
// should sign now. Ingest the result like any other, to pass it on.
func (t *Tier) NextHeartbeat() (endorse.Time, endorse.Heartbeat, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	m := t.members[t.self]
	if m == nil {
		m = new(member)
	}
	// The date is the clock's, even if a verdict's is later. Other voters can push
	// that ahead, and a relay could save a postdated heartbeat until it has a reject to hide.
	at := t.now()
	if m.BeatAt < at+maxSkew { // it must be news, even if the clock was put back
		at = max(at, m.BeatAt+1)
	}
	return at, endorse.Heartbeat{Fingerprint: m.Signed.fingerprint(t.state.electorate)}, t.err
}

// Heartbeats returns the latest of each present member, as on the wire. The
// caller must not change them.
func (t *Tier) Heartbeats() ([][]byte, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.err != nil {
		return nil, t.err
	}
	var latest [][]byte
	for key, m := range t.members {
		if m.Heartbeat != nil && t.state.electorate.isPresent(key) {
			latest = append(latest, m.Heartbeat)
		}
	}
	return latest, nil
}

// HeardSince counts the other voters that have been heard from as of a time.
func (t *Tier) HeardSince(at endorse.Time) int {
	heard := t.shown.Load().contact.heard
	before, _ := slices.BinarySearch(heard, at)
	return len(heard) - before
}

// HeardAt is that of [Activity], for one member.
func (t *Tier) HeardAt(key endorse.Key) endorse.Time {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if m := t.members[key]; m != nil {
		return m.HeardAt
	}
	return 0
}

func (t *Tier) hear(heartbeats []arrival) error {
	if len(heartbeats) == 0 {
		return nil
	}
	return t.write(func(u *update) {
		var clockAgrees bool
		for _, h := range heartbeats {
			*h.result = u.hearOne(h.Verified)
			clockAgrees = clockAgrees || h.result.Outcome == Stored && h.Author() != u.self && h.Time() >= u.now-maxSkew
		}
		if clockAgrees {
			u.redateFutureConfirmations()
		}
	})
}

func (u *update) hearOne(h endorse.Verified) Result {
	if err := u.state.electorate.Judge(h); err != nil {
		return refusal(err)
	}
	m := u.member(h.Author())
	// This peer's own heartbeat from a clock that has since been put back must not block its next.
	if h.Time() <= m.BeatAt && (h.Author() != u.self || m.BeatAt <= u.now+maxSkew) {
		return Result{Outcome: Duplicate}
	}
	if h.Time() > u.now+maxSkew {
		if h.Time() > m.Ahead {
			m.Ahead, u.heard = h.Time(), true
			heartbeatsTable.Put(u.tx, m.row, m.heartbeats)
		}
		return Result{Early, ErrAhead}
	}
	m.heartbeats = heartbeats{
		Heartbeat:   bytes.Clone(h.Bytes()),
		BeatAt:      h.Time(),
		Fingerprint: h.Body().(endorse.Heartbeat).Fingerprint,
		Pending:     min(h.Time(), u.now),
		HeardAt:     m.HeardAt,
	}
	m.recent.raiseFloor(h.Time())
	u.match(m)
	u.heard = true
	heartbeatsTable.Put(u.tx, m.row, m.heartbeats)
	return Result{Outcome: Stored}
}

// match reports whether the member's pending heartbeat has just been borne out.
func (u *update) match(m *member) bool {
	if m.Pending == 0 || !u.state.electorate.holdsAllOf(m) {
		return false
	}
	m.HeardAt, m.Pending, u.heard = max(m.HeardAt, m.Pending), 0, true
	return true
}

// matchAll is for a new roster, which heartbeats may have overtaken.
func (u *update) matchAll() {
	for _, m := range u.members {
		if u.match(m) {
			heartbeatsTable.Put(u.tx, m.row, m.heartbeats)
		}
	}
}

// redateFutureConfirmations lets claims settle that were confirmed while this
// peer's clock was far ahead. They would otherwise wait until that date.
func (u *update) redateFutureConfirmations() {
	at := u.state.confirmationTime(u.now)
	for key := range u.tx.Scan(kv.Bounds{Prefix: []byte{byConfirmedAt}, From: rowKey(byConfirmedAt, timeKey(at+maxSkew))}) {
		old := loadClaim(u.tx, claimOf(key))
		row := old
		row.ConfirmedAt = at
		u.save(claimOf(key), old, row)
	}
}
