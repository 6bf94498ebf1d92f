package shared

import (
	"bytes"
	"iter"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/quorum"
)

// Replacements form trees, since two members can each correct the same claim. A
// tip of a tree is a claim that nothing replaces. Two confirmed tips are rivals, and so are
// two confirmed claims that name one document: an agent that was served both
// could not tell which is right, so it is served neither. A retraction is
// nobody's rival, which makes retracting the wrong one the way out.

// successors yields the claims that hide this one.
func (v *view) successors(row *claimRow) iter.Seq2[endorse.ID, *claimRow] {
	return func(yield func(endorse.ID, *claimRow) bool) {
		for _, s := range row.Successors {
			if row.Terms != nil && s.Use == row.Terms.Use && !yield(s.Claim, new(v.row(s.Claim))) {
				return
			}
		}
	}
}

// outlasts reports whether a replaced claim is still served, because what replaces
// it is only waiting to be released. It is not once anything has objected to
// that, so no single voter can bring an old text back.
func (v *view) outlasts(row *claimRow) bool {
	if !row.WasReleased || row.Terms.Use != endorse.UseRead {
		return false
	}
	for rows := []*claimRow{row}; len(rows) > 0; rows = rows[1:] {
		for _, next := range v.successors(rows[0]) {
			switch {
			case next.Suspended, next.replaced() && next.WasReleased:
				return false
			case next.replaced():
				rows = append(rows, next)
			case next.Terms.Content.IsEmpty(), !v.settling(next) && !v.awaitsParts(next):
				return false
			}
		}
	}
	return true
}

func (v *view) settling(row *claimRow) bool {
	return row.Status == quorum.Confirmed && !row.Suspended && !v.pastWaiting(row)
}

// markForks marks all that follows a fork, so that no other claim pays for a walk up its chain.
func (u *update) markForks(row *claimRow) {
	if !row.Forked && len(row.Successors) < 2 {
		return
	}
	for next := slices.Clone(row.Successors); len(next) > 0; next = next[1:] {
		if old := loadClaim(u.tx, next[0].Claim); !old.Forked {
			marked := old
			marked.Forked = true
			u.saveOne(next[0].Claim, &old, &marked)
			next = append(next, old.Successors...)
		}
	}
}

// contends reports whether other says something else in the place that row would take.
func (v *view) contends(row, other *claimRow) bool {
	return other.listed() && other.Terms != nil && !other.replaced() && other.Status != quorum.Evicted && !other.Terms.expired(v.now) &&
		other.Terms.Use == row.Terms.Use && other.Terms.Content != row.Terms.Content && !other.Terms.Content.IsEmpty()
}

// rivals returns the confirmed rivals of a confirmed claim.
func (v *view) rivals(id endorse.ID, row *claimRow) (rivals []endorse.ID) {
	if row.replaced() || row.isLaterPart() || row.HeldBack {
		return nil
	}
	add := func(other endorse.ID, r *claimRow) {
		if r.Status == quorum.Confirmed && !r.HeldBack && v.contends(row, r) && !slices.Contains(rivals, other) {
			rivals = append(rivals, other)
		}
	}
	for other := range v.named(row, asCurrent) {
		if other != id {
			add(other, new(v.row(other)))
		}
	}
	if !row.Forked {
		return rivals
	}
	// The root's own offer may never have come, so its use is not asked.
	root := *row
	for root.Forked {
		root = loadClaim(v.tx, root.Terms.Replaces)
	}
	for next := slices.Clone(root.Successors); len(next) > 0; next = next[1:] {
		if next[0].Use == row.Terms.Use {
			other := v.row(next[0].Claim)
			add(next[0].Claim, &other)
			next = append(next, other.Successors...)
		}
	}
	return rivals
}

// named yields the claims that have one role in the document that row names, if it names any.
func (v *view) named(row *claimRow, role ...byte) iter.Seq[endorse.ID] {
	if row.Document == nil {
		return func(func(endorse.ID) bool) {}
	}
	return v.claimsUnder(rowKey(byDocument, row.Document.Key, role))
}

// offeredAfter yields the claims that are offered to replace one, whatever their status.
func (v *view) offeredAfter(id endorse.ID) iter.Seq[endorse.ID] {
	return v.claimsUnder(rowKey(byReplaced, id[:]))
}

func (v *view) claimsUnder(prefix []byte) iter.Seq[endorse.ID] {
	return func(yield func(endorse.ID) bool) {
		for key := range v.tx.Scan(kv.Bounds{Prefix: prefix}) {
			if !yield(claimOf(key)) {
				return
			}
		}
	}
}

// WouldRival returns some of the claims that would be c's rivals if they and it
// were confirmed. Nobody need have offered c yet.
func (t *Tier) WouldRival(c endorse.Claim, content string) ([]endorse.ID, error) {
	id, row := c.ID(), claimRow{Terms: &terms{Content: c.Content, Use: c.Use}, Document: namingIn(c.Use, content)}
	if content == "" || row.isLaterPart() || row.Document == nil && c.Replaces.IsZero() {
		return nil, nil
	}
	return query(t, func(v *view) (rivals []endorse.ID, _ error) {
		seen := map[endorse.ID]bool{id: true}
		var others []endorse.ID
		queue := func(ids iter.Seq[endorse.ID]) {
			for other := range ids {
				if len(others) == maxRelatives {
					return
				}
				if !seen[other] {
					seen[other], others = true, append(others, other)
				}
			}
		}
		var line []endorse.ID // those that it would hide
		for at := c.Replaces; !at.IsZero() && len(line) < maxRelatives; at = v.replaces(at) {
			seen[at], line = true, append(line, at)
		}
		queue(v.named(&row, asCurrent))
		for _, earlier := range line {
			queue(v.offeredAfter(earlier))
		}
		queue(v.named(&row, asOpen))
		for i := 0; i < len(others); i++ {
			if other := v.row(others[i]); v.contends(&row, &other) && !v.follows(others[i], id) {
				rivals = append(rivals, others[i])
			}
			queue(v.offeredAfter(others[i]))
		}
		slices.SortFunc(rivals, endorse.ID.Compare) // their order must not tell their status
		return rivals, nil
	})
}

// replaces returns the claim that one is offered to replace, or zero.
func (v *view) replaces(id endorse.ID) endorse.ID {
	if terms := loadClaim(v.tx, id).Terms; terms != nil {
		return terms.Replaces
	}
	return endorse.ID{}
}

func (v *view) follows(later, earlier endorse.ID) bool {
	for steps := 0; later != earlier && !later.IsZero() && steps < maxRelatives; steps++ {
		later = v.replaces(later)
	}
	return later == earlier
}

func (r *claimRow) sameDocument(other *claimRow) bool {
	return r.Document != nil && other.Document != nil && bytes.Equal(r.Document.Key, other.Document.Key)
}
