package kv

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A Folder holds files that can be made again from the database. It lies inside the database's own,
// so it is moved, replaced and deleted with that. Backups leave it out, and its faults stop nothing.
type Folder struct {
	disk vfs.FS
	path string
}

// Derived returns such a folder, which exists once something is written to it.
func (db *DB) Derived(name string) Folder { return Folder{db.disk.FS, db.dir}.In(name) }

// In returns a folder inside f.
func (f Folder) In(name string) Folder { return Folder{f.disk, f.disk.PathJoin(f.path, name)} }

// Read returns all of a file.
func (f Folder) Read(name string) ([]byte, error) { return ReadFile(f.disk, f.In(name).path) }

// Write makes a file, which has its name only once it is whole.
func (f Folder) Write(name string, data []byte) error {
	if err := f.disk.MkdirAll(f.path, 0o700); err != nil {
		return err
	}
	path := f.In(name).path
	if err := writeFile(f.disk, path+".new", slices.Clone(data)); err != nil { // a vfs.File may overwrite what it is given
		return err
	}
	return f.disk.Rename(path+".new", path)
}

// List returns the names in the folder.
func (f Folder) List() ([]string, error) {
	names, err := f.disk.List(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return names, err
}

// Remove deletes a file or a folder for good, if it is there.
func (f Folder) Remove(name string) error {
	if _, err := f.disk.Stat(f.In(name).path); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return cmp.Or(f.disk.RemoveAll(f.In(name).path), SyncDir(f.disk, f.path))
}

// Keep deletes for good all but the named files and folders.
func (f Folder) Keep(names ...string) error {
	found, err := f.List()
	if len(found) == 0 {
		return err
	}
	names = slices.Sorted(slices.Values(names))
	for _, name := range found {
		if _, kept := slices.BinarySearch(names, name); !kept {
			err = errors.Join(err, f.disk.RemoveAll(f.In(name).path))
		}
	}
	return errors.Join(err, SyncDir(f.disk, f.path))
}
