package mesh

import (
	"context"
	"crypto/ed25519"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"golang.org/x/time/rate"

	"github.com/witan/witan/internal/community/rangeset"
	"github.com/witan/witan/internal/wait"
)

// neighbour is a member that this peer is connected to. Each has its own
// goroutine for catch-up, so that a slow one delays no other.
type neighbour struct {
	id     peer.ID
	wake   wait.Signal // asks for a catch-up
	mutual atomic.Bool // whether that one should be mutual
	gossip *rate.Limiter
	leave  context.CancelFunc
}

// hurry asks for a catch-up in both directions.
func (n *neighbour) hurry() {
	n.mutual.Store(true)
	n.wake.Raise()
}

// neighbour returns the neighbour with this id, making it one if need be. It
// returns nil unless both peers are members, and connected.
func (m *Mesh) neighbour(id peer.ID) *neighbour {
	if !m.isMember(id) || !m.isMember(m.host.ID()) || !m.isConnected(id) {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if n := m.neighbours[id]; n != nil || m.closed {
		return n
	}
	ctx, leave := context.WithCancel(m.ctx)
	n := &neighbour{id: id, gossip: rate.NewLimiter(gossipRate, gossipBurst), leave: leave}
	m.neighbours[id] = n
	delete(m.strangers, id)
	m.tasks.Go(func() { m.follow(ctx, n) })
	return n
}

// findNeighbour is neighbour without the Replica, and makes none.
func (m *Mesh) findNeighbour(id peer.ID) *neighbour {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.neighbours[id]
}

func (m *Mesh) listNeighbours() []*neighbour {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.neighbours))
}

func (m *Mesh) forget(n *neighbour) {
	n.leave()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.neighbours[n.id] == n {
		delete(m.neighbours, n.id)
	}
}

func (m *Mesh) isConnected(id peer.ID) bool {
	return m.host.Network().Connectedness(id) == network.Connected
}

// Connected returns the members that this peer is connected to.
func (m *Mesh) Connected() (keys []ed25519.PublicKey) {
	for _, n := range m.listNeighbours() {
		keys = append(keys, keyOf(n.id))
	}
	return keys
}

// follow catches up with n at once, and whenever it is asked to, resting in between.
func (m *Mesh) follow(ctx context.Context, n *neighbour) {
	var askedForContent time.Time
	retry, polite := minRest, true
	for {
		woken, began := n.wake.Next(), time.Now()
		p := &pull{mesh: m, from: n, mutual: n.mutual.Swap(false), polite: polite, whole: began.Sub(askedForContent) >= contentInterval}
		err := p.run(ctx)
		polite = err == nil

		rest := minRest
		if p.wasted > p.stored+maxBatchItems {
			rest += wasteRest * time.Since(began)
		}
		switch {
		case err == nil:
			retry = minRest
			if p.whole {
				askedForContent = began
			}
		case errors.Is(err, errTheyFirst):
			n.wake.Raise()
		case errors.Is(err, errMisbehaved), errors.Is(err, rangeset.ErrMalformed):
			m.log.Warn("a member broke the protocol", "peer", n.id, "error", err)
			rest = blameRest
		default:
			m.log.Debug("catch-up failed", "peer", n.id, "error", err)
			rest, retry = max(rest, retry), min(2*retry, maxBackoff)
			n.hurry()
		}
		if wait.Sleep(ctx, rest) != nil {
			return
		}
		select {
		case <-woken:
		case <-ctx.Done():
			return
		}
	}
}

// probe catches up with each neighbour in turn, whatever gossip has brought.
func (m *Mesh) probe(interval time.Duration) {
	var round []*neighbour
	for wait.Sleep(m.ctx, interval/2+rand.N(interval)) == nil {
		round = slices.DeleteFunc(round, func(n *neighbour) bool { return m.findNeighbour(n.id) != n })
		if len(round) == 0 {
			round = m.listNeighbours()
		}
		if len(round) > 0 {
			round[0].hurry()
			round = round[1:]
		}
	}
}

// Hurry starts a catch-up with a random neighbour soon. Call it on a sign that
// gossip was lost, such as a heartbeat that vouches for verdicts not held. It
// neither blocks nor calls the Replica.
func (m *Mesh) Hurry() {
	if all := m.listNeighbours(); len(all) > 0 {
		all[rand.N(len(all))].wake.Raise()
	}
}

func (m *Mesh) hurryAll() {
	for _, n := range m.listNeighbours() {
		n.hurry()
	}
}

// CatchUp fetches what the present neighbours have, one after another. It
// returns an error only if there are some, and it failed with them all.
func (m *Mesh) CatchUp(ctx context.Context) error {
	if !m.enter() {
		return errClosed
	}
	defer m.tasks.Done()
	var failures []error
	all := m.listNeighbours()
	for _, n := range all {
		if err := m.catchUp(ctx, n); err != nil {
			failures = append(failures, err)
		}
	}
	if len(failures) < len(all) {
		return nil
	}
	return errors.Join(failures...)
}

func (m *Mesh) catchUp(ctx context.Context, n *neighbour) error {
	for {
		p := &pull{mesh: m, from: n, mutual: true, whole: true}
		if err := p.run(ctx); !errors.Is(err, errBusy) {
			return err
		}
	}
}

// HandOver returns nil once a neighbour has said that it holds the same records as this peer.
func (m *Mesh) HandOver(ctx context.Context) error {
	if !m.enter() {
		return errClosed
	}
	defer m.tasks.Done()
	for {
		for _, n := range m.listNeighbours() {
			// While a flood arrives, this peer's hello describes the records of before it.
			current := m.beforeFlood.Load() == nil
			p := &pull{mesh: m, from: n, mutual: true, polite: true}
			if p.run(ctx) == nil && current && p.mine.hello.sums[Record] == p.theirs.sums[Record] {
				return nil
			}
		}
		if err := wait.Sleep(ctx, minRest); err != nil {
			return err
		}
	}
}
