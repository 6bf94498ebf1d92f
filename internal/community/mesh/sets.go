package mesh

import (
	"crypto/sha256"
	"maps"
	"slices"

	"github.com/witan/witan/internal/community/rangeset"
)

// set is a collection of items that catch-up can reconcile.
type set interface {
	Index() *rangeset.Index
	Scan(r rangeset.Range, yield func(Item) bool) error
}

// smallSet is a snapshot of a set with a few items for each member, each under
// the SHA-256 of its bytes.
type smallSet struct {
	items map[rangeset.Key][]byte
	held  map[string]bool
	keys  rangeset.Sorted
	index *rangeset.Index
}

func newSmallSet(items [][]byte) *smallSet {
	s := &smallSet{items: make(map[rangeset.Key][]byte, len(items)), held: make(map[string]bool, len(items))}
	for _, item := range items {
		s.items[sha256.Sum256(item)], s.held[string(item)] = item, true
	}
	s.keys = slices.SortedFunc(maps.Keys(s.items), rangeset.Key.Compare)
	s.index = rangeset.NewIndex(s.keys)
	return s
}

// snapshot reuses the last one of a kind if nothing has changed: a hub is
// greeted by each of its neighbours every few seconds.
func (m *Mesh) snapshot(kind Kind, items [][]byte) *smallSet {
	s := m.snapshots[kind].Load()
	if s == nil || len(items) != len(s.held) || slices.ContainsFunc(items, func(item []byte) bool { return !s.held[string(item)] }) {
		s = newSmallSet(items)
		m.snapshots[kind].Store(s)
	}
	return s
}

func (s *smallSet) Index() *rangeset.Index { return s.index }

func (s *smallSet) Scan(r rangeset.Range, yield func(Item) bool) error {
	return s.keys.Keys(r, func(k rangeset.Key) bool { return yield(Item{Signed: s.items[k]}) })
}

// holdings is all that this peer has to offer in one catch-up.
type holdings struct {
	sets  map[Kind]set
	hello hello
}

func (m *Mesh) holdings() (h holdings, err error) {
	h.hello.community = m.replica.Community()
	h.sets = map[Kind]set{
		Roster:    m.snapshot(Roster, m.replica.Roster()),
		address:   m.snapshot(address, m.book.records()),
		Record:    m.replica,
		Heartbeat: m.snapshot(Heartbeat, m.replica.Heartbeats()),
	}
	for kind, s := range h.sets {
		if before := m.beforeFlood.Load(); kind == Record && before != nil {
			h.hello.sums[kind] = *before
		} else if h.hello.sums[kind], err = s.Index().Summary(rangeset.Range{}); err != nil {
			return holdings{}, err
		}
	}
	return h, nil
}
