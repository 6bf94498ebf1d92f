package home

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/witan/witan/internal/tiers/kv"
)

// folder is a home's files on some disk: the real one, or one whose power a test can cut.
type folder struct {
	Dir
	disk vfs.FS
}

func (d Dir) folder() folder { return folder{d, privateDisk{vfs.Default}} }

// privateDisk creates files that no other user can ever have opened.
type privateDisk struct{ vfs.FS }

func (p privateDisk) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if err := p.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) { // it may be linked into a backup
		return nil, err
	}
	if err := os.WriteFile(name, nil, 0o600); err != nil {
		return nil, err
	}
	return p.OpenReadWrite(name, category)
}

// has errs towards yes, so that an unreadable entry is never replaced.
func (f folder) has(name string) bool {
	names, err := f.disk.List(string(f.Dir))
	return slices.Contains(names, name) || err != nil && !errors.Is(err, fs.ErrNotExist)
}

// used trusts the clock file over the marker of a creation, which writes none:
// together they mean that a peer was copied to where a creation had failed.
func (f folder) used() bool {
	return !f.has(restoringFile) && (f.has(clockFile) || !f.has(creatingFile) && slices.ContainsFunc([]string{KeyFile, StoreDir, TokenFile}, f.has))
}

// read returns a small entry. It stops just past maxConfig, where every reader refuses the text.
func (f folder) read(name string) ([]byte, error) {
	file, err := f.disk.Open(f.Path(name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxConfig+1))
}

// write replaces an entry atomically and durably.
func (f folder) write(name string, data []byte) error {
	draft := name + draftSuffix
	if err := f.fill(draft, bytes.NewReader(data)); err != nil {
		return errors.Join(err, f.remove(draft))
	}
	return f.rename(draft, name)
}

// fill creates an entry with durable content. Its name is durable after the next sync.
func (f folder) fill(name string, content io.Reader) error {
	file, err := f.disk.Create(f.Path(name), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	if _, err = io.Copy(file, content); err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

func (f folder) rename(from, to string) error {
	if err := f.disk.Rename(f.Path(from), f.Path(to)); err != nil {
		return err
	}
	return f.sync()
}

// remove durably removes those of the entries that exist.
func (f folder) remove(names ...string) error {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !f.has(name) })
	if len(names) == 0 {
		return nil
	}
	for _, name := range names {
		if err := f.disk.RemoveAll(f.Path(name)); err != nil {
			return err
		}
	}
	return f.sync()
}

func (f folder) sync() error { return kv.SyncDir(f.disk, string(f.Dir)) }

// anchor makes the folder's own name durable, and those of the folders made with it.
// It passes over any that this user may not open, and so cannot have made.
func (f folder) anchor() {
	for dir := string(f.Dir); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		_ = kv.SyncDir(f.disk, filepath.Dir(dir))
	}
}

func (f folder) store() (string, kv.Options) { return f.Path(StoreDir), kv.Options{FS: f.disk} }
