// Package kv is the one Pebble database under both tiers: its format version,
// its keyspaces, and typed tables inside them.
package kv

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// Format is the version of everything stored under a home's database.
const Format = 1

var formatKey = []byte("\x00format")

var (
	// ErrMissing means that Open found no database where one should be.
	ErrMissing = errors.New("the store is missing")
	// ErrNewerFormat means that a later release wrote the database.
	ErrNewerFormat = errors.New("the store was written by a newer release")
	// ErrFailed means that a write did not reach the disk. What the database
	// holds is then unknown, so it refuses all further work until reopened.
	ErrFailed = errors.New("the store could not write to disk")
)

// Options adjust how a database is opened. The zero value suits a peer.
type Options struct {
	// FS replaces the real disk, for tests and throwaway peers.
	FS vfs.FS
}

// DB is an open database. It is safe for concurrent use.
type DB struct {
	pebble  *pebble.DB
	failure atomic.Pointer[error]
	dir     string
	disk    *scrubbingFS

	mu     sync.Mutex
	spaces map[byte]*Space
	// views counts the snapshots opened since the last Scrub began.
	views *sync.WaitGroup
}

// Create makes a new database in dir, which must not hold one.
func Create(dir string, o Options) (*DB, error) {
	opts, disk := o.pebble()
	opts.ErrorIfNotPristine = true
	p, err := pebble.Open(dir, opts)
	if err != nil {
		return nil, fmt.Errorf("create the store in %s: %w", dir, err)
	}
	if err := p.Set(formatKey, []byte(strconv.Itoa(Format)), pebble.Sync); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return newDB(p, dir, disk), nil
}

// Open opens the database in dir. It never creates one: an empty replacement
// would forget every revocation.
func Open(dir string, o Options) (*DB, error) {
	opts, disk := o.pebble()
	opts.ErrorIfNotExists = true
	p, err := pebble.Open(dir, opts)
	if errors.Is(err, pebble.ErrDBDoesNotExist) {
		return nil, fmt.Errorf("%w from %s", ErrMissing, dir)
	}
	if err != nil {
		return nil, fmt.Errorf("open the store in %s: %w", dir, err)
	}
	if err := checkFormat(p); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", dir, err), p.Close())
	}
	return newDB(p, dir, disk), nil
}

// InMemory returns an empty database that lives only as long as the process.
func InMemory() (*DB, error) { return Create("store", Options{FS: vfs.NewMem()}) }

func newDB(p *pebble.DB, dir string, disk *scrubbingFS) *DB {
	return &DB{pebble: p, dir: dir, disk: disk, spaces: map[byte]*Space{}, views: new(sync.WaitGroup)}
}

func (o Options) pebble() (*pebble.Options, *scrubbingFS) {
	disk := &scrubbingFS{FS: cmp.Or(o.FS, vfs.Default)}
	opts := &pebble.Options{
		FS:                 disk,
		Logger:             silentLogger{},
		CacheSize:          64 << 20, // Pebble charges both memtables to it
		MemTableSize:       16 << 20,
		FormatMajorVersion: pebble.FormatVirtualSSTables, // pinned: an upgrade of Pebble must not migrate silently
	}
	opts.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	return opts, disk
}

func checkFormat(p *pebble.DB) error {
	stored, closer, err := p.Get(formatKey)
	if err != nil {
		return fmt.Errorf("the store is damaged: read its format version: %w", err)
	}
	defer closer.Close()
	version, err := strconv.Atoi(string(stored))
	if err != nil {
		return fmt.Errorf("the store is damaged: its format version is %q", stored)
	}
	if version > Format {
		return fmt.Errorf("%w (format %d; this release reads %d)", ErrNewerFormat, version, Format)
	}
	return nil
}

// Close closes the database. No transaction may be running.
func (db *DB) Close() error { return db.pebble.Close() }

// Err reports the write failure that stopped the database, if there was one.
func (db *DB) Err() error {
	if err := db.failure.Load(); err != nil {
		return *err
	}
	return nil
}

func (db *DB) fail(cause error) error {
	err := fmt.Errorf("%w: %w", ErrFailed, cause)
	db.failure.CompareAndSwap(nil, &err)
	return err
}

// Checkpoint writes a consistent copy of the database to dir, which must not exist.
func (db *DB) Checkpoint(dir string) error {
	return db.pebble.Checkpoint(dir, pebble.WithFlushedWAL())
}

// silentLogger drops Pebble's chatter. Pebble expects Fatalf not to return.
type silentLogger struct{}

type fatalError struct{ error }

func (silentLogger) Infof(string, ...any)  {}
func (silentLogger) Errorf(string, ...any) {}
func (silentLogger) Fatalf(format string, args ...any) {
	panic(fatalError{fmt.Errorf(format, args...)})
}
