package mesh

import (
	"context"
	"slices"
	"time"

	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
)

// tend keeps this peer connected to enough members, and to nobody else.
func (m *Mesh) tend() {
	ticker := time.NewTicker(tendInterval)
	defer ticker.Stop()
	for {
		poked := m.poke.Next()
		m.cutOff()
		for _, id := range m.host.Network().Peers() {
			if m.neighbour(id) == nil {
				m.noteStranger(id)
			}
		}
		m.expelStrangers()
		if m.isMember(m.host.ID()) {
			m.announce()
			m.chooseNeighbours()
		}
		select {
		case <-ticker.C:
		case <-poked:
		case <-m.ctx.Done():
			return
		}
	}
}

func (m *Mesh) connected(c network.Conn) {
	id := c.RemotePeer()
	// A peer that was killed, or changed networks, leaves a connection that
	// swallows everything until it times out.
	for _, old := range m.host.Network().ConnsToPeer(id) {
		if c.Stat().Opened.Sub(old.Stat().Opened) > sameMoment {
			_ = old.Close()
		}
	}
	if n := m.findNeighbour(id); n != nil {
		n.wake.Raise()
	}
	m.poke.Raise()
}

func (m *Mesh) rosterChanged() {
	m.cutOff()
	m.poke.Raise()
}

// cutOff ends all traffic with those that are no longer neighbours.
func (m *Mesh) cutOff() {
	// In this order, or a peer that joins between the two would take itself for removed.
	neighbours := m.listNeighbours()
	removed := !m.isMember(m.host.ID())
	for _, n := range neighbours {
		if removed || !m.isMember(n.id) {
			m.forget(n)
			_ = m.host.Network().ClosePeer(n.id)
		} else if !m.isConnected(n.id) {
			m.forget(n)
		}
	}
}

// announce tells the members when this peer's addresses have changed.
func (m *Mesh) announce() {
	record, err := m.book.update(m.addrs())
	if err != nil {
		m.log.Error("cannot record this peer's addresses", "error", err)
	} else if record != nil {
		m.Publish(address, Item{Signed: record})
	}
}

// chooseNeighbours walks the members in this peer's own fixed, random order,
// and connects to the first that answer. Since it never gives up on those that
// it prefers, the halves of a partition find each other again.
func (m *Mesh) chooseNeighbours() {
	contacts := m.book.members()
	connected, hoped := 0, 0
	for _, c := range contacts {
		switch {
		case m.isConnected(c.id):
			if connected++; connected > wantedNeighbours {
				m.hangUp(c.id)
			}
		case connected+hoped < wantedNeighbours:
			m.dial(c)
			if c.failures == 0 {
				hoped++
			}
		}
	}
	if connected == 0 {
		// Among a thousand laptops, go straight to the hub that answered before.
		known := slices.DeleteFunc(contacts, func(c contact) bool { return !c.Reached })
		for _, c := range known[:min(len(known), wantedNeighbours)] {
			m.dial(c)
		}
	}
}

// hangUp closes the connections to id that this peer dialled, once they have
// had time to be of use.
func (m *Mesh) hangUp(id peer.ID) {
	for _, c := range m.host.Network().ConnsToPeer(id) {
		if stat := c.Stat(); stat.Direction == network.DirOutbound && time.Since(stat.Opened) > spareGrace && len(m.turn) == 0 {
			_ = c.Close()
		}
	}
}

func (m *Mesh) dial(c contact) {
	if !m.book.beginDial(c.id) {
		return
	}
	m.spawn(func() {
		err := m.connect(m.ctx, peer.AddrInfo{ID: c.id, Addrs: c.addrs})
		if err != nil {
			m.log.Debug("cannot reach a member", "peer", c.id, "error", err)
		}
		if err := m.book.endDial(c, err == nil); err != nil {
			m.log.Error("cannot record a member's addresses", "error", err)
		}
		m.poke.Raise()
	})
}

func (m *Mesh) connect(ctx context.Context, to peer.AddrInfo) error {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	m.host.Peerstore().ClearAddrs(to.ID) // dial only what was signed or invited
	// The address book has its own backoff. network.WithForceDirectDial would also
	// skip libp2p's, but such a dial panics if the host closes at the wrong moment.
	m.host.Network().(*swarm.Swarm).Backoff().Clear(to.ID)
	return m.host.Connect(ctx, to)
}
