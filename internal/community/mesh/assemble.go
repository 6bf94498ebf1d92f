package mesh

import (
	"context"
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/sec"
	basichost "github.com/libp2p/go-libp2p/p2p/host/basic"
	"github.com/libp2p/go-libp2p/p2p/host/eventbus"
	"github.com/libp2p/go-libp2p/p2p/host/peerstore/pstoremem"
	"github.com/libp2p/go-libp2p/p2p/muxer/yamux"
	"github.com/libp2p/go-libp2p/p2p/net/swarm"
	"github.com/libp2p/go-libp2p/p2p/net/upgrader"
	"github.com/libp2p/go-libp2p/p2p/security/noise"
	libp2ptls "github.com/libp2p/go-libp2p/p2p/security/tls"
	libp2pquic "github.com/libp2p/go-libp2p/p2p/transport/quic"
	"github.com/libp2p/go-libp2p/p2p/transport/quicreuse"
	"github.com/libp2p/go-libp2p/p2p/transport/tcp"
	ma "github.com/multiformats/go-multiaddr"
	"github.com/quic-go/quic-go"
)

// assembled is a host that is put together from libp2p's parts. libp2p.New would do that,
// but it links WebRTC, WebSockets and a dependency injector, which every command then loads.
type assembled struct {
	host.Host
	close func() error
}

func (h assembled) Close() error { return h.close() }

// newHost returns a host that listens nowhere yet. It has no relay, port
// mapping or discovery, so it contacts only whom it is told to.
func newHost(key ed25519.PrivateKey, o Options) (host.Host, error) {
	identity, err := crypto.UnmarshalEd25519PrivateKey(key)
	if err != nil {
		return nil, fmt.Errorf("the peer's key: %w", err)
	}
	announced, err := parseAddrs(o.Announce)
	if err != nil {
		return nil, err
	}
	h, conns, err := newBareHost(key, identity, announced, o)
	if err != nil {
		return nil, err
	}
	sockets, err := newSockets(key, conns.ResourceManager(), o.Sockets)
	if err != nil {
		return nil, errors.Join(err, h.Close())
	}
	whole := assembled{h, sync.OnceValue(func() error { return errors.Join(h.Close(), sockets.Close()) })}
	if err := addTransports(conns, identity, sockets, o); err != nil {
		return nil, errors.Join(err, whole.Close())
	}
	return whole, nil
}

// newBareHost returns a host without transports. Closing it closes the swarm and its parts.
func newBareHost(key ed25519.PrivateKey, identity crypto.PrivKey, announced []ma.Multiaddr, o Options) (host.Host, *swarm.Swarm, error) {
	id, events := idOf(key.Public().(ed25519.PublicKey)), eventbus.NewBus()
	peers, err := pstoremem.NewPeerstore()
	if err != nil {
		return nil, nil, err
	}
	if err := errors.Join(peers.AddPrivKey(id, identity), peers.AddPubKey(id, identity.GetPublic())); err != nil {
		return nil, nil, errors.Join(err, peers.Close())
	}
	resources, err := newResourceManager()
	if err != nil {
		return nil, nil, errors.Join(err, peers.Close())
	}
	conns, err := swarm.NewSwarm(id, peers, events, swarm.WithResourceManager(resources), swarm.WithConnectionGater(o.Gater),
		// Sleeping laptops would look like a network that drops UDP or IPv6.
		swarm.WithUDPBlackHoleSuccessCounter(nil), swarm.WithIPv6BlackHoleSuccessCounter(nil))
	if err != nil {
		return nil, nil, errors.Join(err, resources.Close(), peers.Close())
	}
	// There is no connection manager, since tend chooses whom to keep.
	h, err := basichost.NewHost(conns, &basichost.HostOpts{EventBus: events, UserAgent: "witan", AddrsFactory: func(listening []ma.Multiaddr) []ma.Multiaddr {
		if len(announced) > 0 {
			return slices.Clone(announced)
		}
		return listening
	}})
	if err != nil {
		return nil, nil, errors.Join(err, conns.Close(), resources.Close(), peers.Close())
	}
	h.Start()
	return h, conns, nil
}

// newSockets returns what holds QUIC's UDP sockets.
func newSockets(key ed25519.PrivateKey, resources network.ResourceManager, simulated []quicreuse.Option) (*quicreuse.ConnManager, error) {
	// With libp2p's labels a peer has the same keys after a restart or an upgrade, and can reset its earlier connections.
	reset, err1 := hkdf.Key(sha256.New, key, nil, "libp2p quic stateless reset key", len(quic.StatelessResetKey{}))
	token, err2 := hkdf.Key(sha256.New, key, nil, "libp2p quic token generator key", len(quic.TokenGeneratorKey{}))
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	// A caller counts against the limits from before its handshake, which is the costly part.
	admit := func(ctx context.Context, caller *quic.ClientInfo) (context.Context, error) {
		from, _ := quicreuse.ToQuicMultiaddr(caller.RemoteAddr, quic.Version1) // the limits judge a nil address too
		scope, err := resources.OpenConnection(network.DirInbound, false, from)
		if err != nil {
			return ctx, err
		}
		context.AfterFunc(ctx, scope.Done)
		return network.WithConnManagementScope(ctx, scope), nil
	}
	return quicreuse.NewConnManager(quic.StatelessResetKey(reset), quic.TokenGeneratorKey(token), append([]quicreuse.Option{
		quicreuse.ConnContext(admit), quicreuse.VerifySourceAddress(resources.VerifySourceAddress),
	}, simulated...)...)
}

func addTransports(conns *swarm.Swarm, identity crypto.PrivKey, sockets *quicreuse.ConnManager, o Options) error {
	resources := conns.ResourceManager()
	overUDP, err := libp2pquic.NewTransport(identity, sockets, nil, o.Gater, resources)
	if err != nil {
		return err
	}
	if err := conns.AddTransport(overUDP); err != nil || o.Sockets != nil {
		return err
	}
	muxers := []upgrader.StreamMuxer{{ID: yamux.ID, Muxer: yamux.DefaultTransport}}
	withTLS, err1 := libp2ptls.New(libp2ptls.ID, identity, muxers)
	withNoise, err2 := noise.New(noise.ID, identity, muxers)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	secure, err := upgrader.New([]sec.SecureTransport{withTLS, withNoise}, muxers, nil, resources, o.Gater)
	if err != nil {
		return err
	}
	// With port reuse, two peers could bind one port and neither be told.
	overTCP, err := tcp.NewTCPTransport(secure, resources, nil, tcp.DisableReuseport())
	if err != nil {
		return err
	}
	return conns.AddTransport(overTCP)
}
