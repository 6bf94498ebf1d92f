package kv

import (
	"bytes"
	"errors"
	"iter"
	"sync"

	"github.com/cockroachdb/pebble/v2"
)

// The database's keyspaces. Each has its own writer, so that a long catch-up
// does not hold up an agent.
const (
	Local     byte = 'l' // the local tier and the gate
	Shared    byte = 's' // the shared tier
	Community byte = 'c' // invitations, addresses and other state of this member
	Node      byte = 'n' // agents, wrapped tools and other registrations
)

// Space is a range of keys with one writer at a time.
type Space struct {
	db     *DB
	prefix byte
	writer sync.Mutex
}

// Space returns the keyspace with the given prefix.
func (db *DB) Space(prefix byte) *Space {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.spaces[prefix] == nil {
		db.spaces[prefix] = &Space{db: db, prefix: prefix}
	}
	return db.spaces[prefix]
}

// View runs fn on a snapshot. The snapshot can include an Update that has not
// yet returned, and so is not yet durable.
func (s *Space) View(fn func(*Tx) error) error {
	if err := s.db.Err(); err != nil {
		return err
	}
	defer s.db.beginView().Done()
	snapshot := s.db.pebble.NewSnapshot()
	defer snapshot.Close()
	tx := &Tx{prefix: s.prefix, reader: snapshot}
	return tx.finish(fn(tx))
}

// Update runs fn alone and commits its writes atomically, unless it or one of
// its reads failed. On a nil return the writes are on disk. Concurrent updates
// share one sync.
func (s *Space) Update(fn func(*Tx) error) error {
	batch := s.db.pebble.NewIndexedBatch()
	applied, err := s.apply(batch, fn)
	if applied {
		if cause := batch.SyncWait(); cause != nil {
			return s.db.fail(cause)
		}
	}
	if errors.Is(err, ErrFailed) {
		return err // Pebble may still hold the batch
	}
	return errors.Join(err, batch.Close())
}

func (s *Space) apply(batch *pebble.Batch, fn func(*Tx) error) (applied bool, err error) {
	s.writer.Lock()
	defer s.writer.Unlock()
	if err := s.db.Err(); err != nil {
		return false, err
	}
	tx := &Tx{prefix: s.prefix, reader: batch, batch: batch}
	if err := tx.finish(fn(tx)); err != nil {
		return false, err
	}
	applied = !batch.Empty()
	if applied {
		if cause := s.db.commit(batch); cause != nil {
			return false, s.db.fail(cause)
		}
	}
	for _, hook := range tx.onCommit {
		hook()
	}
	return applied, nil
}

// commit turns Pebble's fatal commit errors back into values.
func (db *DB) commit(batch *pebble.Batch) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case fatalError:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	return db.pebble.ApplyNoSyncWait(batch, pebble.Sync)
}

// Tx reads, and in an Update writes, one keyspace. Its first error is sticky:
// the failing read finds nothing, and View or Update returns the error in
// place of committing. So act on what a Tx read only once they return nil.
type Tx struct {
	prefix   byte
	reader   pebble.Reader
	batch    *pebble.Batch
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
	value, closer, err := tx.reader.Get(tx.key(key))
	if err != nil {
		if !errors.Is(err, pebble.ErrNotFound) {
			tx.Fail(err)
		}
		return nil, false
	}
	defer closer.Close()
	return bytes.Clone(value), true
}

// Set stores value at key.
func (tx *Tx) Set(key, value []byte) { tx.Fail(tx.batch.Set(tx.key(key), value, nil)) }

// Delete removes key, if it is there.
func (tx *Tx) Delete(key []byte) { tx.Fail(tx.batch.Delete(tx.key(key), nil)) }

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
		upper := prefixEnd(lower)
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
		defer func() { tx.Fail(it.Close()) }()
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
