package shared

import (
	"encoding/binary"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/saved"
	"github.com/witan/witan/internal/tiers/search"
)

// releasedIndex is the search index of released read claims. Text that was
// never released stays out of it, or it could steer the ranking of the rest.
type releasedIndex struct {
	// stale holds the claims that changed since the last search, and is nil if
	// the index must be loaded afresh. Writers use it under Tier.showing; a search
	// needs both mu and Tier.showing for reading.
	stale map[endorse.ID]struct{}

	mu    sync.Mutex
	index atomic.Pointer[search.Index] // set under mu
	progress
	nextExpiry endorse.Time
	disk       *saved.Indexes
	unsaved    int // claims that have been looked at since the last save

	// cuts holds the []Passage of each indexed claim that has been asked for them. It is read without mu.
	cuts sync.Map
}

// progress says how far the index has come, and is saved with it.
type progress struct {
	// The index covers the claims that were confirmed up to Through, and had not expired by Now.
	Through endorse.Time `cbor:"1,keyasint"`
	Now     endorse.Time `cbor:"2,keyasint"`
	// Fallen holds the claims that were left out ahead of a recount. If another
	// change of roster saves one, its row never changes and so is never stale.
	Fallen []endorse.ID `cbor:"3,keyasint"`
	// Watched holds the claims whose release turns on other claims' rows.
	Watched map[endorse.ID]struct{} `cbor:"4,keyasint"`
}

func (x *releasedIndex) invalidate(claims []endorse.ID) {
	if len(x.stale)+len(claims) > maxStale {
		x.stale = nil
	}
	if x.stale == nil {
		return
	}
	for _, id := range claims {
		x.stale[id] = struct{}{}
	}
}

// Index returns the released read claims, each under the text of its id or else
// as its [Tier.Passages], or nil while a guard withholds them all. Call it for each
// search, and check each hit with [Tier.Claim], since a dispute can arrive in between, and a claim that a
// recount has not reached is still there. A call costs as much as what has changed.
func (t *Tier) Index() (*search.Index, error) {
	t.released.mu.Lock()
	defer t.released.mu.Unlock()
	t.showing.RLock()
	if t.shown.Load().withholdsAll(endorse.UseRead, t.now()) != "" {
		defer t.showing.RUnlock()
		return nil, t.err
	}
	return t.catchUpIndex()
}

// catchUpIndex needs the index's lock, and showing for reading, which it releases.
func (t *Tier) catchUpIndex() (*search.Index, error) {
	x, s := &t.released, t.shown.Load()
	now, through := t.now(), max(0, s.settledThrough())
	stale, afresh := x.stale, x.stale == nil || x.index.Load() == nil
	if t.err == nil && !afresh && len(stale) == 0 && (s.recounting || len(x.Fallen) == 0) && through == x.Through && x.Now <= now && now < x.nextExpiry {
		t.showing.RUnlock()
		return x.index.Load(), nil
	}
	x.stale = map[endorse.ID]struct{}{}
	err := t.readAndUnlock(func(v *view) error {
		if afresh {
			stale = x.load(v)
		}
		x.catchUp(v, stale, through)
		return nil
	})
	if err != nil {
		x.index.Store(nil)
	}
	return x.index.Load(), err
}

// updateIndex spares the next search what has changed, if there has been one before.
func (t *Tier) updateIndex() (err error) {
	if t.released.index.Load() != nil {
		_, err = t.Index()
	}
	return err
}

func (x *releasedIndex) catchUp(v *view, stale map[endorse.ID]struct{}, through endorse.Time) {
	// Stricter settings, a new roster or the clock can also move a boundary back.
	crossed := []kv.Bounds{between(byConfirmedAt, x.Through, through), between(byExpiry, x.Now, v.now)}
	x.Through, x.Now = through, v.now
	if !v.recounting {
		for _, id := range x.Fallen {
			stale[id] = struct{}{}
		}
		x.Fallen = nil
	}
	for _, bounds := range crossed {
		for key := range v.tx.Scan(bounds) {
			delete(stale, claimOf(key))
			x.refresh(v, claimOf(key))
			x.unsaved++
		}
	}
	x.unsaved += len(stale)
	for id := range stale {
		x.refresh(v, id)
	}
	for _, id := range slices.Collect(maps.Keys(x.Watched)) {
		x.refresh(v, id)
	}
	x.nextExpiry = always
	for key := range v.tx.Scan(between(byExpiry, v.now, always)) {
		x.nextExpiry = endorse.Time(binary.BigEndian.Uint64(key[1:]))
		break
	}
}

// between selects the keys of a table by time that come after the earlier of two times, and up to the later.
func between(table byte, a, b endorse.Time) kv.Bounds {
	return kv.Bounds{Prefix: []byte{table}, From: rowKey(table, timeKey(min(a, b)+1)), Before: rowKey(table, timeKey(max(a, b)+1))}
}

// Rivalled returns the confirmed claims that a rival withholds. Unless build is set, it finds none before the first search.
func (t *Tier) Rivalled(build bool) (ids []endorse.ID, _ error) {
	x := &t.released
	if !build && x.index.Load() == nil {
		return nil, nil
	}
	if _, err := t.Index(); err != nil {
		return nil, err
	}
	x.mu.Lock()
	watched := slices.SortedFunc(maps.Keys(x.Watched), endorse.ID.Compare)
	x.mu.Unlock()
	for _, id := range watched {
		if c, err := t.Standing(id); err == nil && c.Withheld == GuardRival {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func (x *releasedIndex) refresh(v *view, id endorse.ID) {
	row := loadClaim(v.tx, id)
	if v.recounting && row.searchable() {
		if row = v.row(id); !row.searchable() { // nothing enters on a revoked vote
			x.Fallen = append(x.Fallen, id)
		}
	}
	delete(x.Watched, id)
	if !row.searchable() || row.Terms.Content.IsEmpty() || row.Terms.expired(v.now) || row.isLaterPart() || row.replaced() && !v.outlasts(&row) {
		x.remove(id)
		return
	}
	rivals := v.rivals(id, &row)
	for _, rival := range rivals {
		x.remove(rival)
		x.Watched[rival] = struct{}{}
	}
	if len(rivals) > 0 || row.replaced() || row.hasLaterParts() {
		x.Watched[id] = struct{}{}
	}
	if row.ConfirmedAt > x.Through || row.HeldBack || len(rivals) > 0 || !v.complete(&row) {
		x.remove(id)
	} else {
		x.add(v, id, &row)
	}
}

// add dates a claim by this peer's own clock, since its author could give it any date to win a tie.
func (x *releasedIndex) add(v *view, id endorse.ID, row *claimRow) {
	index, confirmed := x.index.Load(), row.ConfirmedAt.Time()
	if at, ok := index.Time(passageID(id, 1)); ok && at.Equal(confirmed) {
		return
	}
	_, content := loadContent(v.tx, row.Terms.Content)
	passages := v.cut(id, row, string(content))
	if passages == nil {
		index.Put(search.Document{ID: id.String(), Text: string(content), Time: confirmed})
	}
	for i, p := range passages {
		index.Put(search.Document{ID: p.ID, Text: p.indexed(), Time: confirmed, Thread: id.String(), Place: uint64(i)})
	}
}

func (x *releasedIndex) remove(id endorse.ID) {
	index := x.index.Load()
	index.Remove(id.String())
	for number := 1; index.Remove(passageID(id, number)); {
		number++
	}
	x.cuts.Delete(id)
}

// keepCut remembers the passages of an indexed claim. It looks afterwards, or they could outlast a removal.
func (x *releasedIndex) keepCut(id endorse.ID, passages []Passage) {
	if !x.has(passages[0].ID) {
		return
	}
	if x.cuts.Store(id, passages); !x.has(passages[0].ID) {
		x.cuts.Delete(id)
	}
}

func (x *releasedIndex) has(id string) (ok bool) {
	if index := x.index.Load(); index != nil {
		_, ok = index.Time(id)
	}
	return ok
}
