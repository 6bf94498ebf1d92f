package mesh

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/witan/witan/internal/community/rangeset"
	"github.com/witan/witan/internal/research/netsim"
)

// overworked is a Replica that, once records begin to arrive, is slow to store them and to say hello.
type overworked struct {
	Replica
	busy atomic.Bool
}

func (l *overworked) Receive(kind Kind, items []Item) ([]Outcome, error) {
	if kind == Record {
		l.busy.Store(true)
		time.Sleep(3 * helloTimeout)
		l.busy.Store(false)
	}
	return l.Replica.Receive(kind, items)
}

func (l *overworked) Heartbeats() [][]byte {
	if l.busy.Load() {
		time.Sleep(2 * helloTimeout)
	}
	return l.Replica.Heartbeats()
}

func TestANewcomerTooBusyToSayHelloKeepsItsConnection(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		steward := newCommunity(t, net, 1, Options{})[0]
		steward.keep(Record, steward.item("slow to store"))
		steward.say(Heartbeat, steward.item("asked for last"))
		newcomer := newToyPeer(t, net, Options{Intercept: func(l Replica) Replica { return &overworked{Replica: l} }})
		must(t, newcomer.join(steward.invitation()))
	})
}

// pausing is a Replica that stops for a while after it has sent thousands of records.
type pausing struct{ Replica }

func (l pausing) Scan(r rangeset.Range, yield func(Item) bool) error {
	sent := 0
	return l.Replica.Scan(r, func(item Item) bool {
		if sent++; sent == 2*maxBatchItems {
			time.Sleep(frameTimeout / 2)
		}
		return yield(item)
	})
}

func TestAHelloDuringALongCatchUpDoesNotReadTheSet(t *testing.T) {
	inVirtualTime(t, func(t *testing.T, net *netsim.Network) {
		o := noProbes
		o.Intercept = func(l Replica) Replica { return pausing{l} }
		peers := newCommunity(t, net, 2, o)
		rest()
		const records = 3 * maxBatchItems
		told := func() uint64 {
			h, err := peers[1].holdings()
			must(t, err)
			return h.hello.sums[Record].Count
		}
		peers[0].keep(Record, peers[0].many("flood", records)...)
		peers[1].hurryAll()
		within(t, patience, "thousands have come", func() bool { return peers[1].toy.size() > maxBatchItems })
		if time.Sleep(time.Second); told() != 0 {
			t.Fatal("it summed up a set that is still pouring in")
		}
		within(t, patience, "it tells of them all", func() bool { return told() == records })
	})
}
