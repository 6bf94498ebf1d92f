// Package shared is the tier that a community holds in common. It keeps the
// signed records, derives each claim's status from them, and decides which
// confirmed claims this peer may release.
//
// A status is a function of the records alone, so peers that hold the same
// records agree. Release also depends on this peer's clock and on whom it has
// heard from: each such [Guard] can withhold a claim, and none can grant one.
//
// The package has no network and holds no private key.
package shared

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/rangeset"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/saved"
)

// ErrClosed is returned by a Tier after Close.
var ErrClosed = errors.New("the shared tier is closed")

// Options say whose tier is opened.
type Options struct {
	Community endorse.ID
	Self      endorse.Key
	// Charter is the one that an invitation names, or zero. A tier that is still
	// empty then takes only roster records that lead to it, never a rival's.
	Charter endorse.ID
	// Guards are the settings to start with. Nil means [DefaultGuards].
	Guards *Guards
	// Now is the clock. Nil means time.Now.
	Now func() time.Time
	// OnChange, if set, is told of durable changes by the call that made them.
	// It must not ingest roster records. Calls can overlap, so ask the
	// tier for a claim's present state.
	OnChange func([]Change)
}

// Tier is one peer's copy of one community's records. It is safe for concurrent
// use, and all that it returns is on disk. After a storage error every method
// fails, until it is opened again.
type Tier struct {
	space     *kv.Space
	community endorse.ID
	self      endorse.Key
	invitedTo endorse.ID
	clock     func() time.Time
	onChange  func([]Change)
	ranges    *rangeset.Index
	released  releasedIndex

	// amending lets one roster change finish before the next starts.
	amending sync.Mutex

	// mu is the writers' lock. It is held until a write is synced.
	mu      sync.RWMutex
	state   state
	members map[endorse.Key]*member
	journal journal
	owed    recount

	// showing is held only while a write commits, and a reader needs it to take
	// its snapshot. So the snapshot is durable and agrees with shown, and no
	// reader waits for a writer's counting.
	showing sync.RWMutex
	shown   atomic.Pointer[state]
	err     error // set under both locks
}

// state is what a reader needs beside its snapshot. It is copied, never shared.
type state struct {
	electorate *electorate
	recounting bool
	totals     totals
	guards     Guards
	contact    contact
	barred     map[string]bool // by author; it is replaced, never changed
	catchUps   int             // that claims are withheld for
}

// Open opens the shared tier in db. A new one is empty
// until it ingests the community's first charter. Open reads one row for each
// member and none for each record, unless it has to finish a recount that a
// crash interrupted, or the store is an earlier release's.
func Open(db *kv.DB, o Options) (*Tier, error) {
	t := &Tier{
		space:     db.Space(kv.Shared),
		community: o.Community,
		self:      o.Self,
		invitedTo: o.Charter,
		clock:     o.Now,
		members:   map[endorse.Key]*member{},
		state:     state{guards: *cmp.Or(o.Guards, new(DefaultGuards()))},
	}
	if t.clock == nil {
		t.clock = time.Now
	}
	t.released.disk = saved.In(db, kv.Shared)
	t.ranges = rangeset.NewIndex(setKeys{t})
	err := t.space.View(t.load)
	if err == nil {
		t.show()
		err = cmp.Or(t.nameOlderClaims(), t.Recount(context.Background()), t.rejudge())
	}
	if err != nil {
		return nil, fmt.Errorf("open the shared tier: %w", err)
	}
	t.onChange = o.OnChange
	return t, nil
}

func (t *Tier) load(tx *kv.Tx) (err error) {
	if t.state.electorate, err = t.loadElectorate(tx); err != nil {
		return err
	}
	t.state.recounting = recountTable.Has(tx, nil)
	t.owed.everyone = t.state.recounting
	t.state.totals, _ = totalsTable.Get(tx, nil)
	t.loadMembers(tx)
	t.state.contact = t.measureContact()
	t.state.barred = t.findBarred()
	t.journal.load(tx, t.ranges)
	return nil
}

// Close makes the next Open quick. It does not close the database.
func (t *Tier) Close() error {
	defer t.released.disk.Await() // a save must not outlast the tier, which may be discarded next
	err := t.checkpoint(0)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.showing.Lock()
	defer t.showing.Unlock()
	t.err = cmp.Or(t.err, ErrClosed)
	if errors.Is(err, ErrClosed) {
		return nil
	}
	return err
}

// Community returns the id of the community whose records these are.
func (t *Tier) Community() endorse.ID { return t.community }

// show gives readers a copy of the state.
func (t *Tier) show() { t.shown.Store(new(t.state)) }

func (t *Tier) now() endorse.Time { return endorse.TimeOf(t.clock()) }

// view is a durable snapshot of the tier.
type view struct {
	*state
	tx        *kv.Tx
	community endorse.ID
	now       endorse.Time
}

// read runs fn on a view. It does not hold up writers.
func (t *Tier) read(fn func(*view) error) error {
	t.showing.RLock()
	return t.readAndUnlock(fn)
}

// readAndUnlock is read for a caller that holds showing for reading.
func (t *Tier) readAndUnlock(fn func(*view) error) error {
	unlock := sync.OnceFunc(t.showing.RUnlock)
	defer unlock()
	if t.err != nil {
		return t.err
	}
	return t.space.View(func(tx *kv.Tx) error {
		v := &view{state: t.shown.Load(), tx: tx, community: t.community}
		unlock()
		v.now = t.now()
		return fn(v)
	})
}

// update is one atomic write. It changes the Tier's memory as it goes: if it
// fails, the Tier stops, so nothing has to be undone.
type update struct {
	*Tier
	tx      *kv.Tx
	now     endorse.Time
	keys    []rangeset.Key // that entered or left the set
	authors []*member      // whose summaries changed
	changes []Change
	stale   []endorse.ID // claims that the search index must look at again
	heard   bool         // whether contact must be measured again
	offered bool         // whether some author's record has changed
	rejudge bool         // whether every claim that is held back must be looked at again
	scratch []byte
}

// write runs fn as one update, and returns once that is on disk.
func (t *Tier) write(fn func(*update)) error {
	changes, err := t.commit(fn)
	if err == nil && len(changes) > 0 && t.onChange != nil {
		t.onChange(changes)
	}
	return err
}

func (t *Tier) commit(fn func(*update)) ([]Change, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.err != nil {
		return nil, t.err
	}
	u := &update{Tier: t, now: t.now()}
	hide := sync.OnceFunc(t.showing.Lock)
	err := t.space.Update(func(tx *kv.Tx) error {
		u.tx = tx
		before := t.state.totals
		fn(u)
		u.saveLedgers()
		if u.offered || u.rejudge {
			u.judgeAuthors()
		}
		t.journal.append(tx, u.keys)
		for _, id := range u.stale {
			saved.Note(tx, indexName, id.String())
		}
		if t.state.totals != before {
			totalsTable.Put(tx, nil, t.state.totals)
		}
		if u.heard {
			t.state.contact = t.measureContact()
		}
		hide()
		return nil
	})
	hide() // a store that has failed runs nothing
	defer t.showing.Unlock()
	t.ranges.Touch(u.keys...)
	t.released.invalidate(u.stale)
	if t.err = err; err == nil {
		t.show()
	}
	return u.changes, err
}
