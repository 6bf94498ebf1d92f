package keeper

import (
	"slices"
	"testing"
	"time"

	"github.com/witan/witan/gate"
)

// slowCommunity holds each offer until it is let through.
type slowCommunity struct {
	*fakeCommunity
	begun, through chan struct{}
}

func (c slowCommunity) Consume(e Event) error {
	if e.Kind == Offered {
		close(c.begun)
		<-c.through
	}
	return nil
}

// The shared tier is erased after the gate's blocks. An offer that ended later would put the text back.
func TestEraseWaitsForAnOfferThatHasReadTheText(t *testing.T) {
	w := newWorld(t)
	community := slowCommunity{w.joins(), make(chan struct{}), make(chan struct{})}
	w.Configure(func(s *Setup) { s.Listener = community })
	w.talk(mediatedAgent).do(gate.Op{Op: gate.Propose, Text: "The door code is 4711"})
	request, order := w.waiting(), make(chan string, 3)
	go func() {
		must(w.Decide(request.ID, Answer{Verdict: gate.Accept, Share: true}))
		order <- "decided"
	}()
	<-community.begun
	go func() {
		w.erases(request.Values[0].Candidates[0].Block)
		order <- "erased"
	}()
	time.Sleep(100 * time.Millisecond) // a sound Erase passes however short this is
	order <- "offered"
	close(community.through)
	if events := []string{<-order, <-order, <-order}; slices.Index(events, "erased") < slices.Index(events, "offered") {
		t.Fatalf("got %v", events)
	}
}
