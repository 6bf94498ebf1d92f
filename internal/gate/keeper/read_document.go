package keeper

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/tiers"
)

// asReleased says of each block where it is from and when, as far as whoever accepted it saw that.
func asReleased(blocks []tiers.Block) []gate.Released {
	released := make([]gate.Released, len(blocks))
	for i, b := range blocks {
		released[i] = gate.Released{
			ID: b.ID, Label: b.Label, Text: b.Text,
			Source: sourceOf(b), Document: b.Document, Time: cmp.Or(b.Dated, b.ValidFrom).UTC().Truncate(time.Second),
		}
	}
	return released
}

// sourceOf leaves out the names that an attacker can choose, such as a file's or a URL, unless a person saw them.
func sourceOf(b tiers.Block) string {
	if len(b.Sources) != 1 {
		return "" // how many were read to make it depends on untrusted text
	}
	kind, _, _ := strings.Cut(b.Sources[0], ":")
	if b.SourceUnseen && kind != "agent" || b.Label == tiers.Untrusted {
		return ""
	}
	return b.Sources[0]
}

// wholeDocument returns the passages that p may read of the document that b is one of, in order.
func (t *txn) wholeDocument(p caller, b tiers.Block) []tiers.Block {
	if b.Label == tiers.Community {
		return t.wholeClaim(p, b)
	}
	d, _ := t.document(b.Derivation.Document)
	if passages := t.servedPassages(p, d); len(passages) > 0 {
		return passages
	}
	return []tiers.Block{b}
}

func (t *txn) servedPassages(p caller, d *document) (passages []tiers.Block) {
	for _, ref := range d.Served.refs() {
		original, _ := t.Block(ref.Block)
		if confirmed, ok := t.confirmedCopy(original); ok && t.trusts(p, confirmed, tiers.Read) {
			passages = append(passages, confirmed)
		}
	}
	return passages
}

// readDocument gives a planner as much of b's document as fits one reply, going on after a passage if one is named.
func (t *txn) readDocument(p caller, b tiers.Block, after string) (gate.Reply, error) {
	passages := t.wholeDocument(p, b)
	at := slices.IndexFunc(passages, func(passage tiers.Block) bool { return passage.ID == after })
	if after != "" && at < 0 {
		return gate.Reply{}, misuse{errors.New("after names no passage of this document, which may have changed; read it from its start")}
	}
	reply := gate.Reply{Reply: gate.ReplyBlocks}
	reply.Blocks, reply.More = t.fit(p, gate.Recall, passages[at+1:], 0, maxModelText)
	return reply, nil
}
