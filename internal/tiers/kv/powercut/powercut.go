// Package powercut simulates a disk that loses what was not synced.
package powercut

import (
	"io"
	"math/rand/v2"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Disk is a disk in memory whose power can be cut while it is in use.
type Disk struct {
	*vfs.MemFS
	// MemFS takes its own read lock twice in two operations, which deadlock with a clone.
	cloning sync.Mutex
}

// NewDisk returns an empty disk.
func NewDisk() *Disk { return &Disk{MemFS: vfs.NewCrashableMem()} }

// Cut returns what a power cut would leave: all that is synced, and about the
// given percentage of the rest, as seed decides.
func (d *Disk) Cut(unsynced int, seed uint64) *Disk {
	d.cloning.Lock()
	defer d.cloning.Unlock()
	return &Disk{MemFS: d.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: unsynced, RNG: rand.New(rand.NewPCG(seed, 0))})}
}

// Lock implements [vfs.FS].
func (d *Disk) Lock(name string) (io.Closer, error) {
	d.cloning.Lock()
	defer d.cloning.Unlock()
	return d.MemFS.Lock(name)
}

// ReuseForWrite implements [vfs.FS].
func (d *Disk) ReuseForWrite(old, name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	d.cloning.Lock()
	defer d.cloning.Unlock()
	return d.MemFS.ReuseForWrite(old, name, category)
}
