package netsim

import (
	"fmt"
	"net"
	"net/netip"
	"slices"

	"github.com/libp2p/go-libp2p/p2p/transport/quicreuse"
	"github.com/marcopolo/simnet"
)

// Machine is one host on a Network, whose lock guards its fields.
type Machine struct {
	net       *Network
	ip        netip.Addr
	unplugged bool
	only      []*Machine
}

// Add returns a new machine with an address of its own.
func (n *Network) Add() *Machine {
	m := &Machine{net: n}
	m.Move()
	return m
}

// Move gives the machine a new address. Its open sockets fall silent.
func (m *Machine) Move() {
	m.net.locked(func() {
		m.net.lastIP = m.net.lastIP.Next()
		m.ip = m.net.lastIP
	})
}

// SetUnplugged drops all of the machine's packets, or stops doing so. A peer
// that closes while unplugged says no goodbye, as if it were killed.
func (m *Machine) SetUnplugged(on bool) { m.net.locked(func() { m.unplugged = on }) }

// Isolate lets the machine reach only these others, as a laptop behind a
// firewall reaches only a hub. With none, it reaches all again.
func (m *Machine) Isolate(only ...*Machine) { m.net.locked(func() { m.only = only }) }

func (m *Machine) reaches(other *Machine) bool {
	return !m.unplugged && m.net.side[m] == m.net.side[other] && (len(m.only) == 0 || slices.Contains(m.only, other))
}

func (m *Machine) address() (ip netip.Addr) {
	m.net.locked(func() { ip = m.ip })
	return ip
}

// Listen returns the multiaddrs for a libp2p host on the machine.
func (m *Machine) Listen() []string {
	return []string{fmt.Sprintf("/ip4/%s/udp/0/quic-v1", m.address())}
}

// Sockets makes a libp2p host speak QUIC from the machine.
func (m *Machine) Sockets() []quicreuse.Option {
	return []quicreuse.Option{
		quicreuse.OverrideListenUDP(m.listenUDP),
		quicreuse.OverrideSourceIPSelector(func() (quicreuse.SourceIPSelector, error) { return route{m}, nil }),
	}
}

type route struct{ machine *Machine }

func (r route) PreferredSourceIPForDestination(*net.UDPAddr) (net.IP, error) {
	return r.machine.address().AsSlice(), nil
}

func (m *Machine) listenUDP(_ string, wanted *net.UDPAddr) (net.PacketConn, error) {
	n := m.net
	n.mu.Lock()
	defer n.mu.Unlock()
	port := uint16(wanted.Port)
	if port == 0 {
		n.lastPort++
		port = n.lastPort
	}
	addr := netip.AddrPortFrom(m.ip, port)
	if n.sockets[addr] != nil {
		return nil, fmt.Errorf("%s is in use", addr)
	}
	s := &socket{
		SimConn:  simnet.NewBlockingSimConn(net.UDPAddrFromAddrPort(addr)),
		machine:  m,
		addr:     addr,
		arriving: make(chan timedPacket, inFlight),
		closed:   make(chan struct{}),
	}
	s.SetUpPacketReceiver(s)
	n.sockets[addr] = s
	go s.deliver()
	return s, nil
}
