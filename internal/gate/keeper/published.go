package keeper

import (
	"iter"
	"slices"
	"time"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/tiers"
)

// A peer that shares a document holds it twice: as blocks, and as claims. Their
// bytes differ, so the two are linked here, and agents are served one of them.
// That is this peer's own, which may be ahead of the community's, until the
// claims go wrong or another member replaces them. From then on it is the
// community's. Taking a block back takes back the claims that hold it.

// Published is a document as a source last shared it.
type Published struct {
	// Name is the document's in the community.
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	Source    string `json:"source"`
	// Version is the digest of its text. It is empty if it was deleted, or taken back.
	Version string    `json:"version,omitempty"`
	Expires time.Time `json:"expires,omitzero"`
	Deleted bool      `json:"deleted,omitempty"`
	// Current holds the claims that spell this version, or retract it. Past holds those that they hide.
	Current []string `json:"current,omitempty"`
	Past    []string `json:"past,omitempty"`
	// Blocks are the confirmed passages of this version.
	Blocks []string `json:"blocks,omitempty"`
}

const (
	latestPublished kv.Table[Published] = "published"          // community, name, namespace, source; without Blocks
	everPublished   kv.Table[Published] = "published-versions" // seq
	publishedIn     kv.Set              = "published-in"       // block or claim, seq
)

func (t *txn) publishedKey(p Published) kv.Key {
	return kv.Key{t.Claims.Community().String(), p.Name, p.Namespace, p.Source}
}

// PublishedFrom returns what a source has shared with this peer's community, without the blocks.
func (g *Gate) PublishedFrom(source string) ([]Published, error) {
	return read(g, func(t *txn) (all []Published, _ error) {
		if !t.joined() {
			return nil, nil
		}
		for _, p := range latestPublished.Under(t.rows, t.Claims.Community().String()) {
			if p.Source == source {
				all = append(all, p)
			}
		}
		return all, nil
	})
}

// NotePublished links documents to their claims. If one was revoked while it was
// being offered, its claims are taken back now.
func (o Owner) NotePublished(documents []Published) error {
	return o.update(func(t *txn) error {
		for _, p := range documents {
			t.notePublished(p)
			if slices.ContainsFunc(p.Blocks, t.isInvalid) {
				t.unpublish(p)
				for _, claim := range p.Current {
					t.emit(Event{Kind: Revoked, Claim: claim, By: o.who})
				}
			}
		}
		return nil
	})
}

func (t *txn) isInvalid(id string) bool {
	b, _ := t.Block(id)
	return b.Status == tiers.Invalid
}

func (t *txn) notePublished(p Published) {
	linked := func(block string) bool {
		for version := range t.publishedWith(block) {
			return slices.Equal(version.Current, p.Current)
		}
		return false
	}
	latest := p
	latest.Blocks = nil
	old, _ := latestPublished.Get(t.rows, t.publishedKey(p))
	if slices.Equal(old.Current, p.Current) && old.Deleted == p.Deleted && old.Expires.Equal(p.Expires) &&
		(len(p.Blocks) == 0 || linked(p.Blocks[0]) && linked(p.Blocks[len(p.Blocks)-1])) {
		return
	}
	if latestPublished.Put(t.rows, t.publishedKey(p), latest); len(p.Blocks) == 0 {
		return
	}
	seq := kv.Seq(t.Next("published"))
	everPublished.Put(t.rows, kv.Key{seq}, p)
	for _, id := range slices.Concat(p.Blocks, p.Current) {
		publishedIn.Add(t.rows, kv.Key{id, seq})
	}
}

// unpublish stops a source's copy from standing in for the community's, and lets it be shared afresh.
func (t *txn) unpublish(p Published) {
	if latest, ok := latestPublished.Get(t.rows, t.publishedKey(p)); ok && slices.Equal(latest.Current, p.Current) {
		latestPublished.Put(t.rows, t.publishedKey(p), Published{Name: p.Name, Namespace: p.Namespace, Source: p.Source})
	}
}

// publishedWith yields the shared versions that have a block or a claim, the latest first.
func (t *txn) publishedWith(id string) iter.Seq[Published] {
	return func(yield func(Published) bool) {
		if !t.joined() {
			return
		}
		for key := range publishedIn.Scan(t.rows, kv.Range{Under: kv.Key{id}, Reverse: true}) {
			if p, _ := everPublished.Get(t.rows, key); !yield(p) {
				return
			}
		}
	}
}

// versionsOf is publishedWith for a block, and costs nothing for one that is in no document.
func (t *txn) versionsOf(b tiers.Block) iter.Seq[Published] {
	if b.Document == "" && !b.SourceUnseen {
		return func(func(Published) bool) {}
	}
	return t.publishedWith(b.ID)
}

// claimsOf returns those of a version's claims that this peer knows.
func (t *txn) claimsOf(p Published) (claims []shared.Claim) {
	for _, id := range p.Current {
		if claim, ok := t.standingOf(id); ok {
			claims = append(claims, claim)
		}
	}
	return claims
}

// failed reports whether a version's claims have gone wrong. A later part can be
// replaced while its version is still served, so only the first speaks for that.
func (t *txn) failed(p Published) bool {
	for i, claim := range t.claimsOf(p) {
		if i > 0 {
			claim.Released = true
		}
		if wentWrong(claim) {
			return true
		}
	}
	return false
}

// outOfStep reports whether b has been shared in a document, and every such version has gone wrong.
func (t *txn) outOfStep(b tiers.Block) (out bool) {
	for version := range t.versionsOf(b) {
		if out = t.failed(version); !out {
			break
		}
	}
	return out
}

// servedHere reports whether p is served this peer's own copy of a document, or a later one, in place of a claim.
func (t *txn) servedHere(p caller, name string, claim shared.Claim) bool {
	if name == "" {
		return false
	}
	id := claim.ID.String()
	for _, own := range latestPublished.Under(t.rows, t.Claims.Community().String(), name) {
		if (slices.Contains(own.Current, id) || slices.Contains(own.Past, id)) && p.reach().Reaches(tiers.Block{Namespace: own.Namespace}) && !t.failed(own) {
			return true
		}
	}
	return false
}

// documentsLost returns the versions that r takes back with b, and the claims that this peer vouched for in them.
func (t *txn) documentsLost(r *revocation, b tiers.Block) (versions []Published, claims []string) {
	if r.byNewVersion {
		return nil, nil
	}
	for version := range t.versionsOf(b) {
		for _, claim := range t.claimsOf(version) {
			id := claim.ID.String()
			if !r.claims[id] && t.vouchedFor(r, claim) {
				r.claims[id], claims = true, append(claims, id)
			}
			r.stillReleased(claim)
		}
		if versions = append(versions, version); r.Superseding {
			break // the retraction of the latest hides them all
		}
	}
	return versions, claims
}

// CopiesOfClaim returns the blocks that this peer shared as a claim, and the contents of its passages, which may have vectors.
func (g *Gate) CopiesOfClaim(claim string) (blocks, contents []string, err error) {
	err = g.view(func(t *txn) error {
		for version := range t.publishedWith(claim) {
			blocks = append(blocks, version.Blocks...)
		}
		c, _ := t.standingOf(claim)
		for _, passage := range t.passagesOf(c.ID) {
			contents = append(contents, local.ContentID(passage.Text))
		}
		return nil
	})
	return blocks, contents, err
}
