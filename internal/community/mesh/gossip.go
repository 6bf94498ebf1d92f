package mesh

import (
	"context"
	"crypto/sha256"
	"errors"
	"math"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"github.com/libp2p/go-libp2p/core/peer"
)

// gossip sends and receives items through gossipsub.
type gossip struct {
	*membersOnly
	topic  *pubsub.Topic
	outbox chan message
	inbox  chan arrival
}

// arrival is a message that waits for the Replica's outcome.
type arrival struct {
	message
	outcome chan Outcome
}

func newGossip(m *Mesh) (*gossip, error) {
	host, err := newMembersOnly(m)
	if err != nil {
		return nil, err
	}
	g := &gossip{membersOnly: host, outbox: make(chan message, gossipQueue), inbox: make(chan arrival, gossipBatch)}
	ps, err := pubsub.NewGossipSub(m.ctx, host,
		// Items carry their own signatures.
		pubsub.WithMessageSignaturePolicy(pubsub.StrictNoSign),
		pubsub.WithNoAuthor(),
		pubsub.WithMessageIdFn(messageID),
		pubsub.WithMaxMessageSize(maxFrame),
		pubsub.WithPeerOutboundQueueSize(gossipQueue),
		pubsub.WithValidateQueueSize(gossipQueue),
		pubsub.WithValidateThrottle(gossipQueue),
		pubsub.WithValidateWorkers(1), // it only hands messages to validate
		pubsub.WithGossipSubParams(routing()),
		pubsub.WithFloodPublish(true), // so that nothing waits for a mesh to form
		pubsub.WithPeerScore(scoring()),
		pubsub.WithSubscriptionFilter(pubsub.NewAllowlistSubscriptionFilter(gossipTopic)),
		pubsub.WithAppSpecificRpcInspector(g.inspect),
		pubsub.WithRawTracer(lossTracer{m}),
		pubsub.WithLogger(quiet),
		pubsub.WithRPCLogger(quiet),
	)
	if err != nil {
		return nil, err
	}
	if err := ps.RegisterTopicValidator(gossipTopic, g.validate, pubsub.WithValidatorConcurrency(gossipQueue)); err != nil {
		return nil, err
	}
	if g.topic, err = ps.Join(gossipTopic); err != nil {
		return nil, err
	}
	_, err = g.topic.Relay() // validate stores, so there is nothing to deliver
	return g, err
}

// messageID covers the signature and the content, so that a spoiled copy cannot
// pass for one already seen.
func messageID(msg *pb.Message) string {
	hash := sha256.Sum256(msg.Data)
	return string(hash[:])
}

func routing() pubsub.GossipSubParams {
	p := pubsub.DefaultGossipSubParams()
	p.HeartbeatInterval = 500 * time.Millisecond
	// Every neighbour outside the mesh is told of every message: a laptop may
	// have no other neighbour than this hub. In return the mesh can be thinner.
	p.GossipFactor = 1
	p.HistoryGossip, p.HistoryLength = 2, 10
	p.D, p.Dlo, p.Dhi, p.Dscore, p.Dout = 4, 3, 8, 2, 1
	return p
}

// scoring favours neighbours that are first with news, and stops listening to
// one after four invalid messages, for about ten minutes. Silence is not
// punished, since a community can be quiet for days; nor is sharing an address.
func scoring() (*pubsub.PeerScoreParams, *pubsub.PeerScoreThresholds) {
	params := &pubsub.PeerScoreParams{
		Topics: map[string]*pubsub.TopicScoreParams{gossipTopic: {
			TopicWeight:                    1,
			TimeInMeshWeight:               0.1,
			TimeInMeshQuantum:              time.Minute,
			TimeInMeshCap:                  50,
			FirstMessageDeliveriesWeight:   0.1,
			FirstMessageDeliveriesDecay:    pubsub.ScoreParameterDecay(10 * time.Minute),
			FirstMessageDeliveriesCap:      100,
			InvalidMessageDeliveriesWeight: -10,
			InvalidMessageDeliveriesDecay:  pubsub.ScoreParameterDecay(time.Hour),
		}},
		AppSpecificScore:          func(peer.ID) float64 { return 0 },
		BehaviourPenaltyWeight:    -1,
		BehaviourPenaltyThreshold: 20, // a lossy link breaks a few promises honestly
		BehaviourPenaltyDecay:     pubsub.ScoreParameterDecay(time.Minute),
		DecayInterval:             pubsub.DefaultDecayInterval,
		DecayToZero:               pubsub.DefaultDecayToZero,
		RetainScore:               time.Hour,
	}
	return params, &pubsub.PeerScoreThresholds{
		GossipThreshold:             -30,
		PublishThreshold:            -60,
		GraylistThreshold:           -100,
		OpportunisticGraftThreshold: 1,
		// Out of reach. At gossipsub's own 0, any neighbour could name strangers for this peer to dial.
		AcceptPXThreshold: math.MaxFloat64,
	}
}

var (
	errFlood   = errors.New("gossip is over its rate")
	subscribed = []*pb.RPC_SubOpts{{Subscribe: new(true), Topicid: new(gossipTopic)}}
)

// inspect sees each RPC before gossipsub does.
func (g *gossip) inspect(from peer.ID, rpc *pubsub.RPC) error {
	n := g.mesh.findNeighbour(from)
	if n == nil {
		return errStranger
	}
	cost := 0
	for _, msg := range rpc.Publish {
		// Gossipsub would keep and forward fields that it does not know, however large.
		padding := msg.ProtoReflect()
		cost += len(msg.Data) + len(padding.GetUnknown()) + gossipOverhead
		padding.SetUnknown(nil)
	}
	if !n.gossip.AllowN(time.Now(), cost) {
		n.wake.Raise()
		return errFlood
	}
	if len(rpc.Subscriptions) > 0 {
		n.hurry() // gossip starts now, and missed whatever came since the last catch-up
	}
	// Gossipsub forgets a subscription when an old connection closes, even if it
	// came on the new one. Every neighbour subscribes, so say so again.
	rpc.Subscriptions = subscribed
	return nil
}

// validate passes a message on only once it is stored here.
func (g *gossip) validate(ctx context.Context, from peer.ID, msg *pubsub.Message) pubsub.ValidationResult {
	if from == g.ID() {
		return pubsub.ValidationAccept
	}
	parsed, err := parseMessage(msg.Data)
	if err != nil {
		g.mesh.count.invalid.Add(1)
		return pubsub.ValidationReject
	}
	switch g.submit(ctx, parsed) {
	case Stored:
		return pubsub.ValidationAccept
	case Invalid:
		return pubsub.ValidationReject
	case Early:
		// Gossipsub now counts it as seen, so only catch-up can bring it again.
		if n := g.mesh.findNeighbour(from); n != nil {
			n.wake.Raise()
		}
	}
	return pubsub.ValidationIgnore
}

func (g *gossip) submit(ctx context.Context, msg message) Outcome {
	a := arrival{msg, make(chan Outcome, 1)}
	select {
	case g.inbox <- a:
	case <-ctx.Done():
	}
	select {
	case outcome := <-a.outcome:
		return outcome
	case <-ctx.Done():
		return Ignored
	}
}

// receive stores whatever has arrived, together. A lone message waits for
// nothing, and a burst shares its verification and its write.
func (g *gossip) receive() {
	for {
		select {
		case a := <-g.inbox:
			byKind := map[Kind][]arrival{a.kind: {a}}
			for range len(g.inbox) {
				a := <-g.inbox
				byKind[a.kind] = append(byKind[a.kind], a)
			}
			for _, kind := range setKinds {
				if batch := byKind[kind]; batch != nil {
					g.store(kind, batch)
				}
			}
		case <-g.mesh.ctx.Done():
			return
		}
	}
}

func (g *gossip) store(kind Kind, batch []arrival) {
	items := make([]Item, len(batch))
	for i, a := range batch {
		items[i] = a.item
	}
	outcomes, err := g.mesh.receive(kind, items)
	if err != nil {
		outcomes = make([]Outcome, len(batch))
	}
	if kind == Record {
		g.mesh.count.gossiped.Add(count(outcomes, Stored))
	}
	for i, a := range batch {
		a.outcome <- outcomes[i]
	}
}

func (g *gossip) send() {
	for {
		select {
		case msg := <-g.outbox:
			if msg.kind == Roster {
				g.mesh.rosterChanged()
			}
			if err := g.topic.Publish(g.mesh.ctx, msg.encode()); err != nil {
				g.mesh.hurryAll()
			}
		case <-g.mesh.ctx.Done():
			return
		}
	}
}
