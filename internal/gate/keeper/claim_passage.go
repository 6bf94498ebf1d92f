package keeper

import (
	"errors"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/tiers"
)

// sharedText returns the claim, or the passage of one, with exactly this id, as a block in p's place.
func (t *txn) sharedText(name string, p caller) (tiers.Block, shared.Claim, bool) {
	id, number, _ := shared.ParsePassageID(name)
	if number == 0 {
		claim, ok := t.claim(name)
		return claimBlock(claim, p), claim, ok
	}
	claim, ok := t.standingOf(id.String())
	if passages := t.passagesOf(id); ok && !claim.Erased && number <= len(passages) && passages[number-1].ID == name {
		return passageBlock(claim, passages[number-1], p), claim, true
	}
	return claimBlock(shared.Claim{}, p), shared.Claim{}, false
}

func passageBlock(c shared.Claim, passage shared.Passage, p caller) tiers.Block {
	b := claimBlock(c, p)
	b.ID, b.Text, b.Content, b.Document = passage.ID, passage.Text, local.ContentID(passage.Text), passage.Document
	return b
}

func (t *txn) passagesOf(id endorse.ID) []shared.Passage {
	if !t.joined() {
		return nil
	}
	passages, err := t.Claims.Passages(id)
	if !errors.Is(err, shared.ErrUnknownClaim) {
		t.Fail(err)
	}
	return passages
}

func (t *txn) firstReadable(p caller, passages []shared.Passage) (tiers.Block, bool) {
	for _, passage := range passages {
		if b, ok := t.readable(p, passage.ID); ok {
			return b, true
		}
	}
	return tiers.Block{}, false
}

// wholeClaim is [txn.wholeDocument] for a claim, or a passage of one, that p may read.
func (t *txn) wholeClaim(p caller, b tiers.Block) (blocks []tiers.Block) {
	id, number, _ := shared.ParsePassageID(b.ID)
	if number == 0 {
		return []tiers.Block{b}
	}
	claim, _ := t.standingOf(id.String())
	for _, passage := range t.passagesOf(id) {
		if b := passageBlock(claim, passage, p); t.mayRead(p, claim, b) {
			blocks = append(blocks, b)
		}
	}
	return blocks
}

// restsOn returns the ids on which a reader of b comes to depend. For a passage
// of a claim they are its document's first part, and the part that holds it.
func (t *txn) restsOn(b tiers.Block) []string {
	if b.Label == tiers.Community {
		if id, number, _ := shared.ParsePassageID(b.ID); number > 0 {
			if passages := t.passagesOf(id); number <= len(passages) {
				return slices.Compact([]string{id.String(), passages[number-1].Claim.String()})
			}
			return []string{id.String()}
		}
	}
	return []string{b.ID}
}
