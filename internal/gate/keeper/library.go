package keeper

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/endorse"
	edition "github.com/witan/witan/internal/community/document"
	"github.com/witan/witan/internal/text/passage"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/tiers"
)

// The store holds blocks, and people think of texts. A note is one text, though its accept made a
// second block. A document is one, however many passages it has. And what this peer has shared is
// one, though the community holds it too. The library folds blocks and claims into such texts.

// A TextState says whether agents read a text, and if not, why.
type TextState string

// The states of a text.
const (
	TextServed     TextState = "served"
	TextWaiting    TextState = "waiting"
	TextHeld       TextState = "held"
	TextRejected   TextState = "rejected"
	TextRevoked    TextState = "revoked"
	TextSuperseded TextState = "superseded"
	TextSuspended  TextState = "suspended" // by what the community has made of it
	TextExpired    TextState = "expired"
	TextErased     TextState = "erased"
	TextForTools   TextState = "for-tools" // trusted for some use, but not for reading
)

// TextStates lists them all.
var TextStates = []TextState{
	TextServed, TextWaiting, TextHeld, TextRejected, TextRevoked, TextSuperseded, TextSuspended, TextExpired, TextErased, TextForTools,
}

// The kinds of text.
const (
	KindDocument = "document"
	KindPassage  = "passage" // of a document that is otherwise in another state
	KindNote     = "note"
	KindValue    = "value" // what a tool returned or was given, unless it is trusted for reading
)

// A Text is one row of the library. Its title, name and excerpt are untrusted unless it is served.
type Text struct {
	// ID is a document's, a claim's, or that of the block that any confirmed copy was made from.
	ID                  string
	Kind                string
	State               TextState
	Title, Name, Source string
	// Excerpt is its start, or the passage that matched a search.
	Excerpt string
	tiers.Scope
	Time time.Time
	// Community means that it is the community's, and Shared that it is this peer's own and was offered to that.
	Community, Shared bool
	// Pending is the pane that waits for it, or for a change to it.
	Pending string

	// earlierOf is the document, for a passage that only its earlier versions have.
	earlierOf string
}

// row is the same for texts that are listed as one: a document's earlier passages, in one state.
func (text Text) row() string {
	if text.earlierOf != "" {
		return text.earlierOf + " " + string(text.State)
	}
	return text.ID
}

// A folding makes texts of blocks, and looks at each document once.
type folding struct {
	*txn
	documents map[string]*foldedDocument
}

func (t *txn) fold() folding { return folding{t, map[string]*foldedDocument{}} }

type foldedDocument struct {
	Text
	// passages holds, by their ids, those that this row stands for.
	passages map[string]foldedBlock
	// current has the ids of all that its served and waiting versions have.
	current map[string]bool
}

// A foldedBlock is an original with its state, and the block through which agents read it, if they do.
type foldedBlock struct {
	tiers.Block
	state   TextState
	serving tiers.Block
}

func (t *txn) foldBlock(b tiers.Block) foldedBlock {
	f := foldedBlock{Block: t.original(b)}
	serving, ok := f.Block, f.Allows(tiers.Read, t.Now)
	if !ok {
		serving, ok = t.confirmedCopy(f.Block)
	}
	switch status := t.asShown(f.Block).Status; {
	case f.Erased:
		f.state = TextErased
	case ok && t.suspended(serving, tiers.Read):
		f.state, f.serving = TextSuspended, serving
	case ok:
		f.state, f.serving = TextServed, serving
	case status == tiers.Quarantined && f.Held:
		f.state = TextHeld
	case status == tiers.Quarantined:
		f.state = TextWaiting
	case status == tiers.Invalid:
		f.state = TextRevoked
	case status == tiers.Active || status == tiers.Accepted:
		f.state = TextForTools
	default:
		f.state = TextState(status)
	}
	return f
}

// rowOf returns the row that stands for a block, and all the blocks that it stands for.
func (f folding) rowOf(b tiers.Block) (Text, map[string]foldedBlock) {
	original := f.original(b)
	d := f.foldDocument(original.Derivation.Document)
	if d != nil && d.passages[original.ID].ID != "" {
		return d.Text, d.passages
	}
	one := f.foldBlock(original)
	earlier := d != nil && !d.current[one.ID] && one.Type != TypeHidden && slices.Contains([]TextState{TextRevoked, TextSuperseded, TextErased}, one.state)
	if earlier && one.state == d.State {
		return d.Text, d.passages
	}
	text := Text{
		ID: one.ID, Kind: KindNote, State: one.state, Name: one.Document, Source: strings.Join(one.Sources, ", "),
		Excerpt: one.Text, Scope: one.Scope(), Time: one.ValidFrom, Shared: f.isShared(one.serving),
	}
	if earlier {
		text.earlierOf = d.ID
	}
	if one.Derivation.Document != "" {
		text.Kind, text.Title = KindPassage, passage.Title(one.Text)
	} else if !isListed(one.Block, text) {
		text.Kind = KindValue
	}
	if one.state == TextWaiting || one.state == TextHeld {
		if r := f.waitingOn(one.ID); r != nil {
			text.Pending = r.ID
		}
	}
	return text, map[string]foldedBlock{one.ID: one}
}

// earlierPassages returns all the blocks that share a row with a passage of an earlier version.
func (f folding) earlierPassages(text Text) map[string]foldedBlock {
	blocks := map[string]foldedBlock{}
	for id := range f.ImportedFor(text.earlierOf) {
		b, _ := f.Block(id)
		if other, its := f.rowOf(b); other.row() == text.row() {
			blocks[id] = its[id]
		}
	}
	return blocks
}

func (t *txn) isShared(serving tiers.Block) bool {
	if serving.ID == "" {
		return false
	}
	for range t.versionsOf(serving) {
		return true
	}
	return t.speaksForPeer(serving) && slices.ContainsFunc(t.claimsOn(serving.Content, tiers.Read), func(c shared.Claim) bool { return c.Offered })
}

// foldDocument returns nil if there is no such document.
func (f folding) foldDocument(id string) *foldedDocument {
	if folded, ok := f.documents[id]; ok {
		return folded
	}
	d, ok := f.document(id)
	var all []foldedBlock
	for _, ref := range slices.Concat(d.Served.refs(), d.Pending.refs()) {
		if b, stored := f.Block(ref.Block); stored {
			all = append(all, f.foldBlock(b))
		}
	}
	if f.documents[id] = nil; !ok || len(all) == 0 {
		return nil
	}
	first := slices.MinFunc(all, func(a, b foldedBlock) int { return prominence(a.state) - prominence(b.state) })
	folded := &foldedDocument{passages: map[string]foldedBlock{}, current: map[string]bool{}, Text: Text{
		ID: d.ID, Kind: KindDocument, State: first.state, Title: passage.Title(first.Text), Name: cmp.Or(first.Document, d.File),
		Source: d.Source, Excerpt: first.Text, Scope: d.Scope,
	}}
	for _, p := range all {
		if folded.current[p.ID] = true; p.state == first.state || p.state == TextWaiting {
			folded.passages[p.ID], folded.Shared = p, folded.Shared || f.isShared(p.serving)
		}
		if p.state == first.state && p.ValidFrom.After(folded.Time) {
			folded.Time = p.ValidFrom
		}
	}
	if d.waits() {
		folded.Pending = d.Pending.ID
	} else if d.Pending != nil && first.state == TextWaiting {
		folded.State = TextRejected
	}
	f.documents[id] = folded
	return folded
}

// prominence orders the states of a document's passages. The first speaks for the document.
func prominence(state TextState) int {
	return -slices.Index([]TextState{TextWaiting, TextForTools, TextSuspended, TextServed}, state)
}

// claimText returns the row of a claim, as the agents of some namespaces meet it.
// It is false of one that has no text to read, or that this peer's own copy stands for.
func (t *txn) claimText(namespaces []string, id endorse.ID) (_ Text, listed bool) {
	claim, known := t.claim(id.String())
	if !known || len(namespaces) == 0 {
		return Text{}, false
	}
	text := Text{ID: id.String(), Kind: KindNote, Source: fromCommunity, Community: true, Excerpt: claim.Text, Time: claim.Seen.Time()}
	blocks, later := []tiers.Block{claimBlock(claim, caller{})}, false
	if part, named := edition.Parse(claim.Text); named {
		text.Kind, text.Name, text.Title, text.Excerpt, later = KindDocument, part.Name, passage.Title(part.Text), part.Text, part.Later
	}
	if passages := t.passagesOf(id); stands(claim) && len(passages) > 0 {
		blocks = nil
		for _, p := range passages {
			blocks = append(blocks, passageBlock(claim, p, caller{}))
		}
	}
	text.State, listed = claimState(claim), claim.HasText && claim.Text != "" && claim.Use == tiers.Read && !later
	for _, namespace := range namespaces {
		p := ownerAt(tiers.Scope{Namespace: namespace})
		if t.servedHere(p, text.Name, claim) || len(t.trustedCopies(p, claimBlock(claim, p), tiers.Read, true)) > 0 {
			listed = false
		}
	}
	if i := slices.IndexFunc(blocks, func(b tiers.Block) bool { return t.readsIn(namespaces, claim, b) }); i >= 0 {
		text.State, text.Excerpt = TextServed, blocks[i].Text
	}
	if claim.Own == 0 && !claim.Status.Settled() && !claim.Replaced() && !claim.Expired {
		text.Pending = text.ID
	}
	return text, listed
}

// claimState says why a claim is not served, supposing that it is not.
func claimState(c shared.Claim) TextState {
	switch {
	case c.Erased:
		return TextErased
	case c.Offered && c.Use != tiers.Read && stands(c):
		return TextForTools
	case c.Released || c.Status == quorum.Evicted || c.Own.Objects() && !c.Upheld:
		return TextRejected
	case c.Expired:
		return TextExpired
	case c.Replaced():
		return TextSuperseded
	case c.Status == quorum.Candidate:
		return TextWaiting
	}
	return TextSuspended
}

// matches lets a change that waits count as waiting, though its document is served meanwhile.
func (text Text) matches(state TextState) bool {
	return state == "" || text.State == state || state == TextWaiting && text.Kind == KindDocument && text.Pending != ""
}

func isListed(original tiers.Block, text Text) bool {
	op := original.Derivation.Op
	written := op == tiers.ByImport || op == tiers.ByWrite || op == tiers.ByRemember
	return written && original.Type != TypeHidden || text.State == TextServed || text.State == TextSuspended
}
