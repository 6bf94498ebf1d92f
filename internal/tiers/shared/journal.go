package shared

import (
	"sync"

	"github.com/witan/witan/internal/community/rangeset"
	"github.com/witan/witan/internal/tiers/kv"
)

// setDiff is the keys that one update added to the set or took from it.
type setDiff []rangeset.Key

// journal lets the range fingerprints survive a restart, or a crash, without a
// scan of the set: the disk holds a checkpoint of them, and the keys changed
// since. A bulk write gives up the checkpoint, and pays nothing more.
type journal struct {
	saving sync.Mutex // one checkpoint at a time; the rest is under Tier.mu

	complete    bool   // every change since the last checkpoint began is in it
	saved       bool   // that checkpoint is on disk
	first, next uint64 // its rows
	keys        int
}

func (j *journal) load(tx *kv.Tx, ranges *rangeset.Index) {
	// Fingerprints can be derived, so a checkpoint that does not decode is just unused.
	checkpoint, ok := checkpointTable.Get(tx, nil)
	j.saved = ok && ranges.UnmarshalBinary(checkpoint) == nil
	j.complete = j.saved
	for row, keys := range journalTable.Under(tx) {
		if j.keys == 0 {
			j.first = kv.ParseSeq(row[0])
		}
		j.next, j.keys = kv.ParseSeq(row[0])+1, j.keys+len(keys)
		ranges.Touch(keys...)
	}
}

func (j *journal) append(tx *kv.Tx, keys []rangeset.Key) {
	switch {
	case len(keys) == 0:
	case j.complete && j.keys+len(keys) <= maxJournal:
		journalTable.Put(tx, kv.Key{kv.Seq(j.next)}, keys)
		j.next, j.keys = j.next+1, j.keys+len(keys)
	default:
		checkpointTable.Delete(tx, nil)
		j.complete, j.saved = false, false
	}
}

// checkpoint saves the range fingerprints, unless those on disk are at most lag
// keys behind. Writers carry on meanwhile.
func (t *Tier) checkpoint(lag int) error {
	j := &t.journal
	j.saving.Lock()
	defer j.saving.Unlock()

	t.mu.Lock()
	if t.err != nil || j.saved && j.keys <= lag {
		defer t.mu.Unlock()
		return t.err
	}
	if !j.complete {
		j.complete, j.keys = true, 0
	}
	rows, keys := j.next, j.keys
	t.mu.Unlock()

	checkpoint, err := t.ranges.MarshalBinary()
	if err != nil {
		return err
	}
	return t.write(func(u *update) {
		if !j.complete {
			return
		}
		checkpointTable.Put(u.tx, nil, checkpoint)
		for ; j.first < rows; j.first++ {
			journalTable.Delete(u.tx, kv.Key{kv.Seq(j.first)})
		}
		j.saved, j.keys = true, j.keys-keys
	})
}
