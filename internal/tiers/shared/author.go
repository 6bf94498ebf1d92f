package shared

import (
	"cmp"
	"maps"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/quorum"
)

// An author is a voter with all its keys, or a key that has no vote. One whose record is past the
// [quorum.Allowance] is barred, and its claims are held back from their first release.
//
// Two things are kept apart. Everybody who offers a claim has its outcome on their record, which
// follows from the records alone. But a claim is held back only for its sponsors, whose offers this
// peer got first. So a barred member cannot hold another's claim back by offering it too, and nobody
// can free a barred member's claim by offering it once it has got through.

// An AuthorRecord is one author's, less the failures that this peer's owner has cleared.
type AuthorRecord struct {
	quorum.Record
	Limit  int // the failures that bar it
	Barred bool
}

func (c *electorate) authorOf(key endorse.Key) string {
	if s := c.seats[key]; s != nil && s.voter != "" {
		return s.voter
	}
	return key.String()
}

// outcome is that of a claim with this status and these entries.
func (c *electorate) outcome(status quorum.Status, objections int, entries []*entry) quorum.Outcome {
	if status.Settled() || objections == 0 { // the rest of its course is dear, and changes nothing
		return quorum.Course{Status: status}.Outcome()
	}
	var authors []string
	for _, e := range entries {
		if e.inSet && e.isOffer() {
			authors = append(authors, c.authorOf(e.author))
		}
	}
	return c.rule.Course(votes(entries), authors).Outcome()
}

// offerers returns the keys that have offered a claim.
func offerers(entries []*entry) (keys []endorse.Key) {
	for _, e := range entries {
		if e.isOffer() && !e.dropped {
			keys = append(keys, e.author)
		}
	}
	return keys
}

// barredSponsors returns those for whom a claim would be held back. Offers that came together
// cannot be put in order, since anybody can backdate one. So any of them holds it back, but
// revoking a member that offered everybody's claims frees them.
func (s *state) barredSponsors(row *claimRow) (barred []endorse.Key) {
	if len(s.barred) == 0 {
		return nil
	}
	revoked := func(key endorse.Key) bool {
		seat := s.electorate.seats[key]
		return seat == nil || seat.removed && seat.cutoff == 0
	}
	sponsors := slices.DeleteFunc(slices.Clone(row.Sponsors), revoked)
	if len(sponsors) == 0 {
		sponsors = slices.Clone(row.Sponsors)
	}
	return slices.DeleteFunc(sponsors, func(key endorse.Key) bool { return !s.barred[s.electorate.authorOf(key)] })
}

// holdsBack reports whether a claim must wait, if it has not been released yet. A retraction releases nothing.
func (s *state) holdsBack(row *claimRow) bool {
	return row.Status == quorum.Confirmed && !row.Passed && len(s.barredSponsors(row)) > 0 && !row.Terms.Content.IsEmpty()
}

// pastWaiting reports whether a confirmed claim has settled, and is not held back.
func (s *state) pastWaiting(row *claimRow) bool {
	return row.ConfirmedAt <= s.settledThrough() && !row.HeldBack
}

// heldBack leaves out the claims that would not be released anyway.
func (r *claimRow) heldBack() bool { return r.HeldBack && !r.replaced() }

func (s *state) allowance() quorum.Allowance {
	a := s.electorate.rule.Allowance()
	a.Most = cmp.Or(s.guards.AuthorLimit, a.Most)
	return a
}

// records sums the keys of each author.
func (t *Tier) records() map[string]quorum.Record {
	records := map[string]quorum.Record{}
	for key, m := range t.members {
		if m.Record != (quorum.Record{}) {
			author := t.state.electorate.authorOf(key)
			r := records[author]
			records[author] = quorum.Record{Succeeded: r.Succeeded + m.Record.Succeeded, Failed: r.Failed + m.Record.Failed - m.Cleared}
		}
	}
	return records
}

func (t *Tier) findBarred() map[string]bool {
	barred := map[string]bool{}
	for author, record := range t.records() {
		if t.state.allowance().Bars(record) {
			barred[author] = true
		}
	}
	return barred
}

// judgeAuthors ends an update that may have barred an author or freed one. Nobody is freed
// during a recount, when the records are half old and half new.
func (u *update) judgeAuthors() {
	barred := u.findBarred()
	if u.state.recounting {
		maps.Copy(barred, u.state.barred)
	}
	if maps.Equal(barred, u.state.barred) && !u.rejudge {
		return
	}
	u.state.barred = barred
	unreleased := max(0, min(u.state.settledThrough(), u.now-1)) + 1
	u.holdBack(kv.Bounds{Prefix: []byte{byConfirmedAt}, From: rowKey(byConfirmedAt, timeKey(unreleased))})
	if !u.state.recounting {
		u.holdBack(kv.Bounds{Prefix: []byte{byHeldBack}})
	}
}

// rejudge is for an allowance that may have changed.
func (t *Tier) rejudge() error { return t.write(func(u *update) { u.rejudge = true }) }

func (u *update) holdBack(claims kv.Bounds) {
	for key := range u.tx.Scan(claims) {
		old := loadClaim(u.tx, claimOf(key))
		row := old
		row.HeldBack = u.state.holdsBack(&row) || row.HeldBack && u.state.recounting
		u.save(claimOf(key), old, row)
	}
}

// Authors returns the record of each key's author.
func (t *Tier) Authors() map[endorse.Key]AuthorRecord {
	t.mu.RLock()
	defer t.mu.RUnlock()
	records, all := t.records(), map[endorse.Key]AuthorRecord{}
	for key := range t.state.electorate.seats {
		author := t.state.electorate.authorOf(key)
		all[key] = AuthorRecord{records[author], t.state.allowance().Limit(records[author]), t.state.barred[author]}
	}
	return all
}

// Clear forgives the offers of a key's author that have failed so far, which frees its claims.
func (t *Tier) Clear(key endorse.Key) error {
	return t.write(func(u *update) {
		for other, m := range u.members {
			if u.state.electorate.authorOf(other) == u.state.electorate.authorOf(key) && m.Cleared != m.Record.Failed {
				m.Cleared = m.Record.Failed
				u.touch(m)
			}
		}
		u.rejudge = true
	})
}

// HeldBackFor returns the claims that are held back for a key's author.
func (t *Tier) HeldBackFor(key endorse.Key) ([]Claim, error) {
	return query(t, func(v *view) (claims []Claim, _ error) {
		same := func(sponsor endorse.Key) bool { return v.electorate.authorOf(sponsor) == v.electorate.authorOf(key) }
		for id := range v.claimsUnder([]byte{byHeldBack}) {
			if row := v.row(id); row.heldBack() && slices.ContainsFunc(v.barredSponsors(&row), same) {
				claims = append(claims, v.describe(id, &row))
			}
		}
		return claims, nil
	})
}
