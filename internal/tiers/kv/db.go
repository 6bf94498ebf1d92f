// Package kv is the one Pebble database under both tiers: its format version,
// its keyspaces, and typed tables inside them. It reports a failing disk and
// damaged files as errors, and never opens with writes missing.
package kv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/bloom"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// Options adjust how a database is opened. The zero value suits a peer.
type Options struct {
	// FS replaces the real disk, for tests and throwaway peers.
	FS vfs.FS
}

func (o Options) disk() vfs.FS { return cmp.Or(o.FS, vfs.Default) }

// DB is an open database. It is safe for concurrent use.
type DB struct {
	fuse
	pebble *pebble.DB
	dir    string
	disk   *fusedFS
	logs   *scrubbingFS
	tally  tally
	spaces [spaces]Space

	// copying keeps Scrub from emptying a log that Checkpoint has yet to copy.
	copying sync.Mutex

	mu sync.Mutex
	// views counts the snapshots opened since the last Scrub began.
	views *sync.WaitGroup
}

// Create makes a new database in dir, which must not hold one.
func Create(dir string, o Options) (*DB, error) {
	db := newDB(dir, o)
	opts := db.options()
	opts.ErrorIfNotPristine = true
	var err error
	if db.pebble, err = pebble.Open(db.dir, opts); err != nil {
		return nil, fmt.Errorf("create the store in %s: %w", dir, cmp.Or(db.Err(), err))
	}
	batons := db.pebble.NewBatch()
	defer batons.Close()
	for i := range db.spaces {
		err = errors.Join(err, batons.Set(batonKey(db.spaces[i].prefix, 0), nil, nil))
	}
	err = errors.Join(err, batons.Commit(pebble.Sync), label(db.disk, db.dir, counts{}))
	return db.begin(counts{}, err)
}

// Open opens the database in dir. It never creates one, since an empty
// replacement would forget every revocation, and it changes no file of one that
// is newer or damaged.
func Open(dir string, o Options) (*DB, error) {
	commits, err := inspect(dir, o, nil)
	if err != nil {
		return nil, err
	}
	db := newDB(dir, o)
	opts := db.options()
	opts.ErrorIfNotExists = true
	if db.pebble, err = pebble.Open(db.dir, opts); err != nil {
		return nil, cmp.Or(db.Err(), fmt.Errorf("open the store in %s: %w", dir, err))
	}
	return db.begin(commits, claimFormat(db.disk, db.dir))
}

// InMemory returns an empty database that lives only as long as the process.
func InMemory() (*DB, error) { return Create("store", Options{FS: vfs.NewMem()}) }

func newDB(dir string, o Options) *DB {
	db := &DB{dir: filepath.Clean(dir), views: new(sync.WaitGroup)}
	db.intact, db.cancel = context.WithCancelCause(context.Background())
	db.open.disk, db.open.byPath = o.disk(), map[string]*fusedFile{}
	db.disk = &fusedFS{FS: o.disk(), fuse: &db.fuse, dir: db.dir}
	db.logs = &scrubbingFS{FS: db.disk}
	for i := range db.spaces {
		db.spaces[i].db, db.spaces[i].prefix = db, firstSpace+byte(i)
	}
	return db
}

func (db *DB) options() *pebble.Options {
	opts := &pebble.Options{
		FS:                    db.logs,
		Logger:                silentLogger{},
		EventListener:         db.listener(),
		CacheSize:             40 << 20, // both memtables are charged to it, and without cgo it costs twice that in the heap
		MemTableSize:          8 << 20,
		MaxManifestFileSize:   1, // so that Scrub can have it start afresh
		L0CompactionThreshold: 8, // each command leaves a small table that overlaps all the others
		L0StopWritesThreshold: maxSublevels,
		FormatMajorVersion:    pebbleFormat,
	}
	opts.Levels[0].FilterPolicy = bloom.FilterPolicy(10)
	return opts
}

// begin ends Create or Open, by when Pebble has synced all the given commits.
func (db *DB) begin(commits counts, err error) (*DB, error) {
	for i, n := range commits {
		db.spaces[i].commits = n
	}
	consent := db.disk.PathJoin(db.dir, acceptLossFile)
	if _, absent := db.disk.Stat(consent); absent == nil {
		tallied := writeFile(db.disk, db.disk.PathJoin(db.dir, tallyFile), commits.encode()) // the old one may be any length
		err = errors.Join(err, tallied, SyncDir(db.disk, db.dir), db.disk.Remove(consent), SyncDir(db.disk, db.dir))
	}
	db.tally.open(db.disk, commits)
	if err := cmp.Or(db.Err(), err); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// inspect opens the database in dir for reading only, and returns its commits
// unless some are missing or check, if set, fails.
func inspect(dir string, o Options, check func(*DB) error) (commits counts, err error) {
	if err := CheckFormat(dir, o); err != nil {
		return commits, err
	}
	db := newDB(dir, o)
	defer func() {
		if cause := recover(); cause != nil { // Pebble panics at some damage to its log or manifest
			err = fmt.Errorf("%v", cause)
		}
		switch {
		case err == nil || errors.Is(err, ErrDamaged):
		case isSystemError(err):
			err = fmt.Errorf("open the store: %w", err)
		default:
			err = cmp.Or(db.Err(), damaged("%w", err))
		}
	}()
	opts := db.options()
	opts.ReadOnly = true
	if db.pebble, err = pebble.Open(db.dir, opts); err != nil {
		return commits, err
	}
	defer db.pebble.Close()
	if commits, err = findBatons(db.pebble); err == nil {
		err = checkTally(db.disk, db.dir, commits)
	}
	if err == nil && check != nil {
		err = check(db)
	}
	return commits, err
}

// Close closes the database. No transaction may be running. A disk that fails
// now loses nothing, so that is no error.
func (db *DB) Close() error {
	// Or the next Open would, and would then wait for the compaction that follows, while an agent waits for it.
	if db.Err() == nil && db.pebble.Metrics().WAL.Size > 0 {
		_ = db.pebble.Flush()
	}
	return errors.Join(db.pebble.Close(), db.tally.file.Sync(), db.tally.file.Close())
}
