package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// Preview returns what [Gate.Revoke] would make unavailable, and changes nothing.
func (g *Gate) Preview(target string) (gate.Revocation, error) {
	return read(g, func(t *txn) (gate.Revocation, error) {
		roots, _, err := t.roots(target)
		return t.assess(t.Fallout(roots...)), err
	})
}

// Revoke makes a source or a block, and all its descendants, unavailable before
// it returns. It then rebuilds what the reader had derived from other evidence too.
func (g *Gate) Revoke(ctx context.Context, target string) (gate.Revocation, error) {
	var fallout local.Fallout
	report, err := write(g, func(t *txn) (gate.Revocation, error) {
		roots, sources, err := t.roots(target)
		if err != nil {
			return gate.Revocation{}, err
		}
		fallout = t.Fallout(roots...)
		return t.revoke(fallout, person, sources, "revoked"), nil
	})
	if err != nil {
		return gate.Revocation{}, err
	}
	report.Rebuilt, err = g.rebuild(ctx, fallout)
	return report, err
}

// Erase revokes blocks and removes their bytes for good: from them, from every
// block with the same content, and from all that was cut from those. It also returns
// the contents that are gone. The bytes leave the store's files at its next scrub.
func (g *Gate) Erase(ids ...string) (report gate.Revocation, contents []string, err error) {
	report, err = write(g, func(t *txn) (gate.Revocation, error) {
		var copies, sources []string
		for _, id := range ids {
			b, err := t.Resolve(id)
			if err != nil {
				return gate.Revocation{}, err
			}
			if slices.Contains(copies, b.ID) {
				continue
			}
			own := slices.DeleteFunc(t.Copies(b), func(id string) bool { return slices.Contains(copies, id) })
			t.log(local.Entry{Event: local.EventErase, Actor: owner, Result: "erased", Sources: b.Sources, Content: b.Content, Blocks: own})
			copies, sources = append(copies, own...), append(sources, b.Sources...)
		}
		slices.Sort(sources)
		report := t.revoke(t.Fallout(copies...), person, slices.Compact(sources), "erased")
		for _, id := range copies {
			b, _ := t.Block(id)
			contents = append(contents, b.Content)
			t.Erase(id)
		}
		report.Erased = copies
		return report, nil
	})
	return report, contents, err
}

// roots returns the blocks that came straight from a source, or the one block that target names.
func (t *txn) roots(target string) (ids, sources []string, err error) {
	if err := checkName("source", target); err != nil || target == "" {
		return nil, nil, cmp.Or(err, invalid("name a source or a block"))
	}
	for b := range t.List(local.Filter{Source: target}) {
		if len(b.Derivation.Parents) == 0 {
			ids = append(ids, b.ID)
		}
	}
	if len(ids) > 0 {
		return ids, []string{target}, nil
	}
	b, err := t.Resolve(target)
	if errors.Is(err, gate.ErrNotFound) {
		err = fmt.Errorf("%w, and no source of that name", err)
	}
	return []string{b.ID}, b.Sources, err
}

func (t *txn) assess(f local.Fallout) gate.Revocation {
	report := gate.Revocation{Invalidated: []string{}, Quarantined: []string{}, Rebuilt: []string{}, Calls: []uint64{}, Claims: []string{}}
	falling, usesOf := map[string]bool{}, map[string][]string{}
	for _, b := range f.Blocks {
		falling[b.ID] = true
		report.Calls = append(report.Calls, t.CallsUsing(b.ID)...)
		switch {
		case !f.Changes(b):
			continue
		case f.Spares(b):
			report.Quarantined = append(report.Quarantined, b.ID)
		default:
			report.Invalidated = append(report.Invalidated, b.ID)
		}
		usesOf[b.Content] = append(usesOf[b.Content], b.Uses...)
	}
	for content, uses := range usesOf {
		claims := t.claimsOn(content)
		if slices.ContainsFunc(uses, func(use string) bool { return use != tiers.Read }) {
			claims = append(claims, t.claimsOn(content, uses...)...) // signed at the gate, and perhaps never offered
		}
		for _, claim := range claims {
			if claim.Accepted && !t.supported(claim, falling) {
				report.Claims = append(report.Claims, claim.ID)
			}
		}
	}
	slices.Sort(report.Calls)
	slices.Sort(report.Claims)
	report.Calls, report.Claims = slices.Compact(report.Calls), slices.Compact(report.Claims)
	return report
}

// supported reports whether this peer's accept of a claim also rests on a block that is not falling.
func (t *txn) supported(claim Claim, falling map[string]bool) bool {
	for b := range t.WithContent(claim.Content, tiers.Typed, tiers.Confirmed) {
		if !falling[b.ID] && b.Allows(claim.Use, t.Now) {
			return true
		}
	}
	return false
}

func (t *txn) revoke(f local.Fallout, by Identity, sources []string, why string) gate.Revocation {
	report := t.assess(f)
	t.Revoke(f)
	changed := slices.Concat(report.Invalidated, report.Quarantined)
	if len(changed) > 0 {
		t.log(local.Entry{Event: local.EventRevoke, Actor: by.Name, Sources: sources, Result: why, Blocks: changed})
	}
	for _, id := range changed {
		t.cancelRequestsOn(id)
	}
	// An eviction that reached this peer's other claims would spread from claim to claim with nobody looking.
	if by.Name == theGate {
		return report
	}
	for _, claim := range report.Claims {
		t.leave(errand{Kind: retraction, Claim: claim, By: by})
	}
	return report
}
