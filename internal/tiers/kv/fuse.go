package kv

import (
	"context"
	"errors"
	"io/fs"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// fuse holds the first failure of a database.
type fuse struct {
	intact context.Context
	cancel context.CancelCauseFunc
	open   openFiles
}

// Err reports the failure or damage that stopped the database, if there was any.
func (f *fuse) Err() error {
	if f.intact.Err() == nil {
		return nil
	}
	return context.Cause(f.intact)
}

// blow stops the database, and returns the first cause. When its folder has
// gone, that is the cause of whichever read or write failed first.
func (f *fuse) blow(err error) error {
	if f.Err() == nil {
		if gone := f.open.checkAll(); errors.Is(gone, ErrMissing) {
			err = gone
		}
	}
	f.cancel(err)
	return f.Err()
}

// fusedFS keeps failed writes from Pebble, which would panic on any goroutine or
// retry for ever. The first one blows the fuse. From then on writes go nowhere
// and seem to succeed, so Pebble can close, and the disk stays as a power cut
// would have left it. Whoever waits for a write must therefore ask the fuse.
type fusedFS struct {
	vfs.FS
	*fuse
	dir string // writes elsewhere, such as a backup's, fail as usual
}

// errFuseBlown refuses reads once files may be missing or cut short.
var errFuseBlown = errors.New("the store has stopped")

func (d *fusedFS) guards(path string) bool { return path == d.dir || d.PathDir(path) == d.dir }

func (d *fusedFS) write(do func() error) error {
	if d.Err() == nil {
		if err := do(); err != nil {
			_ = d.blow(failed(err))
		}
	}
	return nil
}

func (d *fusedFS) change(path string, do func() error) error {
	if !d.guards(path) {
		return do()
	}
	return d.write(do)
}

func (d *fusedFS) create(path string, open func() (vfs.File, error)) (vfs.File, error) {
	if !d.guards(path) {
		return open()
	}
	d.open.forget(path)
	file := &fusedFile{File: vfs.NewMemFile(nil), disk: d, path: path}
	return file, d.write(func() error {
		opened, err := open()
		if err != nil {
			return err
		}
		file.File = opened
		return d.open.add(file)
	})
}

func (d *fusedFS) Create(name string, c vfs.DiskWriteCategory) (vfs.File, error) {
	return d.create(name, func() (vfs.File, error) {
		// Pebble points a marker at a new manifest whose name it has not yet synced.
		if strings.HasPrefix(d.PathBase(name), "marker.manifest.") {
			if err := SyncDir(d.FS, d.PathDir(name)); err != nil {
				return nil, err
			}
		}
		return d.FS.Create(name, c)
	})
}

func (d *fusedFS) OpenReadWrite(name string, c vfs.DiskWriteCategory, o ...vfs.OpenOption) (vfs.File, error) {
	return d.create(name, func() (vfs.File, error) { return d.FS.OpenReadWrite(name, c, o...) })
}

func (d *fusedFS) ReuseForWrite(old, name string, c vfs.DiskWriteCategory) (vfs.File, error) {
	d.open.forget(old)
	return d.create(name, func() (vfs.File, error) { return d.FS.ReuseForWrite(old, name, c) })
}

func (d *fusedFS) OpenDir(name string) (vfs.File, error) {
	dir, err := d.FS.OpenDir(name)
	if err != nil || !d.guards(name) {
		return dir, err
	}
	return &fusedFile{File: dir, disk: d, path: name}, nil
}

func (d *fusedFS) Rename(old, name string) error {
	d.open.forget(old, name)
	return d.change(name, func() error { return d.FS.Rename(old, name) })
}

func (d *fusedFS) Remove(name string) error {
	d.open.forget(name)
	return d.change(name, func() error {
		if err := d.FS.Remove(name); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

func (d *fusedFS) Open(name string, o ...vfs.OpenOption) (vfs.File, error) {
	if d.Err() != nil {
		return nil, errFuseBlown
	}
	return d.FS.Open(name, o...)
}

func (d *fusedFS) Stat(name string) (vfs.FileInfo, error) {
	if d.Err() != nil {
		return nil, errFuseBlown
	}
	return d.FS.Stat(name)
}

// GetDiskUsage only tunes compactions, so failing at it must not stop the database.
func (d *fusedFS) GetDiskUsage(path string) (vfs.DiskUsage, error) {
	usage, err := d.FS.GetDiskUsage(path)
	if err != nil {
		return usage, vfs.ErrUnsupported
	}
	return usage, nil
}

func (d *fusedFS) Unwrap() vfs.FS { return d.FS }

type fusedFile struct {
	vfs.File
	disk *fusedFS
	path string
	id   fileID
}

func (f *fusedFile) Write(p []byte) (int, error) {
	return len(p), f.disk.write(func() error { return second(f.File.Write(p)) })
}

func (f *fusedFile) WriteAt(p []byte, at int64) (int, error) {
	return len(p), f.disk.write(func() error { return second(f.File.WriteAt(p, at)) })
}

func (f *fusedFile) Sync() error     { return f.sync(f.File.Sync) }
func (f *fusedFile) SyncData() error { return f.sync(f.File.SyncData) }

// sync counts only if the next start would find the file.
func (f *fusedFile) sync(do func() error) error {
	return f.disk.write(func() error {
		if err := do(); err != nil {
			return err
		}
		if err := f.disk.open.check(f.path); err != nil {
			_ = f.disk.blow(err)
		}
		return nil
	})
}

func (f *fusedFile) SyncTo(length int64) (whole bool, _ error) {
	err := f.disk.write(func() (err error) {
		whole, err = f.File.SyncTo(length)
		return err
	})
	return whole, err
}

// Preallocate is only a hint: a disk can lack room for it and still take the writes.
func (f *fusedFile) Preallocate(at, length int64) error {
	return f.disk.write(func() error {
		_ = f.File.Preallocate(at, length)
		return nil
	})
}

func (f *fusedFile) Close() error {
	f.disk.open.closed(f)
	err := f.File.Close()
	return f.disk.write(func() error { return err })
}

func second[T any](_ T, err error) error { return err }
