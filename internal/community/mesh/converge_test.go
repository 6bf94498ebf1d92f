package mesh

import (
	"crypto/sha256"
	"testing"
	"time"

	"github.com/witan/witan/internal/research/netsim"
)

func TestABurstArrivesByGossipAlone(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		peers := newCommunity(t, net, 3, noProbes)
		rest()
		const burst = 3000
		peers[1].say(Record, peers[1].many("burst", burst)...)
		within(t, patience, "the burst arrives", allHold(burst, peers...))
		if stats := peers[2].Stats(); stats.Gossiped != burst {
			t.Fatalf("%+v", stats)
		}
	})
}

func TestWhatOverflowsGossipIsCaughtUpAtOnce(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		peers := newCommunity(t, net, 2, noProbes)
		rest()
		peers[1].say(Record, peers[1].many("burst", 3*gossipQueue)...)
		within(t, 10*time.Second, "the burst arrives", allHold(3*gossipQueue, peers...))
	})
}

func TestRoutineCatchUpBringsWhatGossipMissed(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		peers := newCommunity(t, net, 4, Options{})
		rest()
		peers[3].keep(Record, peers[3].item("unsaid"))
		peers[3].keep(Heartbeat, peers[3].item("beat"))
		within(t, 2*defaultInterval, "the record and the heartbeat arrive", func() bool {
			return allHold(1, peers...)() && len(peers[1].toy.Heartbeats()) == 1
		})
	})
}

func TestEarlyGossipIsCaughtUpAtOnce(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		peers := newCommunity(t, net, 3, noProbes)
		rest()
		newcomer := newToyPeer(t, net, noProbes)
		peers[0].keep(Roster, newcomer.admission())
		peers[0].say(Record, newcomer.item("by an author that the others do not know"))
		within(t, time.Second, "the admission and the record arrive", allHold(1, peers...))
	})
}

func TestMissingContentIsFetched(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		peers := newCommunity(t, net, 2, Options{})
		offer := peers[0].offer("the text")
		peers[1].keep(Record, Item{Signed: offer.Signed})
		peers[0].keep(Record, offer)
		within(t, 2*contentInterval, "the content arrives", func() bool {
			content, _ := peers[1].toy.Content(sha256.Sum256(offer.Content))
			return string(content) == "the text"
		})
	})
}

func TestANewPeerGetsEachRecordOnce(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		const records = 20_000
		peers := newCommunity(t, net, 4, noProbes)
		for _, p := range peers {
			p.keep(Record, peers[0].many("old", records)...)
		}
		newcomer := newToyPeer(t, net, noProbes)
		must(t, newcomer.join(peers[0].invitation()))
		if got := newcomer.toy.size(); got != records {
			t.Fatalf("Join returned with %d records", got)
		}
		rest()
		if got := locked(newcomer.toy, func() int { return newcomer.toy.received }); got != records {
			t.Fatalf("%d records were sent", got)
		}
	})
}

func TestAKilledPeerIsHeardFromAsSoonAsItRestarts(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		peers := newCommunity(t, net, 3, noProbes)
		rest()
		peers[2].kill()
		peers[0].say(Record, peers[0].item("while it was down"))
		peers[2].keep(Record, peers[2].item("stored, and never sent"))
		peers[2].machine.Move() // so that nothing resets the old connections
		peers[2].start()
		within(t, 2*time.Second, "both sides catch up", allHold(2, peers...))

		time.Sleep(2 * time.Second)
		peers[0].say(Record, peers[0].item("afterwards"))
		within(t, time.Second, "gossip flows again", allHold(3, peers...))
	})
}

func TestAMemberThatMovedIsFoundThroughAnother(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		peers := newCommunity(t, net, 3, noProbes)
		hub, movers := peers[0], peers[1:]
		for _, p := range movers {
			p.kill()
			p.machine.Move()
		}
		for _, p := range movers {
			p.start()
		}
		rest()
		for _, p := range peers {
			p.kill()
		}
		hub.machine.Move()
		for _, p := range movers {
			p.start()
		}
		movers[0].say(Record, movers[0].item("to a saved address, with the hub gone"))
		within(t, 2*time.Second, "they meet", allHold(1, movers...))
	})
}

func TestLaptopsHearEachOtherThroughAHub(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		hub := newCommunity(t, net, 1, noProbes)[0]
		var laptops []*toyPeer
		for range 16 { // more than fit in the hub's gossip mesh
			p := newToyPeer(t, net, noProbes)
			p.machine.Isolate(hub.machine)
			must(t, p.join(hub.invitation()))
			laptops = append(laptops, p)
		}
		rest()
		laptops[0].say(Record, laptops[0].item("hello"))
		within(t, time.Second, "every laptop hears", allHold(1, laptops...))
		if got := laptops[0].Stats().Connected; got != 1 {
			t.Fatalf("a laptop reached %d members", got)
		}
	})
}

func TestAMuteConnectionIsClosedBeforeItsTransportGivesUp(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		peers := newCommunity(t, net, 2, noProbes)
		rest()
		peers[1].kill()
		peers[0].Hurry()
		within(t, helloTimeout+time.Second, "it is closed", func() bool { return peers[0].Stats().Connected == 0 })
	})
}

// Each half is large enough to find all the neighbours that it wants within itself.
func TestHalvesOfAPartitionFindEachOtherAgain(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs many peers")
	}
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		const half = wantedNeighbours + 1
		peers := newCommunity(t, net, 2*half, Options{})
		var left []*netsim.Machine
		for _, p := range peers[:half] {
			left = append(left, p.machine)
		}
		net.Partition(left)
		net.SetLoss(0.05)
		for _, p := range peers {
			p.say(Record, p.item("apart"))
		}
		time.Sleep(45 * time.Second)
		if !allHold(half, peers...)() {
			t.Fatal("the halves do not each hold their own records")
		}
		net.Partition()
		within(t, 2*maxBackoff, "they converge", allHold(2*half, peers...))
	})
}
