package kv

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/witan/witan/internal/tiers/kv/kvtest"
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

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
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

func TestOpenNeverStartsAfresh(t *testing.T) {
	if _, err := Open("store", Options{FS: vfs.NewMem()}); !errors.Is(err, ErrMissing) {
		t.Fatalf("got %v", err)
	}
}

// What a transaction saw may be acknowledged or sent, so it must be on disk first.
func TestNoTransactionReturnsWhatIsNotYetOnDisk(t *testing.T) {
	for name, transact := range map[string]func(*Space, func(*Tx) error) error{"view": (*Space).View, "empty update": (*Space).Update} {
		t.Run(name, func(t *testing.T) {
			var broken atomic.Bool
			seen := make(chan struct{})
			db := create(t, kvtest.BeforeWrites(vfs.NewMem(), func(errorfs.Op) error {
				if !broken.Load() {
					return nil
				}
				<-seen
				return errorfs.ErrInjected
			}))
			defer db.Close()
			broken.Store(true)
			written := make(chan error)
			go func() { written <- put(db, Key{"k"}, "doubtful") }()
			// Not through a transaction: one that came just too early would wait for the held write.
			for !words.Has(&Tx{db: db, prefix: Local, reader: db.pebble}, Key{"k"}) {
				runtime.Gosched()
			}
			err := transact(db.Space(Local), func(*Tx) error {
				close(seen)
				return nil
			})
			if write := <-written; !errors.Is(write, ErrFailed) || !errors.Is(err, ErrFailed) {
				t.Fatalf("the write returned %v, and its reader %v", write, err)
			}
		})
	}
}

func TestScrubLeavesOldValuesInNoFile(t *testing.T) {
	dir := t.TempDir()
	db, err := Create(dir, Options{})
	check(t, err)
	// Each repeats itself, so a table holds it only compressed.
	pinned, inTable, inLog := strings.Repeat("pinned ", 9), strings.Repeat("tabled ", 9), strings.Repeat("logged ", 9)
	check(t, put(db, Key{"a"}, pinned))
	check(t, db.Space(Local).View(func(*Tx) error { // both versions reach the last level, in one table
		return errors.Join(put(db, Key{"a"}, "blank"), db.pebble.Compact(t.Context(), []byte("a"), []byte("{"), false))
	}))
	scrubbed := func(texts ...string) {
		t.Helper()
		for _, text := range texts {
			if kvtest.Holders(t, vfs.Default, dir, text) == nil {
				t.Fatalf("the test cannot see %q", text)
			}
		}
		check(t, db.Scrub(t.Context()))
		for _, text := range texts {
			if paths := kvtest.Holders(t, vfs.Default, dir, text); paths != nil {
				t.Errorf("%v still hold %q", paths, text)
			}
		}
	}
	scrubbed(pinned)
	check(t, put(db, Key{"a"}, inTable), db.pebble.Flush(), put(db, Key{"b"}, strings.Repeat(" ", 1<<16)+inLog),
		put(db, Key{"a"}, "blank"), put(db, Key{"b"}, "blank"))
	scrubbed(inTable, inLog)

	check(t, put(db, Key{"c"}, "later"), db.Close())
	db, err = Open(dir, Options{})
	check(t, err)
	defer db.Close()
	if got := scan(t, db, Range{}); !slices.Equal(got, []string{"blank", "blank", "later"}) {
		t.Fatalf("after reopening: %v", got)
	}
}

func TestScrubDoesNotWaitForAStrayFileToGo(t *testing.T) {
	disk := vfs.NewMem()
	db := create(t, disk)
	defer db.Close()
	check(t, put(db, Key{"k"}, "word"), writeFile(disk, disk.PathJoin("store", "._000004.sst"), nil))
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	check(t, db.Scrub(ctx))
}
