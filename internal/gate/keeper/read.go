package keeper

import (
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/tiers"
)

// readable returns the block or claim that p may read under id. Every text
// that reaches a planner by recall or search has passed through here.
func (t *txn) readable(p caller, id string) (tiers.Block, bool) {
	b, ok := t.Block(id)
	if !ok {
		b, claim, ok := t.sharedText(id, p)
		// A claim with passages is read only as those, or a no to one could be got round. Its own id stands for the first.
		if shared.MayHavePassages(claim.Text) {
			if passages := t.passagesOf(claim.ID); len(passages) > 0 {
				return t.firstReadable(p, passages)
			}
		}
		return b, ok && t.mayRead(p, claim, b) && !t.servedHere(p, b.Document, claim)
	}
	if t.trusts(p, b, tiers.Read) {
		return b, true
	}
	if !b.IsNote() || !b.Sound(t.Now) || b.Held || !p.reach().Reaches(b) {
		return tiers.Block{}, false
	}
	if b.Status == tiers.Quarantined {
		return b, b.Derivation.Conversation == p.Conversation || t.Shadow
	}
	// An accepted note lives on as the block that confirmed it.
	for child := range t.Children(b.ID) {
		if t.trusts(p, child, tiers.Read) {
			return child, true
		}
	}
	return tiers.Block{}, false
}

// trusts is the check at use time: namespace, subject, use, expiry, validity and suspension.
func (t *txn) trusts(p caller, b tiers.Block, use string) bool {
	return p.reach().Reaches(b) && b.Allows(use, t.Now) && !t.suspended(b, use)
}

// mayRead reports whether a claim is released, and b, which is all or a passage of it, may stand in for a decision in p's conversation.
func (t *txn) mayRead(p caller, claim shared.Claim, b tiers.Block) bool {
	if claim.Use != tiers.Read || !stands(claim) {
		return false
	}
	c := decide.Candidate{Block: b, Refusals: t.refusalsOf(b.Content, p.reach())}
	if claim.Own == quorum.Accept {
		c.Agreed = []decide.Principal{decide.Gate}
	}
	if whole := claim.Content.String(); whole != b.Content {
		c.Refusals = append(c.Refusals, t.refusalsOf(whole, p.reach())...)
	}
	d := &decision{request: t.newRequest(gate.KindClaim, p), values: []decide.Value{{Use: tiers.Read, Candidates: []decide.Candidate{c}}}}
	return t.ask(d).Reply == gate.ReplyAccept
}

// release gives p's planner some trusted blocks, on which all that it later composes depends.
func (t *txn) release(p caller, why gate.Operation, blocks ...tiers.Block) []gate.Released {
	if len(blocks) > 0 {
		e := p.entry(local.EventRelease, "released", sourcesOf(blocks)...)
		e.Reason, e.Blocks = string(why), idsOf(blocks)
		if p.Subject != "" && !t.knows(p) {
			e.Subject = ""
		}
		t.log(e)
	}
	for _, b := range blocks {
		for _, id := range t.restsOn(b) {
			t.See(p.Conversation, id)
		}
		t.relyOn(b)
		t.notePrivate(p, b.Sources...)
		if t.Shadow && b.Status != tiers.Active {
			t.expose(p)
		}
	}
	return asReleased(blocks)
}

func sourcesOf(blocks []tiers.Block) (sources []string) {
	for _, b := range blocks {
		sources = append(sources, b.Sources...)
	}
	slices.Sort(sources)
	return slices.Compact(sources)
}

func (c *Conversation) recall(op gate.Op) (gate.Reply, error) {
	id := op.ID
	return write(c.gate, func(t *txn) (gate.Reply, error) {
		if b, ok := t.readable(c.caller, id); ok && b.Type != tiers.Item {
			if op.From > 0 || op.Short && !op.Whole && op.After == "" && (b.ID == id || b.Label != tiers.Community) {
				shown, _ := t.fit(c.caller, gate.Recall, []tiers.Block{b}, op.From, maxModelText)
				return gate.Reply{Reply: gate.ReplyBlocks, Blocks: shown}, nil
			}
			if op.Whole || op.After != "" || b.Label == tiers.Community && b.ID != id {
				return t.readDocument(c.caller, b, op.After)
			}
			return gate.Reply{Reply: gate.ReplyBlocks, Blocks: t.release(c.caller, gate.Recall, b)}, nil
		}
		// Untrusted, out of reach or absent: the planner cannot tell which.
		if b, ok := t.Block(id); ok && (b.Label == tiers.Untrusted || b.IsNote() && b.Type != tiers.Item) {
			return t.newHandle(c.caller, id), nil
		}
		return t.newHandle(c.caller), nil
	})
}
