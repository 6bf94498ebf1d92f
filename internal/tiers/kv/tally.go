package kv

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"sync"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// Pebble takes damage in its log or its manifest for the torn end that a crash
// leaves, and opens without the writes that follow. A revocation could be among
// them. Two things give such a loss away.
//
// Each commit passes on a baton: it deletes the key with the last commit's number
// and sets one with its own. A loss in the middle leaves two batons.
//
// A file tallies the commits that are on disk. A loss at the end leaves the baton
// behind the tally. The file is not synced with each commit, so after a power cut
// it may be behind, but it is never ahead.
const (
	tallyFile = "TALLY"
	// An owner with no backup creates this file to go on without the last writes.
	acceptLossFile = "ACCEPT-LOSS"
)

// counts holds the number of commits in each keyspace.
type counts [spaces]uint64

func (c *counts) encode() []byte {
	raw := make([]byte, 0, 8*spaces+crc32.Size)
	for _, n := range c {
		raw = binary.BigEndian.AppendUint64(raw, n)
	}
	return binary.BigEndian.AppendUint32(raw, crc32.ChecksumIEEE(raw))
}

func batonKey(space byte, commit uint64) []byte {
	return binary.BigEndian.AppendUint64([]byte{space, reserved}, commit)
}

func passBaton(batch *pebble.Batch, space byte, commit uint64) error {
	return errors.Join(batch.SingleDelete(batonKey(space, commit-1), nil), batch.Set(batonKey(space, commit), nil, nil))
}

// findBatons returns the commits that p holds, unless there is a gap among them.
func findBatons(p *pebble.DB) (found counts, err error) {
	for i := range found {
		space := firstSpace + byte(i)
		it, err := p.NewIter(&pebble.IterOptions{LowerBound: []byte{space, reserved}, UpperBound: []byte{space + 1}})
		if err != nil {
			return found, err
		}
		batons := 0
		for ok := it.First(); ok; ok = it.Next() {
			found[i], batons = binary.BigEndian.Uint64(it.Key()[2:]), batons+1
		}
		if err := it.Close(); err != nil {
			return found, err
		}
		if batons != 1 {
			return found, damaged("some of its earlier writes are missing")
		}
	}
	return found, nil
}

// checkTally returns nil if the database in dir has lost none of its last commits.
func checkTally(disk vfs.FS, dir string, found counts) error {
	if _, err := disk.Stat(disk.PathJoin(dir, acceptLossFile)); err == nil {
		return nil
	}
	path := disk.PathJoin(dir, tallyFile)
	raw, err := ReadFile(disk, path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var tallied counts
	if _, err := binary.Decode(raw, binary.BigEndian, &tallied); err != nil || !bytes.Equal(raw, tallied.encode()) {
		return damaged("%s is missing or fails its checksum, so lost writes would go unnoticed", path)
	}
	var lost uint64
	for i, n := range tallied {
		lost += n - min(n, found[i])
	}
	if lost > 0 {
		return damaged("%s lacks its latest writes (%d of them), which may include revocations", dir, lost)
	}
	return nil
}

// tally is the open tally file. Its writes fail through the fuse.
type tally struct {
	mu      sync.Mutex
	file    vfs.File
	durable counts
}

func (t *tally) open(disk *fusedFS, durable counts) {
	t.file, _ = disk.OpenReadWrite(disk.PathJoin(disk.dir, tallyFile), vfs.WriteCategoryUnspecified)
	t.durable = durable
	_, _ = t.file.WriteAt(durable.encode(), 0)
}

// raise records that a commit is on disk.
func (t *tally) raise(space byte, commit uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := &t.durable[space-firstSpace]; commit > *n {
		*n = commit
		_, _ = t.file.WriteAt(t.durable.encode(), 0)
	}
}

func (t *tally) counts() counts {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.durable
}
