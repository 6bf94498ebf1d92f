package kv

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

const words Table[string] = "words"

func create(t *testing.T, fs vfs.FS) *DB {
	t.Helper()
	db, err := Create("store", Options{FS: fs})
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func put(db *DB, key Key, word string) error {
	return db.Space(Local).Update(func(tx *Tx) error {
		words.Put(tx, key, word)
		return nil
	})
}

func scan(t *testing.T, db *DB, r Range) (found []string) {
	t.Helper()
	err := db.Space(Local).View(func(tx *Tx) error {
		for _, word := range words.Scan(tx, r) {
			found = append(found, word)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestScanSelectsByWholeParts(t *testing.T) {
	db := create(t, vfs.NewMem())
	defer db.Close()
	for word, key := range map[string]Key{"a1": {"a", "1"}, "a2": {"a", "2"}, "a3": {"a", "3"}, "ab": {"ab", "1"}} {
		if err := put(db, key, word); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		r    Range
		want []string
	}{
		{Range{Under: Key{"a"}}, []string{"a1", "a2", "a3"}},
		{Range{Starting: "a"}, []string{"a1", "a2", "a3", "ab"}},
		{Range{Under: Key{"a"}, From: "2"}, []string{"a2", "a3"}},
		{Range{Under: Key{"a"}, Before: "3", Reverse: true}, []string{"a2", "a1"}},
		{Range{Under: Key{"a"}, From: "3", Before: "2"}, nil},
	} {
		if got := scan(t, db, c.r); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %v, want %v", c.r, got, c.want)
		}
	}
}

func TestAcknowledgedUpdateSurvivesPowerCut(t *testing.T) {
	disk := vfs.NewCrashableMem()
	db := create(t, disk)
	defer db.Close()
	if err := put(db, Key{"k"}, "kept"); err != nil {
		t.Fatal(err)
	}
	after, err := Open("store", Options{FS: disk.CrashClone(vfs.CrashCloneCfg{})})
	if err != nil {
		t.Fatal(err)
	}
	defer after.Close()
	if got := scan(t, after, Range{}); !slices.Equal(got, []string{"kept"}) {
		t.Fatalf("after the cut: %v", got)
	}
}

func TestFailedUpdateWritesNothing(t *testing.T) {
	db := create(t, vfs.NewMem())
	defer db.Close()
	if err := put(db, Key{"zero\x00byte"}, "lost"); err == nil {
		t.Fatal("a key with a zero byte was accepted")
	}
	if got := scan(t, db, Range{}); got != nil {
		t.Fatalf("stored %v", got)
	}
}

func TestFailingDiskStopsTheStore(t *testing.T) {
	var broken atomic.Bool
	db := create(t, errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if broken.Load() && op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			return errorfs.ErrInjected
		}
		return nil
	})))
	broken.Store(true)
	if err := put(db, Key{"k"}, "doubtful"); !errors.Is(err, ErrFailed) {
		t.Fatalf("write: %v", err)
	}
	if err := db.Space(Local).View(func(*Tx) error { return nil }); !errors.Is(err, ErrFailed) {
		t.Fatalf("a later read was served: %v", err)
	}
}

func TestOpenNeverStartsAfresh(t *testing.T) {
	if _, err := Open("store", Options{FS: vfs.NewMem()}); !errors.Is(err, ErrMissing) {
		t.Fatalf("got %v", err)
	}
}

func TestNewerFormatIsRefused(t *testing.T) {
	disk := vfs.NewMem()
	db := create(t, disk)
	if err := errors.Join(db.pebble.Set(formatKey, []byte("2"), pebble.Sync), db.Close()); err != nil {
		t.Fatal(err)
	}
	if _, err := Open("store", Options{FS: disk}); !errors.Is(err, ErrNewerFormat) {
		t.Fatalf("got %v", err)
	}
}

func TestScrubLeavesOldValuesInNoFile(t *testing.T) {
	dir := t.TempDir()
	db, err := Create(dir, Options{})
	if err != nil {
		t.Fatal(err)
	}
	// Random text does not compress, so it can be found in a table as in a log.
	inTable, inLog := rand.Text(), rand.Text()
	err = errors.Join(
		put(db, Key{"a"}, inTable), db.pebble.Flush(), put(db, Key{"b"}, strings.Repeat(" ", 1<<16)+inLog),
		put(db, Key{"a"}, "blank"), put(db, Key{"b"}, "blank"), db.Scrub(t.Context()), put(db, Key{"c"}, "later"))
	if err != nil {
		t.Fatal(err)
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, file := range files {
		if data, _ := os.ReadFile(file); strings.Contains(string(data), inTable) || strings.Contains(string(data), inLog) {
			t.Errorf("%s still holds an old value", filepath.Base(file))
		}
	}
	if err := errors.Join(db.Scrub(t.Context()), put(db, Key{"d"}, "last"), db.Close()); err != nil {
		t.Fatal(err)
	}
	if db, err = Open(dir, Options{}); err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if got := scan(t, db, Range{}); !slices.Equal(got, []string{"blank", "blank", "later", "last"}) {
		t.Fatalf("after reopening: %v", got)
	}
}
