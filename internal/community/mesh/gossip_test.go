package mesh

import (
	"encoding/binary"
	"testing"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/witan/witan/internal/research/netsim"
)

// sendRPC replaces p's gossip stream to a neighbour with one that carries rpc.
func (p *toyPeer) sendRPC(to *toyPeer, rpc *pb.RPC) {
	s, err := p.host.NewStream(p.t.Context(), to.host.ID(), pubsub.GossipSubID_v12)
	must(p.t, err)
	wire, err := proto.Marshal(rpc)
	must(p.t, err)
	_, err = s.Write(append(binary.AppendUvarint(nil, uint64(len(wire))), wire...))
	must(p.t, err)
}

func TestANeighbourCannotNameAStrangerToDial(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		peers, stranger := newCommunity(t, net, 2, noProbes), newToyPeer(t, net, noProbes)
		rest()
		record, err := stranger.book.update(stranger.addrs())
		must(t, err)
		peers[1].sendRPC(peers[0], &pb.RPC{Control: &pb.ControlMessage{Prune: []*pb.ControlPrune{{
			TopicID: new(gossipTopic),
			Peers:   []*pb.PeerInfo{{PeerID: []byte(stranger.host.ID()), SignedPeerRecord: record}},
		}}}})
		time.Sleep(strangerGrace / 2)
		if peers[0].isConnected(stranger.host.ID()) {
			t.Fatal("it dialled an address that no member signed")
		}
	})
}

func TestPaddingInGossipIsChargedAndNotPassedOn(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		peers := newCommunity(t, net, 2, noProbes)
		for sent := 0; sent <= gossipBurst; sent += maxItem {
			msg := &pb.Message{Topic: new(gossipTopic), Data: message{Record, peers[1].item("padded")}.encode()}
			msg.ProtoReflect().SetUnknown(protowire.AppendBytes(protowire.AppendTag(nil, 99, protowire.BytesType), make([]byte, maxItem)))
			if peers[0].gossip.inspect(peers[1].host.ID(), &pubsub.RPC{RPC: pb.RPC{Publish: []*pb.Message{msg}}}) != nil {
				return
			}
			if size := proto.Size(msg); size > gossipOverhead {
				t.Fatalf("%d bytes would be passed on", size)
			}
		}
		t.Fatal("the padding was free")
	})
}
