package kv

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"syscall"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// openFiles notices that the database is no longer where it was opened.
//
// An open file takes writes and syncs after it has been deleted, or its folder
// moved or replaced. The next start would find none of those writes. So after
// each sync the file's path must still lead to that very file. This costs one
// stat for all the commits that share the sync.
type openFiles struct {
	disk vfs.FS

	// mu is held across a stat, so that Pebble's own removals are not taken for a loss.
	mu     sync.RWMutex
	byPath map[string]*fusedFile
}

// add starts to watch a file that was just opened for writing.
func (o *openFiles) add(file *fusedFile) error {
	info, err := o.disk.Stat(file.path)
	if err != nil {
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	file.id, o.byPath[file.path] = fileIDOf(info), file
	return nil
}

// forget must come before the database itself removes, renames or replaces the files.
func (o *openFiles) forget(paths ...string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, path := range paths {
		delete(o.byPath, path)
	}
}

func (o *openFiles) closed(file *fusedFile) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byPath[file.path] == file {
		delete(o.byPath, file.path)
	}
}

// check returns ErrMissing if path no longer leads to the file that is open under it.
func (o *openFiles) check(path string) error {
	o.mu.RLock()
	defer o.mu.RUnlock()
	file, open := o.byPath[path]
	if !open {
		return nil
	}
	switch info, err := o.disk.Stat(path); {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return fmt.Errorf("%w: %s was deleted or moved while the peer ran", ErrMissing, o.highestMissing(path))
	case err != nil:
		return failed(err)
	case fileIDOf(info) != file.id:
		return fmt.Errorf("%w: %s was replaced while the peer ran", ErrMissing, path)
	}
	return nil
}

// highestMissing names the folder that went, and not just one file in it.
func (o *openFiles) highestMissing(path string) string {
	for dir := o.disk.PathDir(path); dir != path; path, dir = dir, o.disk.PathDir(dir) {
		if _, err := o.disk.Stat(dir); err == nil {
			break
		}
	}
	return path
}

func (o *openFiles) checkAll() (err error) {
	o.mu.RLock()
	paths := slices.Sorted(maps.Keys(o.byPath))
	o.mu.RUnlock()
	for _, path := range paths {
		err = cmp.Or(err, o.check(path))
	}
	return err
}

// Check is Err after a look at the disk: it stops a database whose files were
// deleted, moved or replaced, without waiting for a write to find that out.
func (db *DB) Check() error {
	if db.Err() == nil {
		if err := db.open.checkAll(); err != nil {
			return db.blow(err)
		}
	}
	return db.Err()
}
