package keeper

import (
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// A host reports all that its agent reads, keys and all. Lineage needs only the source and a
// hash, so by default no more is stored. What text is stored is dropped after [Setup.ReportLife].

const reportTexts kv.Set = "report-texts" // the time that it was stored, block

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
	return t.keepForAWhile(t.quarantine(p, b))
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

func (t *txn) keepForAWhile(b tiers.Block) tiers.Block {
	if b.Text != "" {
		reportTexts.Add(t.rows, kv.Key{kv.Seq(uint64(t.Now.Unix())), b.ID})
	}
	return b
}

// oldReports selects the texts that have been kept long enough.
func (t *txn) oldReports() kv.Range {
	return kv.Range{Before: kv.Seq(uint64(max(0, t.Now.Add(-t.ReportLife).Unix())))}
}

// dropReportTexts drops one write's worth, and returns how many that was.
func (t *txn) dropReportTexts(which kv.Range) (dropped int) {
	for key := range reportTexts.Scan(t.rows, which) {
		reportTexts.Delete(t.rows, key)
		t.DropText(key[1])
		if dropped++; dropped == droppedAtOnce {
			break
		}
	}
	return dropped
}

// DropReports removes the text of all that hosts have reported, and returns how many texts that was. It revokes
// nothing, and the lineage stays. The bytes leave the store's files at its next scrub.
func (o Owner) DropReports() (total int, err error) {
	for dropped := droppedAtOnce; dropped == droppedAtOnce; total += dropped {
		if dropped, err = change(o, func(t *txn) (int, error) { return t.dropReportTexts(kv.Range{}), nil }); err != nil {
			return total, err
		}
	}
	// The first release listed none of those that it kept.
	for page, more := (local.Filter{Label: tiers.Untrusted}), true; more && err == nil; {
		err = o.update(func(t *txn) error {
			more = false
			for b := range take(t.List(page), droppedAtOnce) {
				if page.After, more = b.Seq, true; b.Derivation.Op == tiers.ByHook && b.Text != "" {
					t.DropText(b.ID)
					total++
				}
			}
			return nil
		})
	}
	return total, err
}
