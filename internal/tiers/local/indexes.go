package local

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/saved"
	"github.com/witan/witan/internal/tiers/search"
)

// Indexes returns the search index of each corpus, loading those not in memory.
// Loading holds up no writer. It must not be called inside a transaction.
func (t *Tier) Indexes(corpora ...Corpus) ([]*search.Index, error) {
	if err := t.moveExpired(); err != nil {
		return nil, err
	}
	indexes := make([]*search.Index, len(corpora))
	for i, corpus := range corpora {
		var err error
		if indexes[i], err = t.index(context.Background(), corpus); err != nil {
			return nil, err
		}
	}
	return indexes, nil
}

// Warm loads the index of what each namespace trusts, ahead of its first search.
func (t *Tier) Warm(ctx context.Context) error {
	var reach Reach
	err := t.View(func(tx *Tx) error {
		reach.Namespaces = slices.Collect(Distinct(tx, searchable, trustedCorpus))
		return nil
	})
	for _, corpus := range reach.Trusted() {
		if err == nil {
			_, err = t.index(ctx, corpus)
		}
	}
	return err
}

func (t *Tier) index(ctx context.Context, corpus Corpus) (*search.Index, error) {
	for {
		c, fresh := t.indexes.lookUp(corpus)
		if fresh {
			var read int
			err := t.View(func(tx *Tx) (err error) {
				c.index, read, err = tx.load(ctx, corpus)
				return err
			})
			t.indexes.finish(corpus, c, read, err == nil)
			return c.index, err
		}
		if <-c.done; c.whole {
			return c.index, nil
		}
	}
}

// load returns a corpus's index, and how many blocks it had to read: those that have changed since it was saved, or else all.
func (tx *Tx) load(ctx context.Context, corpus Corpus) (_ *search.Index, read int, _ error) {
	if kept, changed, ok := tx.tier.disk.Load(tx.Tx, corpus.key()); ok {
		for _, id := range changed {
			if err := ctx.Err(); err != nil {
				return nil, 0, err
			}
			if b, ok := tx.Block(id); ok && slices.Contains(withPeoples(b, tx.corporaNow(b)), corpus) {
				kept.Put(documentOf(b))
			} else {
				kept.Remove(id)
			}
		}
		return kept.Index, len(changed), nil
	}
	index := search.New()
	for b := range tx.members(corpus) {
		if err := ctx.Err(); err != nil {
			return nil, 0, err
		}
		index.Put(documentOf(b))
	}
	return index, index.Len(), nil
}

// mayBeSaved is false of a conversation's own corpus, which is small and soon gone.
func (c Corpus) mayBeSaved() bool { return c.kind != waitingCorpus && c.kind != itemsOf+waitingCorpus }

// SaveIndexes brings up to date on disk those indexes in which enough has changed.
func (t *Tier) SaveIndexes() (err error) {
	for _, corpus := range t.indexes.takeDue() {
		err = errors.Join(err, t.disk.Save(corpus.key(), t.indexToSave))
	}
	return err
}

// ScrubIndexes returns once no index's file holds a word of a block that has been erased or removed.
func (t *Tier) ScrubIndexes() error { return t.disk.Scrub(t.indexToSave) }

func (t *Tier) indexToSave(name kv.Key, read func(saved.Index)) error {
	index, err := t.index(context.Background(), Corpus{name[0], name[1], name[2]})
	if err == nil {
		read(saved.Index{Index: index})
	}
	return err
}

// indexCache holds the indexes in memory. Any can be dropped and loaded again.
type indexCache struct {
	mu      sync.Mutex
	corpora map[Corpus]*cachedIndex
	// unsaved counts the changes that the disk lacks, for each corpus that is worth having there.
	unsaved map[Corpus]int
}

// A cachedIndex is filled from a snapshot, which is taken after it enters the
// cache. So each change is in the snapshot or in missed; one in both does no harm.
type cachedIndex struct {
	index  *search.Index
	missed []func(*search.Index)
	whole  bool
	done   chan struct{} // closes once the index is whole, or abandoned
}

// lookUp returns a corpus's entry. The caller must fill and finish a fresh one.
func (c *indexCache) lookUp(corpus Corpus) (_ *cachedIndex, fresh bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cached := c.corpora[corpus]; cached != nil {
		return cached, false
	}
	if c.corpora == nil {
		c.corpora = map[Corpus]*cachedIndex{}
	}
	if len(c.corpora) >= maxIndexes {
		c.dropSmallerHalf()
	}
	c.corpora[corpus] = &cachedIndex{done: make(chan struct{})}
	return c.corpora[corpus], true
}

// finish catches up on what a filled index missed, or forgets one that was not filled.
func (c *indexCache) finish(corpus Corpus, cached *cachedIndex, read int, filled bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(cached.done)
	if !filled {
		delete(c.corpora, corpus)
		return
	}
	for len(cached.missed) > 0 {
		missed := cached.missed
		cached.missed = nil
		c.mu.Unlock()
		for _, change := range missed {
			change(cached.index)
		}
		c.mu.Lock()
	}
	cached.whole = true
	c.count(corpus, read)
}

// change keeps a corpus's index, if it has one, in step with a commit.
func (c *indexCache) change(corpus Corpus, onDisk bool, change func(*search.Index)) {
	c.mu.Lock()
	cached := c.corpora[corpus]
	// What is trusted is indexed by whoever confirms it, so that no agent's first search has to.
	if onDisk || cached != nil || corpus.kind == trustedCorpus {
		c.count(corpus, 1)
	}
	whole := cached != nil && cached.whole
	if cached != nil && !whole {
		cached.missed = append(cached.missed, change)
	}
	c.mu.Unlock()
	if whole {
		change(cached.index)
	}
}

func (c *indexCache) count(corpus Corpus, changes int) {
	if c.unsaved == nil {
		c.unsaved = map[Corpus]int{}
	}
	if _, counted := c.unsaved[corpus]; !counted && len(c.unsaved)%maxIndexes == 0 {
		maps.DeleteFunc(c.unsaved, func(_ Corpus, n int) bool { return n < saved.Due })
	}
	if corpus.mayBeSaved() {
		c.unsaved[corpus] += changes
	}
}

func (c *indexCache) takeDue() (due []Corpus) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for corpus, changes := range c.unsaved {
		if changes >= saved.Due {
			due = append(due, corpus)
			delete(c.unsaved, corpus)
		}
	}
	return due
}

// dropSmallerHalf frees the indexes that are quickest to load again.
func (c *indexCache) dropSmallerHalf() {
	sizes := map[Corpus]int{}
	for corpus, cached := range c.corpora {
		if cached.whole {
			sizes[corpus] = cached.index.Len()
		}
	}
	corpora := slices.SortedFunc(maps.Keys(sizes), func(a, b Corpus) int { return sizes[a] - sizes[b] })
	for _, corpus := range corpora[:len(corpora)/2] {
		delete(c.corpora, corpus)
	}
}
