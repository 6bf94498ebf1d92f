package mesh

import (
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/protocol"
)

// lossTracer starts a catch-up whenever gossipsub drops from a full queue.
type lossTracer struct{ mesh *Mesh }

func (t lossTracer) DropRPC(_ *pubsub.RPC, to peer.ID) { t.hurry(to) }

func (t lossTracer) RejectMessage(msg *pubsub.Message, reason string) {
	if reason == pubsub.RejectValidationQueueFull || reason == pubsub.RejectValidationThrottled {
		t.hurry(msg.ReceivedFrom)
	}
}

func (t lossTracer) hurry(id peer.ID) {
	if n := t.mesh.findNeighbour(id); n != nil {
		n.hurry()
	}
}

func (lossTracer) OnNewOutboundStream(peer.ID, protocol.ID) {}
func (lossTracer) OnClosedOutboundStream(peer.ID)           {}
func (lossTracer) Join(string)                              {}
func (lossTracer) Leave(string)                             {}
func (lossTracer) Graft(peer.ID, string)                    {}
func (lossTracer) Prune(peer.ID, string)                    {}
func (lossTracer) ValidateMessage(*pubsub.Message)          {}
func (lossTracer) DeliverMessage(*pubsub.Message)           {}
func (lossTracer) DuplicateMessage(*pubsub.Message)         {}
func (lossTracer) UndeliverableMessage(*pubsub.Message)     {}
func (lossTracer) ThrottlePeer(peer.ID)                     {}
func (lossTracer) RecvRPC(*pubsub.RPC)                      {}
func (lossTracer) SendRPC(*pubsub.RPC, peer.ID)             {}

func (lossTracer) SendRPCCompleted(*pubsub.RPC, peer.ID, time.Duration) {}
