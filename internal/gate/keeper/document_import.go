package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/text/fact"
	"github.com/witan/witan/internal/text/passage"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// TypeHidden is that of a block with what a reader of a file would not see.
const TypeHidden = "hidden"

// An ImportRun is one pass over a source's files, which may take many writes.
type ImportRun struct {
	Source string `json:"source"`
	// Number tells the documents that this pass had from those that it did not.
	Number uint64 `json:"number"`
	// Scope is the one that the owner gave the import, if any.
	tiers.Scope
}

// Begun is what an import must know of its source to give each file the name that it had before.
type Begun struct {
	Run   ImportRun `json:"run"`
	Roots []Root    `json:"roots"`
	Files []string  `json:"files"`
}

// BeginImport starts a pass over a source's files. [Owner.EndImport] finds what it did not have.
func (o Owner) BeginImport(source string, scope tiers.Scope) (Begun, error) {
	p, err := ownerIn(scope.Namespace, scope.Subject)
	if err = errors.Join(err, checkSource(source)); err != nil {
		return Begun{}, err
	}
	return change(o, func(t *txn) (Begun, error) {
		return Begun{
			Run:   ImportRun{source, t.Next("imports"), p.scope()},
			Roots: append([]Root{}, t.sourceState(source).Roots...), Files: slices.AppendSeq([]string{}, local.Distinct(t.Tx, documentsOf, source)),
		}, nil
	})
}

// A Batch is some of an import's documents, all bound for one namespace.
type Batch struct {
	Run       ImportRun       `json:"run"`
	Namespace string          `json:"namespace,omitempty"`
	Documents []gate.Document `json:"documents" maxItems:"10000"`
	// Append keeps the passages that a document no longer has.
	Append bool `json:"append,omitempty"`
}

// CheckDocument says why [Owner.ImportDocuments] would refuse a document, and with it the batch.
func CheckDocument(d gate.Document) error {
	err := errors.Join(checkName("document's name", d.Name()), checkName("subject", d.Subject), checkName("type", d.Type), checkExpiry(d.Expires), checkExpiry(d.Time))
	switch {
	case d.File == "":
		return errors.Join(err, invalid("a document needs a file's name"))
	case d.Whole || strings.TrimSpace(d.Text) == "":
		return errors.Join(err, checkText(d.Text))
	case len(d.Text) > maxDocument || len(d.Details) > maxName:
		return errors.Join(err, invalid("a document is at most %d MiB, and its details %d bytes; split it", maxDocument>>20, maxName))
	case !utf8.ValidString(d.Text + d.Details):
		return errors.Join(err, invalid("the text is not UTF-8"))
	}
	return err
}

// ImportDocuments makes each document's text the version that waits, unless it is
// the one that is served, all or none. What agents read does not change.
func (o Owner) ImportDocuments(batch Batch) (gate.Imported, error) {
	p, err := ownerIn(batch.Namespace, "")
	if err = errors.Join(err, checkSource(batch.Run.Source)); err != nil {
		return gate.Imported{}, err
	}
	for i, d := range batch.Documents {
		if err := CheckDocument(d); err != nil {
			return gate.Imported{}, fmt.Errorf("document %d: %w", i+1, err)
		}
	}
	cuts, err := o.cutChanged(p, batch)
	if err != nil {
		return gate.Imported{}, err
	}
	return change(o, func(t *txn) (gate.Imported, error) {
		in := intake{txn: t, Batch: batch, by: p, queue: t.sourceState(batch.Run.Source).Use != "", report: gate.Imported{Blocks: []string{}}}
		for i, d := range batch.Documents {
			in.take(d, cuts[i])
		}
		in.finish(o.who)
		return in.report, nil
	})
}

// cutChanged parses the documents that have changed, outside the write, so as to hold up no agent.
func (o Owner) cutChanged(p caller, batch Batch) ([][]passage.Passage, error) {
	return read(o.Gate, func(t *txn) ([][]passage.Passage, error) {
		cuts := make([][]passage.Passage, len(batch.Documents))
		for i, d := range batch.Documents {
			stored, _ := t.document(t.documentID(batch.Run.Source, tiers.Scope{Namespace: p.Namespace, Subject: d.Subject}, d.File, d.Key))
			if latest := cmp.Or(stored.Pending, stored.Served); latest == nil || latest.Hash != batch.hashOf(d) {
				cuts[i] = cut(d)
			}
		}
		return cuts, nil
	})
}

// hashOf tells an appended version from the text alone, since it holds more.
func (b Batch) hashOf(d gate.Document) string {
	return local.NewID('h', d.Text, d.Details, fmt.Sprint(d.Whole, b.Append), d.Expires.UTC().Format(time.RFC3339Nano))
}

func cut(d gate.Document) []passage.Passage {
	if d.Whole {
		return []passage.Passage{{Text: d.Text, Raw: d.Text, Line: 1}}
	}
	passages := passage.Cut(d.Text)
	for i := range passages {
		if p := &passages[i]; d.Details != "" {
			if p.Text += "\n\n" + d.Details; i == len(passages)-1 {
				p.Raw += "\n\n" + d.Details
			}
		}
	}
	return passages
}

// An intake is one batch being stored.
type intake struct {
	*txn
	Batch
	by    caller
	queue bool
	// editor is the person who typed it, if one did.
	editor string

	report gate.Imported
	// fresh are the blocks that are newly up for review, and stale those that nobody need review any more.
	fresh, stale []string
}

func (in *intake) finish(by decide.Principal) {
	if len(in.fresh) > 0 {
		e := in.by.entry(local.EventWrite, string(tiers.Quarantined), in.Run.Source)
		e.Actor, e.Reason, e.Blocks = by.Name, string(tiers.ByImport), in.fresh
		in.log(e)
	}
	in.supersedeBlocks(by, in.stale, in.Run.Source)
}

func (in *intake) take(text gate.Document, passages []passage.Passage) {
	scope := tiers.Scope{Namespace: in.by.Namespace, Subject: text.Subject}
	id := in.documentID(in.Run.Source, scope, text.File, text.Key)
	d, _ := in.document(id)
	before, nameless := *d, d.Served != nil && d.File == ""
	d.ID, d.Source, d.File, d.Scope, d.Import, d.MovedTo = id, in.Run.Source, text.File, scope, in.Run.Scope, ""
	next, keptOut := &version{Hash: in.hashOf(text), By: in.editor}, false
	switch {
	case d.Pending != nil && d.Pending.Hash == next.Hash:
		next = d.Pending
	case d.Served != nil && d.Served.Hash == next.Hash && (!in.Append || d.Pending == nil):
		next.Passages, next.Hidden = d.Served.Passages, d.Served.Hidden
	default:
		if passages == nil {
			passages = cut(text)
		}
		if keptOut = in.keepsOut(d, text, passages); keptOut {
			in.report.Revoked += len(passages)
		} else {
			next.Passages, next.Hidden = in.passagesOf(d, text, passages), in.keepHidden(d, text)
		}
	}
	revived := in.tally(next)
	unchanged := keptOut || d.Served != nil && slices.Equal(next.Passages, d.Served.Passages) && !revived
	switch {
	case next == d.Pending:
	case unchanged:
		in.stale = append(in.stale, in.withdraw(d)...)
	default:
		in.stale = append(in.stale, d.Pending.without(d.Served, next)...)
		in.withdraw(d)
		in.propose(d, next, in.queue)
	}
	if nameless && d.Pending == nil {
		return // an erased document gets its name back only with some new text
	}
	if last, _ := documentsOf.Get(in.rows, kv.Key{d.Source, d.File, id}); last <= in.Run.Number {
		documentsOf.Put(in.rows, kv.Key{d.Source, d.File, id}, in.Run.Number)
	}
	if before != *d {
		in.saveDocument(d)
	}
}

// keepsOut reports whether an accept of some passages would change nothing: a no stands against each, and none of the document is left to supersede.
// A document that was never served is stored all the same, since a no is lifted by confirming one of its blocks.
func (in *intake) keepsOut(d *document, text gate.Document, passages []passage.Passage) bool {
	if in.Append || len(passages) == 0 || d.Served == nil {
		return false
	}
	refused := map[string]bool{}
	for _, ref := range d.Served.refs() {
		b, _ := in.Block(ref.Block)
		if in.mayBeServed(b) {
			return false
		} else if _, no := in.standing(b); no {
			refused[ref.Own] = true
		}
	}
	line := 1
	for _, p := range passages {
		if _, no := in.standing(in.blockOf(d, text, "text", p.Text)); !no && !refused[local.NewID('h', ownPart(p.Raw, p.Line-line))] {
			return false
		}
		line += strings.Count(p.Raw, "\n")
	}
	return true
}

// tally reports on a version's passages, and puts the superseded ones up for review again, since their source still has them.
func (in *intake) tally(v *version) (revived bool) {
	for _, ref := range v.Passages {
		b, _ := in.Block(ref.Block)
		_, refused := in.standing(b)
		fresh := b.Decision == in.NextEntry() // which this batch has yet to write
		if in.staysOutlived(b) {
			refused = true
		} else if b.Status == tiers.Superseded {
			b, fresh, revived = in.SetStatus(b, tiers.Quarantined), true, true
		}
		if fresh {
			in.fresh = append(in.fresh, b.ID)
		}
		if refused || b.Status == tiers.Invalid {
			in.report.Revoked++
		} else if fresh {
			in.report.Added++
		}
		in.report.Blocks = append(in.report.Blocks, b.ID)
	}
	return revived
}

// staysOutlived reports whether an imported block that is not served has a text that was deleted or corrected here, and supersedes it if so.
func (t *txn) staysOutlived(b tiers.Block) bool {
	if b.Status != tiers.Quarantined && b.Status != tiers.Superseded || !outlived.Has(t.rows, outlivedKey(b)) {
		return false
	}
	if b.Status == tiers.Quarantined {
		t.SetStatus(b, tiers.Superseded)
	}
	return true
}

// passagesOf stores those of a new version's passages that the document does not have yet.
func (in *intake) passagesOf(d *document, text gate.Document, passages []passage.Passage) (refs []passageRef) {
	type identity struct {
		raw, content string
		expires      int64
	}
	known, refused, counted := map[identity][]passageRef{}, map[string]passageRef{}, map[string]bool{}
	// An edited passage must lie among those that stay, so it takes the place after the one before it.
	places, place := map[string]uint64{}, uint64(0)
	for _, ref := range slices.Concat(d.Served.refs(), d.Pending.refs()) {
		if b, _ := in.Block(ref.Block); !counted[b.ID] {
			places[b.ID], place = b.Derivation.Place, cmp.Or(place, local.PlaceBefore(b))
			same := identity{ref.Raw, b.Content, b.ExpiresAt.UnixMicro()}
			known[same], counted[b.ID] = append(known[same], ref), true
			if _, no := in.standing(b); no {
				refused[ref.Own] = ref
			}
		}
	}
	if in.Append {
		if refs = slices.Clone(d.Pending.refs()); len(refs) == 0 {
			refs = slices.Clone(d.Served.refs())
		}
	}
	gap, line := true, 1
	for _, p := range passages {
		ref := passageRef{Raw: local.NewID('h', strings.TrimSpace(p.Raw)), Own: local.NewID('h', ownPart(p.Raw, p.Line-line))}
		line += strings.Count(p.Raw, "\n")
		same := identity{ref.Raw, local.ContentID(p.Text), text.Expires.UnixMicro()}
		old, isKnown := refused[ref.Own]
		if matches := known[same]; len(matches) > 0 {
			old, isKnown, known[same] = matches[0], true, matches[1:]
		}
		switch {
		case isKnown && in.Append && slices.ContainsFunc(refs, func(r passageRef) bool { return r.Block == old.Block }):
			gap = true
			continue
		case isKnown:
			ref.Block, place = old.Block, places[old.Block]
			in.SetRaw(old.Block, p.Raw) // the same but for the space around it
		default:
			b := in.blockOf(d, text, cmp.Or(text.Type, "text"), p.Text)
			if place++; len(places) == 0 || in.Append {
				place = in.NextPlace()
			}
			b.Derivation.Where, b.Derivation.Place = lineWithin(text, p.Line), place
			in.extendNo(b)
			ref.Block = in.add(b).ID
			in.SetRaw(ref.Block, p.Raw)
		}
		ref.Appended, gap = in.Append && gap && len(refs) > 0, false
		refs = append(refs, ref)
	}
	return refs
}

// ownPart returns a passage's body, which begins after some lines, and the last of those that is not blank.
func ownPart(raw string, linesAbove int) string {
	start, at := 0, 0
	for line := range strings.Lines(raw) {
		if linesAbove--; linesAbove >= 0 && strings.TrimSpace(line) != "" {
			start = at
		}
		at += len(line)
	}
	return strings.TrimSpace(raw[start:])
}

// lineWithin returns where a passage starts. Only in a file of prose do lines count on from the document's.
func lineWithin(d gate.Document, line int) string {
	where := clip(d.Where, maxName)
	if file, isProse := strings.CutSuffix(where, ":1"); isProse && d.Key == "" {
		return file + ":" + strconv.Itoa(line)
	}
	return where
}

func (in *intake) blockOf(d *document, of gate.Document, kind, text string) tiers.Block {
	b := in.by.block(tiers.Untrusted, tiers.ByImport, kind, text, d.Source)
	b.Subject, b.ExpiresAt, b.Document, b.Dated, b.Derivation.Document = of.Subject, of.Expires, of.Name(), of.Time.UTC().Truncate(time.Second), d.ID
	return b
}

// extendNo makes a no to a bare text stand against the passage that has it under front matter, or over
// metadata. The first release stored neither, so what it erased would otherwise return with the next import.
func (in *intake) extendNo(b tiers.Block) {
	text, _ := fact.Split(b.Text[passage.MatterSize(b.Text):])
	if len(text) == len(b.Text) {
		return
	}
	bare := b
	bare.Content = local.ContentID(strings.Trim(text, "\n"))
	if no, stands := in.standing(bare); stands {
		in.refuse(b.Content, no)
	}
}

func (in *intake) add(b tiers.Block) tiers.Block {
	no, _ := in.standing(b)
	b.ID, b.Policy, b.Decision = in.newID('m', b.Scope(), "imported"), in.policy.Version(), in.NextEntry()
	return in.Add(under(no, b))
}

// keepHidden stores a file's hidden text as rejected, so that no batch confirms it.
func (in *intake) keepHidden(d *document, text gate.Document) string {
	if strings.TrimSpace(text.Hidden) == "" {
		return ""
	}
	b := in.blockOf(d, text, TypeHidden, clip(text.Hidden, maxText))
	if known, ok := in.stored(b); ok {
		return known.ID
	}
	b.Status, b.Derivation.Where, b.Derivation.Partial = tiers.Rejected, clip(text.Where, maxName), len(text.Hidden) > maxText
	b = in.add(b)
	in.fresh = append(in.fresh, b.ID)
	return b.ID
}

// propose makes a version the one that waits. Its id is new each time, so that an accept is of what was shown.
func (t *txn) propose(d *document, v *version, queue bool) {
	d.Pending, v.ID, v.Since = v, t.newID('v', d.Scope, "versions"), t.Now
	pendingByID.Put(t.rows, kv.Key{v.ID}, d.ID)
	if queue {
		v.Seq = t.Next("queued versions")
		queuedVersions.Put(t.rows, kv.Key{kv.Seq(v.Seq)}, d.ID)
	}
}

// withdraw ends the wait of a document's version, if it has one, and returns the blocks that only it had.
func (t *txn) withdraw(d *document) []string {
	v := d.Pending
	if v == nil {
		return nil
	}
	d.Pending = nil
	pendingByID.Delete(t.rows, kv.Key{v.ID})
	queuedVersions.Delete(t.rows, kv.Key{kv.Seq(v.Seq)})
	return v.without(d.Served)
}
