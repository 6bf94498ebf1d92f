package keeper

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/tiers"
)

// An Item is a note filed under a path, for frameworks that need a key-value
// store. It is written and reviewed like any other note, and no search or
// recall finds it. The path is the note's first line, so reviewers see it and it carries nothing past them.
type Item struct {
	gate.Released
	Path []string  `json:"path"`
	Time time.Time `json:"time"`
	// Waiting means that no other conversation can see this version yet.
	Waiting bool `json:"waiting"`
}

// An ItemQuery selects items: the latest first, or with Query the best match.
type ItemQuery struct {
	// Path is a prefix of the paths wanted, or with Exact the whole of one.
	Path   []string `json:"path,omitempty"`
	Exact  bool     `json:"exact,omitempty"`
	Query  string   `json:"query,omitempty"`
	Offset int      `json:"offset,omitempty"`
	Limit  int      `json:"limit,omitempty"`
}

// filings lists each version of an item under its path and every prefix of it.
// Paths are hashed so that erased text lingers in no key.
const filings kv.Table[filing] = "filings" // folder, seq

type filing struct {
	Block string    `json:"block"`
	Item  string    `json:"item"` // the same for all versions
	Time  time.Time `json:"time"`
	key   kv.Key
}

const itemHeading = "Filed under "

func folder(namespace, subject string, path []string, exact bool) string {
	return local.NewID('f', slices.Concat([]string{namespace, subject, fmt.Sprint(exact)}, path)...)
}

func checkPath(path []string, exact bool) error {
	if len(path) > maxItemDepth || exact && len(path) == 0 {
		return invalid("a path has 1 to %d parts", maxItemDepth)
	}
	for _, part := range path {
		if err := checkName("part of a path", part); err != nil {
			return err
		}
	}
	return nil
}

// itemText is the note that holds an item. Its first line is the path.
func itemText(path []string, text string) string {
	var heading strings.Builder
	encoder := json.NewEncoder(&heading)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(path) // strings always encode
	return itemHeading + heading.String() + text
}

func parseItem(note string) (path []string, text string, ok bool) {
	heading, text, _ := strings.Cut(note, "\n")
	heading, ok = strings.CutPrefix(heading, itemHeading)
	ok = ok && json.Unmarshal([]byte(heading), &path) == nil
	return path, text, ok
}

// PutItem writes a new version of the item at path. Until that version passes
// the gate, other conversations go on seeing the last one that did.
//
// An earlier accept covers only the version in force, and putting that again
// files nothing. Otherwise a writer could, unreviewed, bring back an old value,
// or choose the order in which others list the items.
func (c *Conversation) PutItem(path []string, text string) (gate.Reply, error) {
	if err := errors.Join(checkPath(path, true), c.gate.upkeep()); err != nil {
		return gate.Reply{}, err
	}
	text = itemText(path, text)
	reply, err := write(c.gate, func(t *txn) (gate.Reply, error) {
		note := c.block(tiers.Composed, tiers.ByWrite, tiers.Item, text, c.source())
		reply, err := t.compose(c.caller, gate.KindNote, note, tiers.Read, t.inForce(c.caller, path).Text == text)
		if err != nil || reply.Reply != gate.ReplyAck {
			return reply, err
		}
		if b, _ := t.Block(reply.ID); b.IsNote() {
			t.file(c.caller, path, b.ID)
		}
		t.forgetReplaced(c.caller, path, reply.ID)
		return reply, nil
	})
	if mistake, ok := errors.AsType[misuse](err); ok {
		return gate.Reply{Reply: gate.ReplyFail, Error: mistake.Error()}, nil
	}
	return reply, err
}

// inForce returns the version that p would read were it not for its own that wait, if there is one.
func (t *txn) inForce(p caller, path []string) tiers.Block {
	for _, f := range t.filed(p.folders(path, true)...) {
		if b, ok := t.readable(p, f.Block); ok && (b.Status != tiers.Quarantined || b.Derivation.Conversation != p.Conversation) {
			return b
		}
	}
	return tiers.Block{}
}

func (t *txn) file(p caller, path []string, id string) {
	seq, row := kv.Seq(t.Next("filings")), filing{Block: id, Item: folder("", "", path, true), Time: t.Now}
	filings.Put(t.rows, kv.Key{folder(p.Namespace, p.Subject, path, true), seq}, row)
	for i := range len(path) + 1 {
		filings.Put(t.rows, kv.Key{folder(p.Namespace, p.Subject, path[:i], false), seq}, row)
	}
}

// forgetReplaced forgets what the latest version replaces: p's own that still
// wait, and all before the last one that passed the gate.
func (t *txn) forgetReplaced(p caller, path []string, latest string) {
	passed := false
	for _, f := range t.filed(folder(p.Namespace, p.Subject, path, true)) {
		switch b, ok := t.readable(p, f.Block); {
		case passed || ok && b.ID != latest && b.Status == tiers.Quarantined:
			t.forget(p, f.Block, p.principal())
		case ok:
			passed = b.Status != tiers.Quarantined
		}
	}
}

// earlierVersions returns the blocks that were filed under an item's path before it.
func (t *txn) earlierVersions(note tiers.Block) (earlier []string) {
	if path, _, ok := parseItem(note.Text); ok {
		for _, f := range filings.Under(t.rows, folder(note.Namespace, note.Subject, path, true)) {
			if f.Block == note.ID {
				return earlier
			}
			earlier = append(earlier, f.Block)
		}
	}
	return nil
}

// DeleteItem forgets every version that this agent wrote at path, in this
// conversation's namespace and for its subject.
func (c *Conversation) DeleteItem(path []string) error {
	if err := checkPath(path, true); err != nil {
		return err
	}
	return c.gate.update(func(t *txn) error {
		for _, f := range t.filed(folder(c.Namespace, c.Subject, path, true)) {
			t.forget(c.caller, f.Block, c.principal())
		}
		return nil
	})
}

// filed returns what the folders hold, the latest first, and drops what is gone for good.
func (t *txn) filed(folders ...string) (all []filing) {
	for _, name := range folders {
		for key, f := range filings.Under(t.rows, name) {
			f.key = kv.Key{name, key[0]}
			all = append(all, f)
		}
	}
	slices.SortFunc(all, func(a, b filing) int { return strings.Compare(b.key[1], a.key[1]) })
	return slices.DeleteFunc(all, func(f filing) bool {
		b, _ := t.Block(f.Block)
		if b.Status == tiers.Invalid {
			filings.Delete(t.rows, f.key)
		}
		return b.Status == tiers.Invalid
	})
}

// Items returns the latest version that this conversation may read of each item selected.
func (c *Conversation) Items(q ItemQuery) ([]Item, error) {
	if q.Offset < 0 || q.Limit < 0 || q.Limit > maxItems || len(q.Query) > maxQuery {
		return nil, invalid("the offset must not be negative, the limit must be 0 to %d, and the query at most %d bytes", maxItems, maxQuery)
	}
	err := errors.Join(checkPath(q.Path, q.Exact), c.gate.upkeep())
	var indexes []*search.Index
	var meaning search.Meaning
	if err == nil && strings.TrimSpace(q.Query) != "" {
		meaning, err = c.gate.meaningFor(context.Background(), c.caller, q.Query, true)
	}
	if err == nil && q.Query != "" {
		indexes, err = c.gate.indexesFor(c.caller, true)
	}
	if err != nil {
		return nil, err
	}
	return write(c.gate, func(t *txn) ([]Item, error) {
		blocks, times := t.latestVersions(c.caller, q)
		if q.Query != "" {
			blocks = ranked(blocks, q.Query, meaning, indexes)
		}
		blocks = blocks[min(q.Offset, len(blocks)):]
		blocks = blocks[:min(cmp.Or(q.Limit, maxItems), len(blocks))]
		items := make([]Item, len(blocks))
		for i, released := range t.release(c.caller, gate.Search, blocks...) {
			path, text, ok := parseItem(released.Text)
			if !ok {
				return nil, fmt.Errorf("item %s has no path", released.ID)
			}
			released.Text = text
			items[i] = Item{Released: released, Path: path, Time: times[released.ID], Waiting: blocks[i].Status == tiers.Quarantined}
		}
		return items, nil
	})
}

// folders names the folder at path in each place that p reads.
func (p caller) folders(path []string, exact bool) (names []string) {
	for scope := range p.reach().Scopes {
		names = append(names, folder(scope.Namespace, scope.Subject, path, exact))
	}
	return names
}

func (t *txn) latestVersions(p caller, q ItemQuery) (blocks []tiers.Block, times map[string]time.Time) {
	times, found := map[string]time.Time{}, map[string]bool{}
	for _, f := range t.filed(p.folders(q.Path, q.Exact)...) {
		if b, ok := t.readable(p, f.Block); ok && !found[f.Item] {
			blocks, found[f.Item], times[b.ID] = append(blocks, b), true, f.Time
		} else if b, _ := t.Block(f.Block); b.Status == tiers.Superseded {
			found[f.Item] = true // all before it are older still
		}
	}
	return blocks, times
}

func ranked(blocks []tiers.Block, query string, meaning search.Meaning, indexes []*search.Index) (best []tiers.Block) {
	byID := make(map[string]tiers.Block, len(blocks))
	for _, b := range blocks {
		byID[b.ID] = b
	}
	for _, hit := range meaning.Rank(query, len(blocks), func(id string) bool { return byID[id].ID != "" }, indexes...) {
		best = append(best, byID[hit.ID])
	}
	return best
}
