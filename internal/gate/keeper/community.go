package keeper

import (
	"errors"
	"slices"
	"sync"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/tiers"
)

// Claims is what the gate reads of the shared tier, inside its own transactions.
// A [shared.Tier] is one, and says what each method means.
type Claims interface {
	Community() endorse.ID
	Claim(id endorse.ID) (shared.Claim, error)
	Standing(id endorse.ID) (shared.Claim, error)
	Passages(id endorse.ID) ([]shared.Passage, error)
	ClaimsFor(content endorse.ContentID, uses ...string) ([]shared.Claim, error)
	OfferedHere(id endorse.ID) (bool, error)
	Precedes(a, b endorse.ID) (bool, error)
	Correction(of endorse.ID) (endorse.ID, error)
	Index() (*search.Index, error)
	OutOfTouch() bool
}

// stands reports whether a claim is released, and this peer has signed nothing against it.
func stands(c shared.Claim) bool { return c.Released && !c.Own.Objects() }

// wentWrong reports whether this peer's own copy of a claim's text must not be served.
func wentWrong(c shared.Claim) bool {
	return c.Own.Objects() || c.Status == quorum.Evicted || c.Status == quorum.Disputed || c.Retired() || c.Expired || c.Withheld == shared.GuardRival
}

// claimBlock shows a claim as a block in p's place. It is never stored.
func claimBlock(c shared.Claim, p caller) tiers.Block {
	return tiers.Block{
		ID: c.ID.String(), Namespace: p.Namespace, Type: "claim", Text: c.Text, Content: c.Content.String(),
		Label: tiers.Community, Status: tiers.Active, Sources: []string{fromCommunity}, Uses: []string{c.Use}, Dated: c.ConfirmedAt.Time(),
	}
}

// claim returns the claim with exactly this id. A planner may have spelled it.
func (t *txn) claim(name string) (shared.Claim, bool) { return t.lookUp(name, Claims.Claim) }

// standingOf is claim without the text.
func (t *txn) standingOf(name string) (shared.Claim, bool) { return t.lookUp(name, Claims.Standing) }

func (t *txn) lookUp(name string, find func(Claims, endorse.ID) (shared.Claim, error)) (shared.Claim, bool) {
	id, err := endorse.ParseID(name)
	if err != nil || !t.joined() {
		return shared.Claim{}, false
	}
	claim, err := find(t.Claims, id)
	if !errors.Is(err, shared.ErrUnknownClaim) {
		t.Fail(err)
	}
	return claim, err == nil
}

func (t *txn) claimsOn(content string, uses ...string) []shared.Claim {
	if !t.joined() {
		return nil
	}
	id, err := endorse.ParseContentID(content)
	t.Fail(err)
	claims, err := t.Claims.ClaimsFor(id, uses...)
	t.Fail(err)
	return claims
}

// suspended reports whether every claim that this peer signed for a block's
// content and use has gone wrong. What the owner typed is never suspended.
func (t *txn) suspended(b tiers.Block, use string) (suspended bool) {
	if b.Label == tiers.Typed {
		return false
	}
	if use == tiers.Read && t.outOfStep(b) {
		return true
	}
	for _, c := range t.claimsOn(b.Content, use) {
		switch {
		case c.Own != quorum.Accept && !c.Own.Objects():
		case wentWrong(c):
			suspended = true
		default:
			return false
		}
	}
	return suspended
}

// objection returns the claim, of those on one content and use, to which this
// peer's objection stands. None does once it has accepted an appeal.
func objection(claims []shared.Claim) (id string) {
	for _, c := range claims {
		switch {
		case c.Own == quorum.Accept && !c.Replaced():
			return ""
		case c.Own.Objects():
			id = c.ID.String()
		}
	}
	return id
}

// reliedOn holds the claims that planners have read since any eviction of them was last followed.
const reliedOn kv.Set = "relied-on" // claim

// relyOn notes the claim that a planner has read, or those that b is this peer's own copy of.
func (t *txn) relyOn(b tiers.Block) {
	switch b.Label {
	case tiers.Community:
		for _, claim := range t.restsOn(b) {
			reliedOn.Add(t.rows, kv.Key{claim})
		}
	case tiers.Confirmed:
		for _, claim := range t.claimsOn(b.Content, b.Uses...) {
			reliedOn.Add(t.rows, kv.Key{claim.ID.String()})
		}
		for version := range t.versionsOf(b) {
			for _, claim := range version.Current {
				reliedOn.Add(t.rows, kv.Key{claim})
			}
			break
		}
	}
}

// evictions are the claims whose dependants may need to go to quarantine.
type evictions struct {
	mu     sync.Mutex
	claims []string
	// recheckAll covers evictions that arrived just before a crash.
	recheckAll bool
}

// ClaimsChanged takes the shared tier's news, of which only evictions need the gate
// to act. It returns at once; the notes that depend on an evicted claim are in
// quarantine before any is read again.
func (g *Gate) ClaimsChanged(changes []shared.Change) {
	for _, c := range changes {
		if c.To == quorum.Evicted {
			g.evictions.add(c.Claim.String())
			g.queued.Raise()
		}
	}
}

func (e *evictions) add(claim string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.claims = append(e.claims, claim)
}

func (e *evictions) take() (claims []string, all bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	claims, all = e.claims, e.recheckAll
	e.claims, e.recheckAll = nil, false
	return claims, all
}

func (g *Gate) followEvictions() error {
	if g.Setup().Claims == nil {
		return nil
	}
	g.following.Lock()
	defer g.following.Unlock()
	ids, all := g.evictions.take()
	if len(ids) == 0 && !all {
		return nil
	}
	return g.update(func(t *txn) error {
		if all {
			for key := range reliedOn.Under(t.rows) {
				ids = append(ids, key[0])
			}
		}
		for _, id := range ids {
			if claim, _ := t.claim(id); claim.Status == quorum.Evicted {
				t.quarantineDependants(claim)
			}
		}
		return nil
	})
}

// quarantineDependants holds the notes written after reading an evicted claim,
// or this peer's own copy of it. That copy is only suspended: an eviction is not final.
func (t *txn) quarantineDependants(claim shared.Claim) {
	reliedOn.Delete(t.rows, kv.Key{claim.ID.String()})
	roots := []string{claim.ID.String()}
	for own := range t.Trusted(claim.Content.String()) {
		if own.Label == tiers.Confirmed && slices.Contains(own.Uses, claim.Use) && t.suspended(own, claim.Use) {
			roots = append(roots, own.ID)
		}
	}
	for version := range t.publishedWith(claim.ID.String()) {
		for _, id := range version.Blocks {
			if own, _ := t.Block(id); t.outOfStep(own) {
				roots = append(roots, id)
			}
		}
	}
	t.takeBackAtOnce(&revocation{takeBack: takeBack{How: evicted, By: decide.Gate}, Cascade: local.CascadeOf(roots...), sources: []string{fromCommunity}})
}
