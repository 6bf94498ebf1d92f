package home

import (
	"bytes"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/tiers/kv/kvtest"
	"github.com/witan/witan/internal/tiers/kv/powercut"
)

var simulated = Dir(filepath.Join(string(filepath.Separator), "state", "home"))

// afterFaults runs work on a new disk, and passes to check what a power cut before
// each of its writes leaves, and then what a disk that fills up at each one does.
// It also passes how many steps work had reported done.
func afterFaults(t *testing.T, work func(disk vfs.FS, done func()) error, check func(disk vfs.FS, done int)) {
	var (
		mu     sync.Mutex
		done   atomic.Int64
		checks []func()
	)
	disk := powercut.NewDisk()
	cut := func(errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		steps := int(done.Load())
		left := disk.Cut(50*(len(checks)%2), uint64(len(checks)))
		checks = append(checks, func() { check(left, steps) })
		return nil
	}
	must(t, work(kvtest.BeforeWrites(disk, cut), func() { done.Add(1) }))
	must(t, errors.Join(cut(errorfs.Op{}), cut(errorfs.Op{})))
	for _, check := range checks {
		check()
	}
	for failing := range int64(len(checks)) {
		var writes atomic.Int64
		disk, steps := vfs.NewMem(), 0
		err := work(kvtest.BeforeWrites(disk, func(errorfs.Op) error {
			if writes.Add(1) > failing {
				return syscall.ENOSPC
			}
			return nil
		}), func() { steps++ })
		if err != nil && (!errors.Is(err, syscall.ENOSPC) || hint.Of(err) != checkDisk) {
			t.Fatalf("full at write %d: %v (hint: %s)", failing, err, hint.Of(err))
		}
		check(disk, steps)
	}
}

func TestNewHomeSurvivesAFaultAtEveryWrite(t *testing.T) {
	t.Parallel()
	var first *Home
	afterFaults(t, func(disk vfs.FS, done func()) (err error) {
		if first, err = OpenOn(disk, simulated); err != nil {
			return err
		}
		defer first.Close()
		done()
		if err := first.Config.Set("community.strict", "true"); err != nil {
			return err
		}
		done()
		return nil
	}, func(disk vfs.FS, done int) {
		h, err := OpenOn(disk, simulated)
		must(t, err)
		defer h.Close()
		if done > 0 && (!h.Key.Equal(first.Key) || h.OwnerToken != first.OwnerToken) || done > 1 && !Strict.Get(h.Config) {
			t.Fatalf("after %d steps the key, the token or the setting was lost", done)
		}
	})
}

func TestRestoreSurvivesAFaultAtEveryWrite(t *testing.T) {
	if testing.Short() {
		t.Skip("it restores once for every write")
	}
	t.Parallel()
	old, backup := backedUp(t)
	restore := func(disk vfs.FS, done func()) error {
		if err := disk.MkdirAll(string(simulated), 0o700); err != nil {
			return hint.With(err, checkDisk)
		}
		_, err := folder{simulated, disk}.restore(bytes.NewReader(backup))
		if err == nil {
			done()
		}
		return err
	}
	afterFaults(t, restore, func(disk vfs.FS, done int) {
		if done == 0 && !(folder{simulated, disk}).used() {
			must(t, restore(disk, func() {}))
		}
		h, err := OpenOn(disk, simulated)
		must(t, err)
		defer h.Close()
		if !h.Key.Equal(old.Key) || !Strict.Get(h.Config) {
			t.Fatal("it is not the peer of the backup")
		}
		known := false
		if must(t, h.AfterRestore(func() error { known = true; return nil })); !known {
			t.Fatal("it opened as if it had not been restored")
		}
	})
}
