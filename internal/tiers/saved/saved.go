// Package saved keeps search indexes on disk, so that a start need not build them.
//
// An index's segments are files beside the store. The store has the manifest that
// lists them, and a journal of the ids that have changed since, written in the same
// transaction as each change. So the files and the journal together are always exact,
// and whatever is wrong with a file costs only the time to build the index again.
//
// A save takes no writer's lock while it works. It first begins a new page of the
// journal, then writes an index that has every change before that page, and then
// commits the manifest. A change during the save may be in both, which does no harm.
package saved

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
)

// Indexes are those of one keyspace, each under a name. All names have the same number of parts.
type Indexes struct {
	space  *kv.Space
	folder kv.Folder
	saving sync.Mutex
}

// An Index is one with whatever else its keeper needs in order to go on from it.
type Index struct {
	*search.Index
	State []byte
}

type manifest struct {
	Segments []search.Segment `json:"segments"`
	State    []byte           `json:"state,omitempty"`
	// From is the first page of the journal that the segments may lack.
	From uint64 `json:"from"`
}

const (
	pages     kv.Table[uint64]   = "index-pages"     // name → the page that changes go to
	manifests kv.Table[manifest] = "index-manifests" // name
	journal   kv.Set             = "index-journal"   // name, page, id
)

// In returns the indexes of a keyspace. It reads nothing.
func In(db *kv.DB, space byte) *Indexes {
	return &Indexes{space: db.Space(space), folder: db.Derived("index-" + string(space))}
}

// Note must be called with each change to a document of an index. It reports whether that index is kept on disk.
func Note(tx *kv.Tx, name kv.Key, id string) bool {
	page, kept := pages.Get(tx, name)
	if kept {
		journal.Add(tx, slices.Concat(name, kv.Key{kv.Seq(page), id}))
	}
	return kept
}

// Load returns an index as it was saved, and the ids that the caller must look at again. It reports
// false if the index must be built, because it was never saved or a file is lost or damaged.
func (s *Indexes) Load(tx *kv.Tx, name kv.Key) (_ Index, changed []string, ok bool) {
	m, ok := manifests.Get(tx, name)
	if !ok {
		return Index{}, nil, false
	}
	var reading errgroup.Group
	for i := range m.Segments {
		reading.Go(func() (err error) {
			m.Segments[i].Data, err = s.folderOf(name).Read(m.Segments[i].Name)
			return err
		})
	}
	if reading.Wait() != nil {
		return Index{}, nil, false
	}
	index, err := search.Restore(m.Segments)
	for key := range journal.Scan(tx, kv.Range{Under: name, From: kv.Seq(m.From)}) {
		changed = append(changed, key[1])
	}
	return Index{index, m.State}, changed, err == nil
}

// folderOf does not show the name, which may be a customer's.
func (s *Indexes) folderOf(name kv.Key) kv.Folder { return s.folder.In(hashOf(name)) }

func hashOf(name kv.Key) string {
	sum := sha256.Sum256([]byte(strings.Join(name, "\x00")))
	return hex.EncodeToString(sum[:16])
}

// A Source calls read with an index that has every change committed so far, and that stays in step with its
// state meanwhile. It is called outside any transaction.
type Source func(name kv.Key, read func(Index)) error

// Save keeps an index on disk from now on, or ceases to if it is small.
func (s *Indexes) Save(name kv.Key, current Source) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	return s.save(name, current, true)
}

// Await returns once a save that is under way has ended.
func (s *Indexes) Await() {
	s.saving.Lock()
	defer s.saving.Unlock()
}

// save lets a file stay that holds removed documents, if lazy is set.
func (s *Indexes) save(name kv.Key, current Source, lazy bool) error {
	var size int
	if err := current(name, func(x Index) { size = x.Len() }); err != nil {
		return err
	} else if size < fewestSaved {
		return s.forget(name)
	}
	var m manifest
	err := s.space.Update(func(tx *kv.Tx) error {
		last, _ := pages.Get(tx, name)
		m.From = last + 1
		pages.Put(tx, name, m.From)
		return nil
	})
	if err != nil {
		return err
	}
	folder := s.folderOf(name)
	files, err := folder.List()
	mayStay := func(file string) bool { return lazy && slices.Contains(files, file) }
	err = cmp.Or(err, current(name, func(x Index) { m.Segments, m.State = x.Segments(mayStay), x.State }))
	var wanted []string
	for _, segment := range m.Segments {
		if wanted = append(wanted, segment.Name); err == nil && !slices.Contains(files, segment.Name) {
			err = folder.Write(segment.Name, segment.Data)
		}
	}
	if err != nil {
		return err
	}
	err = s.space.Update(func(tx *kv.Tx) error {
		old, _ := manifests.Get(tx, name)
		for key := range journal.Scan(tx, kv.Range{Under: name, From: kv.Seq(old.From), Before: kv.Seq(m.From)}) {
			journal.Delete(tx, slices.Concat(name, key))
		}
		manifests.Put(tx, name, m)
		return nil
	})
	if err != nil {
		return err
	}
	return folder.Keep(wanted...)
}

func (s *Indexes) forget(name kv.Key) error {
	err := s.space.Update(func(tx *kv.Tx) error {
		if pages.Has(tx, name) {
			pages.Delete(tx, name)
			manifests.Delete(tx, name)
			journal.DeleteUnder(tx, name...)
		}
		return nil
	})
	return errors.Join(err, s.folder.Remove(hashOf(name)))
}

// Scrub returns once no file holds a word of a document that was removed before the call,
// and no row names an index that is empty. An index that cannot be saved is dropped.
func (s *Indexes) Scrub(current Source) error {
	s.saving.Lock()
	defer s.saving.Unlock()
	var names []kv.Key
	err := s.space.View(func(tx *kv.Tx) error {
		for name := range pages.Under(tx) {
			names = append(names, name)
		}
		return nil
	})
	var folders []string
	for _, name := range names {
		if folders = append(folders, hashOf(name)); s.save(name, current, false) != nil {
			err = cmp.Or(err, s.forget(name))
		}
	}
	return errors.Join(err, s.folder.Keep(folders...))
}
