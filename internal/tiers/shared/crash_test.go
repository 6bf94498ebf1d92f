package shared

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/rangeset"
	"github.com/witan/witan/internal/tiers/kv"
)

// onDisk returns a peer whose every write to disk first calls *hook, if that is set.
func (w *world) onDisk(disk vfs.FS, hook *atomic.Pointer[func() error]) *peer {
	fs := errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if fn := hook.Load(); fn != nil && op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			return (*fn)()
		}
		return nil
	}))
	p := w.emptyPeer(0, must(kv.Create("store", kv.Options{FS: fs})))
	p.store(w.founding...)
	return p
}

func (w *world) afterCrash(disk vfs.FS) *peer {
	return w.emptyPeer(0, must(kv.Open("store", kv.Options{FS: disk})))
}

// A power cut at any write keeps all that was acknowledged, and leaves statuses
// and a digest that match the records, even in the middle of a recount.
func TestPowerCutAtEveryWriteLosesNothingAcknowledged(t *testing.T) {
	w, disk := newWorld(t, team, 5), vfs.NewCrashableMem()
	var hook atomic.Pointer[func() error]
	p := w.onDisk(disk, &hook)

	var steps [][]Item
	for i := range 3 {
		claim := w.claim(fmt.Sprint(i))
		steps = append(steps, append(w.verdicts(claim.ID(), endorse.Accept, 1, 2), w.offer(1, claim, fmt.Sprint(i))), w.verdicts(claim.ID(), endorse.Accept, 3))
	}
	steps = append(steps, []Item{w.revoke(2)}, w.verdicts(w.claim("0").ID(), endorse.Accept, 4),
		[]Item{p.amendment(func(c *endorse.Charter) { c.Rule.Quorum = 2 })})

	type cut struct {
		disk         vfs.FS
		acknowledged int
	}
	var (
		mu           sync.Mutex
		cuts         []cut
		acknowledged atomic.Int64
		random       = rand.New(rand.NewPCG(1, 2))
	)
	hook.Store(new(func() error {
		mu.Lock()
		defer mu.Unlock()
		done := int(acknowledged.Load())
		cuts = append(cuts, cut{disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * (len(cuts) % 3), RNG: random}), done})
		return nil
	}))
	type moment struct {
		Digest string
		Facts  facts
	}
	look := func(p *peer) moment { return moment{must(p.Summary()).Digest, p.facts()} }
	moments := []moment{look(p)}
	for _, step := range steps {
		p.store(step...)
		acknowledged.Add(1)
		moments = append(moments, look(p))
	}
	hook.Store(nil)

	mu.Lock()
	defer mu.Unlock()
	if len(cuts) < 2*len(steps) {
		t.Fatalf("only %d cuts", len(cuts))
	}
	for _, c := range cuts {
		got, allowed := look(w.afterCrash(c.disk)), moments[c.acknowledged:min(c.acknowledged+2, len(moments))]
		if !slices.ContainsFunc(allowed, func(m moment) bool { return cmp.Equal(m, got) }) {
			t.Fatalf("cut after step %d: %s", c.acknowledged, cmp.Diff(allowed[0], got))
		}
	}
}

func TestWhatAReaderSeesSurvivesAPowerCut(t *testing.T) {
	w, disk := newWorld(t, team, 2), vfs.NewCrashableMem()
	var hook atomic.Pointer[func() error]
	p := w.onDisk(disk, &hook)

	// While the write is on its way to the disk, Pebble already shows it.
	var readable atomic.Bool
	hook.Store(new(func() error {
		if p.showing.TryRLock() {
			readable.Store(true)
			p.showing.RUnlock()
		}
		return nil
	}))
	p.store(w.verdicts(w.claim("x").ID(), endorse.Accept, 1)...)
	hook.Store(nil)
	if readable.Load() || len(w.afterCrash(disk.CrashClone(vfs.CrashCloneCfg{})).held()) != 1 {
		t.Fatal("a reader could start before the record was synced")
	}
}

func TestFailingDiskStopsEveryRelease(t *testing.T) {
	w := newWorld(t, team, 5)
	var hook atomic.Pointer[func() error]
	p := w.onDisk(vfs.NewMem(), &hook)
	id := p.confirm(p.claim("refunds"), "refunds")
	p.settle()
	p.wantGuard(id, "")

	hook.Store(new(func() error { return errorfs.ErrInjected }))
	_, ingestErr := p.Ingest(p.verdicts(id, endorse.Dispute, 4))
	_, claimErr := p.Claim(id)
	index, indexErr := p.Index()
	_, _, beatErr := p.NextHeartbeat()
	for i, err := range []error{ingestErr, claimErr, indexErr, beatErr} {
		if !errors.Is(err, kv.ErrFailed) || index != nil {
			t.Errorf("call %d: %v", i, err)
		}
	}
}

type countedKeys struct {
	rangeset.Store
	read int
}

func (c *countedKeys) Keys(r rangeset.Range, yield func(rangeset.Key) bool) error {
	return c.Store.Keys(r, func(k rangeset.Key) bool {
		c.read++
		return yield(k)
	})
}

func TestRestartDoesNotScanTheSet(t *testing.T) {
	p := newWorld(t, team, 3).peer(0)
	var items []Item
	for i := range 2000 {
		items = append(items, p.verdicts(endorse.ID{1, byte(i), byte(i >> 8)}, endorse.Accept, 1)...)
	}
	p.store(items...)
	scanned := func() int {
		keys := &countedKeys{Store: setKeys{p.Tier}}
		restored := rangeset.NewIndex(keys)
		check(p.space.View(func(tx *kv.Tx) error {
			new(journal).load(tx, restored)
			return nil
		}))
		if must(restored.Summary(rangeset.Range{})) != must(rangeset.NewIndex(setKeys{p.Tier}).Summary(rangeset.Range{})) {
			t.Fatal("the restored fingerprint is wrong")
		}
		return keys.read
	}
	check(p.Close())
	if _, err := p.Summary(); !errors.Is(err, ErrClosed) {
		t.Fatalf("after Close: %v", err)
	}
	p.open()
	if n := scanned(); n != 0 {
		t.Fatalf("after a clean stop, %d keys were read", n)
	}
	p.store(p.verdicts(endorse.ID{2}, endorse.Accept, 2)...)
	if n := scanned(); n > len(items)/4 {
		t.Fatalf("after a crash, %d of %d keys were read", n, len(items))
	}
	p.journal.keys = maxJournal // the next write must give up the checkpoint
	p.store(p.verdicts(endorse.ID{3}, endorse.Accept, 2)...)
	scanned()
}
