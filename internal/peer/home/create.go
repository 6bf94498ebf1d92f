package home

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/tiers/kv"
)

// create brackets fill with a marker, so that a crash leaves a folder that is
// known to be unfinished and is begun again.
func (f folder) create(marker string, fill func() error) error {
	if err := f.write(marker, nil); err != nil {
		return err
	}
	if err := f.wipe(); err != nil {
		return err
	}
	if err := f.disk.MkdirAll(f.Path(StoreDir), 0o700); err != nil {
		return err
	}
	if err := fill(); err != nil {
		return err
	}
	if _, err := f.ensureToken(); err != nil {
		return err
	}
	f.anchor()
	return f.remove(creatingFile, marker)
}

// wipe removes what an unfinished creation or restore has left.
func (f folder) wipe() error {
	return f.remove(TokenFile, SignInsFile, KeyFile, clockFile, StoreDir, restoredConfig)
}

func (f folder) populate() error {
	store, err := kv.Create(f.store())
	if err != nil {
		return err
	}
	key := newKey()
	err = store.Space(kv.Node).Update(func(tx *kv.Tx) error {
		ownKey.Put(tx, nil, key.Public().(ed25519.PublicKey))
		return nil
	})
	if err := errors.Join(err, store.Close()); err != nil {
		return err
	}
	if err := f.writeKey(key); err != nil || f.has(ConfigFile) { // an operator may have put it there first
		return err
	}
	return f.write(ConfigFile, render(nil))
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
		return !slices.Contains([]string{LockFile, UpLockFile, ConfigFile, UnsentDir, "lost+found"}, strings.TrimSuffix(e.Name(), badgeSuffix))
	})
	if (shared || os.Chmod(string(d), 0o700) != nil) && info.Mode().Perm()&0o022 != 0 {
		return hint.With(fmt.Errorf("other users can write to %s", d), "give the peer a folder of its own, such as "+d.Path("witan"))
	}
	return nil
}
