package node

import (
	"cmp"
	"context"
	"errors"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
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
	// Subjects are those of whom nothing is to be left in Namespace, or in any.
	Subjects  []string `json:"subjects,omitempty"`
	Namespace string   `json:"namespace,omitempty"`
	// Vectors are the contents of their texts that nobody else has.
	Vectors []string `json:"vectors,omitempty"`
}

// Erase carries out what plan returns, in every part of the node. Erasures take
// turns, and plan runs in its own, so that a wait does not put it out of date.
func (n *Node) Erase(ctx context.Context, plan func() (Erasure, error)) (report gate.Revocation, _ error) {
	n.erasing.Lock()
	defer n.erasing.Unlock()
	e, err := plan()
	if err = cmp.Or(err, n.finishErasure()); err != nil {
		return report, err
	}
	if err := n.space().Update(func(tx *kv.Tx) error { erasures.Put(tx, nil, e); return nil }); err != nil {
		return report, err
	}
	return n.carryOut(ctx, e)
}

// EraseSubjects removes all that is about some subjects, in every part of the node.
func (n *Node) EraseSubjects(ctx context.Context, plan Erasure) (keeper.ErasedSubjects, error) {
	n.erasing.Lock()
	defer n.erasing.Unlock()
	if err := n.finishErasure(); err != nil {
		return keeper.ErasedSubjects{}, err
	}
	// The vectors of blocks that have gone could not be found after a crash, so their contents are noted first.
	found, err := n.Gate.As(plan.By).EraseSubjects(plan.Subjects, plan.Namespace, true)
	if err != nil || len(found.Subjects) == 0 {
		return found, err
	}
	plan.Vectors = found.Contents
	if err := n.space().Update(func(tx *kv.Tx) error { erasures.Put(tx, nil, plan); return nil }); err != nil {
		return found, err
	}
	if found, err = n.removeSubjects(plan); err != nil {
		return found, err
	}
	return found, n.scrub(ctx)
}

func (n *Node) removeSubjects(plan Erasure) (keeper.ErasedSubjects, error) {
	if err := n.Registry.EraseSubjects(plan.Subjects, plan.Namespace); err != nil {
		return keeper.ErasedSubjects{}, err
	}
	erased, err := n.Gate.As(plan.By).EraseSubjects(plan.Subjects, plan.Namespace, false)
	if err != nil {
		return erased, err
	}
	return erased, n.Embeddings.Forget(append(erased.Contents, plan.Vectors...)...)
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
	if plan.Subjects != nil {
		if _, err := n.removeSubjects(plan); err != nil {
			return err
		}
	}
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
	return report, n.scrub(ctx)
}

func (n *Node) scrub(ctx context.Context) error {
	// It can be cancelled, and what the owner enters after that must outlast the next start.
	if err := n.space().Update(leaveOnlyTheScrub); err != nil {
		return err
	}
	if err := errors.Join(n.Home.EmptyScratch(), n.Gate.ScrubIndexes(), n.Community.ScrubIndex(), n.Home.Store.Scrub(ctx)); err != nil {
		return err
	}
	return n.space().Update(func(tx *kv.Tx) error {
		erasures.Delete(tx, nil)
		return nil
	})
}

func leaveOnlyTheScrub(tx *kv.Tx) error {
	erasures.Put(tx, nil, Erasure{})
	return nil
}

func (n *Node) space() *kv.Space { return n.Home.Store.Space(kv.Node) }
