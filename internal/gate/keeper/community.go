package keeper

import (
	"slices"
	"sync"

	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/tiers"
)

// Community is the gate's view of the shared tier. The gate calls its reading
// methods inside transactions, so they must not call back into the gate.
type Community interface {
	// ID names the community that this peer is in. It is empty if there is none.
	ID() string
	// Index holds the released read claims by id, and nothing that was never released. It may be nil.
	Index() (*search.Index, error)
	// Claim returns the claim with exactly this id. It finds nothing under a malformed one.
	Claim(id string) (Claim, bool, error)
	// Claims returns the claims on a content, given by its CID, for the given uses.
	// Given none, it returns those for read and for every use that was offered.
	Claims(content string, uses ...string) ([]Claim, error)
	// OutOfTouch reports whether every read claim is withheld because no member has been heard from.
	OutOfTouch() bool
	// Shares reports whether the owner has made a namespace a shared one.
	Shares(namespace string) bool
	// Searched tells the community that a planner searched for query. It must be quick.
	Searched(query string)

	// Consume signs and sends what an event calls for. It is retried until it returns nil,
	// also after a restart. So it must be safe to repeat, and must return nil for what
	// can never be done: there is no community, or this peer's standing outranks it.
	Consume(Event) error
}

// A Claim is what the gate needs to know of one.
type Claim struct {
	ID, Use string
	// Content is the CID of Text, which is empty if this peer does not hold it.
	Content, Text string
	// Released means that it is confirmed and that no guard withholds it, now.
	Released bool
	// Evicted, Disputed, Replaced and Expired each suspend this peer's own accept.
	Evicted, Disputed, Replaced, Expired bool
	// Accepted and Objected give this peer's own standing: an accept, or a reject or dispute.
	Accepted, Objected bool
}

// stands reports whether the claim is released, and this peer has signed nothing against it.
func (c Claim) stands() bool { return c.Released && !c.Objected }

// block shows a claim as a block in p's place. It is never stored.
func (c Claim) block(p caller) tiers.Block {
	return tiers.Block{
		ID: c.ID, Namespace: p.Namespace, Type: "claim", Text: c.Text, Content: c.Content,
		Label: tiers.Community, Status: tiers.Active, Sources: []string{fromCommunity}, Uses: []string{c.Use},
	}
}

func (t *txn) claim(id string) (Claim, bool) {
	if t.Community == nil {
		return Claim{}, false
	}
	claim, ok, err := t.Community.Claim(id)
	t.Fail(err)
	return claim, ok
}

func (t *txn) claimsOn(content string, uses ...string) []Claim {
	if t.Community == nil {
		return nil
	}
	claims, err := t.Community.Claims(content, uses...)
	t.Fail(err)
	return claims
}

// suspended reports whether every claim that this peer signed for a block's
// content and use has gone wrong. What the owner typed is never suspended.
func (t *txn) suspended(b tiers.Block, use string) (suspended bool) {
	if b.Label == tiers.Typed {
		return false
	}
	for _, c := range t.claimsOn(b.Content, use) {
		switch {
		case !c.Accepted && !c.Objected:
		case c.Objected || c.Evicted || c.Disputed || c.Replaced || c.Expired:
			suspended = true
		default:
			return false
		}
	}
	return suspended
}

// objection returns the claim, of those on one content and use, to which this
// peer's objection stands. None does once it has accepted an appeal.
func objection(claims []Claim) (id string) {
	for _, c := range claims {
		switch {
		case c.Accepted && !c.Replaced:
			return ""
		case c.Objected:
			id = c.ID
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
		reliedOn.Add(t.rows, kv.Key{b.ID})
	case tiers.Confirmed:
		for _, claim := range t.claimsOn(b.Content, b.Uses...) {
			reliedOn.Add(t.rows, kv.Key{claim.ID})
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

// ClaimEvicted tells the gate that a claim was evicted. It returns at once;
// the notes that depend on the claim are in quarantine before any is read again.
func (g *Gate) ClaimEvicted(id string) {
	g.evictions.mu.Lock()
	g.evictions.claims = append(g.evictions.claims, id)
	g.evictions.mu.Unlock()
	g.queued.Raise()
}

func (e *evictions) take() (claims []string, all bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	claims, all = e.claims, e.recheckAll
	e.claims, e.recheckAll = nil, false
	return claims, all
}

func (g *Gate) followEvictions() error {
	if g.Setup().Community == nil {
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
			if claim, _ := t.claim(id); claim.Evicted {
				t.quarantineDependants(claim)
			}
		}
		return nil
	})
}

// quarantineDependants holds the notes written after reading an evicted claim,
// or this peer's own copy of it. That copy is only suspended: an eviction is not final.
func (t *txn) quarantineDependants(claim Claim) {
	reliedOn.Delete(t.rows, kv.Key{claim.ID})
	roots := []string{claim.ID}
	for own := range t.Trusted(claim.Content) {
		if own.Label == tiers.Confirmed && slices.Contains(own.Uses, claim.Use) && t.suspended(own, claim.Use) {
			roots = append(roots, own.ID)
		}
	}
	t.takeBackAtOnce(&revocation{takeBack: takeBack{How: evicted, By: decide.Gate}, Cascade: local.CascadeOf(roots...), sources: []string{fromCommunity}})
}
