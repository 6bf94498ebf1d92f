// Package mesh makes the members of a community hold the same records.
//
// Gossip delivers news quickly and unreliably. Catch-up, in which a peer pulls
// whatever a neighbour has and it lacks, is what makes the sets equal. Both are
// for members only: a stranger may show an invitation, or roster records that
// admit it, and nothing else. docs/protocol.md gives the protocol.
package mesh

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/libp2p/go-libp2p/core/connmgr"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/transport/quicreuse"

	"github.com/witan/witan/internal/community/rangeset"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/wait"
)

// Options say how a peer reaches the others. The zero value listens on
// loopback, and dials only members whose addresses it has been given.
type Options struct {
	// Listen holds multiaddrs for TCP or QUIC. For port 0 a free port is picked,
	// saved, and used again for as long as it is free.
	Listen []string
	// Announce, if set, is what others are told to dial: for a peer behind a
	// forwarded port, or with a DNS name.
	Announce []string
	// OrLoopback makes do with a free loopback port if an address in Listen cannot be had.
	OrLoopback bool
	// Interval is the time between routine catch-ups, each with one neighbour.
	Interval time.Duration
	Log      *slog.Logger

	// Sockets gives QUIC the sockets of a simulated network. There is then no TCP.
	Sockets []quicreuse.Option
	// Gater refuses connections, for experiments that cut a real network.
	Gater connmgr.ConnectionGater
	// Intercept wraps the Replica, for experiments with faulty peers.
	Intercept func(Replica) Replica
}

// Mesh is one peer's place in the network. It is safe for concurrent use.
type Mesh struct {
	host    host.Host
	replica Replica
	book    *addressBook
	gossip  *gossip
	log     *slog.Logger

	ctx   context.Context
	stop  context.CancelFunc
	tasks sync.WaitGroup
	poke  wait.Signal   // asks for the connections to be tended now
	turn  chan struct{} // held by the catch-up that is fetching records

	mu         sync.Mutex
	closed     bool
	neighbours map[peer.ID]*neighbour
	strangers  map[peer.ID]*stranger

	snapshots [Heartbeat + 1]atomic.Pointer[smallSet] // by Kind
	// beforeFlood stands in for the records' summary while a catch-up pours in
	// thousands. Otherwise every hello meanwhile would read the whole set again.
	beforeFlood atomic.Pointer[rangeset.Summary]

	count struct{ catchUps, catchUpBytes, caughtUp, gossiped, invalid atomic.Int64 }
}

// Start listens, and begins to look for the replica's members. The replica may
// gain its community later. Addresses and ports are kept in space.
func Start(key ed25519.PrivateKey, replica Replica, space *kv.Space, o Options) (*Mesh, error) {
	if o.Intercept != nil {
		replica = o.Intercept(replica)
	}
	h, err := newHost(key, o)
	if err != nil {
		return nil, err
	}
	m := &Mesh{
		host:       h,
		replica:    replica,
		log:        cmp.Or(o.Log, slog.New(slog.DiscardHandler)),
		turn:       make(chan struct{}, 1),
		neighbours: map[peer.ID]*neighbour{},
		strangers:  map[peer.ID]*stranger{},
	}
	m.ctx, m.stop = context.WithCancel(context.Background())
	if err := m.start(space, o); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func (m *Mesh) start(space *kv.Space, o Options) (err error) {
	if m.book, err = openAddressBook(space, m.host.Peerstore().PrivKey(m.host.ID()), m.isMember); err != nil {
		return err
	}
	if m.gossip, err = newGossip(m); err != nil {
		return err
	}
	m.host.SetStreamHandler(syncProtocol, m.handler(m.serveCatchUp))
	m.host.SetStreamHandler(joinProtocol, m.handler(m.serveJoin))
	m.host.Network().Notify(&network.NotifyBundle{
		ConnectedF:    func(_ network.Network, c network.Conn) { m.spawn(func() { m.connected(c) }) },
		DisconnectedF: func(network.Network, network.Conn) { m.poke.Raise() },
	})
	if err = listen(m.host, space, o.Listen); err != nil && o.OrLoopback {
		m.log.Warn("listening on loopback instead; this peer still dials the other members", "error", err)
		err = listen(m.host, space, nil)
	}
	if err != nil {
		return err
	}
	m.spawn(m.gossip.send)
	m.spawn(m.gossip.receive)
	m.spawn(m.tend)
	m.spawn(func() { m.probe(cmp.Or(o.Interval, defaultInterval)) })
	return nil
}

// Close disconnects, and returns once the Replica is no longer in use.
func (m *Mesh) Close() error {
	m.mu.Lock()
	m.closed = true
	m.mu.Unlock()
	m.stop()
	err := m.host.Close()
	m.tasks.Wait()
	return err
}

// Publish gossips items that the Replica has stored. It neither blocks nor calls
// the Replica, and keeps the items. Members that a roster record removes are cut
// off before anything later is sent.
func (m *Mesh) Publish(kind Kind, items ...Item) {
	for _, item := range items {
		select {
		case m.gossip.outbox <- message{kind, item}:
		default:
			m.hurryAll()
			return
		}
	}
}

// Stats counts what a Mesh has done since it started.
type Stats struct {
	// Connected is the number of members that it is connected to now.
	Connected int
	// CatchUps is the number that it began. CatchUpBytes is what it sent and
	// received in those and in the ones that it served.
	CatchUps, CatchUpBytes int64
	// CaughtUp and Gossiped count the new offers and verdicts that came each way.
	CaughtUp, Gossiped int64
	// Invalid counts the items that others were blamed for.
	Invalid int64
}

// Stats returns the present counts.
func (m *Mesh) Stats() Stats {
	return Stats{
		Connected:    len(m.listNeighbours()),
		CatchUps:     m.count.catchUps.Load(),
		CatchUpBytes: m.count.catchUpBytes.Load(),
		CaughtUp:     m.count.caughtUp.Load(),
		Gossiped:     m.count.gossiped.Load(),
		Invalid:      m.count.invalid.Load(),
	}
}

// receive is the one way in for every item.
func (m *Mesh) receive(kind Kind, items []Item) (outcomes []Outcome, err error) {
	if kind == address {
		outcomes, err = m.book.receive(items)
	} else {
		outcomes, err = m.replica.Receive(kind, items)
	}
	if err != nil {
		m.log.Error("cannot store what a member sent", "error", err)
		return nil, err
	}
	m.count.invalid.Add(count(outcomes, Invalid))
	if count(outcomes, Stored) > 0 {
		switch kind {
		case Roster:
			m.rosterChanged()
		case address:
			m.poke.Raise()
		}
	}
	return outcomes, nil
}

func count(outcomes []Outcome, of Outcome) (n int64) {
	for _, o := range outcomes {
		if o == of {
			n++
		}
	}
	return n
}

var errClosed = errors.New("the peer is shutting down")

// enter registers a task that Close waits for. If it returns true, the caller
// must call m.tasks.Done.
func (m *Mesh) enter() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.closed {
		m.tasks.Add(1)
	}
	return !m.closed
}

func (m *Mesh) spawn(task func()) {
	if m.enter() {
		go func() {
			defer m.tasks.Done()
			task()
		}()
	}
}
