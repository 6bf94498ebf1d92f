// Package kvtest looks at a store's files from outside, and breaks its disk, for tests.
package kvtest

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

// Files returns the content of every file under dir, by path.
func Files(t testing.TB, disk vfs.FS, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	var walk func(path string) error
	walk = func(path string) error {
		info, err := disk.Stat(path)
		if err != nil {
			return err
		}
		if !info.IsDir() {
			file, err := disk.Open(path)
			if err != nil {
				return err
			}
			data, err := io.ReadAll(file)
			files[path] = string(data)
			return errors.Join(err, file.Close())
		}
		names, err := disk.List(path)
		for _, name := range names {
			if err := walk(disk.PathJoin(path, name)); err != nil && !errors.Is(err, fs.ErrNotExist) { // a running store removes files
				return err
			}
		}
		return err
	}
	if err := walk(dir); err != nil {
		t.Fatal(err)
	}
	return files
}

// Holders returns the files under dir that hold text: as it is, in any version of
// any row of a compressed table, or split between two blocks of a log.
func Holders(t testing.TB, disk vfs.FS, dir, text string) (paths []string) {
	t.Helper()
	for path, raw := range Files(t, disk, dir) {
		var plain []byte
		switch {
		case strings.HasSuffix(path, ".sst"):
			plain = tableRows([]byte(raw))
		case strings.HasSuffix(path, ".log"):
			plain = withoutChunkHeaders([]byte(raw))
		}
		if strings.Contains(raw, text) || bytes.Contains(plain, []byte(text)) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// tableRows returns nothing for a table that is still being written.
func tableRows(raw []byte) (rows []byte) {
	file, err := sstable.NewSimpleReadable(vfs.NewMemFile(raw))
	if err != nil {
		return nil
	}
	table, err := sstable.NewReader(context.Background(), file, sstable.ReaderOptions{})
	if err != nil {
		return nil
	}
	defer table.Close()
	it, err := table.NewIter(sstable.NoTransforms, nil, nil, sstable.AssertNoBlobHandles)
	if err != nil {
		return nil
	}
	defer it.Close()
	for row := it.First(); row != nil; row = it.Next() {
		value, _, _ := row.Value(nil)
		rows = append(append(rows, row.K.UserKey...), value...)
	}
	return rows
}

// withoutChunkHeaders reads the stale part of a reused log too, as no log reader would.
func withoutChunkHeaders(raw []byte) (joined []byte) {
	const block, header = 32 << 10, 11
	for chunk := range slices.Chunk(raw, block) {
		joined = append(joined, chunk[min(header, len(chunk)):]...)
	}
	return joined
}

// BeforeWrites returns disk with a hook before every operation that changes it.
// An error from the hook fails the operation. Calls can overlap.
func BeforeWrites(disk vfs.FS, hook func(errorfs.Op) error) vfs.FS {
	return errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() != errorfs.OpIsWrite {
			return nil
		}
		return hook(op)
	}))
}

// InBubble is [synctest.Test] for a test that opens a store. Pebble pools channels, and
// one that crosses into or out of a bubble is fatal. Two collections empty a pool.
func InBubble(t *testing.T, test func(*testing.T)) {
	t.Helper()
	emptyPools := func() { runtime.GC(); runtime.GC() }
	emptyPools()
	defer emptyPools()
	synctest.Test(t, test)
}
