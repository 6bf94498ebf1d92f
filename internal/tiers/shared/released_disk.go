package shared

import (
	"github.com/fxamacker/cbor/v2"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/saved"
	"github.com/witan/witan/internal/tiers/search"
)

var indexName = kv.Key{"released"}

// load starts from the saved index, or from an empty one, and returns the claims that have changed since.
func (x *releasedIndex) load(v *view) map[endorse.ID]struct{} {
	stale := map[endorse.ID]struct{}{}
	x.progress = progress{Now: v.now, Watched: map[endorse.ID]struct{}{}}
	index, changed, ok := x.disk.Load(v.tx, indexName)
	if ok {
		v.tx.Fail(damaged(cbor.Unmarshal(index.State, &x.progress)))
	} else {
		index.Index, changed = search.New(), nil
	}
	for _, name := range changed {
		id, err := endorse.ParseID(name)
		v.tx.Fail(damaged(err))
		stale[id] = struct{}{}
	}
	x.index.Store(index.Index)
	x.cuts.Clear()
	return stale
}

// SaveIndex keeps the search index on disk, if this peer has one and enough of it has changed.
func (t *Tier) SaveIndex() error {
	x := &t.released
	x.mu.Lock()
	t.showing.RLock()
	due := x.index.Load() != nil && (x.stale == nil || x.unsaved+len(x.stale) >= saved.Due)
	t.showing.RUnlock()
	x.mu.Unlock()
	if !due {
		return nil
	}
	return x.disk.Save(indexName, t.indexToSave)
}

// ScrubIndex returns once the index's files hold no word of a claim that has been erased.
func (t *Tier) ScrubIndex() error { return t.released.disk.Scrub(t.indexToSave) }

func (t *Tier) indexToSave(_ kv.Key, read func(saved.Index)) error {
	x := &t.released
	x.mu.Lock()
	defer x.mu.Unlock()
	t.showing.RLock()
	index, err := t.catchUpIndex()
	if err != nil {
		return err
	}
	x.unsaved = 0
	state, err := cbor.Marshal(x.progress)
	read(saved.Index{Index: index, State: state})
	return err
}
