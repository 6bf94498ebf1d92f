package shared

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/quorum"
)

// electorate is a roster, with what counting asks of it worked out once. It is immutable.
type electorate struct {
	*roster.Roster
	rule     quorum.Params
	seats    map[endorse.Key]*seat
	self     endorse.Key
	ownVoter string       // empty if this peer has no vote
	records  [][]byte     // as on the wire
	newest   endorse.Time // of those records
	digest   [sha256.Size]byte
}

// seat is all that decides how one key's records count.
type seat struct {
	voter, family string
	removed       bool
	cutoff        endorse.Time
}

func newElectorate(r *roster.Roster, self endorse.Key) *electorate {
	c := &electorate{Roster: r, rule: r.Rule(), self: self, seats: map[endorse.Key]*seat{}}
	for _, m := range r.Members() {
		c.seats[m.Key] = &seat{voter: m.Voter, family: m.Family, removed: m.State != roster.Active, cutoff: m.Cutoff}
	}
	if s := c.seats[self]; s != nil {
		c.ownVoter = s.voter
	}
	records := r.Records()
	slices.SortFunc(records, func(a, b endorse.Verified) int { return a.ID().Compare(b.ID()) })
	// Peers can hold the same records and follow rival charters.
	h, charter := sha256.New(), r.CharterID()
	h.Write(charter[:])
	for _, record := range records {
		id := record.ID()
		h.Write(id[:])
		c.newest = max(c.newest, record.Time())
		c.records = append(c.records, record.Bytes())
	}
	c.digest = [sha256.Size]byte(h.Sum(nil))
	return c
}

func (c *electorate) isPresent(key endorse.Key) bool {
	return c.seats[key] != nil && !c.seats[key].removed
}

// counts reports whether an entry belongs in the set on its author's authority.
func (e *entry) counts() bool {
	s := e.seat
	return s != nil && (!s.removed || e.time < s.cutoff) && (e.isOffer() || s.voter != "")
}

// Roster returns the present roster, which is empty before the first charter.
func (t *Tier) Roster() *roster.Roster { return t.shown.Load().electorate.Roster }

// RosterRecords returns its records as on the wire. The caller must not change them.
func (t *Tier) RosterRecords() [][]byte { return t.shown.Load().electorate.records }

// adopted is the community, and the last charter of the chain that this peer follows.
type adopted struct {
	Community endorse.ID `json:"community"`
	Charter   endorse.ID `json:"charter"`
}

func (t *Tier) loadElectorate(tx *kv.Tx) (*electorate, error) {
	head, ok := adoptedTable.Get(tx, nil)
	if ok && head.Community != t.community {
		return nil, fmt.Errorf("it holds community %s, not %s; use a new home for another community", head.Community, t.community)
	}
	var records []endorse.Verified
	for _, wire := range rosterTable.Under(tx) {
		record, err := endorse.ReloadVerified(wire)
		if err != nil {
			return nil, damaged(err)
		}
		records = append(records, record)
	}
	r, err := roster.Restore(t.community, head.Charter, records)
	if err != nil {
		return nil, damaged(err)
	}
	return newElectorate(r, t.self), nil
}

// amend stores roster records in place of any that they supersede, and begins a
// recount if that changes any claim's votes.
func (t *Tier) amend(arrivals []arrival, superseded ...endorse.ID) error {
	if len(arrivals) == 0 {
		return nil
	}
	t.amending.Lock()
	defer t.amending.Unlock()
	old := t.Roster()
	next := t.extend(old, arrivals).Without(superseded...)
	added, dropped := next.Diff(old)
	news := make(map[endorse.ID]bool, len(added))
	for _, record := range added {
		news[record.ID()] = true
	}
	for _, a := range arrivals {
		if news[a.ID()] {
			*a.result = Result{Outcome: Stored}
			delete(news, a.ID())
		}
	}
	if next == old {
		return nil
	}

	electorate := newElectorate(next, t.self)
	return t.write(func(u *update) {
		for _, record := range added {
			rosterTable.Put(u.tx, kv.Key{record.ID().String()}, record.Bytes())
		}
		for _, record := range dropped {
			rosterTable.Delete(u.tx, kv.Key{record.ID().String()})
		}
		adoptedTable.Put(u.tx, nil, adopted{Community: t.community, Charter: next.CharterID()})
		affected := u.affectedBy(electorate)
		u.state.electorate, u.heard, u.rejudge = electorate, true, true
		u.matchAll()
		if len(affected) > 0 {
			u.beginRecount(affected)
		}
	})
}

// extend returns the roster that also holds arrivals, and gives each the
// outcome that it has unless it proves to be news.
func (t *Tier) extend(old *roster.Roster, arrivals []arrival) *roster.Roster {
	records := make([]endorse.Verified, len(arrivals))
	for i, a := range arrivals {
		records[i] = a.Verified
	}
	base := old
	if old.CharterID().IsZero() && !t.invitedTo.IsZero() {
		var err error
		if base, err = roster.Restore(t.community, t.invitedTo, records); err != nil {
			for _, a := range arrivals {
				*a.result = refusal(err)
			}
			return old
		}
	}
	next, errs := base.With(records...)
	for i, a := range arrivals {
		*a.result = refusal(errs[i])
	}
	return next
}

// refusal is the result for a record that was not stored, given the roster's judgement.
func refusal(judgement error) Result {
	switch {
	case judgement == nil:
		return Result{Outcome: Duplicate}
	case errors.Is(judgement, roster.ErrEarly):
		return Result{Early, judgement}
	case errors.Is(judgement, roster.ErrExcluded):
		return Result{Ignored, judgement}
	}
	return Result{Invalid, judgement}
}

// affectedBy returns those whose records count differently under next. There
// are none when a member is admitted or retires.
func (u *update) affectedBy(next *electorate) map[endorse.Key]bool {
	old := u.state.electorate
	everyone := old.rule != next.rule || old.ownVoter != next.ownVoter
	affected := map[endorse.Key]bool{}
	for key, m := range u.members {
		if m.authored && (everyone || !countAlike(old.seats[key], next.seats[key], m.Newest)) {
			affected[key] = true
		}
	}
	return affected
}

// countAlike reports whether a key's stored records, none later than newest,
// count the same from either seat.
func countAlike(a, b *seat, newest endorse.Time) bool {
	if a == nil || b == nil {
		return a == b
	}
	coversAll := func(s *seat) bool { return !s.removed || newest < s.cutoff }
	return *a == *b || a.voter == b.voter && a.family == b.family && coversAll(a) && coversAll(b)
}
