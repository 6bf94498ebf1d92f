package member

import (
	"fmt"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/tiers/kv"
)

func accept(claim endorse.ID) endorse.Verdict {
	return endorse.Verdict{Claim: claim, Kind: endorse.Accept, Reviewer: "person"}
}

// The claim lacks one accept, so any record that slipped through would confirm it.
func TestBadRecordChangesNoStatus(t *testing.T) {
	w := newWorld(t, 4, team)
	claim := w.offer(Draft{Text: "one accept short"}, 2)
	third, victim, id := w.peers[2], w.peers[3], must(endorse.ParseID(claim))
	good := third.forge(accept(id)).Signed
	flipped := func(i int) []byte {
		wire := slices.Clone(good)
		wire[i] ^= 1
		return wire
	}
	signed := func(p *peer, community endorse.ID, at time.Time) []byte {
		return must(endorse.Sign(p.key, community, endorse.TimeOf(at), accept(id))).Bytes()
	}
	community, before := victim.roster().Community(), must(victim.Status()).Digest
	for what, c := range map[string]struct {
		item mesh.Item
		want mesh.Outcome
	}{
		"forged":                {mesh.Item{Signed: flipped(len(good) - 1)}, mesh.Invalid},
		"re-encoded":            {mesh.Item{Signed: append([]byte{0x98, 3}, good[1:]...)}, mesh.Invalid},
		"with a trailing byte":  {mesh.Item{Signed: append(slices.Clone(good), 0)}, mesh.Invalid},
		"empty":                 {mesh.Item{}, mesh.Invalid},
		"with smuggled content": {mesh.Item{Signed: good, Content: []byte("x")}, mesh.Invalid},
		"for another community": {mesh.Item{Signed: signed(third, endorse.ID{1}, w.now())}, mesh.Invalid},
		"by a stranger":         {mesh.Item{Signed: signed(w.stranger(), community, w.now())}, mesh.Early},
		"dated ahead":           {mesh.Item{Signed: signed(third, community, w.now().Add(time.Hour))}, mesh.Ignored},
		"signed again":          {w.peers[1].forge(accept(id)), mesh.Ignored},
	} {
		if got := victim.receive(mesh.Record, c.item)[0]; got != c.want {
			t.Errorf("%s: outcome %d, want %d", what, got, c.want)
		}
	}
	for i := range good {
		victim.receive(mesh.Record, mesh.Item{Signed: flipped(i)})
	}
	victim.receive(mesh.Record, victim.records()...)
	if victim.receive(mesh.Roster, mesh.Item{Signed: good})[0] != mesh.Invalid {
		t.Error("a verdict got in as a roster record, which strangers may send")
	}
	if victim.claim(claim).Status != "candidate" || must(victim.Status()).Digest != before {
		t.Fatal("a bad record changed the set")
	}
	outcomes := victim.receive(mesh.Record, mesh.Item{Signed: flipped(len(good) - 1)}, mesh.Item{Signed: good})
	if outcomes[1] != mesh.Stored || victim.claim(claim).Status != "confirmed" {
		t.Fatalf("a bad copy shadowed the good one: %v", outcomes)
	}
}

func TestContentArrivesApartFromItsOffer(t *testing.T) {
	w := newWorld(t, 2, team)
	claim, p := must(w.peers[0].Share(Draft{Text: "late"})), w.peers[1]
	for _, item := range w.peers[0].records() {
		p.receive(mesh.Record, mesh.Item{Signed: item.Signed})
	}
	var missing [][32]byte
	check(t, replica{p.Member}.MissingContent(func(hash [32]byte) bool { missing = append(missing, hash); return true }))
	content, _ := replica{w.peers[0].Member}.Content(missing[0])
	outcomes := p.receive(mesh.Content, mesh.Item{Content: []byte("unasked")}, mesh.Item{Content: content})
	if !slices.Equal(outcomes, []mesh.Outcome{mesh.Ignored, mesh.Stored}) || p.claim(claim).Text != "late" {
		t.Fatalf("outcomes %v", outcomes)
	}
}

func smallQuotas(c *Config) { c.OfferQuota, c.VerdictQuota = Quota{10, 1}, Quota{10, 1} }

func stored(outcomes []mesh.Outcome) int {
	return len(slices.DeleteFunc(outcomes, func(o mesh.Outcome) bool { return o != mesh.Stored }))
}

func flood(p *peer, n int) (items []mesh.Item) {
	for i := range n {
		items = append(items, p.forge(accept(endorse.ID{1, byte(i)})))
	}
	return items
}

func TestFloodIsDelayedAndCrowdsOutNobody(t *testing.T) {
	w := newWorld(t, 4, team, smallQuotas)
	claim := w.offer(Draft{Text: "about to be disputed"}, 3)
	honest, flooder, victim := w.peers[1], w.peers[3], w.peers[0]
	must(honest.Dispute(claim, Judge{}, ""))
	junk := flood(flooder, 50)
	outcomes := victim.receive(mesh.Record, slices.Concat(junk, honest.records())...)
	if slices.Contains(outcomes, mesh.Invalid) || stored(outcomes[:50]) != 10 || victim.claim(claim).Status != "disputed" {
		t.Fatalf("outcomes %v, and the claim is %s", outcomes, victim.claim(claim).Status)
	}
	taken := 10
	for range 5 { // as catch-up does, offer only what is missing
		w.pass(10 * time.Second)
		taken += stored(victim.receive(mesh.Record, junk[taken:]...))
	}
	if taken != 50 {
		t.Fatalf("only %d of 50 were ever stored", taken)
	}
}

func TestOffersDoNotUseUpTheQuotaForVerdicts(t *testing.T) {
	w := newWorld(t, 4, team, smallQuotas)
	claim, busy := w.offer(Draft{Text: "about to be disputed"}, 3), w.peers[3]
	var items []mesh.Item
	for i := range 30 {
		content := endorse.ContentIDOf(fmt.Append(nil, i))
		items = append(items, busy.forge(endorse.Offer{Claim: endorse.Claim{Community: busy.roster().Community(), Content: content, Use: "read"}}))
	}
	dispute := busy.forge(endorse.Verdict{Claim: must(endorse.ParseID(claim)), Kind: endorse.Dispute, Reviewer: "person"})
	if n := stored(w.peers[0].receive(mesh.Record, append(items, dispute)...)); n != 11 || w.peers[0].claim(claim).Status != "disputed" {
		t.Fatalf("%d were stored", n)
	}
}

func TestReplaysAndForgeriesCostTheAuthorNothing(t *testing.T) {
	w := newWorld(t, 2, team, smallQuotas)
	items := flood(w.peers[1], 10)
	forged := slices.Clone(items[0].Signed)
	forged[len(forged)-1] ^= 1
	for range 30 {
		w.peers[0].receive(mesh.Record, items[0], mesh.Item{Signed: forged})
	}
	if n := stored(w.peers[0].receive(mesh.Record, items[1:]...)); n != 9 {
		t.Fatalf("%d of its 9 other records were stored", n)
	}
}

func TestNewcomerTakesInABacklogButNoLaterFlood(t *testing.T) {
	w := newWorld(t, 2, team, smallQuotas)
	w.pass(time.Hour)
	items, newcomer := flood(w.peers[1], 200), w.admit(w.stranger(smallQuotas), Seat{})
	w.sync()
	if n := stored(newcomer.receive(mesh.Record, items[:100]...)); n != 100 {
		t.Fatalf("catching up stored %d of 100", n)
	}
	w.pass(backlogGrace)
	if n := stored(newcomer.receive(mesh.Record, items[100:]...)); n != 10 {
		t.Fatalf("a later flood stored %d", n)
	}
}

func TestAcknowledgedWorkSurvivesAPowerCut(t *testing.T) {
	disk := vfs.NewCrashableMem()
	w := newWorld(t, 1, team, func(c *Config) {
		check(t, c.DB.Close())
		c.DB = must(kv.Create("store", kv.Options{FS: disk}))
	})
	p := w.peers[0]
	claim, inv := must(p.Share(Draft{Text: "kept"})), w.invite(InviteOptions{})
	w.redeem(w.stranger(), inv)
	must(p.Dispute(claim, Judge{}, ""))
	before := must(p.Status())

	p.config.DB = must(kv.Open("store", kv.Options{FS: disk.CrashClone(vfs.CrashCloneCfg{})}))
	t.Cleanup(func() { _, _ = p.Close(), p.config.DB.Close() })
	p.restart()
	if after := must(p.Status()); after.Digest != before.Digest || after.Members != 2 || w.redeem(w.stranger(), inv) == "" {
		t.Fatalf("before %+v, after %+v", before, after)
	}
}

func TestCrashWhileEnteringIsFinishedAtTheNextOpen(t *testing.T) {
	w := newWorld(t, 1, team)
	p := w.stranger()
	w.redeem(p, w.invite(InviteOptions{}))
	steward := replica{w.peers[0].Member}
	check(t, write(p.Member, membershipTable, membership{Community: w.peers[0].roster().Community(), Credentials: steward.Credentials(p.self[:])}))
	p.restart()
	if s := must(p.Status()); s.Community != steward.Community() || s.Members != 2 || must(p.Joined()) {
		t.Fatalf("%+v", s)
	}
}

// breakableDisk fails every write once broken is set.
func breakableDisk(t testing.TB, broken *atomic.Bool) func(*Config) {
	return func(c *Config) {
		check(t, c.DB.Close())
		c.DB = must(kv.Create("store", kv.Options{FS: errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
			if broken.Load() && op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
				return errorfs.ErrInjected
			}
			return nil
		}))}))
	}
}
