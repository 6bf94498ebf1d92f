package mesh

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	pubsub "github.com/libp2p/go-libp2p-pubsub"
	"github.com/libp2p/go-libp2p/core/host"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/record"

	"github.com/witan/witan/internal/community/rangeset"
	"github.com/witan/witan/internal/research/netsim"
)

func (p *toyPeer) info() peer.AddrInfo { return peer.AddrInfo{ID: p.host.ID(), Addrs: p.addrs()} }

// bareHost is a libp2p host with p's key, and none of the mesh's manners.
func (p *toyPeer) bareHost(to *toyPeer) host.Host {
	must(p.t, p.Close())
	h, err := newHost(p.key, Options{Sockets: p.machine.Sockets()})
	must(p.t, err)
	p.t.Cleanup(func() { _ = h.Close() })
	must(p.t, h.Connect(p.t.Context(), to.info()))
	return h
}

func TestAStrangerGetsNothingFromGossip(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		member := newCommunity(t, net, 2, noProbes)[0]
		h := newToyPeer(t, net, noProbes).bareHost(member)
		ps, err := pubsub.NewGossipSub(t.Context(), h, pubsub.WithNoAuthor(), pubsub.WithMessageIdFn(messageID), pubsub.WithLogger(quiet))
		must(t, err)
		topic, err := ps.Join(gossipTopic)
		must(t, err)
		sub, err := topic.Subscribe()
		must(t, err)
		member.gossip.include(h.ID()) // as gossipsub does for whoever is connected when it starts
		time.Sleep(3 * time.Second)

		member.say(Record, member.offer("for members"))
		ctx, cancel := context.WithTimeout(t.Context(), 3*time.Second)
		defer cancel()
		if msg, err := sub.Next(ctx); err == nil {
			t.Fatalf("the stranger heard %q", msg.Data)
		}
		for _, s := range h.Network().ConnsToPeer(member.host.ID())[0].GetStreams() {
			t.Errorf("a stream of %s is open, %s", s.Protocol(), s.Stat().Direction)
		}
		within(t, strangerGrace, "the stranger is expelled", func() bool { return !member.isConnected(h.ID()) })
	})
}

func TestAStrangerGetsNothingFromCatchUp(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		member := newCommunity(t, net, 1, noProbes)[0]
		member.say(Record, member.offer("for members"))
		stranger := newToyPeer(t, net, noProbes)
		must(t, stranger.connect(t.Context(), member.info()))
		everything := rangeset.AppendRanges([]byte{byte(Record)}, rangeset.Range{})
		for attempt := range strangerAttempts + 1 {
			var heard []frameType
			_ = stranger.converse(t.Context(), member.host.ID(), syncProtocol, func(s *stream) error {
				_ = s.write(frameHello, hello{community: "toy"}.encode())
				_ = s.write(frameItems, appendItems(nil, member.item("a record, and no credential")))
				_ = s.write(frameFetch, everything)
				for {
					got, body, err := s.read()
					if err != nil {
						return err
					}
					if heard = append(heard, got); got != frameRefusal && len(body) > 0 {
						t.Errorf("the stranger was sent %q", body)
					}
				}
			})
			if answered := len(heard) > 0; answered != (attempt < strangerAttempts) {
				t.Errorf("attempt %d got frames %v", attempt, heard)
			}
		}
		if member.toy.size() != 1 {
			t.Error("the stranger's record was stored")
		}
	})
}

func TestAnotherCommunityIsRefusedEvenWithTheSameKeys(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		peers := newCommunity(t, net, 2, noProbes)
		peers[1].toy.mu.Lock()
		peers[1].toy.community = "other"
		peers[1].toy.mu.Unlock()
		if err := peers[1].CatchUp(t.Context()); !errors.Is(err, errRejected) {
			t.Fatal(err)
		}
	})
}

func TestANewcomerIsLetInByAMemberThatSlept(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		peers := newCommunity(t, net, 2, noProbes)
		steward, sleeper := peers[0], peers[1]
		sleeper.kill()
		sleeper.keep(Record, sleeper.item("known only to the sleeper"))
		newcomer := newToyPeer(t, net, noProbes)
		must(t, newcomer.join(steward.invitation()))
		steward.kill()
		sleeper.start()
		within(t, patience, "they meet", allHold(1, newcomer))
	})
}

func TestARemovedMemberIsCutOffAndToldSo(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		peers := newCommunity(t, net, 3, noProbes)
		rest()
		steward, removed := peers[0], peers[2]
		peers[1].keep(Roster, removed.removal()) // or it might pass the offer on before it hears
		peers[1].rosterChanged()
		steward.say(Roster, removed.removal())
		steward.say(Record, steward.offer("just after the removal"))
		within(t, patience, "the others hear", allHold(1, peers[:2]...))
		within(t, patience, "it learns of its removal", func() bool { return !removed.toy.IsMember(removed.public()) })
		time.Sleep(2 * strangerGrace)
		if removed.toy.size() > 0 || len(removed.host.Network().Peers()) > 0 {
			t.Fatalf("it has %d records and is connected to %v", removed.toy.size(), removed.host.Network().Peers())
		}
	})
}

func TestJoiningGivesUpAfterThirtySecondsAndSaysWhy(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		steward := newCommunity(t, net, 1, noProbes)[0]
		newcomer, inv := newToyPeer(t, net, noProbes), steward.invitation()

		steward.machine.SetUnplugged(true)
		began := time.Now()
		if err := newcomer.join(inv); !errors.Is(err, ErrUnreachable) || !strings.Contains(err.Error(), inv.Addrs[0]) || time.Since(began) != joinPatience {
			t.Errorf("after %v: %v", time.Since(began), err)
		}
		steward.machine.SetUnplugged(false)

		impostor := inv
		impostor.Steward = newToyPeer(t, net, noProbes).public()
		if err := newcomer.join(impostor); !errors.Is(err, ErrUnreachable) {
			t.Errorf("another key at the steward's address: %v", err)
		}
		mistyped := inv
		mistyped.Secret = []byte("guess")
		if refused, ok := errors.AsType[*RefusedError](newcomer.join(mistyped)); !ok || refused.Reason != "no such invitation" {
			t.Errorf("a wrong secret: %v", refused)
		}
		must(t, newcomer.join(inv))
		if uses := locked(steward.toy, func() int { return steward.toy.redeemed }); uses != 1 {
			t.Errorf("the invitation was used %d times", uses)
		}
	})
}

func TestJoiningWaitsForAStewardThatIsStarting(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		steward := newCommunity(t, net, 1, noProbes)[0]
		steward.machine.SetUnplugged(true)
		time.AfterFunc(joinPatience-2*dialTimeout, func() { steward.machine.SetUnplugged(false) })
		must(t, newToyPeer(t, net, noProbes).join(steward.invitation()))
	})
}

func TestAMemberThatGossipsInvalidItemsIsNoLongerHeard(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		peers := newCommunity(t, net, 2, noProbes)
		rest()
		for range 3 {
			peers[1].Publish(Record, peers[1].many("bad"+time.Now().String(), 5)...)
			time.Sleep(3 * time.Second)
		}
		if got := peers[0].Stats().Invalid; got != 5 {
			t.Fatalf("%d invalid items were examined", got)
		}
	})
}

// stalling is a Replica whose records never come.
type stalling struct {
	Replica
	until <-chan struct{}
}

func (s stalling) Scan(rangeset.Range, func(Item) bool) error {
	<-s.until
	return nil
}

func TestAStallingMemberDoesNotHoldUpCatchUp(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		peers := newCommunity(t, net, 2, noProbes)
		o := noProbes
		o.Intercept = func(l Replica) Replica { return stalling{l, t.Context().Done()} }
		staller := newToyPeer(t, net, o)
		must(t, staller.join(peers[0].invitation()))
		rest()
		staller.keep(Record, staller.item("bait"))
		staller.hurryAll()
		within(t, time.Second, "the staller has the turn", func() bool { return len(peers[0].turn) == 1 })

		peers[1].keep(Record, peers[1].item("honest"))
		peers[1].hurryAll()
		within(t, 2*turnPatience, "the honest record arrives", allHold(1, peers[0]))
	})
}

func TestOnlyAMemberSignsItsOwnAddresses(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		peers := newCommunity(t, net, 3, noProbes)
		stranger := newToyPeer(t, net, noProbes)
		seal := func(signer, subject *toyPeer, seq uint64) Item {
			envelope, err := record.Seal(&peer.PeerRecord{PeerID: subject.host.ID(), Seq: seq, Addrs: stranger.addrs()}, signer.book.key)
			must(t, err)
			wire, err := envelope.Marshal()
			must(t, err)
			return Item{Signed: wire}
		}
		respelled := Item{Signed: append(seal(peers[1], peers[1], 1<<63).Signed, 0x78, 1)}
		for name, c := range map[string]struct {
			item Item
			want Outcome
		}{
			"another's":    {seal(peers[2], peers[1], 1<<63), Invalid},
			"respelled":    {respelled, Invalid},
			"an old one":   {seal(peers[1], peers[1], 1), Ignored},
			"a stranger's": {seal(stranger, stranger, 1), Early},
		} {
			if got, err := peers[0].receive(address, []Item{c.item}); err != nil || got[0] != c.want {
				t.Errorf("%s: %v, %v", name, got, err)
			}
		}

		var restless []Item
		for i := range uint64(2 * moveBurst) {
			restless = append(restless, seal(peers[2], peers[2], 1<<63+i))
		}
		if got, err := peers[0].receive(address, restless); err != nil || count(got, Stored) != moveBurst {
			t.Errorf("a member that keeps moving: %v, %v", got, err)
		}

		// A record from before a restore, or a clock set back, is outranked.
		peers[0].Publish(address, seal(peers[1], peers[1], 1<<63))
		within(t, patience, "the true address wins", func() bool {
			c := peers[0].book.get(peers[1].host.ID())
			return c.seq > 1<<63 && c.addrs[0].Equal(peers[1].addrs()[0])
		})
	})
}
