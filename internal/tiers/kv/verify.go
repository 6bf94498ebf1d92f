package kv

import (
	"cmp"
	"context"
	"errors"
	"io/fs"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/sstable"
)

// Verify reads every table from the disk, past the cache, and checks its checksums.
func (db *DB) Verify(ctx context.Context) error {
	tables, err := db.tables()
	if err != nil {
		return err
	}
	for name := range tables {
		if err := ctx.Err(); err != nil {
			return err
		}
		path := db.disk.PathJoin(db.dir, name)
		err := db.verifyTable(ctx, path)
		if errors.Is(err, fs.ErrNotExist) {
			if still, _ := db.tables(); !still[name] {
				continue // compacted away meanwhile
			}
		} else if isSystemError(err) {
			return db.unreadable(err)
		}
		if err != nil {
			return db.blow(badTable(path))
		}
	}
	return db.Err()
}

// tables returns the names of the tables in use.
func (db *DB) tables() (map[string]bool, error) {
	levels, err := db.pebble.SSTables()
	names := map[string]bool{}
	for _, level := range levels {
		for _, table := range level {
			names[table.BackingSSTNum.String()+".sst"] = true
		}
	}
	return names, cmp.Or(db.Err(), err)
}

func (db *DB) verifyTable(ctx context.Context, path string) error {
	file, err := db.disk.Open(path)
	if err != nil {
		return err
	}
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return errors.Join(err, file.Close())
	}
	opts := db.options()
	opts.EnsureDefaults()
	table, err := sstable.NewReader(ctx, readable, opts.MakeReaderOptions())
	if err != nil {
		return errors.Join(err, readable.Close())
	}
	return errors.Join(table.ValidateBlockChecksums(), table.Close())
}

// Checkpoint writes a consistent copy of the database to dir, which must not
// exist. It verifies the copy, so that no backup carries damage.
func (db *DB) Checkpoint(ctx context.Context, dir string) error {
	db.copying.Lock()
	commits := db.tally.counts()
	err := db.pebble.Checkpoint(dir, pebble.WithFlushedWAL())
	db.copying.Unlock()
	if err := cmp.Or(db.Err(), err); err != nil {
		return err
	}
	if err := label(db.disk, dir, commits); err != nil {
		return err
	}
	_, err = inspect(dir, Options{FS: db.disk.FS}, func(copied *DB) error { return copied.Verify(ctx) })
	return cmp.Or(ctx.Err(), err)
}
