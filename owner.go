package witan

import (
	"context"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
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

// Confirm is the owner's accept of blocks for one use ("read" if empty), in one
// write. It skips a text that was rejected, revoked, superseded or erased, even
// if it is given only that one: the outcome is then Skipped, and says why.
func (p *Peer) Confirm(use string, ids ...string) ([]gate.Outcome, error) {
	return p.owner.ConfirmBatch(use, ids...)
}

// ConfirmOne is [Peer.Confirm] for one block that a person has read. It lifts any no but an erasure.
func (p *Peer) ConfirmOne(use, id string) (gate.Outcome, error) { return p.owner.Confirm(use, id) }

// Search returns exactly what a planner in a new conversation would get.
func (p *Peer) Search(ctx context.Context, q gate.Query) ([]gate.Released, error) {
	return p.owner.Search(ctx, q)
}

// Waiting returns the panes of the first requests that wait at the gate, up to limit.
func (p *Peer) Waiting(limit int) ([]gate.Pane, error) { return p.owner.Requests(limit) }

// Decide gives a person's verdict on one request. Where a value has several
// candidates, picks names the block of the accepted one. An accept lifts an earlier
// no to the same text, and a reject revokes the blocks in the pane's Revokes.
func (p *Peer) Decide(id string, verdict gate.Verdict, picks ...string) (gate.Outcome, error) {
	return p.owner.Decide(id, keeper.Answer{Verdict: verdict, Picks: picks})
}

// AcceptCall gives a person's accept of a call, once, for its task or always. The pane's Choices say what each allows.
func (p *Peer) AcceptCall(id string, extent gate.Extent, picks ...string) (gate.Outcome, error) {
	return p.owner.Decide(id, keeper.Answer{Verdict: gate.Accept, Extent: extent, Picks: picks})
}

// Unlist takes a value out of a list, in every scope. [Peer.Remember] adds one, with the use list:NAME.
func (p *Peer) Unlist(list, text string) error {
	_, err := p.owner.Unlist(list, text, tiers.Scope{})
	return err
}

// AcceptAndShare keeps a lesson that a person has read, and offers it to the
// community, even if it is about a subject or holds a secret.
func (p *Peer) AcceptAndShare(id string) (gate.Outcome, error) {
	return p.owner.Decide(id, keeper.Answer{Verdict: gate.Accept, Share: true})
}

// AcceptInBatch is an accept for use in a loop over requests that nobody reads one by
// one. It lifts no earlier no: such a request goes on waiting, and its outcome is Skipped.
func (p *Peer) AcceptInBatch(id string) (gate.Outcome, error) {
	return p.owner.Decide(id, keeper.Answer{Verdict: gate.Accept, Batch: true})
}

// Supersede stops serving a source or a block that is out of date. What was made from it stays.
func (p *Peer) Supersede(ctx context.Context, target string) (gate.Revocation, error) {
	return p.SupersedeIn(ctx, tiers.Scope{}, target)
}

// SupersedeIn is [Peer.Supersede] for what a source has in one scope.
func (p *Peer) SupersedeIn(ctx context.Context, scope tiers.Scope, target string) (gate.Revocation, error) {
	return p.owner.Supersede(ctx, keeper.Target{Name: target, Scope: scope})
}

// Revoke makes a source or a block, and all that came of it, unavailable before it returns.
func (p *Peer) Revoke(ctx context.Context, target string) (gate.Revocation, error) {
	return p.RevokeIn(ctx, tiers.Scope{}, target)
}

// RevokeIn is [Peer.Revoke] for what a source has in one scope.
func (p *Peer) RevokeIn(ctx context.Context, scope tiers.Scope, target string) (gate.Revocation, error) {
	return p.owner.Revoke(ctx, keeper.Target{Name: target, Scope: scope})
}

// Erase revokes a block or claim, and removes its bytes from every file of the home.
func (p *Peer) Erase(ctx context.Context, id string) (gate.Revocation, error) {
	return p.owner.Erase(ctx, id)
}
