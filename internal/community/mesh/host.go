package mesh

import (
	"crypto/ed25519"
	"fmt"
	"slices"
	"strings"

	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	rcmgr "github.com/libp2p/go-libp2p/p2p/host/resource-manager"
	"github.com/libp2p/go-libp2p/x/rate"
	ma "github.com/multiformats/go-multiaddr"
	manet "github.com/multiformats/go-multiaddr/net"

	"github.com/witan/witan/internal/tiers/kv"
)

// bound maps each listen address with port 0 to the one that it last got.
const bound kv.Table[string] = "mesh.ports"

var loopback = []string{"/ip4/127.0.0.1/udp/0/quic-v1", "/ip4/127.0.0.1/tcp/0"}

func newResourceManager() (network.ResourceManager, error) {
	conns := func(n rcmgr.LimitVal, memory rcmgr.LimitVal64) rcmgr.ResourceLimits {
		return rcmgr.ResourceLimits{
			Conns: n, ConnsInbound: n, ConnsOutbound: n, FD: n,
			Streams: 16 * n, StreamsInbound: 8 * n, StreamsOutbound: 8 * n,
			Memory: memory,
		}
	}
	ours := rcmgr.ResourceLimits{StreamsInbound: maxStreams}
	limits := rcmgr.PartialLimitConfig{
		System:          conns(maxConnections, 2<<30), // reserved for flow control, and seldom used
		Transient:       conns(maxPerAddress, 256<<20),
		ProtocolDefault: conns(maxConnections, 1<<30),
		PeerDefault:     conns(8, 64<<20),
		ProtocolPeer:    map[protocol.ID]rcmgr.ResourceLimits{syncProtocol: ours, joinProtocol: ours},
	}
	perAddress := rate.Limit{RPS: maxPerAddress / 8, Burst: maxPerAddress}
	return rcmgr.NewResourceManager(
		rcmgr.NewFixedLimiter(limits.Build(rcmgr.DefaultLimits.Scale(1<<30, maxConnections))),
		rcmgr.WithMetricsDisabled(),
		rcmgr.WithLimitPerSubnet(
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: 32, ConnCount: maxPerAddress}},
			[]rcmgr.ConnLimitPerSubnet{{PrefixLength: 56, ConnCount: maxPerAddress}},
		),
		rcmgr.WithConnRateLimiters(&rate.Limiter{SubnetRateLimiter: rate.SubnetLimiter{
			IPv4SubnetLimits: []rate.SubnetLimit{{PrefixLength: 32, Limit: perAddress}},
			IPv6SubnetLimits: []rate.SubnetLimit{{PrefixLength: 56, Limit: perAddress}},
		}}),
	)
}

func listen(h host.Host, space *kv.Space, wanted []string) error {
	if len(wanted) == 0 {
		wanted = loopback
	}
	addrs, err := parseAddrs(wanted)
	if err != nil {
		return err
	}
	net := h.Network()
	return space.Update(func(tx *kv.Tx) error {
		for _, addr := range addrs {
			key := kv.Key{addr.String()}
			if saved, ok := bound.Get(tx, key); ok {
				if last, err := ma.NewMultiaddr(saved); err == nil && net.Listen(last) == nil {
					continue
				}
			}
			before := net.ListenAddresses()
			if err := net.Listen(addr); err != nil {
				return fmt.Errorf("cannot listen on %s (choose another address, or port 0 for a free one): %w", addr, err)
			}
			for _, got := range net.ListenAddresses() {
				if !got.Equal(addr) && !ma.Contains(before, got) {
					bound.Put(tx, key, got.String())
				}
			}
		}
		return nil
	})
}

func parseAddrs(texts []string) ([]ma.Multiaddr, error) {
	if len(texts) > maxAddresses {
		return nil, fmt.Errorf("%d addresses are too many: a peer has at most %d", len(texts), maxAddresses)
	}
	addrs := make([]ma.Multiaddr, len(texts))
	for i, text := range texts {
		addr, err := ma.NewMultiaddr(text)
		if err != nil || !isDirect(addr) {
			return nil, fmt.Errorf("%q is not an address: write it as /ip4/192.0.2.7/tcp/7420 or /ip4/192.0.2.7/udp/7420/quic-v1", text)
		}
		addrs[i] = addr
	}
	return addrs, nil
}

// isDirect reports whether addr is a host with a TCP or QUIC port, and no more.
func isDirect(addr ma.Multiaddr) bool {
	var codes []int
	for _, part := range addr {
		codes = append(codes, part.Code())
	}
	return len(codes) > 1 &&
		slices.Contains([]int{ma.P_IP4, ma.P_IP6, ma.P_DNS, ma.P_DNS4, ma.P_DNS6}, codes[0]) &&
		(slices.Equal(codes[1:], []int{ma.P_TCP}) || slices.Equal(codes[1:], []int{ma.P_UDP, ma.P_QUIC_V1}))
}

// Dialable reports whether an invitation can name addr.
func Dialable(addr ma.Multiaddr) bool { return isDirect(addr) && !manet.IsIPUnspecified(addr) }

// Addrs returns the multiaddrs at which others can dial this peer.
func (m *Mesh) Addrs() (texts []string) {
	for _, addr := range m.addrs() {
		texts = append(texts, addr.String())
	}
	return texts
}

// LoopbackOnly reports whether no other machine can dial this peer.
func (m *Mesh) LoopbackOnly() bool {
	return !slices.ContainsFunc(m.addrs(), isRemote)
}

func (m *Mesh) addrs() []ma.Multiaddr {
	addrs := m.host.Addrs()
	if slices.ContainsFunc(addrs, isRemote) {
		addrs = slices.DeleteFunc(addrs, manet.IsIPLoopback)
	}
	slices.SortFunc(addrs, ma.Multiaddr.Compare)
	return addrs[:min(len(addrs), maxAddresses)]
}

func isRemote(addr ma.Multiaddr) bool { return !manet.IsIPLoopback(addr) }

// idPrefix is what libp2p puts before an Ed25519 key to make it a peer id.
const idPrefix = "\x00\x24\x08\x01\x12\x20"

func idOf(key ed25519.PublicKey) peer.ID { return peer.ID(idPrefix + string(key)) }

// keyOf returns nil for a peer whose key is not Ed25519.
func keyOf(id peer.ID) ed25519.PublicKey {
	if key, ok := strings.CutPrefix(string(id), idPrefix); ok && len(key) == ed25519.PublicKeySize {
		return ed25519.PublicKey(key)
	}
	return nil
}

func (m *Mesh) isMember(id peer.ID) bool {
	key := keyOf(id)
	return key != nil && m.replica.IsMember(key)
}
