package kv

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Scrub returns once no file of the database holds a value that was deleted or
// overwritten before the call. It rewrites the whole database, and must not be
// called inside a transaction.
func (db *DB) Scrub(ctx context.Context) error {
	db.awaitViews() // a snapshot would keep old values alive through the compaction
	if err := db.retireLogs(); err != nil {
		return err
	}
	if err := db.pebble.Compact(ctx, []byte{0x00}, []byte{0xff}, false); err != nil {
		return err
	}
	return db.awaitDeletions(ctx)
}

// retireLogs flushes the write-ahead logs and empties them.
func (db *DB) retireLogs() error {
	db.disk.scrubs.Add(1)
	defer db.disk.scrubs.Add(-1)
	db.disk.reusing.Lock()
	names, err := db.disk.List(db.dir)
	db.disk.reusing.Unlock()
	if err = errors.Join(err, db.pebble.Flush()); err != nil {
		return err
	}
	for _, name := range names {
		if strings.HasSuffix(name, ".log") {
			err = errors.Join(err, db.disk.empty(db.disk.PathJoin(db.dir, name)))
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

// awaitDeletions polls, because Pebble removes replaced tables in the background and signals nothing.
func (db *DB) awaitDeletions(ctx context.Context) error {
	for {
		if tables := db.pebble.Metrics().Table; tables.ObsoleteCount == 0 && tables.ZombieCount == 0 {
			return nil
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(5 * time.Millisecond):
		}
	}
}

// scrubbingFS can empty the write-ahead logs that Pebble has flushed. Pebble
// keeps those for reuse, old bytes and all, because they sync faster.
type scrubbingFS struct {
	vfs.FS
	// reusing keeps a log from being emptied just as it becomes the live one.
	reusing sync.Mutex
	// While there are scrubs, the next log starts empty too.
	scrubs atomic.Int32
}

func (fs *scrubbingFS) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	fs.reusing.Lock()
	defer fs.reusing.Unlock()
	if fs.scrubs.Load() > 0 {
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
