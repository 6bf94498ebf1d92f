package keeper

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// salvage is what a revocation struck that the reader might make again.
type salvage struct {
	stale map[uint64]string // seq → block
	// confirmedFor holds the uses for which the reader's blocks had been confirmed.
	confirmedFor map[string][]string
}

// note takes the blocks of a cascade as they were, parents before the blocks that confirmed them.
func (s *salvage) note(c *local.Cascade, blocks []tiers.Block) {
	if s.stale == nil {
		s.stale, s.confirmedFor = map[uint64]string{}, map[string][]string{}
	}
	for _, b := range blocks {
		if b.Derivation.Task != nil && b.Status != tiers.Invalid && !c.IsRoot(b) {
			s.stale[b.Seq], s.confirmedFor[b.ID] = b.ID, nil
		}
		if b.Label == tiers.Confirmed && b.Status == tiers.Active && !b.SingleUse && slices.Contains(b.Uses, tiers.Read) {
			parent := b.Derivation.Parents[0]
			if uses, stale := s.confirmedFor[parent]; stale {
				s.confirmedFor[parent] = append(uses, b.Uses[len(b.Uses)-1])
			}
		}
	}
}

// rebuild has the reader do its work again on what survives, parents before children.
func (g *Gate) rebuild(ctx context.Context, s salvage) ([]string, error) {
	rebuilt, successors := []string{}, map[string]string{}
	for _, seq := range slices.Sorted(maps.Keys(s.stale)) {
		old, err := read(g, func(t *txn) (tiers.Block, error) { return t.Resolve(s.stale[seq]) })
		if err != nil {
			return rebuilt, err
		}
		uses := s.confirmedFor[old.ID]
		if old.Erased || old.Derivation.Op == tiers.ByFill && len(uses) == 0 {
			continue // erased meanwhile, or a candidate that nobody kept
		}
		id, err := g.rebuildOne(ctx, old, uses, successors)
		if err != nil {
			return rebuilt, err
		}
		if id != "" {
			rebuilt, successors[old.ID] = append(rebuilt, id), id
		}
	}
	return rebuilt, nil
}

// rebuildOne returns the id of old's successor, if enough evidence is left for
// one. Where old had been confirmed, the successor goes to the gate afresh.
func (g *Gate) rebuildOne(ctx context.Context, old tiers.Block, uses []string, successors map[string]string) (string, error) {
	var job reading
	if err := json.Unmarshal(old.Derivation.Task, &job); err != nil {
		return "", err
	}
	evidence, err := read(g, func(t *txn) (evidence []tiers.Block, _ error) {
		for _, id := range job.Evidence {
			if b, _ := t.Block(cmp.Or(successors[id], id)); b.Sound(t.Now) {
				evidence = append(evidence, b)
			}
		}
		return evidence, nil
	})
	p := ownerAt(old.Scope())
	found := job.run(ctx, g.Setup().Reader, p, evidence)
	if len(found) == 0 {
		return "", errors.Join(err, ctx.Err())
	}
	found[0].Version, found[0].Derivation.Rebuilds = old.Version+1, old.ID
	return write(g, func(t *txn) (string, error) {
		kept := t.keepFindings(p, found[:1])
		if len(kept) == 0 {
			return "", nil
		}
		for _, use := range uses {
			if len(kept[0].Text) <= maxText {
				t.step(decide.Gate, decide.Action{Verb: decide.Ask}, t.newDecision(t.newRequest(gate.KindRebuilt, p, use), kept))
			}
		}
		return kept[0].ID, nil
	})
}
