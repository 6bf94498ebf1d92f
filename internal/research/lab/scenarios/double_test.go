package scenarios

import (
	"crypto/sha256"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/community/rangeset"
	"github.com/witan/witan/internal/research/lab"
	"github.com/witan/witan/internal/tiers/shared"
)

// hostile is a member that runs the real mesh over a replica that lies. It signs
// whatever it likes with its own key, and is honest until told otherwise.
type hostile struct {
	*lab.Peer
	s *stage

	mu       sync.Mutex
	hides    func(endorse.Record) bool
	received map[mesh.Kind][]mesh.Item // all that it was sent, hidden or not
	served   servedSet                 // if not nil, what it offers in catch-up
	replayed []mesh.Item               // if not nil, the heartbeats that it offers in catch-up
	contents map[[32]byte][]byte
}

// playAgainst is play with a hostile peer, which is the last.
func playAgainst(t *testing.T, c lab.Config, story func(*stage, *hostile)) {
	t.Helper()
	h := &hostile{received: map[mesh.Kind][]mesh.Item{}, contents: map[[32]byte][]byte{}}
	setup := c.Setup
	c.Setup = func(i int, p *lab.PeerConfig) {
		if setup != nil {
			setup(i, p)
		}
		if i == c.Peers-1 {
			p.Reviewer, p.Mesh.Intercept = nil, func(l mesh.Replica) mesh.Replica { return lyingReplica{l, h} }
		}
	}
	play(t, c, func(s *stage) {
		h.Peer, h.s = s.Peers[c.Peers-1], s
		story(s, h)
	})
}

func (h *hostile) locked(f func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	f()
}

// hide makes it neither keep nor pass on the records that match. Nil ends that.
func (h *hostile) hide(match func(endorse.Record) bool) { h.locked(func() { h.hides = match }) }

func (h *hostile) overheard(kind mesh.Kind) (items []mesh.Item) {
	h.locked(func() { items = slices.Clone(h.received[kind]) })
	return items
}

// serve makes catch-up deliver these items, in place of its records.
func (h *hostile) serve(items ...mesh.Item) {
	served := servedSet{}
	for _, item := range items {
		served[sha256.Sum256(slices.Concat(item.Signed, item.Content))] = item
	}
	h.locked(func() { h.served = served })
}

// replay makes catch-up deliver these heartbeats, in place of the latest.
func (h *hostile) replay(heartbeats []mesh.Item) { h.locked(func() { h.replayed = heartbeats }) }

func (h *hostile) community() endorse.ID { return h.s.tier(h.Peer).Roster().Community() }

// sign dates a record at an offset from now.
func (h *hostile) sign(offset time.Duration, body endorse.Body) mesh.Item {
	h.s.t.Helper()
	record, err := endorse.Sign(h.Key, h.community(), endorse.TimeOf(time.Now().Add(offset)), body)
	h.s.must(err)
	return mesh.Item{Signed: record.Bytes()}
}

func (h *hostile) verdict(offset time.Duration, claim string, kind endorse.VerdictKind) mesh.Item {
	h.s.t.Helper()
	return h.sign(offset, endorse.Verdict{Claim: h.s.id(claim), Kind: kind})
}

// offer returns an offer of text for reading, and its claim.
func (h *hostile) offer(text string) (mesh.Item, string) {
	h.s.t.Helper()
	claim := endorse.Claim{Community: h.community(), Content: endorse.ContentIDOf([]byte(text)), Use: endorse.UseRead}
	item := h.sign(0, endorse.Offer{Claim: claim})
	item.Content = []byte(text)
	return item, claim.ID().String()
}

// gossip sends offers and verdicts, which need not be valid.
func (h *hostile) gossip(items ...mesh.Item) { h.Mesh().Publish(mesh.Record, items...) }

// say also keeps them, so that its heartbeats vouch for them and catch-up delivers them.
func (h *hostile) say(items ...mesh.Item) {
	h.s.t.Helper()
	var kept []shared.Item
	for _, item := range items {
		record, err := endorse.ReloadVerified(item.Signed)
		h.s.must(err)
		kept = append(kept, shared.Item{Record: record, Content: item.Content})
	}
	h.s.did(h.s.tier(h.Peer).Ingest(kept))
	h.gossip(items...)
}

func (s *stage) id(claim string) endorse.ID {
	s.t.Helper()
	id, err := endorse.ParseID(claim)
	s.must(err)
	return id
}

// by matches the records of one kind that author signed.
func by(author *lab.Peer, kind endorse.Kind) func(endorse.Record) bool {
	return func(r endorse.Record) bool { return r.Kind() == kind && r.Author() == endorse.KeyOf(author.Key) }
}

type lyingReplica struct {
	mesh.Replica
	h *hostile
}

func (l lyingReplica) Receive(kind mesh.Kind, items []mesh.Item) ([]mesh.Outcome, error) {
	var hides func(endorse.Record) bool
	l.h.locked(func() { hides, l.h.received[kind] = l.h.hides, append(l.h.received[kind], items...) })
	if hides == nil {
		return l.Replica.Receive(kind, items)
	}
	outcomes := make([]mesh.Outcome, len(items))
	for i, item := range items {
		if r, err := endorse.Parse(item.Signed); err == nil && hides(r) {
			continue
		}
		outcome, err := l.Replica.Receive(kind, items[i:i+1])
		if err != nil {
			return nil, err
		}
		outcomes[i] = outcome[0]
	}
	return outcomes, nil
}

func (l lyingReplica) Heartbeats() (wires [][]byte) {
	var replayed []mesh.Item
	if l.h.locked(func() { replayed = l.h.replayed }); replayed == nil {
		return l.Replica.Heartbeats()
	}
	for _, item := range replayed {
		wires = append(wires, item.Signed)
	}
	return wires
}

func (l lyingReplica) serving() (served servedSet) {
	l.h.locked(func() { served = l.h.served })
	return served
}

func (l lyingReplica) Index() *rangeset.Index {
	if served := l.serving(); served != nil {
		return rangeset.NewIndex(served.keys())
	}
	return l.Replica.Index()
}

func (l lyingReplica) Scan(r rangeset.Range, yield func(mesh.Item) bool) error {
	if served := l.serving(); served != nil {
		return served.keys().Keys(r, func(k rangeset.Key) bool { return yield(served[k]) })
	}
	return l.Replica.Scan(r, yield)
}

func (l lyingReplica) Content(hash [32]byte) (content []byte, ok bool) {
	if l.h.locked(func() { content, ok = l.h.contents[hash] }); ok {
		return content, true
	}
	return l.Replica.Content(hash)
}

type servedSet map[rangeset.Key]mesh.Item

func (s servedSet) keys() rangeset.Sorted {
	return slices.SortedFunc(maps.Keys(s), rangeset.Key.Compare)
}
