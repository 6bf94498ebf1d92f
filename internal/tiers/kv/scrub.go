package kv

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/atomicfs"
)

// Scrub returns once no file of the database holds a key or a value that was deleted or
// overwritten before the call. It rewrites the whole database, and must not be
// called inside a transaction.
func (db *DB) Scrub(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(db.intact, cancel)()
	db.awaitViews() // a snapshot would keep old values alive through the compaction
	err := db.retireLogs()
	if err == nil {
		err = db.rewriteTables(ctx)
	}
	if err == nil {
		err = db.retireManifests(ctx)
	}
	if err == nil {
		err = db.awaitDeletions(ctx)
	}
	if err == nil {
		err = SyncDir(db.disk, db.dir)
	}
	return cmp.Or(db.Err(), err)
}

// retireLogs flushes the write-ahead logs and empties them.
func (db *DB) retireLogs() error {
	db.copying.Lock()
	defer db.copying.Unlock()
	db.logs.scrubbing.Store(true)
	defer db.logs.scrubbing.Store(false)
	db.logs.reusing.Lock()
	names, err := db.disk.List(db.dir)
	db.logs.reusing.Unlock()
	if err = errors.Join(err, db.pebble.Flush()); err != nil {
		return err
	}
	for _, name := range names {
		if strings.HasSuffix(name, ".log") {
			err = errors.Join(err, db.logs.empty(db.disk.PathJoin(db.dir, name)))
		}
	}
	return err
}

// rewriteTables returns once none of the present tables is in use. Pebble's own
// compaction moves a table whole where it can, with any old value that a snapshot
// once needed. A key at each end of the database leaves it no such shortcut.
func (db *DB) rewriteTables(ctx context.Context) error {
	first, last := []byte{firstSpace - 1}, []byte{firstSpace + spaces}
	old, err := db.tables()
	for err == nil && len(old) > 0 {
		err = errors.Join(db.pebble.Set(first, nil, pebble.NoSync), db.pebble.Set(last, nil, pebble.NoSync))
		if err == nil {
			err = db.pebble.Compact(ctx, first, append(last, 0), false)
		}
		inUse, stopped := db.tables()
		maps.DeleteFunc(old, func(name string, _ bool) bool { return !inUse[name] })
		err = cmp.Or(stopped, err, ctx.Err())
	}
	return err
}

// retireManifests removes the records of the old tables, which hold the first and last key of each.
// Pebble starts a new manifest once it has had more changes than there are tables, and keeps the one before.
func (db *DB) retireManifests(ctx context.Context) error {
	db.copying.Lock()
	defer db.copying.Unlock()
	old, err := atomicfs.ReadMarker(db.disk, db.dir, "manifest")
	current := old
	for err == nil && current == old {
		if err = errors.Join(db.pebble.Set([]byte{firstSpace - 1}, nil, pebble.NoSync), db.pebble.Flush()); err == nil {
			current, err = atomicfs.ReadMarker(db.disk, db.dir, "manifest")
		}
		err = cmp.Or(db.Err(), err, ctx.Err())
	}
	if err != nil {
		return err
	}
	names, err := db.disk.List(db.dir)
	if err = cmp.Or(err, SyncDir(db.disk, db.dir)); err != nil { // or a crash could bring the old marker back
		return err
	}
	for _, name := range names {
		if strings.HasPrefix(name, "MANIFEST-") && cmp.Or(cmp.Compare(len(name), len(current)), cmp.Compare(name, current)) < 0 {
			err = errors.Join(err, db.disk.Remove(db.disk.PathJoin(db.dir, name)))
		}
	}
	return err
}

func (db *DB) beginView() *sync.WaitGroup {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.views.Add(1)
	return db.views
}

// awaitViews waits for the views that are open now, and holds up no new one.
func (db *DB) awaitViews() {
	db.mu.Lock()
	earlier, later := db.views, new(sync.WaitGroup)
	later.Go(earlier.Wait) // so that a second Scrub waits for the earlier views too
	db.views = later
	db.mu.Unlock()
	earlier.Wait()
}

// tableName leaves out strays that Pebble will never remove, such as the ._000004.sst that macOS adds to a copy.
var tableName = regexp.MustCompile(`^[0-9]+\.sst$`)

// awaitDeletions polls, because Pebble removes replaced tables in the background and signals nothing.
func (db *DB) awaitDeletions(ctx context.Context) error {
	names, err := db.disk.List(db.dir)
	for err == nil {
		var inUse map[string]bool
		inUse, err = db.tables()
		names = slices.DeleteFunc(names, func(name string) bool {
			return !tableName.MatchString(name) || inUse[name] || errors.Is(second(db.disk.Stat(db.disk.PathJoin(db.dir, name))), os.ErrNotExist)
		})
		if len(names) == 0 {
			break
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(retryPause):
		}
	}
	return err
}

// scrubbingFS can empty the write-ahead logs that Pebble has flushed. Pebble
// keeps those for reuse, old bytes and all, because they sync faster.
type scrubbingFS struct {
	vfs.FS
	// reusing keeps a log from being emptied just as it becomes the live one.
	reusing sync.Mutex
	// While scrubbing, the next log starts empty too.
	scrubbing atomic.Bool
}

func (fs *scrubbingFS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	fs.reusing.Lock()
	defer fs.reusing.Unlock()
	if fs.scrubbing.Load() {
		if err := fs.Remove(old); err != nil {
			return nil, err
		}
		return fs.Create(name, category)
	}
	return fs.FS.ReuseForWrite(old, name, category)
}

func (fs *scrubbingFS) Unwrap() vfs.FS { return fs.FS }

func (fs *scrubbingFS) empty(flushedLog string) error {
	fs.reusing.Lock()
	defer fs.reusing.Unlock()
	if _, err := fs.Stat(flushedLog); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	file, err := fs.Create(flushedLog, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	return file.Close()
}
