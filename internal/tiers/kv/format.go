package kv

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/atomicfs"
)

// Format is the version of a home: of its database, and of the files beside it.
// Those who own its rows migrate them as they open an older one.
const Format = 2

const (
	// The format has a file of its own, since Pebble rewrites files as it opens them.
	formatFile = "FORMAT"
	formatLine = "witan store format %d\n"
	// pebbleFormat is pinned: an upgrade of Pebble must not migrate silently.
	pebbleFormat = pebble.FormatVirtualSSTables
)

// CheckFormat returns nil if dir holds a database of a format that this release
// reads. It writes nothing, and needs no lock.
func CheckFormat(dir string, o Options) error {
	disk := o.disk()
	names, err := disk.List(dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(names) == 0 {
		return fmt.Errorf("%w from %s", ErrMissing, dir)
	}
	if err != nil {
		return err
	}
	marker, _ := atomicfs.ReadMarker(disk, dir, "format-version") // Open reports a bad one
	if engine, _ := strconv.Atoi(marker); engine > int(pebbleFormat) {
		return fmt.Errorf("%w (%s has Pebble's format %d; this release reads %d)", ErrNewerFormat, dir, engine, int(pebbleFormat))
	}
	path := disk.PathJoin(dir, formatFile)
	text, err := ReadFile(disk, path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var version int
	switch _, err := fmt.Sscanf(string(text), formatLine, &version); {
	case err != nil || version < 1:
		return damaged("%s is missing or names no format", path)
	case version > Format:
		return fmt.Errorf("%w (%s has format %d; this release reads %d)", ErrNewerFormat, dir, version, Format)
	}
	return nil
}

// label adds to Pebble's files in dir the two that make them a whole database.
func label(disk vfs.FS, dir string, commits counts) error {
	return errors.Join(
		writeFile(disk, disk.PathJoin(dir, tallyFile), commits.encode()),
		writeFile(disk, disk.PathJoin(dir, formatFile), fmt.Appendf(nil, formatLine, Format)),
		SyncDir(disk, dir))
}

// claimFormat marks an older database as this format's before any row changes,
// so that no earlier release opens one that is half migrated.
func claimFormat(disk vfs.FS, dir string) error {
	path, line := disk.PathJoin(dir, formatFile), fmt.Appendf(nil, formatLine, Format)
	if text, err := ReadFile(disk, path); err != nil || bytes.Equal(text, line) {
		return err
	}
	if err := writeFile(disk, path+".new", line); err != nil {
		return err
	}
	return errors.Join(disk.Rename(path+".new", path), SyncDir(disk, dir))
}

// ReadFile returns all of a file.
func ReadFile(disk vfs.FS, path string) ([]byte, error) {
	file, err := disk.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(file, data)
	return data, err
}

func writeFile(disk vfs.FS, path string, data []byte) error {
	file, err := disk.Create(path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	return errors.Join(second(file.Write(data)), file.Sync(), file.Close())
}

// SyncDir makes a folder's list of names durable.
func SyncDir(disk vfs.FS, path string) error {
	dir, err := disk.OpenDir(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
