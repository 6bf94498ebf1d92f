package keeper

import (
	"slices"

	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// A host reports all that its agent reads, keys and all. Lineage needs only the source and a
// hash, so by default no more is stored. What text is stored is dropped after a while.

// reportedOutput returns the block for something that p's agent has read, adding it if it is new.
func (t *txn) reportedOutput(p caller, source, text string, keep bool) tiers.Block {
	b := p.report(typeOutput, text, source)
	// Reading an erased text again must not store it, and is no reason to hold the reader's notes.
	if no, _ := t.standing(b); !keep || no.How == decide.WasErased {
		b.Text, b.Dropped = "", true
	}
	if known, ok := t.stored(b); ok {
		return known
	}
	return t.quarantine(p, b)
}

// shownPrompt returns as much of a prompt as a pane shows.
func (p caller) shownPrompt(text string) tiers.Block {
	// A secret that the cut goes through might no longer look like one.
	masked := visible.Mask(clip(text, 2*maxReportedPrompt))
	if len(masked) > maxReportedPrompt || len(text) > 2*maxReportedPrompt {
		masked = clip(masked, maxReportedPrompt) + "…"
	}
	return p.report(typeRequest, masked, "host:"+p.Agent.Name)
}

// DropReports removes the text of all that hosts have reported, and returns how many texts that was. It revokes
// nothing, and the lineage stays. The bytes leave the store's files at its next scrub.
func (o Owner) DropReports() (total int, err error) {
	for page, more := (local.Filter{}), true; more && err == nil; {
		err = o.update(func(t *txn) error {
			more = false
			for b := range take(t.List(page), droppedAtOnce) {
				if page.After, more = b.Seq, true; isReport(b) && b.Text != "" {
					t.DropText(b.ID)
					total++
				}
			}
			return nil
		})
	}
	return total, err
}

// isReport also holds for a request that was made of a host's prompt.
func isReport(b tiers.Block) bool {
	return b.Derivation.Op == tiers.ByHook && !slices.Contains(b.Sources, messagesSource) || b.Type == typePrompt
}
