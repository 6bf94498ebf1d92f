package keeper

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/endorse"
	edition "github.com/witan/witan/internal/community/document"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/tiers"
)

// A Reading is a whole text.
type Reading struct {
	Text
	Body string
	// LeftOut counts the passages that Body lacks, because they were refused or taken back.
	LeftOut int
	// KeptOut are its passages that a person can bring back, each by confirming it alone.
	KeptOut []string
	// Blocks are its passages, or its one block.
	Blocks  []string
	Uses    []string
	Expires time.Time
	// Item means that a program reads it, by its path.
	Item bool
	// Draft is what an edit starts from: the change that waits, or else Body.
	Draft string
	// FromFiles means that its source is imported from this machine's disk.
	FromFiles bool
	// Claim is the one under which it was last shared, and Unshared means that it has changed since.
	Claim    string
	Unshared bool
	// Refused is the pane of a version that was rejected.
	Refused string
	// History has the latest version first.
	History []Edition
}

// An Edition is one version of a text.
type Edition struct {
	// ID is its block's or its claim's. A document's versions have only their numbers.
	ID     string
	Number int
	Time   time.Time
	// By names who vouched for it on this peer, if anyone did.
	By      string
	Current bool
}

// An acceptedVersion is what a document's history keeps. It names blocks, and holds no text.
type acceptedVersion struct {
	Passages []passageRef `json:"passages"`
	By       string       `json:"by"`
	Time     time.Time    `json:"time"`
}

const documentHistory kv.Table[acceptedVersion] = "document-history" // document, number

// keepVersion adds the version that d now serves to its history, which a rename takes along.
func (t *txn) keepVersion(by decide.Principal, old, d *document) {
	if old != d {
		for key, v := range documentHistory.Under(t.rows, old.ID) {
			documentHistory.Put(t.rows, kv.Key{d.ID, key[0]}, v)
		}
	}
	if d.Served != nil {
		documentHistory.Put(t.rows, kv.Key{d.ID, kv.Seq(uint64(d.Served.Number))}, acceptedVersion{d.Served.Passages, by.Name, t.Now})
	}
}

// Read returns the text that a document's, a claim's or a block's whole id belongs to.
func (v View) Read(id string) (Reading, error) {
	if checkName("id", id) != nil {
		return Reading{}, errNotInView
	}
	return read(v.gate, func(t *txn) (Reading, error) {
		if claim, _, ok := shared.ParsePassageID(id); ok {
			return v.readClaim(t, claim)
		}
		f := t.fold()
		b, isBlock := t.Block(id)
		if text, _ := f.rowOf(b); isBlock && text.Kind != KindDocument && v.sees(b.Namespace) {
			return t.readNote(text), nil
		} else if isBlock {
			id = text.ID
		}
		if d := f.foldDocument(id); d != nil && v.sees(d.Namespace) {
			return t.readWhole(d), nil
		}
		return Reading{}, errNotInView
	})
}

func (t *txn) readNote(text Text) Reading {
	b, _ := t.Block(text.ID)
	serving := t.foldBlock(b).serving
	r := Reading{Text: text, Body: b.Text, Draft: b.Text, Blocks: []string{b.ID}, Uses: serving.Uses, Expires: b.ExpiresAt, Item: b.Type == tiers.Item}
	if text.Shared {
		for _, claim := range t.claimsOn(b.Content, tiers.Read) {
			r.Claim = claim.ID.String()
		}
	}
	for version := range t.versionsFrom(t.firstVersion(b)) {
		r.History = append(r.History, Edition{version.ID, len(r.History) + 1, version.ValidFrom, t.voucher(version), version.ID == b.ID})
	}
	slices.Reverse(r.History)
	r.History = r.History[:min(len(r.History), maxEditions)]
	return r
}

// voucher names who typed a block, or last accepted it.
func (t *txn) voucher(b tiers.Block) string {
	vouched := tiers.Block{}
	for _, c := range slices.AppendSeq([]tiers.Block{b}, take(t.Children(b.ID), maxLineage)) {
		trusted := c.Label == tiers.Typed || c.Label == tiers.Confirmed && !c.SingleUse && c.Status != tiers.Invalid
		if trusted && c.Scope() == b.Scope() && c.Seq > vouched.Seq {
			vouched = c
		}
	}
	e, _ := t.Entry(vouched.Decision)
	return e.Actor
}

func (t *txn) readWhole(folded *foldedDocument) Reading {
	d, _ := t.document(folded.ID)
	shown := d.Served
	if shown == nil || len(d.Pending.refs()) > 0 && (folded.State == TextWaiting || folded.State == TextRejected) {
		shown = d.Pending
	}
	r := Reading{Text: folded.Text, FromFiles: len(t.sourceState(d.Source).Roots) > 0}
	whole := t.assemble(shown, func(b tiers.Block) bool {
		if _, no := t.standing(b); (no || b.Status == tiers.Invalid) && !b.Erased && !expired(b, t.Now) && !t.isServed(b) {
			r.KeptOut = append(r.KeptOut, b.ID)
		}
		p, ok := folded.passages[b.ID]
		if ok = ok && (p.state != TextWaiting || folded.State != TextServed); ok {
			r.Blocks, r.Uses = append(r.Blocks, b.ID), p.serving.Uses
		}
		return ok
	})
	r.Body, r.Draft, r.LeftOut, r.Expires = whole.text, whole.text, whole.left, whole.first.ExpiresAt
	if d.waits() && len(d.Pending.Passages) > 0 {
		r.Draft = t.assemble(d.Pending, t.mayBeServed).text
	} else if d.Pending != nil && d.Pending.Rejected {
		r.Refused = d.Pending.ID
	}
	if published, ok := t.lastPublished(d, folded); ok && len(published.Current) > 0 {
		r.Shared, r.Claim, r.Unshared = true, published.Current[0], published.Version != edition.Digest(r.Body)
	}
	for key := range take(keysOf(documentHistory.Scan(t.rows, kv.Range{Under: kv.Key{d.ID}, Reverse: true})), maxEditions) {
		kept, _ := documentHistory.Get(t.rows, kv.Key{d.ID, key[0]})
		number := int(kv.ParseSeq(key[0]))
		r.History = append(r.History, Edition{"", number, kept.Time, kept.By, d.Served != nil && d.Served.Number == number})
	}
	return r
}

// lastPublished returns what a document's source last shared of it.
func (t *txn) lastPublished(d *document, folded *foldedDocument) (Published, bool) {
	if !t.joined() {
		return Published{}, false
	}
	_, confirmed := t.served(d)
	name := t.sharedName(d.Source, ServedDocument{Name: folded.Name, Blocks: idsOf(confirmed)})
	return latestPublished.Get(t.rows, t.publishedKey(Published{Name: name, Namespace: d.Scope.Namespace, Source: d.Source}))
}

// Edition returns the text of an earlier version of a document, less what has been erased.
func (v View) Edition(id string, number int) (string, error) {
	return read(v.gate, func(t *txn) (string, error) {
		d, _ := t.document(id)
		kept, ok := documentHistory.Get(t.rows, kv.Key{d.ID, kv.Seq(uint64(number))})
		if !ok || !v.sees(d.Scope.Namespace) {
			return "", errNotInView
		}
		return t.assemble(&version{Passages: kept.Passages}, func(b tiers.Block) bool { return !b.Erased }).text, nil
	})
}

func (v View) readClaim(t *txn, id endorse.ID) (Reading, error) {
	namespaces := v.within(t, "")
	text, _ := t.claimText(namespaces, id)
	claim, known := t.claim(id.String())
	if !known {
		return Reading{}, errNotInView
	}
	r := Reading{Text: text, Body: claim.Text, Blocks: []string{text.ID}, Uses: []string{claim.Use}, Expires: claim.Expires.Time(), Claim: text.ID}
	if passages := t.passagesOf(id); len(passages) > 0 && !claim.Erased {
		var body strings.Builder
		for _, p := range passages {
			if text.State != TextServed || t.readsIn(namespaces, claim, passageBlock(claim, p, caller{})) {
				body.WriteString(p.Raw)
			} else {
				r.LeftOut++
			}
		}
		r.Body = body.String()
	}
	r.Draft = r.Body
	for ok, steps := true, 0; ok && claim.Replaced() && steps < maxEditions; steps++ {
		var next shared.Claim
		if next, ok = t.standingOf(claim.ReplacedBy.String()); ok {
			claim = next
		}
	}
	for ok := true; ok && len(r.History) < maxEditions; claim, ok = t.standingOf(claim.Replaces.String()) {
		r.History = append(r.History, Edition{ID: claim.ID.String(), Time: claim.Seen.Time(), Current: claim.ID == id})
	}
	for i := range r.History {
		r.History[i].Number = len(r.History) - i
	}
	return r, nil
}

// Consequences are the notes that were written, and the calls that were made, on the strength of some text.
type Consequences struct {
	Notes []Text
	// Calls has the latest first.
	Calls []local.Entry
	// Partial means that there may be more.
	Partial bool
}

// Consequences follows some blocks and claims, with their confirmed copies, to what came of them.
func (v View) Consequences(ids []string, limit int) (Consequences, error) {
	return read(v.gate, func(t *txn) (c Consequences, _ error) {
		if !v.seesAll(t, ids...) {
			return c, errNotInView
		}
		walk, f := local.CascadeOf(ids...), t.fold()
		part := walk.Next(t.Tx, maxFollowed)
		var calls []uint64
		for _, id := range slices.Concat(ids, idsOf(part.Blocks)) {
			calls = slices.AppendSeq(calls, take(t.LatestCallsUsing(id), limit+1))
		}
		for _, call := range slices.Backward(sortedSet(calls)) {
			if e, ok := t.Entry(call); ok && v.sees(e.Namespace) && len(c.Calls) <= limit {
				c.Calls = append(c.Calls, e)
			}
		}
		slices.SortFunc(part.Blocks, func(a, b tiers.Block) int { return cmp.Compare(b.Seq, a.Seq) })
		for _, b := range part.Blocks {
			if walk.Spares(b) && v.sees(b.Namespace) && len(c.Notes) <= limit {
				text, _ := f.rowOf(b)
				c.Notes = append(c.Notes, text)
			}
		}
		c.Partial = !part.Last || len(c.Notes) > limit || len(c.Calls) > limit
		c.Notes, c.Calls = c.Notes[:min(len(c.Notes), limit)], c.Calls[:min(len(c.Calls), limit)]
		return c, nil
	})
}

// Rows returns the texts that some blocks belong to, each once, leaving out any that is not in view. A document stands for its earlier versions.
func (v View) Rows(ids []string) ([]Text, error) {
	return read(v.gate, func(t *txn) ([]Text, error) {
		rows, met := v.rows(t, ids), map[string]bool{}
		for _, text := range rows {
			met[text.ID] = true
		}
		return slices.DeleteFunc(rows, func(text Text) bool { return met[text.earlierOf] }), nil
	})
}

func (v View) rows(t *txn, ids []string) (rows []Text) {
	f, met := t.fold(), map[string]bool{}
	for _, id := range ids {
		var text Text
		if b, ok := t.Block(id); ok && v.sees(b.Namespace) {
			text, _ = f.rowOf(b)
		} else if claim, _, ok := shared.ParsePassageID(id); ok {
			text, _ = t.claimText(v.within(t, ""), claim)
		}
		if text.ID != "" && !met[text.ID] {
			met[text.ID], rows = true, append(rows, text)
		}
	}
	return rows
}
