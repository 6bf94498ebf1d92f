package home

import (
	"crypto/ed25519"
	"errors"
	"fmt"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/tiers/kv"
)

// ErrIncomplete means that a used home has lost its key or its store.
var ErrIncomplete = errors.New("the home is incomplete")

// Home is an open home, or with InMemory a stand-in for one.
type Home struct {
	// Dir is empty for a home in memory.
	Dir        Dir
	Key        ed25519.PrivateKey
	OwnerToken string
	Config     *Config
	Store      *kv.DB

	folder folder
	lock   *Lock
}

// Open locks and opens the home, creating it if it is new. It returns
// ErrLocked if another process has it.
func Open(d Dir) (*Home, error) {
	if err := d.CheckFormat(); err != nil {
		return nil, err
	}
	lock, err := d.tryLock()
	if err != nil {
		return nil, err
	}
	if err := d.checkOwner(); err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	h, err := d.folder().open()
	if err != nil {
		return nil, errors.Join(err, lock.Unlock())
	}
	h.lock = lock
	return h, nil
}

// CheckFormat refuses a later release's home. It comes first of all, since
// that release may keep its other files differently.
func (d Dir) CheckFormat() error {
	if err := kv.CheckFormat(d.folder().store()); errors.Is(err, kv.ErrNewerFormat) {
		return d.explain(err)
	}
	return nil
}

// OpenOn is Open on a simulated disk, for tests of faults. It takes no lock.
func OpenOn(disk vfs.FS, d Dir) (*Home, error) {
	if err := disk.MkdirAll(string(d), 0o700); err != nil {
		return nil, hint.With(err, checkDisk)
	}
	return folder{d, disk}.open()
}

// InMemory returns a home that touches no disk. A nil key means a fresh one.
func InMemory(key ed25519.PrivateKey) (*Home, error) {
	if key == nil {
		key = newKey()
	}
	store, err := kv.InMemory()
	if err != nil {
		return nil, err
	}
	return &Home{Key: key, OwnerToken: newToken(), Config: newConfig(folder{}), Store: store}, nil
}

// Close closes the store and releases the lock.
func (h *Home) Close() error {
	err := h.Store.Close()
	if h.lock != nil {
		err = errors.Join(err, h.lock.Unlock())
	}
	return err
}

func (f folder) open() (*Home, error) {
	if f.has(restoringFile) {
		return nil, hint.With(fmt.Errorf("%w: a restore into %s did not finish", ErrIncomplete, f.Dir), "run it again: peer restore BACKUP")
	}
	if !f.used() {
		if err := f.create(creatingFile, f.populate); err != nil {
			return nil, hint.With(fmt.Errorf("create the home: %w", err), checkDisk)
		}
	}
	for _, name := range []string{KeyFile, StoreDir} {
		if !f.has(name) {
			return nil, f.incomplete(fmt.Errorf("%s is missing", f.Path(name)))
		}
	}
	h := &Home{Dir: f.Dir, Config: newConfig(f), folder: f}
	var err error
	if h.Key, err = f.readKey(); err != nil {
		return nil, f.incomplete(err)
	}
	if err := h.Config.Reload(); err != nil {
		return nil, err
	}
	if h.Store, err = kv.Open(f.store()); err != nil {
		return nil, f.explain(err)
	}
	if err := h.prepare(); err != nil {
		return nil, errors.Join(err, h.Store.Close())
	}
	return h, nil
}

func (h *Home) prepare() (err error) {
	f := h.folder
	if err := f.checkKey(h.Key, h.Store); err != nil {
		return err
	}
	if h.OwnerToken, err = f.ensureToken(); err != nil {
		return err
	}
	// These were left by a process that died holding the lock.
	return hint.With(f.remove(EndpointFile, ScratchDir, creatingFile), checkDisk)
}

const checkDisk = "check the disk, its free space and the home's permissions, then try again"

// explain adds the next step to an error of the store.
func (d Dir) explain(err error) error {
	switch {
	case errors.Is(err, kv.ErrNewerFormat):
		return hint.With(err, "upgrade peer; nothing was changed")
	case errors.Is(err, kv.ErrMissing):
		return d.incomplete(err)
	case errors.Is(err, kv.ErrDamaged):
		return hint.With(err, "check the disk; then move "+string(d)+" aside and run: peer restore BACKUP (with no backup, see docs/operating.md)")
	}
	return hint.With(err, checkDisk)
}

// incomplete refuses a fresh start: it would forget revocations, and the
// community would not know a new key.
func (d Dir) incomplete(cause error) error {
	return hint.With(fmt.Errorf("%w: %w", ErrIncomplete, cause),
		"put it back, or move "+string(d)+" aside and run: peer restore BACKUP")
}
