package node

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// An erasure takes several writes and then a scrub. It is on disk from before the
// first until after the last, so that the next start can finish it.
const erasures kv.Table[erasure] = "erasures" // one row

type erasure struct {
	Blocks []string `json:"blocks"`
	// Contents are those to erase from the shared tier beside the blocks' own.
	Contents []string `json:"contents"`
}

// Erase removes the bytes of a block or a claim from both tiers, since either
// may hold a copy of the other's, and from the store's files. What agents wrote
// around them goes too. The report names anything else that quotes them.
func (n *Node) Erase(ctx context.Context, id string) (report gate.Revocation, err error) {
	n.erasing.Lock()
	defer n.erasing.Unlock()
	plan, text, err := n.planErasure(id)
	if err != nil {
		return report, err
	}
	quotes, err := n.findQuotes(text, &plan)
	if err != nil {
		return report, err
	}
	err = n.registry().Update(func(tx *kv.Tx) error {
		unfinished, _ := erasures.Get(tx, nil)
		plan = erasure{append(plan.Blocks, unfinished.Blocks...), append(plan.Contents, unfinished.Contents...)}
		erasures.Put(tx, nil, plan)
		forgetFailuresQuoting(tx, text)
		return nil
	})
	if err != nil {
		return report, err
	}
	report, err = n.carryOut(ctx, plan)
	report.Quoting = slices.DeleteFunc(quotes, func(id string) bool { return slices.Contains(report.Erased, id) })
	return report, err
}

func (n *Node) planErasure(id string) (plan erasure, text string, err error) {
	if !IsClaim(id) {
		b, err := n.Gate.Show(id)
		return erasure{Blocks: []string{b.ID}}, b.Text, err
	}
	content, text, err := n.Community.ContentOf(id)
	return erasure{Contents: []string{content}}, text, err
}

// findQuotes returns the blocks and claims that hold text, and adds to plan those
// that go with it. It reads them all, which costs less than the scrub that follows.
func (n *Node) findQuotes(text string, plan *erasure) (ids []string, err error) {
	if text == "" {
		return nil, nil
	}
	quotes := quoter(text)
	for page := (local.Filter{}); ; {
		blocks, err := n.Gate.List(page, erasePage)
		if err != nil {
			return nil, err
		}
		if len(blocks) == 0 {
			break
		}
		for _, b := range blocks {
			if page.After = b.Seq; !quotes(b.Text) && !quotes(string(b.Derivation.Task)) {
				continue
			}
			ids = append(ids, b.ID)
			byAgent := b.IsNote() || b.Derivation.Op == tiers.ByArgument
			if b.Text == text || byAgent && len(strings.TrimSpace(text)) >= minQuote {
				plan.Blocks = append(plan.Blocks, b.ID)
			}
		}
	}
	claims, err := n.Community.ClaimsWhoseText(quotes)
	return append(ids, claims...), err
}

// quoter returns a test for text, as it is or inside a JSON string.
func quoter(text string) func(string) bool {
	spellings := []string{cmp.Or(strings.TrimSpace(text), text)}
	for _, escapeHTML := range []bool{false, true} {
		var quoted bytes.Buffer
		encoder := json.NewEncoder(&quoted)
		encoder.SetEscapeHTML(escapeHTML)
		_ = encoder.Encode(spellings[0]) // any string encodes
		spellings = append(spellings, string(quoted.Bytes()[1:quoted.Len()-len("\"\n")]))
	}
	spellings = slices.Compact(spellings)
	return func(in string) bool {
		return slices.ContainsFunc(spellings, func(spelling string) bool { return strings.Contains(in, spelling) })
	}
}

func forgetFailuresQuoting(tx *kv.Tx, text string) {
	for key, s := range toolServers.Under(tx) {
		// A call's failure is stored as its output too, followed by whatever the tool returned.
		if s.Failure != nil && text != "" && (quoter(text)(s.Failure.Why) || strings.Contains(text, s.Failure.Why)) {
			s.Failure.Why = "(erased)"
			toolServers.Put(tx, key, s)
		}
	}
}

// finishErasure completes one that a crash cut short.
func (n *Node) finishErasure() error {
	var plan erasure
	var unfinished bool
	err := n.registry().View(func(tx *kv.Tx) error {
		plan, unfinished = erasures.Get(tx, nil)
		return nil
	})
	if err != nil || !unfinished {
		return err
	}
	n.Log.Info("finishing an erasure that was cut short")
	_, err = n.carryOut(context.Background(), plan)
	return err
}

// carryOut can be repeated from any point.
func (n *Node) carryOut(ctx context.Context, plan erasure) (gate.Revocation, error) {
	report, contents, err := n.Gate.Erase(plan.Blocks...)
	if err != nil {
		return report, err
	}
	contents = append(contents, plan.Contents...)
	claims, err := n.Community.Erase(contents...)
	if err != nil {
		return report, err
	}
	report.Erased = append(report.Erased, claims...)
	if err := n.embeddings.Forget(contents...); err != nil {
		return report, err
	}
	if err := n.Home.Store.Scrub(ctx); err != nil {
		return report, err
	}
	return report, n.registry().Update(func(tx *kv.Tx) error {
		erasures.Delete(tx, nil)
		return nil
	})
}
