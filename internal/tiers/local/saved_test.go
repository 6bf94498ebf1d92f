package local

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/kv/kvtest"
	"github.com/witan/witan/internal/tiers/kv/powercut"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/tiers"
)

// A shelf is a tier with one trusted corpus, which is large enough to be saved.
type shelf struct {
	*Tier
	t  *testing.T
	db *kv.DB
}

const shelved = 300

var customer = tiers.Scope{Namespace: "n", Subject: "quillfeather"}

func newShelf(t *testing.T, disk vfs.FS) shelf {
	db, err := kv.Create("store", kv.Options{FS: disk})
	s := shelfOn(t, db, err)
	s.trust(0, shelved)
	s.ok(s.SaveIndexes())
	return s
}

func shelfOn(t *testing.T, db *kv.DB, err error) shelf {
	t.Helper()
	s := shelf{t: t, db: db}
	s.ok(err)
	t.Cleanup(func() { db.Close() })
	return s.restarted()
}

func (s shelf) restarted() shelf { return shelf{Open(s.db, time.Now), s.t, s.db} }

func (s shelf) ok(err error) {
	if s.t.Helper(); err != nil {
		s.t.Fatal(err)
	}
}

func (s shelf) each(from, to int, change func(tx *Tx, id string)) {
	s.ok(s.Update(func(tx *Tx) error {
		for n := from; n < to; n++ {
			change(tx, fmt.Sprint(n))
		}
		return nil
	}))
}

func (s shelf) trust(from, to int) {
	s.each(from, to, func(tx *Tx, id string) {
		text := "parcel sku" + id + "x" + strings.Repeat(" box", len(id))
		tx.Add(tiers.Block{ID: id, Namespace: customer.Namespace, Subject: customer.Subject, Text: text, Status: tiers.Active, Uses: []string{tiers.Read}})
	})
}

func (s shelf) remove(from, to int) { s.each(from, to, (*Tx).Remove) }

// wantExact checks that the index ranks as one built from the blocks does, and returns how many it had to read.
func (s shelf) wantExact() (read int) {
	s.t.Helper()
	s.ok(s.View(func(tx *Tx) (err error) {
		built := search.New()
		for b := range tx.members(Trusted(customer)) {
			built.Put(documentOf(b))
		}
		var loaded *search.Index
		loaded, read, err = tx.load(context.Background(), Trusted(customer))
		if got, want := search.Rank("parcel box", 2*shelved, nil, loaded), search.Rank("parcel box", 2*shelved, nil, built); !slices.Equal(got, want) {
			s.t.Errorf("the loaded index finds %d blocks and a new one %d, or they differ in order or score", len(got), len(want))
		}
		return err
	}))
	return read
}

func segmentFiles(t *testing.T, disk vfs.FS) (paths []string) {
	for path := range kvtest.Files(t, disk, "store") {
		if strings.Contains(path, "index-") {
			paths = append(paths, path)
		}
	}
	return paths
}

func TestAStartReadsOnlyTheBlocksThatChangedSinceTheSave(t *testing.T) {
	s := newShelf(t, vfs.NewMem()).restarted()
	s.remove(0, 2) // by a process that never searches
	s.trust(shelved, shelved+3)
	if read := s.wantExact(); read != 5 {
		t.Errorf("it read %d blocks, want 5", read)
	}
	s.trust(shelved+3, shelved+50)
	s.ok(s.SaveIndexes())
	if read := s.wantExact(); read != 0 {
		t.Errorf("it read %d blocks after a save", read)
	}
}

func TestALostOrDamagedIndexIsBuiltAndSavedAgain(t *testing.T) {
	for name, harm := range map[string]func(disk vfs.FS, path string) error{
		"lost": vfs.FS.Remove,
		"emptied": func(disk vfs.FS, path string) error {
			file, _ := disk.Create(path, vfs.WriteCategoryUnspecified)
			return file.Close()
		},
	} {
		disk := vfs.NewMem()
		s := newShelf(t, disk).restarted()
		s.ok(harm(disk, segmentFiles(t, disk)[0]))
		if read := s.wantExact(); read != shelved {
			t.Errorf("%s: it read %d blocks, want all", name, read)
		}
		_, err := s.Indexes(Trusted(customer))
		s.ok(err)
		s.ok(s.SaveIndexes())
		if read, files := s.wantExact(), segmentFiles(t, disk); read != 0 || len(files) != 1 {
			t.Errorf("%s: after the next save it read %d blocks, and has the files %v", name, read, files)
		}
	}
}

func TestScrubbingLeavesNoRemovedWordAndNoEmptyIndex(t *testing.T) {
	disk := vfs.NewMem()
	s := newShelf(t, disk).restarted()
	scrub := func(text string) {
		t.Helper()
		if len(kvtest.Holders(t, disk, "store", text)) == 0 {
			t.Fatalf("no file had %q to begin with", text)
		}
		s.ok(s.ScrubIndexes())
		s.ok(s.db.Scrub(t.Context()))
		if holders := kvtest.Holders(t, disk, "store", text); len(holders) > 0 {
			t.Errorf("%q is still in %v", text, holders)
		}
	}
	s.remove(123, 124)
	if scrub("sku123x"); s.wantExact() != 0 {
		t.Error("the scrub dropped the index")
	}
	s.remove(0, shelved)
	if scrub(customer.Subject); len(segmentFiles(t, disk)) > 0 {
		t.Errorf("an empty index left %v", segmentFiles(t, disk))
	}
}

func TestAPowerCutAtAnyWriteOfASaveLeavesTheIndexExact(t *testing.T) {
	var (
		disk     = powercut.NewDisk()
		mu       sync.Mutex
		watching bool
		cuts     []*powercut.Disk
	)
	s := newShelf(t, kvtest.BeforeWrites(disk, func(errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		if watching {
			cuts = append(cuts, disk.Cut(len(cuts)%2*50, uint64(len(cuts))))
		}
		return nil
	}))
	watch := func(on bool) {
		mu.Lock()
		defer mu.Unlock()
		watching = on
	}
	s.remove(0, 20)
	s.trust(shelved, shelved+20)
	watch(true)
	s.ok(s.SaveIndexes())
	s.remove(20, 21)
	s.ok(s.ScrubIndexes())
	watch(false)
	for _, cut := range cuts {
		db, err := kv.Open("store", kv.Options{FS: cut})
		shelfOn(t, db, err).wantExact()
	}
	if len(cuts) < 20 {
		t.Errorf("only %d cuts", len(cuts))
	}
}
