// Package node wires one peer together: home, store, gate, community and tools.
// What its owner can do with it is in package owner.
//
// A node has three stages. Open gives one that answers calls and does nothing
// by itself. Wake starts its background work. Start joins it to the network.
package node

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/extern/trace"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/importing"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/peer/registry"
)

// Options adjust a node. The zero value suits a real peer that logs nothing.
type Options struct {
	// Now replaces the clock.
	Now func() time.Time
	// Log receives events. They never hold content.
	Log *slog.Logger
}

// Network says how a started node meets others.
type Network struct {
	// Listen holds multiaddrs. If it is empty the node listens where it did
	// last time, or else on a free loopback port.
	Listen []string
	// Announce holds the multiaddrs that others should dial, where those
	// differ: a forwarded port, or a DNS name.
	Announce []string
	// OrLoopback makes do with a free loopback port, for this run, if an address is taken or gone.
	OrLoopback bool
}

// Node is one peer. It is safe for concurrent use, and many can share a process.
type Node struct {
	// Sharing is held from comparing a source until its offers are signed, or two runs could offer rivals.
	Sharing sync.Mutex

	Home *home.Home
	Now  func() time.Time
	Log  *slog.Logger
	// Traces takes a span for each request.
	Traces *trace.Exporter

	// The parts are for package owner. Agents go through the methods in agents.go and request.go.
	Community  *member.Member
	Gate       *keeper.Gate
	Registry   *registry.Registry
	People     *people.Book
	Embeddings Embeddings
	Follower   *importing.Follower

	// What the parts ask for while they open.
	workers  []func(context.Context)
	starters []func(context.Context, Network) error
	closers  []func() error

	changes changes
	reader  model
	picker  model // of a task's tools
	erasing sync.Mutex
	clock   clock
	news    news

	mu      sync.Mutex
	stop    context.CancelFunc // set once awake
	working sync.WaitGroup
	started bool
	closed  bool
}

// Open wires a node over h, which it owns from then on, also if it fails. Use
// home.Open for a real peer and home.InMemory for a throwaway one.
func Open(h *home.Home, o Options) (*Node, error) {
	n := &Node{Home: h, Log: o.Log, clock: clock{system: o.Now, latest: h.LatestTime()}}
	if o.Now == nil {
		n.clock.system = time.Now
	}
	n.Now = n.clock.now
	if n.Log == nil {
		n.Log = slog.New(slog.DiscardHandler)
	}
	n.People = people.Open(h.Store, h.OwnerToken, n.Now)
	n.onClose(h.Close)
	for _, open := range n.parts() {
		if err := open(); err != nil {
			return nil, errors.Join(err, n.Close())
		}
	}
	return n, nil
}

// parts lists what a node is made of. Each may use those before it.
func (n *Node) parts() []func() error {
	return []func() error{
		n.openGate,
		n.openCommunity,
		n.openEmbeddings,
		n.openClock,
		n.openRegistry,
		n.finishErasure,
		n.openIndexes,
		n.openModels,
		n.openTraces,
		n.suspendAfterRestore,
	}
}

func (n *Node) openRegistry() (err error) {
	if n.Registry, err = registry.Open(n.Home, n.Gate, n.Now, n.Log); err == nil {
		n.onClose(n.Registry.Close)
		n.Follower = &importing.Follower{Store: n.Gate.As(decide.Owner), Jobs: n.Registry.Follows}
		n.onWake(n.Follower.Run)
	}
	return err
}

// onWake runs work from Wake until its context ends. Close waits for it.
func (n *Node) onWake(work func(context.Context)) { n.workers = append(n.workers, work) }

// onStart runs start in Start. Its context covers the starting only.
func (n *Node) onStart(start func(context.Context, Network) error) {
	n.starters = append(n.starters, start)
}

// onClose runs closer in Close, before those of earlier parts.
func (n *Node) onClose(closer func() error) { n.closers = append(n.closers, closer) }

// Wake starts the background work that needs no network. Calling it again
// does nothing.
func (n *Node) Wake() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.stop != nil || n.closed {
		return
	}
	var ctx context.Context
	ctx, n.stop = context.WithCancel(context.Background())
	for _, work := range n.workers {
		n.working.Go(func() { work(ctx) })
	}
}

// Start wakes the node and joins it to the network. Call it at most once.
func (n *Node) Start(ctx context.Context, network Network) error {
	for _, start := range n.starters {
		if err := start(ctx, network); err != nil {
			return err
		}
	}
	n.mu.Lock()
	n.started = true
	n.mu.Unlock()
	n.Wake()
	return nil
}

// Started reports whether the node is on the network.
func (n *Node) Started() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.started
}

// Close stops the node and releases its home. No call may be running.
// Closing again does nothing.
func (n *Node) Close() (err error) {
	n.mu.Lock()
	stop, closed := n.stop, n.closed
	n.closed, n.started = true, false
	n.mu.Unlock()
	if closed {
		return nil
	}
	if stop != nil {
		stop()
	}
	n.working.Wait()
	for _, closer := range slices.Backward(n.closers) {
		err = errors.Join(err, closer())
	}
	return err
}
