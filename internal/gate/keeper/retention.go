package keeper

import (
	"context"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// What a busy peer stores besides memory would fill its disk. So each such row is listed when it is
// made, and looked at once its kind's time is up. Whatever is still needed then is listed again.

// Retention says how long each kind is kept. Zero is for good.
type Retention struct {
	// Output is the text of tools' output, of calls and of users' requests, and Reports that of hosts' reports.
	Output, Reports time.Duration
	Handles         time.Duration
	// Requests count from their answer, and Conversations from their last operation.
	Requests, Conversations time.Duration
	Ledger                  time.Duration
}

type keptKind string

const (
	keptOutput       keptKind = "output"
	keptReport       keptKind = "report"
	keptHandle       keptKind = "handle"
	keptRequest      keptKind = "request"
	keptConversation keptKind = "conversation"
	// What is left of a block whose text has gone, and rows that only a conversation would look at.
	keptStub keptKind = "stub"
	keptRow  keptKind = "row"
)

type aged struct {
	Scope tiers.Scope `json:"scope"`
	Table string      `json:"table,omitempty"`
	Key   kv.Key      `json:"key"`
}

const (
	aging     kv.Table[aged]      = "aging"           // kind, the time that it was listed, a hash of the rest
	agedUntil kv.Table[time.Time] = "retention-clock" // one row
)

func (t *txn) age(kind keptKind, scope tiers.Scope, id string) {
	t.listAged(kind, aged{Scope: t.gate.aliased(scope), Key: kv.Key{id}})
}

func ageRow[T any](t *txn, kind keptKind, scope tiers.Scope, table kv.Table[T], key kv.Key) {
	t.listAged(kind, aged{t.gate.aliased(scope), string(table), key})
}

func (t *txn) listAged(kind keptKind, what aged) {
	name := local.NewID('a', append([]string{what.Table}, what.Key...)...)
	aging.Put(t.rows, kv.Key{string(kind), kv.Seq(uint64(t.Now.Unix())), name}, what)
}

// keepHouse applies retention from time to time.
func (g *Gate) keepHouse(ctx context.Context) error {
	for tick := time.Tick(retentionEvery); ; {
		if err := g.Retain(ctx); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-tick:
		}
	}
}

// Retain removes what has been kept long enough. Its clock gains at most retentionStep
// at each call, so a system clock that is wrong for a while does not empty the store.
func (g *Gate) Retain(ctx context.Context) error {
	now, err := write(g, func(t *txn) (time.Time, error) {
		now := t.Now
		if last, ok := agedUntil.Get(t.rows, nil); ok && now.Sub(last) > retentionStep {
			now = last.Add(retentionStep)
		}
		agedUntil.Put(t.rows, nil, now)
		return now, nil
	})
	keep := g.Setup().Retention
	kinds := []struct {
		kind keptKind
		life time.Duration
		end  func(*txn, aged) (needed bool)
	}{
		{keptHandle, keep.Handles, (*txn).endRow},
		{keptRequest, keep.Requests, (*txn).endRequest},
		{keptOutput, keep.Output, (*txn).endText},
		{keptReport, keep.Reports, (*txn).endText},
		{keptRow, keep.Conversations, (*txn).endRow},
		{keptConversation, keep.Conversations, (*txn).endConversation},
		{keptStub, keep.Conversations, (*txn).endStub},
	}
	repeat := func(life time.Duration, part func(t *txn, before time.Time) int) {
		for n := droppedAtOnce; life > 0 && n == droppedAtOnce && err == nil && ctx.Err() == nil; {
			n, err = write(g, func(t *txn) (int, error) { return part(t, now.Add(-life)), nil })
		}
	}
	for _, k := range kinds {
		repeat(k.life, func(t *txn, before time.Time) int {
			return t.endAged(k.kind, kv.Seq(uint64(max(0, before.Unix()))), k.end)
		})
	}
	repeat(keep.Ledger, func(t *txn, before time.Time) int {
		for key := range unseen.Under(t.rows) {
			if e, _ := t.Entry(kv.ParseSeq(key[0])); e.Time.Before(before) {
				t.dismiss(e.Seq)
			}
		}
		return t.Prune(before, droppedAtOnce)
	})
	return err
}

// endAged looks at one write's worth of a kind, from before a time if that is given, and returns how many that was.
func (t *txn) endAged(kind keptKind, before string, end func(*txn, aged) (needed bool)) (n int) {
	for key, what := range aging.Scan(t.rows, kv.Range{Under: kv.Key{string(kind)}, Before: before}) {
		if aging.Delete(t.rows, append(kv.Key{string(kind)}, key...)); end(t, what) {
			t.listAged(kind, what)
		}
		if n++; n == droppedAtOnce {
			break
		}
	}
	return n
}

func (t *txn) endRow(what aged) bool {
	kv.Set(what.Table).Delete(t.rows, what.Key)
	return false
}

// endText spares what a reviewer has yet to see, and the original of anything that is trusted.
func (t *txn) endText(what aged) (needed bool) {
	b, ok := t.Block(what.Key[0])
	if !ok {
		return false
	}
	for child := range t.Children(b.ID) {
		if child.Label == tiers.Confirmed && child.SingleUse {
			t.age(keptOutput, child.Scope(), child.ID)
		} else if child.Label == tiers.Confirmed && child.Sound(t.Now) {
			return true
		}
	}
	if t.waitingOn(b.ID) != nil {
		return true
	}
	t.DropText(b.ID)
	t.age(keptStub, b.Scope(), b.ID)
	return false
}

// endStub keeps a block for as long as a revocation might have to pass through it.
func (t *txn) endStub(what aged) (needed bool) {
	b, _ := t.Block(what.Key[0])
	if !b.Dropped && (b.Status == tiers.Active || t.waitingOn(b.ID) != nil) {
		return false // the owner has brought it back
	}
	if needed = t.IsRestedOn(b.ID); !needed {
		t.unfile(b)
		t.Remove(b.ID)
	}
	return needed
}

// endRequest takes along a note that was never accepted. A no to it stays.
func (t *txn) endRequest(what aged) bool {
	r, ok := t.request(what.Key[0])
	if !ok {
		return false
	}
	for _, id := range r.blocks() {
		if b, _ := t.Block(id); b.IsNote() && !b.Held && (b.Status == tiers.Rejected || b.Status == tiers.Quarantined) {
			t.age(keptStub, b.Scope(), id)
		}
	}
	t.removeRequest(r)
	return false
}

func (t *txn) removeRequest(r *request) {
	if r.State == gate.Waiting {
		t.leave(r)
		deadlines.Delete(t.rows, r.deadline())
		t.OnCommit(t.gate.decided.Raise)
	}
	if latest, _ := retries.Get(t.rows, kv.Key{r.Key}); latest == r.ID {
		retries.Delete(t.rows, kv.Key{r.Key})
	}
	for _, id := range r.blocks() {
		requestsOn.Delete(t.rows, kv.Key{id, r.ID})
	}
	requests.Delete(t.rows, kv.Key{r.ID})
}

// endConversation keeps one that has a note, for its lineage. It also keeps the marks that stop
// calls and hold notes, since an agent can resume a conversation from a context of its own.
func (t *txn) endConversation(what aged) (needed bool) {
	id := what.Key[0]
	state, _ := conversations.Get(t.rows, what.Key)
	if t.Now.Sub(state.Active) < t.Retention.Conversations {
		return true
	}
	for block := range t.Composed(id) {
		if b, _ := t.Block(block); b.IsNote() {
			return true
		}
	}
	if state.ReadPrivate || t.Tainted(id) {
		return false
	}
	t.removeConversation(id)
	return false
}

func (t *txn) removeConversation(id string) {
	handles.DeleteUnder(t.rows, id)
	permits.DeleteUnder(t.rows, id)
	ruled.DeleteUnder(t.rows, id)
	inContext.DeleteUnder(t.rows, id)
	lent.DeleteUnder(t.rows, id)
	caughtUp.DeleteUnder(t.rows, id)
	t.RemoveReleases(id)
	conversations.Delete(t.rows, kv.Key{id})
	t.OnCommit(t.gate.pins.clear)
}
