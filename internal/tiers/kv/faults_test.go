package kv

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/witan/witan/internal/tiers/kv/kvtest"
)

var damageStride = flag.Int("damage-stride", 97, "damage a store's files at every `n`th byte")

// life takes a new store through commits, a full memtable, a scrub and a
// reopening. It returns the rows that were acknowledged.
func life(disk vfs.FS) (acknowledged []string, err error) {
	db, err := Create("store", Options{FS: disk})
	if err != nil {
		return nil, err
	}
	write := func(size int) func() error {
		return func() error {
			word := fmt.Sprintf("%d%*s", len(acknowledged), size, "")
			err := put(db, Key{Seq(uint64(len(acknowledged)))}, word)
			if err == nil {
				acknowledged = append(acknowledged, word)
			}
			return err
		}
	}
	reopen := func() (err error) {
		if err := db.Close(); err != nil {
			panic(err)
		}
		db, err = Open("store", Options{FS: disk})
		return err
	}
	scrub := func() error { return db.Scrub(context.Background()) }
	for _, step := range []func() error{write(1), write(300 << 10), write(1), scrub, write(1), reopen, write(1)} {
		if err = step(); err != nil {
			break
		}
	}
	if db != nil {
		if stopped := db.Space(Node).View(func(*Tx) error { return nil }); err != nil && stopped == nil {
			err = fmt.Errorf("the store carried on after %v", err.Error())
		}
		err = errors.Join(err, db.Close())
	}
	return acknowledged, err
}

// The disk fails at each write in turn, once or for good. Pebble alone would panic or hang at most of them.
func TestFailingDiskStopsTheStoreAndLosesNothing(t *testing.T) {
	for _, forGood := range []bool{false, true} {
		for failing := int64(1); ; failing++ {
			var writes atomic.Int64
			disk := vfs.NewCrashableMem()
			acknowledged, err := life(kvtest.BeforeWrites(disk, func(errorfs.Op) error {
				if n := writes.Add(1); n == failing || forGood && n > failing {
					return syscall.ENOSPC
				}
				return nil
			}))
			if writes.Load() < failing {
				check(t, err)
				t.Logf("%d writes", failing-1)
				break
			}
			if err != nil && (!errors.Is(err, syscall.ENOSPC) || errors.Is(err, ErrDamaged)) {
				t.Fatalf("write %d: %v", failing, err)
			}
			if acknowledged == nil {
				continue
			}
			for _, after := range []vfs.FS{disk.CrashClone(vfs.CrashCloneCfg{}), disk} {
				db, err := Open("store", Options{FS: after})
				if err != nil {
					t.Fatalf("write %d: %v", failing, err)
				}
				if got := scan(t, db, Range{}); len(got) < len(acknowledged) || !slices.Equal(got[:len(acknowledged)], acknowledged) {
					t.Fatalf("write %d: %d rows are left of %d", failing, len(got), len(acknowledged))
				}
				check(t, db.Close())
			}
		}
	}
}

// usedStore returns the files of a store with rows in tables and in its log, and those rows.
func usedStore(t *testing.T) (files map[string]string, rows []string) {
	disk := vfs.NewMem()
	db := create(t, disk)
	for i := range 12 {
		rows = append(rows, fmt.Sprint("row ", i))
		check(t, put(db, Key{Seq(uint64(i))}, rows[i]))
		switch i {
		case 2:
			check(t, db.Scrub(t.Context()))
		case 5:
			check(t, db.pebble.Flush())
		}
	}
	check(t, db.pebble.Close()) // and not db's, which would empty the log
	files = kvtest.Files(t, disk, "store")
	logs := slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(path string) bool { return !strings.HasSuffix(path, ".log") })
	for _, flushed := range logs[:len(logs)-1] {
		delete(files, flushed) // as when it is reused: Pebble would mend a damaged manifest from it
	}
	return files, rows
}

func diskWith(t *testing.T, files map[string]string) vfs.FS {
	disk := vfs.NewMem()
	check(t, disk.MkdirAll("store", 0o700))
	for path, data := range files {
		check(t, writeFile(disk, path, []byte(data)))
	}
	return disk
}

func TestDamageIsHarmlessOrReported(t *testing.T) {
	whole, rows := usedStore(t)
	reported := map[string]int{}
	try := func(path, what string, damage func(map[string]string)) {
		files := maps.Clone(whole)
		damage(files)
		disk := diskWith(t, files)
		var got []string
		db, err := Open("store", Options{FS: disk})
		if err == nil {
			err = db.Space(Local).View(func(tx *Tx) error {
				for i := range rows {
					word, _ := words.Get(tx, Key{Seq(uint64(i))})
					got = append(got, word)
				}
				return nil
			})
			check(t, db.Close())
		} else if files[filepath.Join("store", "LOCK")] = ""; !maps.Equal(files, kvtest.Files(t, disk, "store")) && !strings.HasSuffix(path, ".sst") {
			t.Errorf("%s %s: refused with %v, but changed", path, what, err)
		}
		switch {
		case errors.Is(err, ErrDamaged):
			reported[strings.Trim(filepath.Base(path), "0123456789.-")]++
		case err != nil || !slices.Equal(got, rows):
			t.Errorf("%s %s: read %q, with error %v", path, what, got, err)
		}
	}
	for path, data := range whole {
		try(path, "missing", func(files map[string]string) { delete(files, path) })
		for fromEnd := 1; fromEnd <= len(data); fromEnd += *damageStride {
			at := len(data) - fromEnd
			try(path, fmt.Sprint("cut at ", at), func(files map[string]string) { files[path] = data[:at] })
			try(path, fmt.Sprint("flipped at ", at), func(files map[string]string) {
				files[path] = data[:at] + string([]byte{data[at] ^ 0x10}) + data[at+1:]
			})
		}
	}
	t.Log(reported)
	for _, kind := range []string{"log", "sst", "MANIFEST", tallyFile, formatFile} {
		if reported[kind] == 0 {
			t.Errorf("no damage to a %s was ever reported", kind)
		}
	}
}

func TestOwnerCanAcceptALossOnce(t *testing.T) {
	files, rows := usedStore(t)
	maps.DeleteFunc(files, func(path, _ string) bool { return strings.HasSuffix(path, ".log") })
	files[filepath.Join("store", acceptLossFile)] = ""
	files[filepath.Join("store", tallyFile)] += "and rubbish"
	disk := diskWith(t, files)
	for range 2 {
		db, err := Open("store", Options{FS: disk})
		check(t, err)
		if got := scan(t, db, Range{}); !slices.Equal(got, rows[:6]) {
			t.Errorf("left with %q", got)
		}
		check(t, db.Close())
	}
	if _, err := disk.Stat(filepath.Join("store", acceptLossFile)); err == nil {
		t.Error("the next loss would be accepted too")
	}
}

func TestDamageThatNoReadMeetsIsKeptOutOfBackups(t *testing.T) {
	disk := vfs.NewMem()
	db := create(t, disk)
	defer db.Close()
	check(t, put(db, Key{"k"}, "cached"), db.Scrub(t.Context()), db.Verify(t.Context()), db.Checkpoint(t.Context(), "sound"))
	tables, err := db.tables()
	check(t, err)
	for name := range tables {
		table, err := disk.OpenReadWrite(filepath.Join("store", name), vfs.WriteCategoryUnspecified)
		check(t, err, second(table.WriteAt([]byte("rot"), 9)), table.Close())
	}
	for _, err := range []error{db.Checkpoint(t.Context(), "rotten"), db.Verify(t.Context())} {
		if !errors.Is(err, ErrDamaged) {
			t.Errorf("got %v", err)
		}
	}
}

// An earlier release refuses a newer format, and so can never open a store that is half migrated.
func TestOpeningAnOlderStoreMarksItAsThisFormats(t *testing.T) {
	files, _ := usedStore(t)
	disk, path := diskWith(t, files), filepath.Join("store", formatFile)
	check(t, writeFile(disk, path, fmt.Appendf(nil, formatLine, 1)))
	db, err := Open("store", Options{FS: disk})
	check(t, err)
	defer db.Close()
	if text, _ := ReadFile(disk, path); string(text) != fmt.Sprintf(formatLine, Format) {
		t.Fatalf("it says %q", text)
	}
}

func TestNewerStoreIsRefusedUntouched(t *testing.T) {
	for name, upgrade := range map[string]func(vfs.FS){
		"our format": func(disk vfs.FS) {
			check(t, writeFile(disk, filepath.Join("store", formatFile), fmt.Appendf(nil, formatLine+"and more\n", Format+1)))
		},
		"a format that this Pebble reads": func(disk vfs.FS) {
			p, err := pebble.Open("store", &pebble.Options{FS: disk, FormatMajorVersion: pebble.FormatNewest, Logger: silentLogger{}})
			check(t, err)
			check(t, p.Close())
		},
		"a format of a later Pebble": func(disk vfs.FS) {
			check(t, writeFile(disk, filepath.Join("store", "marker.format-version.000099.099"), nil))
		},
	} {
		files, _ := usedStore(t)
		disk := diskWith(t, files)
		upgrade(disk)
		_, err := Open("store", Options{FS: kvtest.BeforeWrites(disk, func(op errorfs.Op) error {
			t.Errorf("%s: wrote to %s", name, op.Path)
			return nil
		})})
		if !errors.Is(err, ErrNewerFormat) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
