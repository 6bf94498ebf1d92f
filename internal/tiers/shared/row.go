package shared

import (
	"bytes"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/quorum"
)

// Change says that a claim's status changed, that it got its text, or that it
// entered the review queue or was replaced in it. A claim that was not known counts
// as a candidate.
type Change struct {
	Claim    endorse.ID
	From, To quorum.Status
	// Own is this peer's standing, so that a claim's accepters can be told of a dispute.
	Own quorum.Kind
	// Reviewable means that the tier holds the text and this peer has not judged it.
	Reviewable bool
}

// listed reports whether the claim exists as far as the set is concerned.
func (r *claimRow) listed() bool { return r.InSet > 0 }

func (r *claimRow) reviewable() bool { return r.listed() && r.Content == contentHeld && r.Own == 0 }

func (r *claimRow) waiting() bool {
	return r.reviewable() && !r.Status.Settled() && r.replacedBy().IsZero()
}

// replacedBy returns the claim that hides this one, or zero.
func (r *claimRow) replacedBy() endorse.ID {
	for _, s := range r.Successors {
		if r.Terms != nil && s.Use == r.Terms.Use {
			return s.Claim
		}
	}
	return endorse.ID{}
}

func (r *claimRow) replaced() bool { return !r.replacedBy().IsZero() }

// hides reports whether the claim hides the one that it replaces.
func (r *claimRow) hides() bool {
	return r.Terms != nil && !r.Terms.Replaces.IsZero() && (r.Upheld || !r.replacedBy().IsZero())
}

// searchable reports whether only the guards keep the claim out of the search index.
func (r *claimRow) searchable() bool {
	return r.Status == quorum.Confirmed && r.Content == contentHeld && r.Terms.Use == endorse.UseRead && (r.WasReleased || !r.replaced())
}

// save replaces a claim's row, and follows the chain that it replaces for as
// long as that changes anything: a renewal stops after a step or two.
func (u *update) save(id endorse.ID, old, row claimRow) {
	if row.Content != old.Content {
		row.Document = namingOf(u.tx, &row)
	}
	for {
		u.saveOne(id, &old, &row)
		if len(row.Successors) > len(old.Successors) {
			u.markForks(&row)
		}
		hides := row.hides()
		if hides == old.hides() {
			return
		}
		self := successor{Claim: id, Use: row.Terms.Use}
		id = row.Terms.Replaces
		old = loadClaim(u.tx, id)
		row = old
		row.Successors = slices.DeleteFunc(slices.Clone(old.Successors), func(s successor) bool { return s == self })
		if hides {
			row.Successors = append(row.Successors, self)
		}
		if len(old.Successors) == 0 {
			row.WasReleased = row.Status == quorum.Confirmed && u.state.pastWaiting(&row)
		}
	}
}

func (u *update) saveOne(id endorse.ID, old, row *claimRow) {
	if old.equal(row) {
		return
	}
	storeClaim(u.tx, id, row)
	stale := old.indexKeys(id)
	for i, key := range row.indexKeys(id) {
		moved := !bytes.Equal(key, stale[i])
		if moved && stale[i] != nil {
			u.tx.Delete(stale[i])
		}
		if key != nil && (moved || key[0] == byID && row.Status != old.Status) {
			u.tx.Set(key, []byte{byte(row.Status)})
		}
	}
	u.state.totals.add(old, -1)
	u.state.totals.add(row, +1)
	if old.searchable() != row.searchable() || old.ConfirmedAt != row.ConfirmedAt || old.replaced() != row.replaced() ||
		old.Forked != row.Forked || old.HeldBack != row.HeldBack || old.Terms != row.Terms && row.searchable() {
		u.stale = append(u.stale, id)
	}
	if old.Status != row.Status || row.reviewable() && (!old.reviewable() || row.waiting() != old.waiting()) {
		u.changes = append(u.changes, Change{Claim: id, From: old.Status, To: row.Status, Own: row.Own, Reviewable: row.reviewable()})
	}
}

// equal compares a row with a changed copy of it, which shares its Terms and Document.
func (r *claimRow) equal(o *claimRow) bool {
	return r.Stored == o.Stored && r.InSet == o.InSet && r.Status == o.Status && r.Accepts == o.Accepts &&
		r.Rejects == o.Rejects && r.Own == o.Own && r.Seen == o.Seen && r.ConfirmedAt == o.ConfirmedAt &&
		r.Terms == o.Terms && r.Content == o.Content && r.Upheld == o.Upheld && slices.Equal(r.Successors, o.Successors) &&
		r.Suspended == o.Suspended && r.WasReleased == o.WasReleased && r.Forked == o.Forked && r.Document == o.Document &&
		r.OpenSince == o.OpenSince && r.LastSpell == o.LastSpell &&
		r.Outcome == o.Outcome && slices.Equal(r.Sponsors, o.Sponsors) && r.HeldBack == o.HeldBack && r.Passed == o.Passed
}

func (t *totals) add(row *claimRow, n int) {
	if row.listed() {
		t.ByStatus[row.Status] += n
	}
	if row.waiting() {
		t.Waiting += n
	}
	if row.heldBack() {
		t.HeldBack += n
	}
}
