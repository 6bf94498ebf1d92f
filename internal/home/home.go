// Package home is the folder that holds one peer: its lock, key, owner token,
// settings and store.
package home

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/gofrs/flock"

	"github.com/witan/witan/internal/hint"
)

// The entries of a home.
const (
	KeyFile      = "peer.key"
	TokenFile    = "owner.token"
	ConfigFile   = "config.toml"
	StoreDir     = "store"
	EndpointFile = "endpoint.json" // where the holder of the lock can be reached
	UpLockFile   = "up.lock"       // held by "peer up" for as long as it runs
	ScratchDir   = "scratch.witan" // emptied whenever the home is opened

	lockFile      = "lock"
	creatingFile  = "creating"  // present until a new home is whole
	restoringFile = "restoring" // the same for a restored one
)

// ErrLocked means that another process holds the home.
var ErrLocked = errors.New("another process holds the home")

// Dir is the absolute path of a home, which need not exist yet.
type Dir string

// Locate returns the home at path, else at $WITAN_HOME, else in the user's
// state directory.
func Locate(path string) (Dir, error) {
	if path == "" {
		path = os.Getenv("WITAN_HOME")
	}
	if path == "" {
		state, err := stateDir()
		if err != nil {
			return "", hint.With(fmt.Errorf("find a place for the home: %w", err), "name one with --home or WITAN_HOME")
		}
		path = filepath.Join(state, "witan")
	}
	path, err := filepath.Abs(path)
	return Dir(path), err
}

func stateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // LocalAppData: a key must not roam
	case "darwin":
		return os.UserConfigDir()
	}
	user, err := os.UserHomeDir()
	return filepath.Join(user, ".local", "state"), err
}

// Path returns the path of an entry of the home.
func (d Dir) Path(name string) string { return filepath.Join(string(d), name) }

// has errs towards yes, so that an unreadable entry is never replaced.
func (d Dir) has(name string) bool {
	_, err := os.Lstat(d.Path(name))
	return !errors.Is(err, fs.ErrNotExist)
}

// Used reports whether the folder holds, or once held, a whole peer.
func (d Dir) Used() bool {
	return !d.has(creatingFile) && !d.has(restoringFile) && slices.ContainsFunc([]string{KeyFile, StoreDir, TokenFile}, d.has)
}

// Make creates the folder if it is missing.
func (d Dir) Make() error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return hint.With(fmt.Errorf("make the home: %w", err), "name a folder that you can write to with --home or WITAN_HOME")
	}
	return nil
}

// Lock is the exclusive right to a home. The system releases it if its
// process dies.
type Lock struct {
	Dir  Dir
	file *flock.Flock
}

// TryLock takes the home's lock, or returns ErrLocked at once.
func (d Dir) TryLock() (*Lock, error) {
	if err := d.Make(); err != nil {
		return nil, err
	}
	file := flock.New(d.Path(lockFile))
	switch got, err := file.TryLock(); {
	case err != nil:
		return nil, hint.With(fmt.Errorf("lock the home: %w", err), "run the command as the user who owns "+string(d))
	case !got:
		return nil, fmt.Errorf("%w at %s", ErrLocked, d)
	}
	return &Lock{Dir: d, file: file}, nil
}

// Release gives the home up.
func (l *Lock) Release() error { return l.file.Unlock() }

// WriteFile replaces an entry of the home atomically and durably. Only the
// home's user can read it.
func (d Dir) WriteFile(name string, data []byte) error {
	draft := d.Path(name + ".new")
	f, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	if err := os.Rename(draft, d.Path(name)); err != nil {
		return err
	}
	return syncDir(string(d))
}

func syncDir(path string) error {
	if runtime.GOOS == "windows" {
		return nil // folders cannot be synced there
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
