package shared

import (
	"maps"
	"slices"
	"sync"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
)

// releasedIndex is the search index of released read claims. Text that was
// never released stays out of it, or it could steer the ranking of the rest.
type releasedIndex struct {
	// stale holds the claims that changed since the last search, and is nil if
	// the index must be built afresh. Writers use it under Tier.showing; a search
	// needs both mu and Tier.showing for reading.
	stale map[endorse.ID]struct{}

	mu         sync.Mutex
	index      *search.Index
	through    endorse.Time // the index covers the claims confirmed up to then
	expiries   map[endorse.ID]endorse.Time
	nextExpiry endorse.Time
	// fallen holds the claims that were left out ahead of a recount. If another
	// change of roster saves one, its row never changes and so is never stale.
	fallen []endorse.ID
	// watched holds the claims whose release turns on other claims' rows.
	watched map[endorse.ID]struct{}
	// cuts holds the []Passage of each indexed claim that has any. It is read without mu.
	cuts sync.Map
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
// recount has not reached is still there. The first call
// builds the index; a later one costs as much as what has changed.
func (t *Tier) Index() (*search.Index, error) {
	x := &t.released
	x.mu.Lock()
	defer x.mu.Unlock()

	t.showing.RLock()
	s := t.shown.Load()
	now, through := t.now(), max(0, s.settledThrough())
	if t.err != nil || s.withholdsAll(endorse.UseRead, now) != "" {
		defer t.showing.RUnlock()
		return nil, t.err
	}
	stale := x.stale
	if stale != nil && !s.recounting {
		for _, id := range x.fallen {
			stale[id] = struct{}{}
		}
		x.fallen = nil
	}
	if stale == nil || x.index == nil {
		x.index, x.through, x.expiries, x.nextExpiry = search.New(), 0, map[endorse.ID]endorse.Time{}, always
		x.watched = map[endorse.ID]struct{}{}
		x.cuts.Clear()
	} else if len(stale) == 0 && through == x.through && now < x.nextExpiry {
		t.showing.RUnlock()
		return x.index, nil
	}
	x.stale = map[endorse.ID]struct{}{}
	err := t.readAndUnlock(func(v *view) error {
		x.catchUp(v, stale, through)
		return nil
	})
	if err != nil {
		x.index = nil
	}
	return x.index, err
}

// updateIndex spares the next search what has changed, if there has been one before.
func (t *Tier) updateIndex() (err error) {
	t.released.mu.Lock()
	built := t.released.index != nil
	t.released.mu.Unlock()
	if built {
		_, err = t.Index()
	}
	return err
}

func (x *releasedIndex) catchUp(v *view, stale map[endorse.ID]struct{}, through endorse.Time) {
	// Stricter settings or a new roster can also move the boundary back.
	crossed := kv.Bounds{
		Prefix: []byte{byConfirmedAt},
		From:   rowKey(byConfirmedAt, timeKey(min(x.through, through)+1)),
		Before: rowKey(byConfirmedAt, timeKey(max(x.through, through)+1)),
	}
	x.through = through
	for key := range v.tx.Scan(crossed) {
		delete(stale, claimOf(key))
		x.refresh(v, claimOf(key))
	}
	for id := range stale {
		x.refresh(v, id)
	}
	for _, id := range slices.Collect(maps.Keys(x.watched)) {
		x.refresh(v, id)
	}
	if v.now < x.nextExpiry {
		return
	}
	x.nextExpiry = always
	for id, expires := range x.expiries {
		if v.now >= expires {
			x.remove(id)
			delete(x.expiries, id)
		} else {
			x.nextExpiry = min(x.nextExpiry, expires)
		}
	}
}

// Rivalled returns the confirmed claims that a rival withholds. Unless build is set, it finds none before the first search.
func (t *Tier) Rivalled(build bool) (ids []endorse.ID, _ error) {
	x := &t.released
	x.mu.Lock()
	build = build || x.index != nil
	x.mu.Unlock()
	if !build {
		return nil, nil
	}
	if _, err := t.Index(); err != nil {
		return nil, err
	}
	x.mu.Lock()
	watched := slices.SortedFunc(maps.Keys(x.watched), endorse.ID.Compare)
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
			x.fallen = append(x.fallen, id)
		}
	}
	delete(x.watched, id)
	if !row.searchable() || row.Terms.Content.IsEmpty() || row.Terms.expired(v.now) || row.isLaterPart() || row.replaced() && !v.outlasts(&row) {
		x.remove(id)
		delete(x.expiries, id)
		return
	}
	if expires := row.Terms.Expires; expires != 0 {
		x.expiries[id], x.nextExpiry = expires, min(x.nextExpiry, expires)
	}
	rivals := v.rivals(id, &row)
	for _, rival := range rivals {
		x.remove(rival)
		x.watched[rival] = struct{}{}
	}
	if len(rivals) > 0 || row.replaced() || row.hasLaterParts() {
		x.watched[id] = struct{}{}
	}
	if row.ConfirmedAt > x.through || row.HeldBack || len(rivals) > 0 || !v.complete(&row) {
		x.remove(id)
	} else {
		x.add(v, id, &row)
	}
}

func (x *releasedIndex) add(v *view, id endorse.ID, row *claimRow) {
	if x.passages(id) != nil {
		return
	}
	_, content := loadContent(v.tx, row.Terms.Content)
	passages := v.cut(id, row, string(content))
	if passages == nil {
		x.index.Add(id.String(), string(content))
		return
	}
	x.cuts.Store(id, passages)
	for _, p := range passages {
		x.index.Add(p.ID, p.indexed())
	}
}

func (x *releasedIndex) remove(id endorse.ID) {
	x.index.Remove(id.String())
	for _, p := range x.passages(id) {
		x.index.Remove(p.ID)
	}
	x.cuts.Delete(id)
}

func (x *releasedIndex) passages(id endorse.ID) []Passage {
	cut, _ := x.cuts.Load(id)
	passages, _ := cut.([]Passage)
	return passages
}
