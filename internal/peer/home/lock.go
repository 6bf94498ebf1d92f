package home

import (
	"io/fs"
	"os"
	"sync"

	"github.com/gofrs/flock"
)

// A Lock is an exclusive right that other processes can trace to its holder.
// The system releases it if that process dies.
//
// The right itself is a flock, which does not say whose it is. So its holder
// also keeps a badge open: a file of which the system tells who has it.
type Lock struct {
	right *flock.Flock
	badge *os.File // nil if it could not be made, as on a full disk
}

// worn holds the paths of this process's badges. It must not open them a second
// time: closing any descriptor of a file ends a process's record locks on it.
var worn = struct {
	sync.Mutex
	paths map[string]*Lock
}{paths: map[string]*Lock{}}

// TryLock takes [LockFile] or [UpLockFile]. It returns nil if another has it.
func (d Dir) TryLock(name string) (*Lock, error) {
	l := &Lock{right: flock.New(d.Path(name))}
	if got, err := l.right.TryLock(); !got {
		return nil, err
	}
	worn.Lock()
	defer worn.Unlock()
	path := d.Path(name + badgeSuffix)
	_ = os.Remove(path) // a dead holder's
	if badge, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		wear(badge)
		l.badge, worn.paths[path] = badge, l
	}
	return l, nil
}

// Unlock gives the right up.
func (l *Lock) Unlock() error {
	worn.Lock()
	defer worn.Unlock()
	if l.badge != nil {
		path := l.badge.Name()
		ours, _ := l.badge.Stat()
		l.badge.Close()
		if isAt(ours, path) { // the home may have moved, and another be in its place
			_ = os.Remove(path) // one that nobody wears means nothing
		}
		if l.badge = nil; worn.paths[path] == l {
			delete(worn.paths, path)
		}
	}
	return l.right.Unlock()
}

func isAt(file fs.FileInfo, path string) bool {
	there, err := os.Stat(path)
	return err == nil && os.SameFile(file, there)
}

// Holder returns the process that has a lock at this moment, and never one that
// had it earlier. Its id is 0 if it cannot be seen from here, as from a container.
func (d Dir) Holder(name string) (pid int, held bool) {
	worn.Lock()
	defer worn.Unlock()
	path := d.Path(name + badgeSuffix)
	if worn.paths[path] != nil {
		return os.Getpid(), true
	}
	return wearer(path)
}

// Locked reports whether the home is held, even by a process that [Dir.Holder] cannot name.
func (d Dir) Locked() bool {
	probe := flock.New(d.Path(LockFile), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	got, err := probe.TryRLock()
	return err == nil && !got
}
