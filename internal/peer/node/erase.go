package node

import (
	"context"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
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
	plan, text, quotes, err := n.planErasure(id)
	if err != nil {
		return report, err
	}
	if err := n.forgetFailuresQuoting(text); err != nil {
		return report, err
	}
	err = n.space().Update(func(tx *kv.Tx) error {
		unfinished, _ := erasures.Get(tx, nil)
		plan = erasure{append(plan.Blocks, unfinished.Blocks...), append(plan.Contents, unfinished.Contents...)}
		erasures.Put(tx, nil, plan)
		return nil
	})
	if err != nil {
		return report, err
	}
	report, err = n.carryOut(ctx, plan)
	return stillQuoted(report, quotes), err
}

// PreviewErase returns what [Node.Erase] would, and changes nothing.
func (n *Node) PreviewErase(id string) (gate.Revocation, error) {
	plan, _, quotes, err := n.planErasure(id)
	if err != nil {
		return gate.Revocation{}, err
	}
	report, contents, err := n.Gate.PreviewErase(plan.Blocks...)
	if err != nil {
		return report, err
	}
	going := map[string]bool{}
	for _, content := range append(contents, plan.Contents...) {
		going[content] = true
	}
	claims, err := n.Community.ClaimsWhoseText(func(text string) bool { return text != "" && going[local.ContentID(text)] })
	report.Erased = append(report.Erased, claims...)
	return stillQuoted(report, quotes), err
}

func stillQuoted(report gate.Revocation, quotes []string) gate.Revocation {
	report.Quoting = slices.DeleteFunc(quotes, func(id string) bool { return slices.Contains(report.Erased, id) })
	return report
}

func (n *Node) planErasure(id string) (plan erasure, text string, quotes []string, err error) {
	if plan, text, err = n.erasureOf(id); err == nil {
		quotes, err = n.findQuotes(text, &plan)
	}
	return plan, text, quotes, err
}

func (n *Node) erasureOf(id string) (plan erasure, text string, err error) {
	if !IsClaim(id) {
		b, err := n.Gate.Show(id)
		return erasure{Blocks: []string{b.ID}}, b.Text, err
	}
	content, text, err := n.Community.ContentOf(id)
	return erasure{Contents: []string{content}}, text, err
}

// finishErasure completes one that a crash cut short.
func (n *Node) finishErasure() error {
	var plan erasure
	var unfinished bool
	err := n.space().View(func(tx *kv.Tx) error {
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
	// The scrub can be cancelled, and what the owner enters after that must outlast the next start.
	if err := n.space().Update(leaveOnlyTheScrub); err != nil {
		return report, err
	}
	if err := n.Home.Store.Scrub(ctx); err != nil {
		return report, err
	}
	return report, n.space().Update(func(tx *kv.Tx) error {
		erasures.Delete(tx, nil)
		return nil
	})
}

func leaveOnlyTheScrub(tx *kv.Tx) error {
	erasures.Put(tx, nil, erasure{})
	return nil
}

func (n *Node) space() *kv.Space { return n.Home.Store.Space(kv.Node) }
