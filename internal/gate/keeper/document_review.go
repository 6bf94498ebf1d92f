package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/target"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// Only a person reviews a document. An import was never put to automatic reviewers,
// and a file that is merely dropped into a followed folder must not be either.

var documentQuestions = map[gate.Change]string{
	gate.NewDocument: "May agents read this document?",
	gate.Changed:     "May this change take the place of the version that agents read?",
	gate.Renamed:     "May this document take its new name? Its text is the same.",
	gate.Deleted:     "This is no longer in its source. Should agents stop reading it?",
}

// pending returns the document whose waiting version has an id that starts so.
func (t *txn) pending(prefix string) (*document, error) {
	id, err := local.Resolve(t.Tx, pendingByID, prefix)
	if errors.Is(err, gate.ErrNotFound) {
		err = fmt.Errorf("%w; that version may have been answered, or its file imported again", err)
	}
	d, _ := t.document(id)
	return d, err
}

// DocumentPane returns the pane of a version that waits, or was rejected.
func (g *Gate) DocumentPane(id string) (gate.Pane, error) {
	return read(g, func(t *txn) (gate.Pane, error) {
		d, err := t.pending(id)
		if err != nil {
			return gate.Pane{}, err
		}
		return t.documentPane(d), nil
	})
}

// DocumentPanes returns the panes of a source's waiting versions or, with no source, of those
// in the owner's queue: the changes to sources that have been confirmed before. The limit is as for [Gate.Panes].
func (g *Gate) DocumentPanes(source string, limit int) ([]gate.Pane, error) {
	if err := checkName("source", source); err != nil {
		return nil, err
	}
	return read(g, func(t *txn) ([]gate.Pane, error) {
		waiting := t.documentsIn(source, tiers.Scope{})
		if source == "" {
			waiting = t.queuedDocuments
		}
		panes := []gate.Pane{}
		for d := range take(where(waiting, (*document).waits), limit) {
			panes = append(panes, t.documentPane(d))
		}
		return panes, nil
	})
}

func (d *document) waits() bool { return d.Pending != nil && !d.Pending.Rejected }

func (t *txn) queuedDocuments(yield func(*document) bool) {
	for _, id := range queuedVersions.Under(t.rows) {
		if d, _ := t.document(id); !yield(d) {
			return
		}
	}
}

// QueuedDocuments counts the versions in the owner's queue, and those that came after a mark. It also returns the next mark.
func (g *Gate) QueuedDocuments(mark uint64) (all, after int, next uint64, err error) {
	next, err = read(g, func(t *txn) (uint64, error) {
		for key := range queuedVersions.Under(t.rows) {
			if all++; kv.ParseSeq(key[0]) > mark {
				after++
			}
		}
		return t.Count("queued versions"), nil
	})
	return all, after, next, err
}

func (t *txn) documentPane(d *document) gate.Pane {
	old, next := t.assemble(t.predecessor(d).Served, t.isServed), t.assemble(d.Pending, t.mayBeServed)
	v := gate.Version{
		Change: t.changeOf(d), Name: cmp.Or(next.first.Document, old.first.Document, d.File), Time: next.dated,
		Expiry: expiryInWords(old, next), Hidden: t.textOf(d.Pending.Hidden),
	}
	if old.first.Document != "" && old.first.Document != v.Name {
		v.WasNamed = old.first.Document
	}
	added := next.text
	if v.Change != gate.NewDocument {
		v.Difference = visible.Difference(old.text, next.text)
		_, added = visible.Sides(v.Difference)
	}
	use := cmp.Or(t.sourceState(d.Source).Use, tiers.Read)
	content := gate.Candidate{
		Label: tiers.Untrusted, Size: len(next.text), Sources: []string{d.Source}, Lineage: []tiers.Op{tiers.ByImport},
		Text: next.text, Warnings: visible.Cautions(v.Name + "\n" + added),
	}
	if next.left > 0 {
		content.Warnings = append(content.Warnings, fmt.Sprintf("passages that stay out, because their text was deleted, corrected, rejected, revoked or erased: %d", next.left))
	}
	if v.Hidden != "" {
		content.Warnings = append(content.Warnings, "its file has text that a reader would not see; an accept does not trust that")
	}
	pane := gate.Pane{
		ID: d.Pending.ID, Kind: gate.KindDocument, State: gate.Waiting, Question: documentQuestions[v.Change], Use: use,
		Namespace: d.Scope.Namespace, Subject: d.Scope.Subject, Created: d.Pending.Since,
		Shared:   v.Change != gate.Deleted && d.Scope.Subject == "" && t.shares(d.Scope.Namespace),
		Document: &v, Text: next.text, Values: []gate.Value{{Use: use, Candidates: []gate.Candidate{content}}},
	}
	if by := d.Pending.By; by != "" {
		pane.Reasons, pane.Values[0].Candidates[0].Lineage = []string{"edited by " + by}, []tiers.Op{}
	}
	if target.IsList(use) {
		pane.Question = "May this be added to the list? A tool whose profile names the list can then be given it unasked."
		if v.Change == gate.Deleted {
			pane.Question = "This is no longer in its file. Should it leave the list?"
		}
	}
	if d.Pending.Rejected {
		pane.State = gate.Rejected
	}
	return pane
}

func expiryInWords(old, next assembly) string {
	was, is := old.first.ExpiresAt, next.first.ExpiresAt
	switch {
	case next.first.ID != "" && old.first.ID != "" && !was.Equal(is):
		return spellExpiry(is) + ", in place of " + spellExpiry(was)
	case !is.IsZero():
		return spellExpiry(is)
	}
	return ""
}

// DecideDocument answers a waiting version. An accept overturns a reject of it, unless it is part of a
// batch, and never lifts a no to one of its passages. A reject leaves the served version, and bans no text.
func (o Owner) DecideDocument(id string, answer Answer) (gate.Outcome, error) {
	return o.undoably(id, answer, func(t *txn) (gate.Outcome, error) {
		d, err := t.pending(id)
		switch {
		case err != nil:
			return gate.Outcome{}, err
		case answer.Share || answer.Extent != "":
			return gate.Outcome{}, invalid("a document takes a plain accept; to share its source, run: peer share --source NAME")
		case answer.Verdict == gate.Accept:
			return t.acceptVersion(o.who, d, t.sourceState(d.Source).Use, answer.Batch)
		case answer.Verdict == gate.Reject:
			t.rejectVersion(o.who, d)
			return gate.Outcome{Request: d.Pending.ID, State: gate.Rejected, Blocks: []string{}}, nil
		}
		return gate.Outcome{Request: d.Pending.ID, State: gate.Waiting, Blocks: []string{}}, nil
	})
}

// ConfirmDocuments accepts waiting versions as a batch, for one use ("read" if empty), in one write.
func (o Owner) ConfirmDocuments(use string, ids ...string) ([]gate.Outcome, error) {
	return change(o, func(t *txn) ([]gate.Outcome, error) {
		outcomes := make([]gate.Outcome, len(ids))
		for i, id := range ids {
			d, err := t.pending(id)
			if err == nil {
				outcomes[i], err = t.acceptVersion(o.who, d, use, true)
			}
			if err != nil {
				return nil, err
			}
		}
		return outcomes, nil
	})
}

func (t *txn) acceptVersion(who decide.Principal, d *document, use string, batch bool) (gate.Outcome, error) {
	outcome := gate.Outcome{Request: d.Pending.ID, State: gate.Accepted, Blocks: []string{}}
	if d.Pending.Rejected && batch {
		outcome.State, outcome.Skipped, outcome.Reason = gate.Rejected, true, "this version was rejected"
		return outcome, nil
	}
	for _, ref := range d.Pending.Passages {
		one, err := t.confirm(who, ref.Block, use, true)
		if err != nil {
			return outcome, err
		}
		if outcome.Blocks = append(outcome.Blocks, one.Blocks...); one.Skipped {
			outcome.Refused = append(outcome.Refused, ref.Block)
		} else if one.State == gate.Waiting {
			outcome.State = gate.Waiting
		}
	}
	t.logVersion(who, d, decide.Accepted)
	// Where policy wants other reviewers too, the old version goes once they have agreed to any of the new.
	if outcome.State == gate.Accepted {
		outcome.Superseded = t.serveVersion(who, d, d.Pending)
	}
	if state := t.sourceState(d.Source); state.Use != cmp.Or(use, tiers.Read) {
		state.Use = cmp.Or(use, tiers.Read)
		sourceStates.Put(t.rows, kv.Key{d.Source}, state)
	}
	return outcome, nil
}

func (t *txn) rejectVersion(who decide.Principal, d *document) {
	if !d.Pending.Rejected {
		d.Pending.Rejected = true
		queuedVersions.Delete(t.rows, kv.Key{kv.Seq(d.Pending.Seq)})
		t.logVersion(who, d, decide.Rejected)
		t.saveDocument(d)
	}
}

func (t *txn) logVersion(who decide.Principal, d *document, result string) {
	t.log(local.Entry{
		Event: local.EventDecision, Actor: who.Name, Namespace: d.Scope.Namespace, Sources: []string{d.Source},
		Result: result, Reason: string(gate.KindDocument), Request: d.Pending.ID, Blocks: d.Pending.without(d.Served),
	})
}

// serveVersion makes v, which is the waiting version or a part of it, the one that agents
// read. It supersedes the passages that the waiting one no longer has, and returns them.
func (t *txn) serveVersion(who decide.Principal, d *document, v *version) []string {
	old := t.predecessor(d)
	number, stale := 1, old.Served.without(d.Pending)
	if old.Served != nil {
		number = old.Served.Number + 1
	}
	if old != d {
		t.withdraw(old)
		t.movePin(old, d)
		old.Served = nil
		t.saveDocument(old)
	}
	whole := v == d.Pending
	if d.MovedFrom, d.Served = "", (&version{Number: number - 1, Passages: v.Passages}); whole {
		d.Served.Number, d.Served.Hash, d.Served.Hidden = number, v.Hash, v.Hidden
		t.withdraw(d)
	}
	if whole && len(v.Passages) == 0 {
		d.Served = nil
	}
	if t.saveDocument(d); whole {
		t.keepVersion(who, old, d)
	}
	return t.supersedeBlocks(who, stale, d.Source).Superseded
}

// followPassages brings documents into step with the passages that a person has just confirmed one
// by one. Once any of a new version is served, the text that it takes the place of must not be.
func (t *txn) followPassages() {
	for _, id := range slices.Sorted(maps.Keys(t.confirmedIn)) {
		who := t.confirmedIn[id]
		d, _ := t.document(id)
		if len(d.Pending.refs()) == 0 {
			continue
		}
		part, unread := &version{}, false
		for _, ref := range d.Pending.Passages {
			if b, _ := t.Block(ref.Block); t.isServed(b) {
				part.Passages = append(part.Passages, ref)
			} else {
				unread = unread || t.mayBeServed(b)
			}
		}
		if len(part.without(d.Served)) == 0 {
			continue
		} else if !unread {
			part = d.Pending
		}
		t.serveVersion(who, d, part)
		if state := t.sourceState(d.Source); state.Use == "" {
			state.Use = tiers.Read
			sourceStates.Put(t.rows, kv.Key{d.Source}, state)
		}
	}
}

// awaitsItsDocument reports whether a block belongs to a version that waits or was rejected, and not to the one that is served.
func (t *txn) awaitsItsDocument(b tiers.Block, cache map[string]map[string]bool) bool {
	id := b.Derivation.Document
	if id != "" && cache[id] == nil {
		d, _ := t.document(id)
		cache[id] = map[string]bool{}
		for _, ref := range d.Pending.refs() {
			cache[id][ref.Block] = true
		}
		if d.waits() || d.MovedTo != "" { // all of it is settled by that version's answer
			for _, ref := range d.Served.refs() {
				cache[id][ref.Block] = true
			}
		} else {
			for _, ref := range d.Served.refs() {
				delete(cache[id], ref.Block)
			}
		}
	}
	return cache[id][b.ID]
}

// A Waiting is a version that confirming its whole source would accept.
type Waiting struct {
	ID       string      `json:"id"`
	Name     string      `json:"name"`
	WasNamed string      `json:"was_named,omitempty"`
	Change   gate.Change `json:"change"`
	Passages int         `json:"passages"`
	Signed   bool        `json:"signed,omitempty"`
	Rejected bool        `json:"rejected,omitempty"`
	Warnings []string    `json:"warnings,omitempty"`
}

// WaitingIn returns a source's versions that wait or were rejected, deletions last: a claim must not lose its support in between.
func (g *Gate) WaitingIn(source string, scope tiers.Scope) ([]Waiting, error) {
	return read(g, func(t *txn) (all []Waiting, _ error) {
		for d := range t.documentsIn(source, scope) {
			if d.Pending == nil {
				continue
			}
			pane := t.documentPane(d)
			v := pane.Document
			all = append(all, Waiting{pane.ID, v.Name, v.WasNamed, v.Change, len(d.Pending.Passages), pane.Shared, d.Pending.Rejected, pane.Values[0].Candidates[0].Warnings})
		}
		slices.SortStableFunc(all, func(a, b Waiting) int {
			return cmp.Or(min(b.Passages, 1)-min(a.Passages, 1), cmp.Compare(a.Name, b.Name))
		})
		return all, nil
	})
}
