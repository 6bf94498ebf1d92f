package shared

import (
	"cmp"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/quorum"
)

// count derives a claim's row afresh from all its entries, stored and new, and
// writes what differs. An arrival and a recount both come through here, which
// is why they cannot disagree.
func (u *update) count(id endorse.ID, old claimRow, entries []*entry) {
	selectSet(entries)
	row := old
	u.state.tally(&row, entries, u.now)
	var content []byte
	var bearer *Result
	for _, e := range entries {
		if len(e.content) > 0 {
			content, bearer = e.content, e.result
		}
	}
	if row.Stored == 0 {
		return
	}
	for _, e := range entries {
		u.storeEntry(e)
		u.account(e, &old, &row)
	}
	var waited bool
	if row.Terms != nil && (old.Terms == nil || old.Content == contentMissing && content != nil) {
		row.Content, waited = u.offerContent(row.Terms.Content, content)
	}
	u.save(id, old, row)
	if waited {
		if bearer.Outcome == Duplicate { // its content is news, to be paid for and passed on
			bearer.Outcome = Stored
		}
		u.spreadContent(row.Terms.Content, row.Content)
	}
}

// selectSet decides which of one claim's entries are in the set, and gives each
// new one its outcome. It leaves their order alone, which is that of the disk.
func selectSet(entries []*entry) {
	slots := slices.Clone(entries)
	slices.SortStableFunc(slots, bySlot) // stable: a stored record precedes its copy
	var named bool
	for i, e := range slots {
		e.dropped = i > 0 && e.sameSlot(slots[i-1])
		e.inSet = !e.dropped && e.counts()
		named = named || e.inSet && !e.isOffer()
	}
	for _, e := range entries {
		// A removed member's offer stays while it explains somebody's verdict.
		e.inSet = e.inSet || named && e.isOffer() && !e.dropped && e.seat != nil
		switch {
		case e.isStored():
		case e.dropped:
			e.result.Outcome = Duplicate
		case e.inSet:
			e.result.Outcome = Stored
		default:
			e.dropped, *e.result = true, Result{Early, errUnnamed}
		}
	}
}

// tally brings a row up to date with its claim's entries, once selectSet has seen them.
func (s *state) tally(row *claimRow, entries []*entry, now endorse.Time) {
	wasReady := row.Status == quorum.Confirmed && row.Terms != nil
	released := wasReady && s.pastWaiting(row)
	row.Stored, row.InSet, row.Own = 0, 0, 0
	for _, e := range entries {
		if e.dropped {
			continue
		}
		row.Stored++
		row.InSet += count(e.inSet)
		if e.author == s.electorate.self || e.votes() && e.seat.voter == s.electorate.ownVoter {
			row.Own = max(row.Own, e.kind)
		}
		if offer, ok := e.record.Body().(endorse.Offer); ok && row.Terms == nil {
			c := offer.Claim
			row.Terms = &terms{Content: c.Content, Use: c.Use, Expires: c.Expires, Replaces: c.Replaces}
		}
	}
	verdicts := votes(entries)
	standings := quorum.Standings(verdicts)
	row.Status, row.Accepts, row.Rejects = s.electorate.rule.Status(standings), 0, 0
	for _, standing := range standings {
		row.Accepts += count(standing.Kind == quorum.Accept)
		row.Rejects += count(standing.Kind.Objects())
	}
	if row.Seen == 0 {
		row.Seen = now
	}
	row.Upheld = s.electorate.upholds(row.Upheld, row.Status, len(standings))
	if !row.Upheld && row.Status != quorum.Evicted && row.Terms != nil && !row.Terms.Replaces.IsZero() {
		row.Upheld = s.electorate.upheldByDates(verdicts)
	}
	row.Suspended = row.Upheld && (row.Suspended || row.Status != quorum.Confirmed)
	row.dateOpening(now)
	switch confirmed := row.Status == quorum.Confirmed; {
	case confirmed && row.ConfirmedAt == 0:
		row.ConfirmedAt = s.confirmationTime(now)
	case !confirmed && row.ConfirmedAt != 0:
		row.ConfirmedAt, row.LastSpell = 0, [2]endorse.Time{row.ConfirmedAt, max(now, row.ConfirmedAt)}
	}
	row.Outcome = s.electorate.outcome(row.Status, row.Rejects, entries)
	if row.Sponsors == nil {
		row.Sponsors = offerers(entries)
	}
	if !wasReady || row.Status != quorum.Confirmed {
		row.Passed = row.Passed || released
		row.HeldBack = s.holdsBack(row)
	}
}

// upholds reports whether a claim is upheld now, given whether it was.
// No verdict takes a standing away: only a revocation or a higher quorum leaves too few.
func (e *electorate) upholds(was bool, status quorum.Status, standings int) bool {
	return status == quorum.Confirmed || was && (status == quorum.Disputed || status == quorum.Candidate && standings >= e.rule.Quorum)
}

// upheldByDates is what a peer would hold that had met the verdicts one by one, as they are dated.
// Without it, one that was away while a correction was confirmed and disputed would serve the old text.
func (e *electorate) upheldByDates(verdicts []quorum.Verdict) (upheld bool) {
	slices.SortFunc(verdicts, func(a, b quorum.Verdict) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Voter, b.Voter))
	})
	for i, v := range verdicts {
		if i+1 == len(verdicts) || verdicts[i+1].Kind != v.Kind { // a run of one kind moves a claim one way
			standings := quorum.Standings(verdicts[:i+1])
			upheld = e.upholds(upheld, e.rule.Status(standings), len(standings))
		}
	}
	return upheld
}

// confirmationTime is now, unless the clock has gone back: a heartbeat from
// before a confirmation must never pass for one from after it.
func (s *state) confirmationTime(now endorse.Time) endorse.Time { return max(now, s.contact.latest) }

func (u *update) storeEntry(e *entry) {
	if e.inSet != e.wasInSet {
		u.keys = append(u.keys, e.key)
	}
	switch {
	case e.dropped && e.isStored():
		u.tx.Delete(rowKey(recordRows, e.key[:]))
	case e.inSet != e.wasInSet:
		mark := markAside
		if e.inSet {
			mark = markInSet
		}
		const keyLen = 1 + len(e.key)
		u.scratch = append(append(append(append(u.scratch[:0], recordRows), e.key[:]...), mark), e.record.Bytes()...)
		u.tx.Set(u.scratch[:keyLen], u.scratch[keyLen:])
	}
}
