package node

import (
	"cmp"
	"context"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
)

// An erasure takes several writes and then a scrub. It is on disk from before the
// first until after the last, so that the next start can finish it.
const erasures kv.Table[Erasure] = "erasures" // one row

// An Erasure names all whose bytes are to go.
type Erasure struct {
	Blocks []string `json:"blocks"`
	// Contents are those to erase from the shared tier beside the blocks' own.
	Contents []string         `json:"contents"`
	By       decide.Principal `json:"by"`
}

// Erase carries out what plan returns, in every part of the node. Erasures take
// turns, and plan runs in its own, so that a wait does not put it out of date.
func (n *Node) Erase(ctx context.Context, plan func() (Erasure, error)) (report gate.Revocation, _ error) {
	n.erasing.Lock()
	defer n.erasing.Unlock()
	e, err := plan()
	if err != nil {
		return report, err
	}
	err = n.space().Update(func(tx *kv.Tx) error {
		unfinished, _ := erasures.Get(tx, nil)
		e = Erasure{append(e.Blocks, unfinished.Blocks...), append(e.Contents, unfinished.Contents...), e.By}
		erasures.Put(tx, nil, e)
		return nil
	})
	if err != nil {
		return report, err
	}
	return n.carryOut(ctx, e)
}

// finishErasure completes one that a crash cut short.
func (n *Node) finishErasure() error {
	var plan Erasure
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
func (n *Node) carryOut(ctx context.Context, plan Erasure) (gate.Revocation, error) {
	report, contents, err := n.Gate.As(cmp.Or(plan.By, decide.Owner)).Erase(plan.Blocks...)
	if err != nil {
		return report, err
	}
	contents = append(contents, plan.Contents...)
	claims, err := n.Community.Erase(contents...)
	if err != nil {
		return report, err
	}
	report.Erased = append(report.Erased, claims...)
	if err := n.Embeddings.Forget(contents...); err != nil {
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
	erasures.Put(tx, nil, Erasure{})
	return nil
}

func (n *Node) space() *kv.Space { return n.Home.Store.Space(kv.Node) }
