package local

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/witan/witan/internal/text/passage"
	"github.com/witan/witan/internal/tiers/search"
)

// Indexes returns the search index of each corpus, building those not in memory.
// Building holds up no writer. It must not be called inside a transaction.
func (t *Tier) Indexes(corpora ...Corpus) ([]*search.Index, error) {
	indexes := make([]*search.Index, len(corpora))
	for i, corpus := range corpora {
		var err error
		if indexes[i], err = t.index(context.Background(), corpus); err != nil {
			return nil, err
		}
	}
	return indexes, nil
}

// Warm builds the index of what each namespace trusts, ahead of its first search.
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
			err := t.View(func(tx *Tx) error { return tx.fill(ctx, c.index, corpus) })
			t.indexes.finish(corpus, c, err == nil)
			return c.index, err
		}
		if <-c.done; c.whole {
			return c.index, nil
		}
	}
}

func (tx *Tx) fill(ctx context.Context, index *search.Index, corpus Corpus) error {
	for b := range tx.members(corpus) {
		if err := ctx.Err(); err != nil {
			return err
		}
		index.Add(b.ID, passage.Label(b.Document)+b.Text)
	}
	return nil
}

// indexCache holds the indexes in memory. Any can be dropped and built again.
type indexCache struct {
	mu      sync.Mutex
	corpora map[Corpus]*cachedIndex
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
	c.corpora[corpus] = &cachedIndex{index: search.New(), done: make(chan struct{})}
	return c.corpora[corpus], true
}

// finish catches up on what a filled index missed, or forgets one that was not filled.
func (c *indexCache) finish(corpus Corpus, cached *cachedIndex, filled bool) {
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
}

// change keeps a corpus's index, if it has one, in step with a commit.
func (c *indexCache) change(corpus Corpus, change func(*search.Index)) {
	c.mu.Lock()
	cached := c.corpora[corpus]
	whole := cached != nil && cached.whole
	if cached != nil && !whole {
		cached.missed = append(cached.missed, change)
	}
	c.mu.Unlock()
	if whole {
		change(cached.index)
	}
}

// dropSmallerHalf frees the indexes that are quickest to build again.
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
