package member

import (
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/community/rangeset"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

func TestMain(m *testing.M) {
	mesh.Hush()
	m.Run()
}

var team = quorum.Params{Rule: quorum.Margin, Quorum: 3, Weight: 1, Evict: 2, Hostile: 1}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must is for calls whose failure is not what a test is about.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError[T any](_ T, err error) func(testing.TB, error) {
	return func(t testing.TB, want error) {
		t.Helper()
		if !errors.Is(err, want) {
			t.Fatalf("got error %v, want %v", err, want)
		}
	}
}

// world is a community of real members with real stores, whose clock and
// deliveries the test controls. Records pass through the interface that the mesh uses.
type world struct {
	t     testing.TB
	clock atomic.Int64
	peers []*peer // the first is the steward
}

type peer struct {
	*Member
	config Config
	worker *volunteer

	mu     sync.Mutex
	asked  []shared.Offer
	answer func() (gate.Verdict, error) // nil: no reviewer
}

func newWorld(t testing.TB, size int, rule quorum.Params, adjust ...func(*Config)) *world {
	w := &world{t: t}
	w.clock.Store(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC).UnixNano())
	must(w.stranger(adjust...).Create("test", rule, Seat{}))
	for range size - 1 {
		w.admit(w.stranger(adjust...), Seat{})
	}
	w.sync()
	return w
}

func (w *world) now() time.Time       { return time.Unix(0, w.clock.Add(1000)) }
func (w *world) pass(d time.Duration) { w.clock.Add(int64(d)) }

func (w *world) stranger(adjust ...func(*Config)) *peer {
	seed := sha256.Sum256(fmt.Append(nil, len(w.peers)))
	p := new(peer)
	p.config = Config{DB: must(kv.InMemory()), Key: ed25519.NewKeyFromSeed(seed[:]), Now: w.now, Reviewer: p}
	for _, change := range adjust {
		change(&p.config)
	}
	p.Member = must(Open(p.config))
	p.worker = newVolunteer(p.Member)
	db := p.config.DB
	w.t.Cleanup(func() { _, _ = p.Close(), db.Close() }) // some tests break the disk
	w.peers = append(w.peers, p)
	return p
}

func (w *world) invite(o InviteOptions) invitation {
	o.Addresses = []string{"/ip4/127.0.0.1/tcp/1"}
	return must(parseInvitation(must(w.peers[0].Invite(o)).Text))
}

func (w *world) redeem(p *peer, inv invitation) (refusal string) {
	return replica{w.peers[0].Member}.Redeem(p.self[:], inv.Secret[:])
}

func (w *world) admit(p *peer, seat Seat) *peer {
	inv := w.invite(InviteOptions{Seat: seat})
	if refusal := w.redeem(p, inv); refusal != "" {
		w.t.Fatal(refusal)
	}
	check(w.t, p.adopt(inv, replica{w.peers[0].Member}.Credentials(p.self[:])))
	return p
}

func (p *peer) restart() {
	_ = p.Close() // some tests break the disk
	p.Member = must(Open(p.config))
	p.worker = newVolunteer(p.Member)
}

func bare(wires [][]byte) (items []mesh.Item) {
	for _, wire := range wires {
		items = append(items, mesh.Item{Signed: wire})
	}
	return items
}

// records returns the offers and verdicts that p would send.
func (p *peer) records() (items []mesh.Item) {
	err := replica{p.Member}.Scan(rangeset.Range{}, func(item mesh.Item) bool {
		items = append(items, mesh.Item{Signed: slices.Clone(item.Signed), Content: slices.Clone(item.Content)})
		return true
	})
	return must(items, err)
}

func (p *peer) receive(kind mesh.Kind, items ...mesh.Item) []mesh.Outcome {
	return must(replica{p.Member}.Receive(kind, items))
}

func (p *peer) pull(from *peer) {
	p.receive(mesh.Roster, bare(replica{from.Member}.Roster())...)
	p.receive(mesh.Record, from.records()...)
	p.receive(mesh.Heartbeat, bare(replica{from.Member}.Heartbeats())...)
}

// sync delivers everything to everybody, through the steward.
func (w *world) sync() {
	for _, p := range w.peers[1:] {
		w.peers[0].pull(p)
	}
	for _, p := range w.peers[1:] {
		p.pull(w.peers[0])
	}
}

// settle lets the time to object pass, and has the given peers, or all, say that it has.
func (w *world) settle(peers ...*peer) {
	w.sync()
	w.pass(DefaultSettings().Settle)
	if peers == nil {
		peers = w.peers
	}
	for _, p := range peers {
		check(w.t, p.beat())
	}
	w.sync()
}

// offer has the steward share o, and the next accepts-1 peers accept it.
func (w *world) offer(o Draft, accepts int) string {
	claim := must(w.peers[0].Share(o))
	w.sync()
	for _, p := range w.peers[1:accepts] {
		must(p.Accept(claim, Judge{}))
	}
	w.sync()
	return claim
}

func (p *peer) claim(id string) ClaimSummary { return must(p.Claim(id)) }

func (p *peer) configure(change func(*Settings)) {
	s := *p.settings.Load()
	change(&s)
	p.Configure(s)
}

func (p *peer) ReviewsOffers() bool { return p.answer != nil }

func (p *peer) ReviewOffer(_ context.Context, o shared.Offer) (gate.Verdict, decide.Principal, error) {
	p.mu.Lock()
	p.asked = append(p.asked, o)
	p.mu.Unlock()
	verdict, err := p.answer()
	return verdict, decide.Principal{Role: decide.Model, Model: "dice"}, err
}

func always(verdict gate.Verdict) func() (gate.Verdict, error) {
	return func() (gate.Verdict, error) { return verdict, nil }
}

// work runs p's volunteer until it has nothing to do now.
func (p *peer) work() {
	for must(p.worker.step(context.Background())) == 0 {
	}
}

// volunteer lets p plan, and then lets every delay pass.
func (w *world) volunteer(p *peer) {
	p.work()
	w.pass(20 * time.Minute)
	p.work()
}

// forge signs body as p, whatever the rules say.
func (p *peer) forge(body endorse.Body) mesh.Item {
	return mesh.Item{Signed: must(endorse.Sign(p.key, p.roster().Community(), p.time(), body)).Bytes()}
}
