package mesh

import (
	"context"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/event"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/network"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
	"github.com/libp2p/go-libp2p/p2p/host/eventbus"
)

// membersOnly is the host as gossipsub sees it: one with streams to neighbours
// and nobody else. Gossipsub's own peer filter is not enough, because a
// filtered peer that subscribes is still sent what is flood-published.
type membersOnly struct {
	host.Host
	mesh    *Mesh
	bus     event.Bus
	emitter event.Emitter
}

func newMembersOnly(m *Mesh) (*membersOnly, error) {
	bus := eventbus.NewBus()
	emitter, err := bus.Emitter(new(event.EvtPeerProtocolsUpdated))
	return &membersOnly{Host: m.host, mesh: m, bus: bus, emitter: emitter}, err
}

// EventBus tells of no peer until include does.
func (h *membersOnly) EventBus() event.Bus { return h.bus }

// include starts gossip with a neighbour that takes this peer for a member. It
// is harmless to repeat, and mends a broken stream.
func (h *membersOnly) include(id peer.ID) {
	_ = h.emitter.Emit(event.EvtPeerProtocolsUpdated{Peer: id, Added: pubsub.GossipSubDefaultProtocols})
}

func (h *membersOnly) NewStream(ctx context.Context, id peer.ID, protocols ...protocol.ID) (network.Stream, error) {
	s, err := h.Host.NewStream(network.WithNoDial(ctx, "only tend and Join dial"), id, protocols...)
	// Checked afterwards: a member that is cut off later loses this connection.
	if err == nil && h.mesh.findNeighbour(id) == nil {
		_ = s.Reset()
		return nil, errStranger
	}
	return s, err
}

func (h *membersOnly) SetStreamHandler(p protocol.ID, handle network.StreamHandler) {
	h.Host.SetStreamHandler(p, func(s network.Stream) {
		if h.mesh.findNeighbour(s.Conn().RemotePeer()) == nil {
			_ = s.Reset()
			return
		}
		handle(s)
	})
}
