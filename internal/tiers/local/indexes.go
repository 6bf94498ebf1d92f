package local

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/witan/witan/internal/tiers/search"
)

// Indexes returns the search index of each shelf, building those not in memory.
// Building holds up no writer. It must not be called inside a transaction.
func (t *Tier) Indexes(shelves ...Shelf) ([]*search.Index, error) {
	indexes := make([]*search.Index, len(shelves))
	for i, shelf := range shelves {
		var err error
		if indexes[i], err = t.index(context.Background(), shelf); err != nil {
			return nil, err
		}
	}
	return indexes, nil
}

// Warm builds the index of what each namespace trusts, ahead of its first search.
func (t *Tier) Warm(ctx context.Context) error {
	var scope Scope
	err := t.View(func(tx *Tx) error {
		scope.Namespaces = slices.Collect(distinct(tx, shelved, trustedShelf))
		return nil
	})
	for _, shelf := range scope.Trusted() {
		if err == nil {
			_, err = t.index(ctx, shelf)
		}
	}
	return err
}

func (t *Tier) index(ctx context.Context, shelf Shelf) (*search.Index, error) {
	for {
		c, fresh := t.indexes.lookUp(shelf)
		if fresh {
			err := t.View(func(tx *Tx) error { return tx.fill(ctx, c.index, shelf) })
			t.indexes.finish(shelf, c, err == nil)
			return c.index, err
		}
		if <-c.done; c.whole {
			return c.index, nil
		}
	}
}

func (tx *Tx) fill(ctx context.Context, index *search.Index, shelf Shelf) error {
	for key := range shelved.Under(tx.Tx, shelf.key()...) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if b, ok := tx.Block(key[0]); ok {
			index.Add(b.ID, b.Text)
		}
	}
	return nil
}

// indexCache holds the indexes in memory. Any can be dropped and built again.
type indexCache struct {
	mu      sync.Mutex
	shelves map[Shelf]*cachedIndex
}

// A cachedIndex is filled from a snapshot, which is taken after it enters the
// cache. So each change is in the snapshot or in missed; one in both does no harm.
type cachedIndex struct {
	index  *search.Index
	missed []func(*search.Index)
	whole  bool
	done   chan struct{} // closes once the index is whole, or abandoned
}

// lookUp returns a shelf's entry. The caller must fill and finish a fresh one.
func (c *indexCache) lookUp(shelf Shelf) (_ *cachedIndex, fresh bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cached := c.shelves[shelf]; cached != nil {
		return cached, false
	}
	if c.shelves == nil {
		c.shelves = map[Shelf]*cachedIndex{}
	}
	if len(c.shelves) >= maxIndexes {
		c.dropSmallerHalf()
	}
	c.shelves[shelf] = &cachedIndex{index: search.New(), done: make(chan struct{})}
	return c.shelves[shelf], true
}

// finish catches up on what a filled index missed, or forgets one that was not filled.
func (c *indexCache) finish(shelf Shelf, cached *cachedIndex, filled bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(cached.done)
	if !filled {
		delete(c.shelves, shelf)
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

// change keeps a shelf's index, if it has one, in step with a commit.
func (c *indexCache) change(shelf Shelf, change func(*search.Index)) {
	c.mu.Lock()
	cached := c.shelves[shelf]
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
	sizes := map[Shelf]int{}
	for shelf, cached := range c.shelves {
		if cached.whole {
			sizes[shelf] = cached.index.Len()
		}
	}
	shelves := slices.SortedFunc(maps.Keys(sizes), func(a, b Shelf) int { return sizes[a] - sizes[b] })
	for _, shelf := range shelves[:len(shelves)/2] {
		delete(c.shelves, shelf)
	}
}
