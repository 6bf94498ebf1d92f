package lab

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/libp2p/go-libp2p"
	pubsub "github.com/libp2p/go-libp2p-pubsub"
	pb "github.com/libp2p/go-libp2p-pubsub/pb"
	"github.com/libp2p/go-libp2p/core/host"
	quic "github.com/libp2p/go-libp2p/p2p/transport/quic"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

var gossipSamples = flag.Int("verdicts", 1000, "the samples on each side of BenchmarkTargetGossip")

const (
	gossipPeers  = 32
	loopbackQUIC = "/ip4/127.0.0.1/udp/0/quic-v1"
	verdictBytes = 200
)

// BenchmarkTargetGossip times a deciding verdict, from before it is signed until
// all 32 peers have synced it and call the claim confirmed. It takes turns with
// bare gossipsub on the same connections, in which each peer syncs one write.
func BenchmarkTargetGossip(b *testing.B) {
	arrived := make(chan struct{}, gossipPeers)
	members := newDiskCommunity(b, arrived)
	bare := newBareGossip(b, members, arrived)
	claims := make([]string, *gossipSamples)
	for i := range claims {
		var err error
		claims[i], err = members[i%gossipPeers].Share(member.Draft{Text: fmt.Sprint("claim ", i)})
		must(b, err)
	}
	awaitAgreement(b, members)
	time.Sleep(5 * time.Second) // for both meshes to form, and the last catch-ups to end

	everywhere := func(send func() error) time.Duration {
		time.Sleep(5 * time.Millisecond) // for the duplicates of the last message
		began := time.Now()
		must(b, send())
		for range gossipPeers {
			select {
			case <-arrived:
			case <-time.After(time.Minute):
				b.Fatal("a peer never got the message")
			}
		}
		return time.Since(began)
	}
	var ours, theirs []time.Duration
	for i, claim := range claims {
		from := (i + 1) % gossipPeers
		theirs = append(theirs, everywhere(func() error {
			message := make([]byte, verdictBytes)
			_, _ = rand.Read(message) // it never fails
			return bare[from].Publish(b.Context(), message)
		}))
		ours = append(ours, everywhere(func() error {
			_, err := members[from].Accept(claim, simulated)
			return err
		}))
	}
	slices.Sort(ours)
	slices.Sort(theirs)
	for name, at := range map[string]int{"p50": len(ours) / 2, "p99": len(ours) * 99 / 100} {
		b.ReportMetric(ours[at].Seconds()*1000, name+"-ms")
		b.ReportMetric(theirs[at].Seconds()*1000, name+"-bare-ms")
		b.ReportMetric(float64(ours[at])/float64(theirs[at]), name+"-x-bare")
	}
	b.ReportMetric(0, "ns/op")
}

func onDisk(b *testing.B) *kv.DB {
	db, err := kv.Create(b.TempDir(), kv.Options{})
	must(b, err)
	b.Cleanup(func() { must(b, db.Close()) })
	return db
}

// newDiskCommunity's members need two accepts, and report each confirmation.
func newDiskCommunity(b *testing.B, confirmed chan<- struct{}) (members []*member.Member) {
	for i := range gossipPeers {
		_, key, _ := ed25519.GenerateKey(nil)
		m, err := member.Open(member.Config{DB: onDisk(b), Key: key, OnChange: func(changes []shared.Change) {
			for _, c := range changes {
				if c.To == quorum.Confirmed && c.From != c.To {
					confirmed <- struct{}{}
				}
			}
		}})
		must(b, err)
		b.Cleanup(func() { must(b, m.Close()) })
		must(b, m.Start(mesh.Options{Listen: []string{loopbackQUIC}}))
		if members = append(members, m); i == 0 {
			pair, err := quorum.Preset("pair")
			must(b, err)
			_, err = m.Create("bench", pair, member.Seat{})
			must(b, err)
			continue
		}
		invitation, err := members[0].Invite(member.InviteOptions{})
		must(b, err)
		_, err = m.Join(b.Context(), invitation.Text)
		must(b, err)
	}
	awaitAgreement(b, members)
	time.Sleep(35 * time.Second) // until they have hung up on the neighbours that they no longer need
	return members
}

func awaitAgreement(b *testing.B, members []*member.Member) {
	must(b, Until(b.Context(), "the members hold the same records", func() (bool, error) {
		digests := map[string]bool{}
		for _, m := range members {
			status, err := m.Status()
			if digests[status.Digest] = true; err != nil {
				return false, err
			}
		}
		return len(digests) == 1, nil
	}))
}

// newBareGossip connects hosts just as the members are connected. Gossipsub has
// its defaults, but signs and verifies nothing, and forwards before the write.
func newBareGossip(b *testing.B, members []*member.Member, written chan<- struct{}) (topics []*pubsub.Topic) {
	hosts := map[string]host.Host{}
	for _, m := range members {
		db := onDisk(b)
		h, err := libp2p.New(libp2p.Transport(quic.NewTransport), libp2p.ListenAddrStrings(loopbackQUIC), libp2p.DisableRelay(), libp2p.DisableMetrics())
		must(b, err)
		ps, err := pubsub.NewGossipSub(b.Context(), h, pubsub.WithNoAuthor(), pubsub.WithMessageIdFn(func(msg *pb.Message) string {
			id := sha256.Sum256(msg.Data)
			return string(id[:])
		}))
		must(b, err)
		topic, err := ps.Join("bare")
		must(b, err)
		sub, err := topic.Subscribe()
		must(b, err)
		ended := make(chan error)
		go func() { ended <- writeEach(b, sub, db.Space(kv.Shared), written) }()
		b.Cleanup(func() { must(b, errors.Join(<-ended, h.Close())) })
		hosts[m.ID()], topics = h, append(topics, topic)
	}
	for _, m := range members {
		for _, key := range m.Mesh().Connected() {
			must(b, hosts[m.ID()].Connect(b.Context(), *host.InfoFromHost(hosts[endorse.Key(key).String()])))
		}
	}
	return topics
}

func writeEach(b *testing.B, sub *pubsub.Subscription, space *kv.Space, written chan<- struct{}) error {
	for {
		msg, ended := sub.Next(b.Context())
		if ended != nil {
			return nil
		}
		err := space.Update(func(tx *kv.Tx) error {
			tx.Set([]byte("m"+msg.ID), msg.Data)
			return nil
		})
		if err != nil {
			return err
		}
		written <- struct{}{}
	}
}
