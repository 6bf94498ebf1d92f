package witan

import (
	"context"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/tiers"
)

// Remember stores what the owner typed, as trusted. Repeating it returns the same block.
func (p *Peer) Remember(m gate.Memory) (tiers.Block, error) { return p.owner.Remember(m) }

// Import puts the pieces of a source in quarantine, all or none. An empty
// namespace is the default one. A piece that the source has is not added again.
func (p *Peer) Import(source, namespace string, pieces []gate.Piece) (gate.Imported, error) {
	return p.owner.Import(source, namespace, pieces)
}

// Block returns a block, trusted or not, by any unique prefix of its id. It is
// for the owner's eyes: its text must not reach a planner.
func (p *Peer) Block(id string) (tiers.Block, error) {
	shown, err := p.owner.Show(id)
	return shown.Block, err
}

// Confirm is the owner's accept of blocks for one use ("read" if empty), all or none.
func (p *Peer) Confirm(use string, ids ...string) ([]gate.Outcome, error) {
	return p.owner.Confirm(use, ids...)
}

// Search returns exactly what a planner in a new conversation would get.
func (p *Peer) Search(ctx context.Context, q gate.Query) ([]gate.Released, error) {
	return p.owner.Search(ctx, q)
}

// Waiting returns the panes of the first requests that wait at the gate, up to limit.
func (p *Peer) Waiting(limit int) ([]gate.Pane, error) { return p.owner.Requests(limit) }

// Decide gives the owner's verdict on a waiting request. Where a value has
// several candidates, picks names the block of the accepted one.
func (p *Peer) Decide(id string, verdict gate.Verdict, picks ...string) (gate.Outcome, error) {
	return p.owner.Decide(id, verdict, picks...)
}

// Revoke makes a source or a block, and all that came of it, unavailable before it returns.
func (p *Peer) Revoke(ctx context.Context, target string) (gate.Revocation, error) {
	return p.owner.Revoke(ctx, target)
}

// Erase revokes a block or claim, and removes its bytes from every file of the home.
func (p *Peer) Erase(ctx context.Context, id string) (gate.Revocation, error) {
	return p.owner.Erase(ctx, id)
}
