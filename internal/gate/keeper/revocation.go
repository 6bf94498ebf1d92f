package keeper

import (
	"cmp"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// A revocation is a cascade being made unavailable, and what has come of that so far.
type revocation struct {
	*local.Cascade
	target
	by      Identity
	sources []string
	why     string
	// eviction spares the roots and signs nothing: one that reached this peer's
	// other claims would spread from claim to claim with nobody looking.
	eviction bool

	report    gate.Revocation
	retracted map[string]bool
	salvage   salvage
}

// revoke carries out all of r in this one transaction.
func (t *txn) revoke(r *revocation) gate.Revocation {
	for last := false; !last; {
		last = t.revokePart(r, revokedAtOnce)
	}
	return r.sortedReport()
}

// preview reports what revoke would do.
func (t *txn) preview(r *revocation) gate.Revocation {
	for part := (local.Part{}); !part.Last; {
		part = r.Next(t.Tx, revokedAtOnce)
		t.assess(r, part)
	}
	return r.sortedReport()
}

// revokePart makes the next part unavailable, under one ledger entry.
func (t *txn) revokePart(r *revocation, size int) (last bool) {
	part := r.Next(t.Tx, size)
	if r.eviction {
		part.Blocks = slices.DeleteFunc(part.Blocks, r.IsRoot)
	}
	changed, claims := t.assess(r, part)
	r.salvage.note(r.Cascade, part.Blocks)
	t.Revoke(r.Cascade, part)
	if len(changed) > 0 {
		t.log(local.Entry{Event: local.EventRevoke, Actor: r.by.Name, Sources: r.sources, Result: r.why, Blocks: changed})
	}
	for _, id := range changed {
		t.cancelRequestsOn(id)
	}
	if !r.eviction {
		for _, claim := range claims {
			t.leave(errand{Kind: retraction, Claim: claim, By: r.by})
		}
	}
	return part.Last
}

// assess adds a part to the report. It returns the blocks that revoking the
// part changes, and the claims that lose their last support here.
func (t *txn) assess(r *revocation, part local.Part) (changed, claims []string) {
	usesOf := map[string][]string{}
	for _, b := range part.Blocks {
		r.report.Calls = append(r.report.Calls, t.CallsUsing(b.ID)...)
		switch {
		case !r.Changes(b):
			continue
		case r.Spares(b):
			r.report.Quarantined = append(r.report.Quarantined, b.ID)
		default:
			r.report.Invalidated = append(r.report.Invalidated, b.ID)
		}
		changed, usesOf[b.Content] = append(changed, b.ID), append(usesOf[b.Content], b.Uses...)
	}
	if r.retracted == nil {
		r.retracted = map[string]bool{}
	}
	for content, uses := range usesOf {
		known := t.claimsOn(content)
		if slices.ContainsFunc(uses, func(use string) bool { return use != tiers.Read }) {
			known = append(known, t.claimsOn(content, uses...)...) // signed at the gate, and perhaps never offered
		}
		for _, claim := range known {
			if claim.Accepted && !r.retracted[claim.ID] && !t.supported(claim, r.Cascade) {
				r.retracted[claim.ID], claims = true, append(claims, claim.ID)
			}
		}
	}
	slices.Sort(claims)
	r.report.Claims = append(r.report.Claims, claims...)
	return changed, claims
}

// supported reports whether this peer's accept of a claim also rests on a block
// that is not known to fall. If that falls later, the claim is weighed again.
func (t *txn) supported(claim Claim, falling *local.Cascade) bool {
	for b := range t.WithContent(claim.Content, tiers.Typed, tiers.Confirmed) {
		if !falling.Reaches(b.ID) && b.Allows(claim.Use, t.Now) {
			return true
		}
	}
	return false
}

// sortedReport has no nil lists.
func (r *revocation) sortedReport() gate.Revocation {
	return gate.Revocation{
		Invalidated: append([]string{}, r.report.Invalidated...),
		Quarantined: append([]string{}, r.report.Quarantined...),
		Rebuilt:     []string{},
		Calls:       sortedSet(r.report.Calls),
		Claims:      sortedSet(r.report.Claims),
	}
}

func sortedSet[T cmp.Ordered](items []T) []T {
	set := append([]T{}, items...)
	slices.Sort(set)
	return slices.Compact(set)
}
