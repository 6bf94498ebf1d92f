package soak

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/libp2p/go-libp2p/core/control"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	ma "github.com/multiformats/go-multiaddr"

	"github.com/witan/witan/internal/community/mesh"
)

// A loopback is a real network that can be cut in two: connections across the cut are
// closed, and dials across it fail.
type loopback struct {
	apart atomic.Pointer[[]string] // the ids of the peers on one side
	conns sync.Map                 // of each network.Conn that was made
}

func newLoopback() *loopback {
	l := new(loopback)
	l.cut()
	return l
}

// options put the peer in seat i on the network, with QUIC and TCP taking turns.
func (l *loopback) options(i int, id string) mesh.Options {
	listen := []string{"/ip4/127.0.0.1/udp/0/quic-v1", "/ip4/127.0.0.1/tcp/0"}[i%2]
	return mesh.Options{Listen: []string{listen}, Gater: gater{l, id}}
}

// cut parts some peers from the others, and returns how many ends of connections that
// closed. With none, it heals the network.
func (l *loopback) cut(ids ...string) (closed int) {
	l.apart.Store(&ids)
	for made := range l.conns.Range {
		c := made.(network.Conn)
		if c.IsClosed() {
			l.conns.Delete(c)
		} else if !l.joins(c.LocalPeer().String(), c.RemotePeer()) {
			_ = c.Close()
			closed++
		}
	}
	return closed
}

func (l *loopback) joins(self string, other peer.ID) bool {
	apart := *l.apart.Load()
	return slices.Contains(apart, self) == slices.Contains(apart, other.String())
}

// A gater keeps one peer to its side of the cut.
type gater struct {
	*loopback
	self string
}

func (g gater) InterceptPeerDial(other peer.ID) bool { return g.joins(g.self, other) }

func (g gater) InterceptUpgraded(c network.Conn) (bool, control.DisconnectReason) {
	g.conns.Store(c, nil)
	return g.joins(g.self, c.RemotePeer()), 0
}

func (gater) InterceptAddrDial(peer.ID, ma.Multiaddr) bool                             { return true }
func (gater) InterceptAccept(network.ConnMultiaddrs) bool                              { return true }
func (gater) InterceptSecured(network.Direction, peer.ID, network.ConnMultiaddrs) bool { return true }
