package keeper

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/tiers"
)

// EditDocument puts a new text for a document up for review, as importing its file again would.
// It returns the pane of the version that then waits, which is none if the text is the one that is served.
func (o Owner) EditDocument(id, text string) (pane string, err error) {
	if err := CheckDocument(gate.Document{File: "edit", Text: text}); err != nil {
		return "", err
	}
	passages := cut(gate.Document{Text: text})
	return change(o, func(t *txn) (string, error) {
		d, _ := t.document(id)
		latest := d.Served
		if len(d.Pending.refs()) > 0 {
			latest = d.Pending
		}
		first := t.assemble(latest, func(tiers.Block) bool { return false }).first
		edited := gate.Document{
			File: d.File, Key: strings.TrimPrefix(strings.TrimPrefix(first.Document, d.File), "#"), Text: text,
			Where: "edited by " + o.who.Name, Type: first.Type, Subject: d.Scope.Subject, Time: t.Now, Expires: first.ExpiresAt,
		}
		switch {
		case t.documentID(d.Source, d.Scope, edited.File, edited.Key) != id || d.MovedTo != "":
			return "", fmt.Errorf("this document is %w: it was erased or renamed, or is older than documents; upload it afresh", gate.ErrUnavailable)
		case expired(first, t.Now):
			return "", fmt.Errorf("this document is %w: it has expired; upload it afresh", gate.ErrUnavailable)
		}
		in := intake{txn: t, by: ownerAt(tiers.Scope{Namespace: d.Scope.Namespace}), queue: true, editor: o.who.Name}
		in.Run = ImportRun{d.Source, t.Count("imports"), d.Import}
		in.take(edited, passages)
		in.finish(o.who)
		if d, _ = t.document(id); d.Pending != nil {
			return d.Pending.ID, nil
		} else if in.report.Revoked == len(passages) {
			return "", invalid("all of that text was rejected, revoked or erased before, so it stays out")
		}
		return "", nil
	})
}

// A Namesake is the document that an imported one becomes a version of.
type Namesake struct {
	ID, Name string
	// Served means that agents read another text under that name, and Draft is the pane of another that waits.
	Served bool
	Draft  string
}

// Namesakes returns one for each of a batch's documents, whether or not it exists yet.
func (g *Gate) Namesakes(batch Batch) ([]Namesake, error) {
	return read(g, func(t *txn) (all []Namesake, _ error) {
		for _, text := range batch.Documents {
			id := t.documentID(batch.Run.Source, tiers.Scope{Namespace: batch.Namespace, Subject: text.Subject}, text.File, text.Key)
			d, _ := t.document(id)
			hash := batch.hashOf(text)
			n := Namesake{ID: id, Name: text.Name(), Served: t.assemble(d.Served, t.isServed).text != "" && d.Served.Hash != hash}
			if d.waits() && d.Pending.Hash != hash && len(d.Pending.Passages) > 0 {
				n.Draft = d.Pending.ID
			}
			all = append(all, n)
		}
		return all, nil
	})
}

// PanesOf returns the ids of the panes that wait for those documents.
func (g *Gate) PanesOf(namesakes []Namesake) ([]string, error) {
	return read(g, func(t *txn) (panes []string, _ error) {
		for _, n := range namesakes {
			if d, _ := t.document(n.ID); d.waits() {
				panes = append(panes, d.Pending.ID)
			}
		}
		return panes, nil
	})
}

// blocksOfDocument returns the passages of all a document's versions, and whatever its files hid.
func (t *txn) blocksOfDocument(d *document) (ids []string) {
	for _, kept := range documentHistory.Under(t.rows, d.ID) { // which has those from before a rename
		ids = append(ids, (&version{Passages: kept.Passages}).without()...)
	}
	ids = slices.AppendSeq(ids, t.ImportedFor(d.ID))
	return slices.DeleteFunc(sortedSet(slices.Concat(ids, d.Served.without())), func(id string) bool {
		_, stored := t.Block(id)
		return !stored
	})
}

// BlocksToErase returns those of all a document's versions, or else the one block whose id starts so.
func (g *Gate) BlocksToErase(id string) ([]tiers.Block, error) {
	if err := checkName("id", id); err != nil {
		return nil, err
	}
	return read(g, func(t *txn) (blocks []tiers.Block, _ error) {
		d, ok := t.document(id)
		if !ok {
			b, err := t.Resolve(id)
			return []tiers.Block{b}, err
		}
		for _, id := range t.blocksOfDocument(d) {
			b, _ := t.Block(id)
			blocks = append(blocks, b)
		}
		return blocks, nil
	})
}

// dropPending ends the wait of a version whose passages have been taken back.
func (t *txn) dropPending(id string) {
	if d, ok := t.document(id); ok && d.Pending != nil {
		d.Served = cmp.Or(d.Served, &version{Passages: d.Pending.Passages}) // so that it stays in the library
		t.withdraw(d)
		t.saveDocument(d)
	}
}
