// Package netsim is an IP network in memory, with delay, loss, partitions and
// firewalls. Real QUIC runs over it, and no packet touches a socket. It works in
// real time and in the virtual time of testing/synctest.
package netsim

import (
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/marcopolo/simnet"
)

// inFlight is how many packets can be on their way to one socket. More are lost.
const inFlight = 4096

// Network joins machines. It is safe for concurrent use.
type Network struct {
	mu       sync.Mutex
	rng      *rand.Rand
	delay    time.Duration
	loss     float64
	side     map[*Machine]int
	sockets  map[netip.AddrPort]*socket
	lastIP   netip.Addr
	lastPort uint16
}

// New returns a perfect network. The seed decides which packets it later loses.
func New(seed uint64) *Network {
	return &Network{
		rng:      rand.New(rand.NewPCG(seed, 0)),
		sockets:  map[netip.AddrPort]*socket{},
		lastIP:   netip.MustParseAddr("198.18.0.0"), // set aside for benchmarks
		lastPort: 1024,
	}
}

// SetDelay sets the time that a packet takes, one way.
func (n *Network) SetDelay(d time.Duration) { n.locked(func() { n.delay = d }) }

// SetLoss sets the chance that a packet is lost.
func (n *Network) SetLoss(p float64) { n.locked(func() { n.loss = p }) }

// Partition silently drops every packet between two groups. The machines that
// it does not name are one more group, so with no groups it heals the network.
func (n *Network) Partition(groups ...[]*Machine) {
	side := map[*Machine]int{}
	for i, group := range groups {
		for _, m := range group {
			side[m] = i + 1
		}
	}
	n.locked(func() { n.side = side })
}

func (n *Network) locked(f func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	f()
}

// socket is one UDP port. It is the receiver of what its own conn sends.
type socket struct {
	*simnet.SimConn
	machine  *Machine
	addr     netip.AddrPort
	arriving chan timedPacket
	closed   chan struct{}
}

type timedPacket struct {
	*simnet.Packet
	due time.Time
}

func (s *socket) RecvPacket(p *simnet.Packet) {
	n := s.machine.net
	n.mu.Lock()
	defer n.mu.Unlock()
	dest := p.To.(*net.UDPAddr).AddrPort()
	dest = netip.AddrPortFrom(dest.Addr().Unmap(), dest.Port())
	to := n.sockets[dest]
	if to == nil || !s.reaches(to) || !to.reaches(s) || n.rng.Float64() < n.loss {
		return
	}
	select {
	case to.arriving <- timedPacket{p, time.Now().Add(n.delay)}:
	default:
	}
}

func (s *socket) reaches(other *socket) bool {
	return s.machine.ip == s.addr.Addr() && s.machine.reaches(other.machine)
}

func (s *socket) deliver() {
	for {
		select {
		case p := <-s.arriving:
			time.Sleep(time.Until(p.due))
			s.SimConn.RecvPacket(p.Packet)
		case <-s.closed:
			return
		}
	}
}

func (s *socket) Close() error {
	n := s.machine.net
	n.locked(func() {
		if n.sockets[s.addr] == s {
			delete(n.sockets, s.addr)
			close(s.closed)
		}
	})
	return s.SimConn.Close()
}
