package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/tiers"
)

// Items returns the latest version that this conversation may read of each item selected.
func (c *Conversation) Items(q ItemQuery) ([]Item, error) {
	if q.Offset < 0 || q.Limit < 0 || q.Limit > maxItems {
		return nil, invalid("the offset must not be negative, and the limit must be 0 to %d", maxItems)
	}
	err := errors.Join(checkPath(q.Path, q.Exact), c.gate.enter(c.caller), c.gate.upkeep())
	var indexes []*search.Index
	var meaning search.Meaning
	if q.Query = shortQuery(q.Query); err == nil && q.Query != "" {
		if meaning, err = c.gate.meaningFor(context.Background(), c.caller, q.Query, true); err == nil {
			indexes, err = c.gate.indexesFor(c.caller, true)
		}
	}
	if err != nil {
		return nil, err
	}
	return write(c.gate, func(t *txn) ([]Item, error) {
		limit, found := cmp.Or(q.Limit, maxItems), map[string]itemVersion{}
		rest := func(yield func(tiers.Block) bool) {
			if q.Query != "" && !q.Unmatched {
				return
			}
			for v := range t.latestVersions(c.caller, q.Path, q.Exact) {
				if found[v.ID] = v; !yield(v.Block) {
					return
				}
			}
		}
		var hits []search.Hit
		if q.Query != "" {
			hits = meaning.Rank(q.Query, q.Offset+limit, t.selects(c.caller, q, found), indexes...)
		}
		page, scores := pageOf(hits, func(id string) (tiers.Block, bool) { return found[id].Block, true }, rest, q.Offset, limit)
		items := make([]Item, len(page))
		for i, released := range t.release(c.caller, gate.Search, page...) {
			path, text, ok := parseItem(released.Text)
			if !ok {
				return nil, fmt.Errorf("item %s has no path", released.ID)
			}
			f := found[released.ID].filing
			released.Text = text
			items[i] = Item{
				Released: released, Path: path, Time: f.Time, Created: cmp.Or(f.Created, f.Time),
				Score: scores[released.ID], Waiting: page[i].Status == tiers.Quarantined,
			}
		}
		return items, nil
	})
}

// An itemVersion is a block that can be read, with the row that filed it.
type itemVersion struct {
	tiers.Block
	filing filing
}

// selects returns a test for the latest versions under a query's path, and adds those that pass to found.
// A small folder is read at once, and in a large one each match is looked up.
func (t *txn) selects(p caller, q ItemQuery, found map[string]itemVersion) func(id string) bool {
	for v := range take(t.latestVersions(p, q.Path, q.Exact), maxItems) {
		found[v.ID] = v
	}
	whole := len(found) < maxItems
	return func(id string) bool {
		if _, ok := found[id]; ok || whole {
			return ok
		}
		b, _ := t.Block(id)
		if path, _, ok := parseItem(b.Text); ok && len(path) >= len(q.Path) && slices.Equal(path[:len(q.Path)], q.Path) {
			for v := range t.latestVersions(p, path, true) {
				found[v.ID] = v
			}
		}
		_, ok := found[id]
		return ok
	}
}

// latestVersions yields the items at or under a path as p sees them, the latest first.
func (t *txn) latestVersions(p caller, path []string, exact bool) iter.Seq[itemVersion] {
	return func(yield func(itemVersion) bool) {
		found := map[string]bool{}
		for f := range t.filed(append(p.folders(path, exact), p.ownFolder(path, exact))...) {
			if b, ok := t.readable(p, f.Block); ok && !found[f.Item] {
				if found[f.Item] = true; !yield(itemVersion{b, f}) || exact {
					return
				}
			} else if b, _ := t.Block(f.Block); b.Status == tiers.Superseded {
				found[f.Item] = true // all before it are older still
			}
		}
	}
}

// filed yields what the folders hold, the latest first, and drops what is gone for good. It reads no further than it is asked.
func (t *txn) filed(folders ...string) iter.Seq[filing] {
	type cursor struct {
		filing
		next func() (kv.Key, filing, bool)
	}
	return func(yield func(filing) bool) {
		var cursors []cursor
		advance := func(folder string, next func() (kv.Key, filing, bool)) {
			if key, f, ok := next(); ok {
				f.key = kv.Key{folder, key[0]}
				cursors = append(cursors, cursor{f, next})
			}
		}
		for _, name := range folders {
			next, stop := iter.Pull2(filings.Scan(t.rows, kv.Range{Under: kv.Key{name}, Reverse: true}))
			defer stop()
			advance(name, next)
		}
		for len(cursors) > 0 {
			slices.SortFunc(cursors, func(a, b cursor) int { return strings.Compare(b.key[1], a.key[1]) })
			latest := cursors[0]
			if b, ok := t.Block(latest.Block); !ok || b.Status == tiers.Invalid {
				filings.Delete(t.rows, latest.key)
			} else if !yield(latest.filing) {
				return
			}
			cursors = cursors[1:]
			advance(latest.key[0], latest.next)
		}
	}
}
