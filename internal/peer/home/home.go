// Package home is the folder that holds one peer: its lock, key, owner token,
// settings and store.
package home

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/witan/witan/internal/hint"
)

// The entries of a home.
const (
	KeyFile      = "peer.key"
	TokenFile    = "owner.token"
	SignInsFile  = "sign-ins.json" // the OAuth tokens of wrapped servers
	ConfigFile   = "config.toml"
	StoreDir     = "store"
	EndpointFile = "endpoint.json" // where the holder of the lock can be reached
	LockFile     = "lock"          // held by whoever has the store open
	UpLockFile   = "up.lock"       // held by "peer up" for as long as it runs
	StartingFile = "starting"      // present while a background peer is being started
	UnsentDir    = "unsent"        // the reports that hooks could not deliver yet
	DownFile     = "down"          // present from "peer down" until a peer is wanted again
	LogFile      = "peer.log"      // of peers that have no terminal
	ScratchDir   = "scratch.witan" // emptied whenever the home is opened

	badgeSuffix   = ".holder"   // of the file beside a lock that names its holder
	clockFile     = "clock"     // the latest time that the peer has seen
	creatingFile  = "creating"  // present until a new home is whole
	restoringFile = "restoring" // the same for a restored one
	draftSuffix   = ".new"      // of an entry that is being replaced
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
		return Usual()
	}
	path, err := filepath.Abs(path)
	return Dir(path), err
}

// Usual returns the home for which none is named.
func Usual() (Dir, error) {
	state, err := stateDir()
	if err != nil {
		return "", hint.With(fmt.Errorf("find a place for the home: %w", err), "name one with --home or WITAN_HOME")
	}
	path, err := filepath.Abs(filepath.Join(state, "witan"))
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

// Used reports whether the folder holds, or once held, a whole peer.
func (d Dir) Used() bool { return d.folder().used() }

// Make creates the folder if it is missing.
func (d Dir) Make() error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return hint.With(fmt.Errorf("make the home: %w", err), "name a folder that you can write to with --home or WITAN_HOME")
	}
	return nil
}

// tryLock takes the exclusive right to the home, or returns ErrLocked at once.
// The system releases it if its process dies.
func (d Dir) tryLock() (*Lock, error) {
	if err := d.Make(); err != nil {
		return nil, err
	}
	lock, err := d.TryLock(LockFile)
	switch {
	case err != nil:
		return nil, hint.With(fmt.Errorf("lock the home: %w", err), "run the command as the user who owns "+string(d)+", and check that its disk can be written to")
	case lock == nil:
		return nil, fmt.Errorf("%w at %s", ErrLocked, d)
	}
	if !d.Used() {
		if err := d.makePrivate(); err != nil {
			return nil, errors.Join(err, lock.Unlock())
		}
	}
	return lock, nil
}

// WriteFile replaces an entry of the home atomically and durably. Only the
// home's user can read it.
func (d Dir) WriteFile(name string, data []byte) error {
	return hint.With(d.folder().write(name, data), checkDisk)
}

// Post is [Dir.WriteFile] for an entry that means nothing after a crash, and so does not wait for the disk.
func (d Dir) Post(name string, data []byte) error {
	draft := d.Path(name + draftSuffix)
	err := os.WriteFile(draft, data, 0o600)
	if err == nil {
		err = os.Rename(draft, d.Path(name))
	}
	return hint.With(err, checkDisk)
}
