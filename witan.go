// Package witan embeds a peer in a Go program: a governed memory in which
// nothing untrusted reaches an agent or a tool until it is confirmed at a gate.
//
// [Open] a peer, give it tools and reviewers, and let each agent work through a
// [Conversation]. The methods of [Peer] speak for the owner, so keep them from
// agents. While the program runs, the peer command and the HTTP API work on the
// same home: a person can answer with "peer review", and do all else there.
package witan

import (
	"context"
	"errors"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/peer/attach"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/api"
)

// A Peer is one governed memory. It is safe for concurrent use.
type Peer struct {
	node  *node.Node
	owner *owner.Owner
	close func() error
}

// Open opens the home in dir, and creates it if it is new. An empty dir is the
// peer command's default home. It takes the place of "peer up", and fails if
// one is running. The peer meets no other until [Peer.Listen].
func Open(ctx context.Context, dir string) (*Peer, error) {
	located, err := home.Locate(dir)
	if err != nil {
		return nil, err
	}
	h, unlock, err := attach.Claim(ctx, located)
	if err != nil {
		return nil, err
	}
	p, err := open(h)
	if err != nil {
		return nil, errors.Join(err, unlock())
	}
	host := attach.NewHost(p.node, api.Options{Holder: owner.HeldByProgram})
	p.close = func() error { return errors.Join(host.Close(), unlock()) }
	if err := host.Publish(); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

// OpenInMemory returns a peer that touches no disk and is gone once closed.
func OpenInMemory() (*Peer, error) {
	h, err := home.InMemory(nil)
	if err != nil {
		return nil, err
	}
	return open(h)
}

// open owns h from now on, also if it fails.
func open(h *home.Home) (*Peer, error) {
	n, err := node.Open(h, node.Options{})
	if err != nil {
		return nil, err
	}
	o, err := owner.As(n, decide.Owner)
	if err != nil {
		return nil, errors.Join(err, n.Close())
	}
	n.Wake()
	return &Peer{node: n, owner: o, close: n.Close}, nil
}

// Close stops the peer and releases its home. No call on it may be running.
func (p *Peer) Close() error { return p.close() }

// Set fixes one of the settings of "peer config" until the peer is closed.
func (p *Peer) Set(key, value string) error { return p.owner.OverrideSetting(key, value) }

// AddTool offers a tool to planners until the peer is closed, in place of any of that name.
func (p *Peer) AddTool(tool gate.Tool) error { return p.owner.UseTool(tool) }

// AddReviewer adds an automatic reviewer until the peer is closed. All of them
// must agree. Policy knows it by its name, and by the kind "command".
func (p *Peer) AddReviewer(name string, reviewer gate.Reviewer) error {
	return p.owner.UseReviewer(name, reviewer)
}

// Listen joins the peer to the network, at the given multiaddrs. With none it
// listens where it did last time, or on loopback. Call it at most once.
func (p *Peer) Listen(ctx context.Context, multiaddrs ...string) error {
	err := p.node.Start(ctx, node.Network{Listen: multiaddrs})
	p.node.AwaitNews(ctx)
	return err
}

// Join redeems an invitation, and returns the community's id once the peer has
// caught up. It needs [Peer.Listen], and is safe to repeat.
func (p *Peer) Join(ctx context.Context, invitation string) (string, error) {
	charter, err := p.owner.Join(ctx, invitation)
	return charter.Community, err
}

// Share offers text to the community for reading, with this peer's accept, and
// returns the claim's id. It refuses text that seems to hold a secret.
func (p *Peer) Share(text string) (string, error) {
	claim, err := p.owner.Share(owner.ShareRequest{Text: text})
	return claim.ID, err
}
