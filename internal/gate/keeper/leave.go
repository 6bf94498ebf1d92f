package keeper

import (
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// Suspended returns the blocks that are not served because their claims have gone wrong. It reads every confirmed block.
func (g *Gate) Suspended() ([]string, error) {
	return read(g, func(t *txn) ([]string, error) { return t.suspendedBlocks(), nil })
}

func (t *txn) suspendedBlocks() (ids []string) {
	for b := range t.List(local.Filter{Label: tiers.Confirmed, Status: tiers.Active}) {
		if t.suspendedForAnyUse(b) {
			ids = append(ids, b.ID)
		}
	}
	return ids
}

// LetGoOfCommunity makes final what the community has only suspended, and returns the blocks that it supersedes.
// Once the claims are gone, nothing else would keep a disputed or evicted text from being served again.
func (o Owner) LetGoOfCommunity() (superseded []string, err error) {
	if err := o.followEvictions(); err != nil {
		return nil, err
	}
	err = o.update(func(t *txn) error {
		superseded = t.suspendedBlocks()
		t.Claims = nil // a member that leaves retracts nothing
		t.supersedeBlocks(o.who, superseded, fromCommunity)
		return nil
	})
	return superseded, err
}
