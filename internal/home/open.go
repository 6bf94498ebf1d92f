package home

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/kv"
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

	lock *Lock
}

// Open locks and opens the home, creating it if it is new. It returns
// ErrLocked if another process has it.
func Open(d Dir) (*Home, error) {
	lock, err := d.TryLock()
	if err != nil {
		return nil, err
	}
	h, err := lock.open()
	if err != nil {
		return nil, errors.Join(err, lock.Release())
	}
	return h, nil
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
	return &Home{Key: key, OwnerToken: newToken(), Config: newConfig(""), Store: store}, nil
}

// Close closes the store and releases the lock.
func (h *Home) Close() error {
	err := h.Store.Close()
	if h.lock != nil {
		err = errors.Join(err, h.lock.Release())
	}
	return err
}

func (l *Lock) open() (*Home, error) {
	d := l.Dir
	if d.has(restoringFile) {
		return nil, hint.With(fmt.Errorf("%w: a restore into %s did not finish", ErrIncomplete, d), "run it again: peer restore BACKUP")
	}
	if !d.Used() {
		if err := l.create(creatingFile, d.populate); err != nil {
			return nil, err
		}
	}
	for _, name := range []string{KeyFile, StoreDir} {
		if !d.has(name) {
			return nil, d.incomplete(fmt.Errorf("%s is missing", d.Path(name)))
		}
	}
	h := &Home{Dir: d, Config: newConfig(d), lock: l}
	var err error
	if h.Key, err = d.readKey(); err != nil {
		return nil, d.incomplete(err)
	}
	if h.OwnerToken, err = d.ensureToken(); err != nil {
		return nil, err
	}
	if err := h.Config.Reload(); err != nil {
		return nil, err
	}
	// Both were left by a process that died holding the lock.
	if err := errors.Join(os.RemoveAll(d.Path(EndpointFile)), os.RemoveAll(d.Path(ScratchDir))); err != nil {
		return nil, err
	}
	switch h.Store, err = kv.Open(d.Path(StoreDir), kv.Options{}); {
	case errors.Is(err, kv.ErrNewerFormat):
		return nil, hint.With(err, "upgrade peer; the store was left as it is")
	case err != nil:
		return nil, d.incomplete(err)
	}
	return h, nil
}

// incomplete refuses a fresh start: it would forget revocations, and the
// community would not know a new key.
func (d Dir) incomplete(cause error) error {
	return hint.With(fmt.Errorf("%w: %w", ErrIncomplete, cause),
		"put it back, or move "+string(d)+" aside and run: peer restore BACKUP")
}

// create brackets fill with a marker, so that a crash leaves a folder that is
// known to be unfinished and is begun again.
func (l *Lock) create(marker string, fill func() error) error {
	d := l.Dir
	if err := d.makePrivate(); err != nil {
		return err
	}
	if err := d.WriteFile(marker, nil); err != nil {
		return fmt.Errorf("create the home: %w", err)
	}
	if err := errors.Join(d.wipe(), os.Mkdir(d.Path(StoreDir), 0o700)); err != nil {
		return err
	}
	if err := fill(); err != nil {
		return err
	}
	if _, err := d.ensureToken(); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(d.Path(creatingFile)), os.RemoveAll(d.Path(marker))); err != nil {
		return err
	}
	return syncDir(string(d))
}

// wipe removes what an unfinished creation or restore has left.
func (d Dir) wipe() error {
	return errors.Join(os.RemoveAll(d.Path(TokenFile)), os.RemoveAll(d.Path(KeyFile)), os.RemoveAll(d.Path(StoreDir)))
}

func (d Dir) populate() error {
	store, err := kv.Create(d.Path(StoreDir), kv.Options{})
	if err != nil {
		return err
	}
	if err := errors.Join(store.Close(), d.writeKey(newKey())); err != nil {
		return err
	}
	if d.has(ConfigFile) {
		return nil // an operator put it there first
	}
	return d.WriteFile(ConfigFile, render(nil))
}

// makePrivate closes the folder to other users. It leaves alone the mode of a
// folder with other things in it, which may be /tmp or the user's own home.
func (d Dir) makePrivate() error {
	info, err := os.Stat(string(d))
	if err != nil || runtime.GOOS == "windows" || info.Mode().Perm()&0o077 == 0 {
		return err
	}
	entries, err := os.ReadDir(string(d))
	if err != nil {
		return err
	}
	shared := slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		return !slices.Contains([]string{lockFile, UpLockFile, ConfigFile, "lost+found"}, e.Name())
	})
	if (shared || os.Chmod(string(d), 0o700) != nil) && info.Mode().Perm()&0o022 != 0 {
		return hint.With(fmt.Errorf("other users can write to %s", d), "give the peer a folder of its own, such as "+d.Path("witan"))
	}
	return nil
}
