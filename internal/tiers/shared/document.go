package shared

import (
	"bytes"
	"slices"
	"strings"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/document"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/quorum"
)

// namingOf returns nil unless the row's content is held, and is a part of a document.
func namingOf(tx *kv.Tx, row *claimRow) *naming {
	if row.Content != contentHeld {
		return nil
	}
	_, content := loadContent(tx, row.Terms.Content)
	return namingIn(row.Terms.Use, string(content))
}

func namingIn(use, content string) *naming {
	part, ok := document.Parse(content)
	if !ok || use != endorse.UseRead {
		return nil
	}
	n := &naming{Key: documentKey(part.Name), Rest: part.Rest}
	if part.Later {
		n.Digest = document.Digest(part.Text)
	}
	return n
}

// nameOlderClaims finds the documents, forks, expiries and failed offers that the first release stored without knowing of them.
func (t *Tier) nameOlderClaims() error {
	done, err := query(t, func(v *view) (bool, error) { return namedTable.Has(v.tx, nil), nil })
	for from := []byte(nil); err == nil && !done; {
		err = t.write(func(u *update) {
			rows := 0
			for key := range u.tx.Scan(kv.Bounds{Prefix: []byte{claimRows}, From: from}) {
				if rows++; rows > batchRecords {
					from = bytes.Clone(key)
					return
				}
				old := loadClaim(u.tx, claimOf(key))
				row := old
				row.Document = namingOf(u.tx, &row)
				row.dateOpening(row.Seen)
				u.saveOne(claimOf(key), &old, &row)
				u.markForks(&row)
				if expiry := row.expiryKey(claimOf(key)); expiry != nil {
					u.tx.Set(expiry, []byte{byte(row.Status)})
				}
			}
			namedTable.Add(u.tx, nil)
			if done = true; rows > 0 || from != nil { // for their sponsors and outcomes
				u.owed.everyone = true
				u.beginRecount(map[endorse.Key]bool{})
			}
		})
	}
	return err
}

func (r *claimRow) isLaterPart() bool   { return r.Document != nil && r.Document.Digest != "" }
func (r *claimRow) hasLaterParts() bool { return r.Document != nil && len(r.Document.Rest) > 0 }

func (v *view) laterParts(first *claimRow, digest string) []endorse.ID {
	return slices.Collect(v.named(first, append([]byte{asLaterPart}, digest...)...))
}

// standingPart returns a claim that can be served as the later part with this digest.
func (v *view) standingPart(first *claimRow, digest string) (endorse.ID, bool) {
	for _, id := range v.laterParts(first, digest) {
		part := v.row(id)
		stands := part.Status == quorum.Confirmed && v.pastWaiting(&part) && !part.Terms.expired(v.now) && !part.Own.Objects()
		// An old version keeps its parts while the next is reviewed, but no newer one can bring them back.
		for _, next := range v.successors(&part) {
			stands = stands && next.isLaterPart() && next.sameDocument(first) && first.Seen < next.Seen
		}
		if stands {
			return id, true
		}
	}
	return endorse.ID{}, false
}

// complete reports whether every later part that a claim lists can be served.
func (v *view) complete(first *claimRow) bool {
	return !first.hasLaterParts() || !slices.ContainsFunc(first.Document.Rest, func(digest string) bool {
		_, stands := v.standingPart(first, digest)
		return !stands
	})
}

// awaitsParts reports whether a claim is incomplete only because some parts are still on their way to release.
func (v *view) awaitsParts(first *claimRow) (awaits bool) {
	if !first.hasLaterParts() {
		return false
	}
	for _, digest := range first.Document.Rest {
		if _, stands := v.standingPart(first, digest); stands {
			continue
		}
		awaits = slices.ContainsFunc(v.laterParts(first, digest), func(id endorse.ID) bool {
			part := v.row(id)
			return !part.replaced() && (v.settling(&part) || !part.Upheld && part.Status == quorum.Candidate)
		})
		if !awaits {
			return false
		}
	}
	return awaits
}

// A piece is the text that one claim gives to a document.
type piece struct {
	claim endorse.ID
	text  string
}

// join returns a document's text, and false if a part is not here. It need not be released.
func (v *view) join(id endorse.ID, row *claimRow, first document.Part) ([]piece, bool) {
	pieces := []piece{{id, first.Text}}
	for _, digest := range first.Rest {
		later, stands := v.standingPart(row, digest)
		if !stands {
			held := v.laterParts(row, digest)
			if len(held) == 0 {
				return nil, false
			}
			later = held[0]
		}
		_, content := loadContent(v.tx, loadClaim(v.tx, later).Terms.Content)
		part, _ := document.Parse(string(content))
		pieces = append(pieces, piece{later, part.Text})
	}
	return pieces, true
}

func textOf(pieces []piece) string {
	var text strings.Builder
	for _, p := range pieces {
		text.WriteString(p.text)
	}
	return text.String()
}

// A Whole is a claim's text or, for the first part of a document, that of a single claim with all of it.
type Whole struct {
	Text string
	// Held means that this peer has every part, and Stands that every later part can be served.
	Held, Stands bool
}

// Whole joins a claim to its later parts, if it has any.
func (t *Tier) Whole(c Claim) (Whole, error) {
	first, _ := document.Parse(c.Text)
	if len(first.Rest) == 0 {
		return Whole{c.Text, c.HasText, true}, nil
	}
	return query(t, func(v *view) (Whole, error) {
		row := v.row(c.ID)
		pieces, held := v.join(c.ID, &row, first)
		return Whole{document.Part{Name: first.Name, Text: textOf(pieces)}.String(), held, v.complete(&row)}, nil
	})
}

// A Document is all that is offered under one name, short of what is evicted.
type Document struct {
	Name string
	// Heads end its chains, confirmed or not: one, unless there are rivals. A head
	// that is not a part of this document has retracted, renamed or rewritten it.
	Heads []Head
	// Parts end the chains of its later parts.
	Parts []Claim
}

// A Head is the latest claim in a chain.
type Head struct {
	Claim
	// Ours means that this peer's key offered it, or another key of its voter.
	Ours bool
	// Hides lists the claims before it that may still be served.
	Hides []endorse.ID
}

// Documents returns the documents of a collection, in no order.
func (t *Tier) Documents(collection string) ([]Document, error) {
	return query(t, func(v *view) (documents []Document, _ error) {
		var last claimRow
		for id := range v.claimsUnder(rowKey(byDocument, collectionKey(collection))) {
			row := v.row(id)
			if !row.sameDocument(&last) {
				part, _ := document.Parse(v.describe(id, &row).Text)
				documents, last = append(documents, Document{Name: part.Name}), row
			}
			d := &documents[len(documents)-1]
			next := v.liveOffersAfter(id, &row)
			switch {
			case len(next) > 0 || row.Status == quorum.Evicted:
			case row.isLaterPart():
				d.Parts = append(d.Parts, v.describe(id, &row))
			default:
				d.Heads = append(d.Heads, v.head(id, &row))
			}
			if !row.isLaterPart() {
				d.Heads = append(d.Heads, v.headsBeyond(&row, next)...)
			}
		}
		return documents, nil
	})
}

// headsBeyond follows a document's chain through claims that are no part of it, as far as a new name.
func (v *view) headsBeyond(named *claimRow, next []endorse.ID) (heads []Head) {
	for ; len(next) > 0; next = next[1:] {
		row := v.row(next[0])
		if row.sameDocument(named) {
			continue // it has its own turn
		}
		if after := v.liveOffersAfter(next[0], &row); row.Document == nil && len(after) > 0 {
			next = append(next, after...)
		} else {
			heads = append(heads, v.head(next[0], &row))
		}
	}
	return heads
}

// liveOffersAfter leaves out the replacements that are evicted, unless they are appealed.
func (v *view) liveOffersAfter(id endorse.ID, row *claimRow) (live []endorse.ID) {
	for next := range v.offeredAfter(id) {
		r := v.row(next)
		if r.listed() && r.Terms.Use == row.Terms.Use && (r.Status != quorum.Evicted || len(v.liveOffersAfter(next, &r)) > 0) {
			live = append(live, next)
		}
	}
	return live
}

func (v *view) head(id endorse.ID, row *claimRow) Head {
	h := Head{Claim: v.describe(id, row)}
	h.Ours = slices.ContainsFunc(v.entries(id), func(e *entry) bool {
		sameVoter := e.seat != nil && e.seat.voter != "" && e.seat.voter == v.electorate.ownVoter
		return e.isOffer() && (e.author == v.electorate.self || sameVoter)
	})
	for at := row.Terms.Replaces; !at.IsZero() && len(h.Hides) < maxRelatives; at = v.replaces(at) {
		if earlier := v.row(at); earlier.replaced() && earlier.Status == quorum.Confirmed && !v.outlasts(&earlier) {
			break
		}
		h.Hides = append(h.Hides, at)
	}
	return h
}
