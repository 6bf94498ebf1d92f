//go:build unix

package kv

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func onEach(pattern string, do func(path string) error) error {
	paths, err := filepath.Glob(pattern)
	for _, path := range paths {
		err = errors.Join(err, do(path))
	}
	return err
}

// displacements each leave at home/store something other than the open database.
var displacements = map[string]func(home, store string) error{
	"deleted":    func(_, store string) error { return os.RemoveAll(store) },
	"home moved": func(home, _ string) error { return os.Rename(home, home+".moved") },
	"replaced by a copy": func(_, store string) error {
		return errors.Join(os.Rename(store, store+".old"), os.CopyFS(store, os.DirFS(store+".old")))
	},
	"replaced by a file": func(_, store string) error {
		return errors.Join(os.RemoveAll(store), os.WriteFile(store, nil, 0o600))
	},
	"logs deleted": func(_, store string) error { return onEach(filepath.Join(store, "*.log"), os.Remove) },
}

// displaced returns a database on the real disk to which displace has happened.
func displaced(t *testing.T, displace func(home, store string) error) *DB {
	home := filepath.Join(t.TempDir(), "home")
	db, err := Create(filepath.Join(home, "store"), Options{})
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	check(t, put(db, Key{"a"}, "before"), db.Check(), displace(home, db.dir))
	return db
}

func TestNoWriteIsAcknowledgedThatAReopeningWouldNotFind(t *testing.T) {
	for name, displace := range displacements {
		t.Run(name, func(t *testing.T) {
			db := displaced(t, displace)
			if err := put(db, Key{"b"}, "after"); !errors.Is(err, ErrMissing) || !strings.Contains(err.Error(), filepath.Dir(db.dir)) {
				t.Errorf("the write: %v", err)
			}
			if !errors.Is(db.Err(), ErrMissing) {
				t.Errorf("the store carries on: %v", db.Err())
			}
		})
	}
}

func TestCheckStopsAnIdleStoreThatIsGone(t *testing.T) {
	for name, displace := range displacements {
		t.Run(name, func(t *testing.T) {
			if db := displaced(t, displace); !errors.Is(db.Check(), ErrMissing) || db.Err() == nil {
				t.Errorf("got %v", db.Err())
			}
		})
	}
	for _, pattern := range []string{tallyFile, "MANIFEST-*"} {
		db := displaced(t, func(_, store string) error { return onEach(filepath.Join(store, pattern), os.Remove) })
		if err := db.Check(); !errors.Is(err, ErrMissing) || !strings.Contains(err.Error(), strings.TrimSuffix(pattern, "*")) {
			t.Errorf("without %s: %v", pattern, err)
		}
	}
}

// Pebble renames, reuses and removes files of its own as logs fill and tables are rewritten.
func TestTheStoresOwnHousekeepingIsNoLoss(t *testing.T) {
	db := displaced(t, func(_, _ string) error { return nil })
	done, checked := make(chan struct{}), make(chan error)
	go func() {
		for {
			select {
			case <-done:
				checked <- db.Check()
				return
			default:
				_ = db.Check() // a failure is kept
			}
		}
	}()
	var err error
	for range 4 {
		err = errors.Join(err, put(db, Key{"a"}, "x"), db.pebble.Flush(), put(db, Key{"a"}, "y"), db.pebble.Flush(), db.Scrub(t.Context()))
	}
	close(done)
	check(t, err, <-checked)
}
