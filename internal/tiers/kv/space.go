package kv

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
)

// The database's keyspaces. Each has its own writer, so that a long catch-up
// does not hold up an agent.
const (
	Local     byte = 'l' // the local tier and the gate
	Shared    byte = 's' // the shared tier
	Community byte = 'c' // invitations, addresses and other state of this member
	Node      byte = 'n' // agents, wrapped tools and other registrations
	Vectors   byte = 'v' // embeddings of trusted texts
)

// Every lower-case letter is a keyspace.
const spaces = 26

const (
	firstSpace byte = 'a'
	// reserved begins the keys of a keyspace that are this package's own.
	reserved byte = 0xff
)

// Space is a range of keys with one writer at a time. No transaction returns
// before all that it could see is on disk, so nothing is acknowledged or sent
// on the strength of a write that a power cut could take back.
type Space struct {
	db      *DB
	prefix  byte
	writer  sync.Mutex
	commits uint64  // under writer
	hot     hotRows // likewise
	// latest waits until the latest commit is on disk, and with it all before.
	latest atomic.Pointer[func()]
}

// Space returns the keyspace with the given prefix.
func (db *DB) Space(prefix byte) *Space { return &db.spaces[prefix-firstSpace] }

// View runs fn on a snapshot.
func (s *Space) View(fn func(*Tx) error) error {
	if err := s.db.Err(); err != nil {
		return err
	}
	defer s.db.beginView().Done()
	snapshot := s.db.pebble.NewSnapshot()
	defer snapshot.Close()
	seen := s.latest.Load()
	tx := &Tx{db: s.db, prefix: s.prefix, reader: snapshot}
	return s.await(seen, tx.finish(fn(tx)))
}

// Update runs fn alone and commits its writes atomically, unless it or one of
// its reads failed. On a nil return the writes are on disk. Concurrent updates
// share one sync.
func (s *Space) Update(fn func(*Tx) error) error {
	batch := s.db.pebble.NewIndexedBatch()
	err := s.await(s.apply(batch, fn))
	return cmp.Or(err, batch.Close())
}

// await returns a transaction's result once a commit, if any, is on disk.
func (s *Space) await(commit *func(), result error) error {
	if commit != nil {
		(*commit)()
	}
	return cmp.Or(s.db.Err(), result)
}

// apply returns the commit that fn made, or else the last that it could see.
func (s *Space) apply(batch *pebble.Batch, fn func(*Tx) error) (*func(), error) {
	s.writer.Lock()
	defer s.writer.Unlock()
	if err := s.db.Err(); err != nil {
		return nil, err
	}
	tx := &Tx{db: s.db, prefix: s.prefix, reader: batch, batch: batch, hot: s.hot}
	if s.hot = nil; tx.hot == nil { // handed back only if the writes in it stand
		tx.hot = hotRows{}
	}
	err := tx.finish(fn(tx))
	if err == nil && !batch.Empty() {
		err = s.commit(batch)
	}
	if err == nil {
		s.hot = tx.hot
		for _, hook := range tx.onCommit {
			hook()
		}
	}
	return s.latest.Load(), err
}

// commit makes a batch visible, and starts its sync.
func (s *Space) commit(batch *pebble.Batch) error {
	number := s.commits + 1
	if err := passBaton(batch, s.prefix, number); err != nil {
		return err
	}
	applied := make(chan struct{})
	defer close(applied)
	// Stored first, since a view can see the batch before Pebble returns.
	s.latest.Store(new(sync.OnceFunc(func() {
		<-applied
		if err := batch.SyncWait(); err != nil {
			_ = s.db.blow(failed(err))
		}
		s.db.tally.raise(s.prefix, number)
	})))
	s.commits = number
	if err := s.db.pebble.ApplyNoSyncWait(batch, pebble.Sync); err != nil {
		return s.db.blow(failed(err))
	}
	return nil
}

// Tx reads, and in an Update writes, one keyspace. Its first error is sticky:
// the failing read finds nothing, and View or Update returns the error in
// place of committing. So act on what a Tx read only once they return nil.
type Tx struct {
	db       *DB
	prefix   byte
	reader   pebble.Reader
	batch    *pebble.Batch
	hot      hotRows // nil in a view
	err      error
	onCommit []func()
}

// Fail aborts the transaction with err, unless err is nil.
func (tx *Tx) Fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

// finish prefers a storage error, since fn's own may be a mere consequence.
func (tx *Tx) finish(err error) error {
	if tx.err != nil {
		return tx.err
	}
	return err
}

// OnCommit runs hook once the writes are visible and before the next writer
// starts. It keeps state in memory in step with the database.
func (tx *Tx) OnCommit(hook func()) { tx.onCommit = append(tx.onCommit, hook) }

func (tx *Tx) key(key []byte) []byte {
	return append(append(make([]byte, 0, 1+len(key)), tx.prefix), key...)
}

// Get returns a copy of the value at key.
func (tx *Tx) Get(key []byte) ([]byte, bool) {
	if value, ok := tx.hot[string(key)]; ok {
		return bytes.Clone(value), value != nil
	}
	value, closer, err := tx.reader.Get(tx.key(key))
	if errors.Is(err, pebble.ErrNotFound) {
		tx.hot.keepMissing(key)
		return nil, false
	}
	if err != nil {
		tx.Fail(tx.db.unreadable(err))
		return nil, false
	}
	defer closer.Close()
	tx.hot.keep(key, value)
	return bytes.Clone(value), true
}

// Set stores value at key, which must not start with 0xff.
func (tx *Tx) Set(key, value []byte) {
	tx.hot.overwrite(key, value)
	tx.Fail(tx.batch.Set(tx.key(key), value, nil))
}

// Delete removes key, if it is there.
func (tx *Tx) Delete(key []byte) {
	delete(tx.hot, string(key))
	tx.Fail(tx.batch.Delete(tx.key(key), nil))
}

// Bounds select the keys that start with Prefix, in order.
type Bounds struct {
	Prefix []byte
	// From is a whole key. If set, keys before it are left out.
	From []byte
	// Before is a whole key. If set, it and later keys are left out.
	Before  []byte
	Reverse bool
}

// Scan yields keys and values, which are valid until the next step. It does
// not see writes made after it starts.
func (tx *Tx) Scan(b Bounds) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		lower := tx.key(b.Prefix)
		upper := tx.key([]byte{reserved})
		if len(b.Prefix) > 0 {
			upper = prefixEnd(lower)
		}
		if from := tx.key(b.From); b.From != nil && bytes.Compare(from, lower) > 0 {
			lower = from
		}
		if before := tx.key(b.Before); b.Before != nil && bytes.Compare(before, upper) < 0 {
			upper = before
		}
		if bytes.Compare(lower, upper) >= 0 {
			return
		}
		it, err := tx.reader.NewIter(&pebble.IterOptions{LowerBound: lower, UpperBound: upper})
		if err != nil {
			tx.Fail(err)
			return
		}
		defer func() { tx.Fail(tx.db.unreadable(it.Close())) }()
		first, next := it.First, it.Next
		if b.Reverse {
			first, next = it.Last, it.Prev
		}
		for ok := first(); ok && yield(it.Key()[1:], it.Value()); {
			ok = next()
		}
	}
}

// prefixEnd returns the first key after all that start with prefix, whose
// first byte names a keyspace and so is never 0xff.
func prefixEnd(prefix []byte) []byte {
	end := bytes.Clone(prefix)
	for end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return end
}
