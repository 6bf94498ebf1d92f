package shared

import (
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/rangeset"
	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/quorum"
)

// tester is what testing.TB and rapid.T have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

var (
	epoch = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	team  = quorum.Params{Rule: quorum.Margin, Quorum: 3, Weight: 1, Evict: 2, Hostile: 1}
)

const toolUse = "tool:pay.account"

// world signs one community's records. Member 0 is its creator and steward.
type world struct {
	t        tester
	id       endorse.ID
	keys     map[int]ed25519.PrivateKey
	founding []Item
	clock    atomic.Int64
}

func newWorld(t tester, rule quorum.Params, members int) *world {
	w := &world{t: t, keys: map[int]ed25519.PrivateKey{}}
	w.clock.Store(epoch.UnixMicro())
	first := w.sign(0, endorse.Charter{Format: endorse.Format, Name: "test", Stewards: []endorse.Key{w.key(0)}, Rule: roster.RuleOf(rule)})
	w.id, w.founding = first.Record.Community(), []Item{first}
	for i := 1; i < members; i++ {
		w.founding = append(w.founding, w.sign(0, endorse.Admission{Member: w.key(i)}))
	}
	return w
}

func (w *world) private(member int) ed25519.PrivateKey {
	if w.keys[member] == nil {
		seed := sha256.Sum256(fmt.Append(nil, member))
		w.keys[member] = ed25519.NewKeyFromSeed(seed[:])
	}
	return w.keys[member]
}

func (w *world) key(member int) endorse.Key { return endorse.KeyOf(w.private(member)) }
func (w *world) now() endorse.Time          { return endorse.Time(w.clock.Load()) }
func (w *world) wait(d time.Duration)       { w.clock.Add(d.Microseconds()) }

func (w *world) sign(member int, body endorse.Body) Item {
	w.wait(time.Microsecond)
	return w.signAt(member, w.now(), body)
}

func (w *world) signAt(member int, at endorse.Time, body endorse.Body) Item {
	w.t.Helper()
	return Item{Record: must(endorse.Sign(w.private(member), w.id, at, body))}
}

func (w *world) claim(text string) endorse.Claim {
	return endorse.Claim{Community: w.id, Content: endorse.ContentIDOf([]byte(text)), Use: endorse.UseRead}
}

func (w *world) offer(member int, claim endorse.Claim, text string) Item {
	item := w.sign(member, endorse.Offer{Claim: claim})
	item.Content = []byte(text)
	return item
}

func (w *world) verdicts(claim endorse.ID, kind endorse.VerdictKind, members ...int) (items []Item) {
	for _, member := range members {
		items = append(items, w.sign(member, endorse.Verdict{Claim: claim, Kind: kind, Reviewer: "person"}))
	}
	return items
}

func (w *world) revoke(member int) Item { return w.sign(0, endorse.Removal{Member: w.key(member)}) }

// amendment is a child of p's charter, signed by member 0.
func (p *peer) amendment(change func(*endorse.Charter)) Item {
	charter := p.Roster().Charter()
	charter.Parent = p.Roster().CharterID()
	change(&charter)
	return p.sign(0, charter)
}

// peer is one member's tier.
type peer struct {
	*Tier
	*world
	db      *kv.DB
	member  int
	offset  time.Duration // of its clock
	guards  *Guards       // nil: the defaults
	changes []Change
}

// peer returns a member's tier, holding the founding records.
func (w *world) peer(member int) *peer {
	p := w.emptyPeer(member, must(kv.InMemory()))
	p.store(w.founding...)
	return p
}

func (w *world) emptyPeer(member int, db *kv.DB) *peer {
	p := &peer{world: w, db: db, member: member}
	w.t.Cleanup(func() { db.Close() })
	p.open()
	return p
}

// open starts the tier again, without closing it first.
func (p *peer) open() {
	p.Tier = must(Open(p.db, Options{
		Community: p.id,
		Self:      p.key(p.member),
		Guards:    p.guards,
		Now:       func() time.Time { return p.world.now().Time().Add(p.offset) },
		OnChange:  func(changes []Change) { p.changes = append(p.changes, changes...) },
	}))
}

func (p *peer) expect(want Outcome, items ...Item) {
	p.t.Helper()
	for i, result := range must(p.Ingest(items)) {
		if result.Outcome != want || (result.Err != nil) != (want > Duplicate) {
			p.t.Fatalf("record %d, a %s: %v (%v), want %v", i, items[i].Record.Kind(), result.Outcome, result.Err, want)
		}
	}
}

func (p *peer) store(items ...Item) {
	p.t.Helper()
	p.expect(Stored, items...)
}

// confirm has members 1 to 3 offer and accept a claim.
func (p *peer) confirm(claim endorse.Claim, text string) endorse.ID {
	p.t.Helper()
	p.store(append(p.verdicts(claim.ID(), endorse.Accept, 1, 2, 3), p.offer(1, claim, text))...)
	return claim.ID()
}

// held returns the offers and verdicts in the set.
func (p *peer) held() (items []Item) {
	check(p.Scan(rangeset.Range{}, func(record, content []byte) bool {
		items = append(items, Item{must(endorse.ReloadVerified(slices.Clone(record))), slices.Clone(content)})
		return true
	}))
	return items
}

// heartbeat is that of a member with p's roster, who has signed its records among items.
func (p *peer) heartbeat(member int, items []Item) Item {
	var sum recordSum
	for _, item := range items {
		if item.Record.Author() == p.key(member) {
			sum.add(item.Record.ID())
		}
	}
	return p.sign(member, endorse.Heartbeat{Fingerprint: sum.fingerprint(p.state.electorate)})
}

// hearFrom delivers heartbeats that agree with what p holds.
func (p *peer) hearFrom(members ...int) {
	p.t.Helper()
	held := p.held()
	for _, member := range members {
		p.store(p.heartbeat(member, held))
	}
}

// settle does all that the team rule's guards ask for.
func (p *peer) settle() {
	p.t.Helper()
	p.wait(DefaultGuards().Settle)
	p.hearFrom(1, 2)
}

func (p *peer) wantStatus(id endorse.ID, want quorum.Status) {
	p.t.Helper()
	if got := must(p.Claim(id)).Status; got != want {
		p.t.Fatalf("the claim is %s, want %s", got, want)
	}
}

// wantGuard checks a confirmed claim's release, and that search agrees.
func (p *peer) wantGuard(id endorse.ID, want Guard) {
	p.t.Helper()
	p.wantStatus(id, quorum.Confirmed)
	c := must(p.Claim(id))
	if c.Withheld != want || c.Released != (want == "") || (want.Advice() == "") != (want == "") {
		p.t.Fatalf("released %v, withheld by %q; want %q", c.Released, c.Withheld, want)
	}
	if found := p.finds(c.Text, id); found != (c.Released && c.HasText && c.Use == endorse.UseRead) {
		p.t.Fatalf("released %v, but found by search %v", c.Released, found)
	}
}

func (p *peer) finds(query string, id endorse.ID) bool {
	hits := search.Rank(query, 100, nil, must(p.Index()))
	return slices.ContainsFunc(hits, func(h search.Hit) bool { return strings.HasPrefix(h.ID, id.String()) })
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
