package rangeset

import (
	"crypto/sha256"
	"encoding/binary"
	"sync"
)

// Store is a sorted set of keys. It must be safe for concurrent use.
type Store interface {
	// Keys passes the keys in r to yield in ascending order, until it returns false.
	Keys(r Range, yield func(Key) bool) error
}

// Index fingerprints the ranges of a Store. It holds no keys, only a cache of
// about 200 KiB for a million of them, which it fills when asked. It is safe
// for concurrent use; while the store changes, an answer can mix old and new.
type Index struct {
	store Store

	mu   sync.Mutex
	root node

	// A lock of their own, so that a writer never waits for a scan.
	changes    sync.Mutex
	changed    []Key
	overflowed bool
}

// node caches one range. Only a range of over leafKeys keys has children.
type node struct {
	summary  Summary
	fresh    bool
	children *[fanout]node
}

// NewIndex returns an index of store. It reads nothing yet.
func NewIndex(store Store) *Index { return &Index{store: store} }

// Touch reports keys that were added or removed. Call it once the change is
// visible to the store's Keys. It only notes them, and does not block.
func (x *Index) Touch(keys ...Key) {
	x.changes.Lock()
	defer x.changes.Unlock()
	if x.overflowed || len(x.changed)+len(keys) > maxChanged {
		x.changed, x.overflowed = nil, true
		return
	}
	x.changed = append(x.changed, keys...)
}

// Summary returns the summary of r. That of the zero Range is a digest of the
// whole set.
func (x *Index) Summary(r Range) (Summary, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.invalidate()
	n := x.find(r)
	err := x.refresh(n, r)
	return n.summary, err
}

// split returns the summaries of r's parts.
func (x *Index) split(r Range) (parts [fanout]Summary, err error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.invalidate()
	n := x.find(r)
	if n.children == nil {
		keys, err := x.list(r, leafKeys+1)
		if err != nil || len(keys) <= leafKeys {
			return splitList(r, keys), err
		}
		n.children = new([fanout]node)
	}
	return x.refreshChildren(n, r)
}

func (x *Index) invalidate() {
	x.changes.Lock()
	changed, overflowed := x.changed, x.overflowed
	x.changed, x.overflowed = nil, false
	x.changes.Unlock()

	if overflowed {
		x.root = node{}
	}
	for _, key := range changed {
		n := &x.root
		for i := 0; n.children != nil; i++ {
			n.fresh = false
			n = &n.children[key.digit(i)]
		}
		n.fresh = false
	}
}

// find returns r's node, or a throwaway one if r lies below the cache.
func (x *Index) find(r Range) *node {
	n := &x.root
	for i := range r.digits {
		if n.children == nil {
			return new(node)
		}
		n = &n.children[r.first.digit(i)]
	}
	return n
}

func (x *Index) refresh(n *node, r Range) error {
	if n.fresh {
		return nil
	}
	if n.children == nil {
		keys, err := x.list(r, leafKeys+1)
		if err != nil {
			return err
		}
		if len(keys) <= leafKeys {
			*n = node{summary: summarizeList(keys), fresh: true}
			return nil
		}
		n.children = new([fanout]node)
	}
	parts, err := x.refreshChildren(n, r)
	if err != nil {
		return err
	}
	n.summary, n.fresh = summarizeParts(parts), true
	if n.summary.Count <= leafKeys { // it has shrunk to a list
		*n = node{}
		return x.refresh(n, r)
	}
	return nil
}

func (x *Index) refreshChildren(n *node, r Range) (parts [fanout]Summary, err error) {
	for digit := range parts {
		child := &n.children[digit]
		if err := x.refresh(child, r.child(digit)); err != nil {
			return parts, err
		}
		parts[digit] = child.summary
	}
	return parts, nil
}

// list returns the first keys of r, up to limit.
func (x *Index) list(r Range, limit int) (keys []Key, err error) {
	err = x.store.Keys(r, func(k Key) bool {
		keys = append(keys, k)
		return len(keys) < limit
	})
	return keys, err
}

func splitList(r Range, keys []Key) (parts [fanout]Summary) {
	for len(keys) > 0 {
		digit, n := keys[0].digit(r.digits), 1
		for n < len(keys) && keys[n].digit(r.digits) == digit {
			n++
		}
		parts[digit], keys = summarizeList(keys[:n]), keys[n:]
	}
	return parts
}

func summarizeList(keys []Key) Summary {
	if len(keys) == 0 {
		return Summary{}
	}
	h := sha256.New()
	h.Write([]byte{0})
	for i := range keys {
		h.Write(keys[i][:])
	}
	return Summary{Count: uint64(len(keys)), Hash: [32]byte(h.Sum(nil))}
}

func summarizeParts(parts [fanout]Summary) (whole Summary) {
	text := append(make([]byte, 0, 1+fanout*40), 1)
	for _, part := range parts {
		whole.Count += part.Count
		text = append(binary.BigEndian.AppendUint64(text, part.Count), part.Hash[:]...)
	}
	whole.Hash = sha256.Sum256(text)
	return whole
}
