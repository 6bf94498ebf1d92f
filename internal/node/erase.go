package node

import (
	"context"
	"errors"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community"
	"github.com/witan/witan/internal/tiers/local"
)

// erasePage is how many blocks are held in memory while looking for a text.
const erasePage = 1000

// Erase removes the bytes of a block or a claim from both tiers, since either
// may hold a copy of the other's. Run it again to finish one that was cut short.
func (n *Node) Erase(ctx context.Context, id string) (report gate.Revocation, err error) {
	var claim community.Claim
	if IsClaim(id) {
		if claim, err = n.Community.Claim(id); err != nil {
			return report, err
		}
		if id, err = n.blockHolding(claim); err != nil {
			return report, err
		}
	}
	if id != "" {
		if report, err = n.Gate.Erase(ctx, id); err != nil {
			return report, err
		}
	}
	claims, err := n.claimsOn(report.Erased)
	if err != nil {
		return report, err
	}
	if claim.ID != "" {
		claims[claim.ID] = true
	}
	for id := range claims {
		if err := n.Community.Erase(id); err != nil {
			return report, err
		}
		report.Erased = append(report.Erased, id)
	}
	if len(claims) == 0 {
		return report, nil
	}
	return report, n.Home.Store.Scrub(ctx)
}

// blockHolding returns a block with a claim's text, or "". It reads every
// block, which costs less than the rewrite of the store that follows.
func (n *Node) blockHolding(claim community.Claim) (string, error) {
	for page := (local.Filter{}); claim.Text != ""; {
		blocks, err := n.Gate.List(page, erasePage)
		if len(blocks) == 0 {
			return "", err
		}
		for _, b := range blocks {
			if page.After = b.Seq; b.Text == claim.Text {
				return b.ID, nil
			}
		}
	}
	return "", nil
}

// claimsOn returns the claims that still hold the text which some blocks had.
func (n *Node) claimsOn(blocks []string) (map[string]bool, error) {
	ids, shared := map[string]bool{}, n.Gate.Setup().Community
	if shared == nil {
		return ids, nil
	}
	for _, id := range blocks {
		b, err := n.Gate.Show(id)
		claims, lookup := shared.Claims(b.Content)
		if err := errors.Join(err, lookup); err != nil {
			return nil, err
		}
		for _, claim := range claims {
			if claim.Text != "" {
				ids[claim.ID] = true
			}
		}
	}
	return ids, nil
}
