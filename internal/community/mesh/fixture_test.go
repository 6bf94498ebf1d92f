package mesh

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/witan/witan/internal/community/rangeset"
	"github.com/witan/witan/internal/research/netsim"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/kv/kvtest"
)

// toyReplica is a Replica of unsigned text. A roster record is + or - and a key.
// Any other record is its author's key and some text, which is invalid if it
// starts with "bad", and names a content if it starts with "offer ".
type toyReplica struct {
	mu        sync.Mutex
	community string
	roster    map[string]bool
	records   map[rangeset.Key][]byte
	keys      rangeset.Sorted
	contents  map[[32]byte][]byte // nil while missing
	beats     map[string][]byte
	index     *rangeset.Index
	received  int // records, new or not
	redeemed  int
}

const goodSecret = "open sesame"

func newToyReplica() *toyReplica {
	l := &toyReplica{roster: map[string]bool{}, records: map[rangeset.Key][]byte{}, contents: map[[32]byte][]byte{}, beats: map[string][]byte{}}
	l.index = rangeset.NewIndex(l)
	return l
}

func locked[T any](l *toyReplica, f func() T) T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return f()
}

func (l *toyReplica) Community() string      { return locked(l, func() string { return l.community }) }
func (l *toyReplica) Index() *rangeset.Index { return l.index }
func (l *toyReplica) size() int              { return locked(l, func() int { return len(l.records) }) }

func (l *toyReplica) IsMember(key ed25519.PublicKey) bool {
	return locked(l, func() bool { return l.roster["+"+string(key)] && !l.roster["-"+string(key)] })
}

func (l *toyReplica) Roster() [][]byte {
	return locked(l, func() (records [][]byte) {
		for record := range l.roster {
			records = append(records, []byte(record))
		}
		return records
	})
}

func (l *toyReplica) Credentials(key ed25519.PublicKey) [][]byte {
	return slices.DeleteFunc(l.Roster(), func(record []byte) bool { return !bytes.Equal(record[1:], key) })
}

func (l *toyReplica) Redeem(key ed25519.PublicKey, secret []byte) string {
	return locked(l, func() string {
		if string(secret) != goodSecret {
			return "no such\x1b invitation"
		}
		l.redeemed++
		l.roster["+"+string(key)] = true
		return ""
	})
}

func (l *toyReplica) Heartbeats() [][]byte {
	return locked(l, func() [][]byte { return slices.Collect(maps.Values(l.beats)) })
}

func (l *toyReplica) Keys(r rangeset.Range, yield func(rangeset.Key) bool) error {
	return locked(l, func() rangeset.Sorted {
		if len(l.keys) != len(l.records) {
			l.keys = slices.SortedFunc(maps.Keys(l.records), rangeset.Key.Compare)
		}
		return l.keys
	}).Keys(r, yield)
}

func (l *toyReplica) Scan(r rangeset.Range, yield func(Item) bool) error {
	return l.Keys(r, func(k rangeset.Key) bool {
		return yield(locked(l, func() Item {
			hash, _ := offered(l.records[k])
			return Item{l.records[k], l.contents[hash]}
		}))
	})
}

func offered(record []byte) (hash [32]byte, ok bool) {
	rest, ok := bytes.CutPrefix(record[32:], []byte("offer "))
	copy(hash[:], rest)
	return hash, ok
}

func (l *toyReplica) MissingContent(yield func([32]byte) bool) error {
	for hash, content := range locked(l, func() map[[32]byte][]byte { return maps.Clone(l.contents) }) {
		if content == nil && !yield(hash) {
			break
		}
	}
	return nil
}

func (l *toyReplica) Content(hash [32]byte) ([]byte, bool) {
	content := locked(l, func() []byte { return l.contents[hash] })
	return content, content != nil
}

func (l *toyReplica) Receive(kind Kind, items []Item) ([]Outcome, error) {
	outcomes := make([]Outcome, len(items))
	for i, item := range items {
		outcomes[i] = locked(l, func() Outcome { return l.add(kind, item) })
	}
	return outcomes, nil
}

func (l *toyReplica) add(kind Kind, item Item) Outcome {
	text, key := string(item.Signed), sha256.Sum256(item.Signed)
	switch {
	case kind == Content:
		hash := sha256.Sum256(item.Content)
		if held, wanted := l.contents[hash]; !wanted || held != nil {
			return Ignored
		}
		l.contents[hash] = item.Content
	case len(text) < 33, kind == Roster && len(text) != 33, strings.HasPrefix(text[32:], "bad"):
		return Invalid
	case kind == Roster:
		if l.roster[text] {
			return Ignored
		}
		l.roster[text] = true
	case !l.roster["+"+text[:32]]:
		return Early
	case kind == Heartbeat:
		if text <= string(l.beats[text[:32]]) {
			return Ignored
		}
		l.beats[text[:32]] = item.Signed
	default:
		if l.received++; l.records[key] != nil {
			return Ignored
		}
		l.records[key] = item.Signed
		l.index.Touch(key)
		if hash, ok := offered(item.Signed); ok && l.contents[hash] == nil {
			l.contents[hash] = item.Content
		}
	}
	return Stored
}

// toyPeer is a toyReplica with a place in a network.
type toyPeer struct {
	*Mesh
	t       *testing.T
	key     ed25519.PrivateKey
	toy     *toyReplica
	db      *kv.DB
	machine *netsim.Machine // nil on real sockets
	options Options
}

// noProbes leaves only the catch-ups that an event causes.
var noProbes = Options{Interval: 1000 * time.Hour}

// inVirtualTime runs test on a simulated network, where waiting costs nothing.
func inVirtualTime(t *testing.T, test func(*testing.T, *netsim.Network)) {
	t.Helper()
	kvtest.InBubble(t, func(t *testing.T) {
		t.Cleanup(func() { time.Sleep(2 * time.Minute) }) // for libp2p's last timers
		net := netsim.New(1)
		net.SetDelay(10 * time.Millisecond)
		test(t, net)
	})
}

func newToyPeer(t *testing.T, net *netsim.Network, o Options) *toyPeer {
	t.Helper()
	_, key, _ := ed25519.GenerateKey(nil)
	db, err := kv.InMemory()
	must(t, err)
	p := &toyPeer{t: t, key: key, toy: newToyReplica(), db: db, options: o}
	if net != nil {
		p.machine = net.Add()
	}
	p.start()
	t.Cleanup(func() {
		must(t, p.Close())
		must(t, db.Close())
	})
	return p
}

func (p *toyPeer) start() {
	p.t.Helper()
	if p.machine != nil {
		p.machine.SetUnplugged(false)
		p.options.Listen, p.options.Sockets = p.machine.Listen(), p.machine.Sockets()
	}
	var err error
	p.Mesh, err = Start(p.key, p.toy, p.db.Space(kv.Community), p.options)
	must(p.t, err)
}

// kill stops the peer without a goodbye.
func (p *toyPeer) kill() {
	p.machine.SetUnplugged(true)
	must(p.t, p.Close())
}

func (p *toyPeer) public() ed25519.PublicKey { return p.key.Public().(ed25519.PublicKey) }

func (p *toyPeer) item(text string) Item { return Item{Signed: append(p.public(), text...)} }

func (p *toyPeer) offer(content string) Item {
	hash := sha256.Sum256([]byte(content))
	return Item{Signed: p.item("offer " + string(hash[:])).Signed, Content: []byte(content)}
}

func (p *toyPeer) admission() Item { return Item{Signed: append([]byte("+"), p.public()...)} }
func (p *toyPeer) removal() Item   { return Item{Signed: append([]byte("-"), p.public()...)} }

// keep stores items and tells nobody.
func (p *toyPeer) keep(kind Kind, items ...Item) { _, _ = p.toy.Receive(kind, items) }

func (p *toyPeer) say(kind Kind, items ...Item) {
	p.keep(kind, items...)
	p.Publish(kind, items...)
}

// many returns n records of a verdict's size.
func (p *toyPeer) many(name string, n int) []Item {
	items := make([]Item, n)
	for i := range items {
		items[i] = p.item(fmt.Sprintf("%s %180d", name, i))
	}
	return items
}

func (p *toyPeer) found() {
	p.toy.mu.Lock()
	p.toy.community = "toy"
	p.toy.mu.Unlock()
	p.say(Roster, p.admission())
}

func (p *toyPeer) invitation() Invitation {
	return Invitation{Steward: p.public(), Addrs: p.Addrs(), Secret: []byte(goodSecret)}
}

func (p *toyPeer) join(inv Invitation) error {
	return p.Join(p.t.Context(), inv, func(credentials [][]byte) error {
		p.keep(Roster, asItems(credentials)...)
		p.found()
		return nil
	})
}

// newCommunity returns n members, of which the first invited the others.
func newCommunity(t *testing.T, net *netsim.Network, n int, o Options) []*toyPeer {
	t.Helper()
	peers := []*toyPeer{newToyPeer(t, net, o)}
	peers[0].found()
	for len(peers) < n {
		p := newToyPeer(t, net, o)
		must(t, p.join(peers[0].invitation()))
		peers = append(peers, p)
	}
	within(t, patience, "every peer is connected", func() bool {
		return !slices.ContainsFunc(peers, func(p *toyPeer) bool {
			return p.Stats().Connected < min(n-1, wantedNeighbours) || len(p.book.records()) < n
		})
	})
	return peers
}

// patience is for waits whose length is not the point.
const patience = 3 * time.Minute

// rest lets the catch-ups that connecting caused come to an end, in virtual time.
func rest() { time.Sleep(10 * time.Second) }

func within(t *testing.T, limit time.Duration, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("not within %v: %s", limit, what)
		}
	}
}

func allHold(records int, peers ...*toyPeer) func() bool {
	return func() bool {
		return !slices.ContainsFunc(peers, func(p *toyPeer) bool { return p.toy.size() != records })
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
