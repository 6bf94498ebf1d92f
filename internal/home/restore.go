package home

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/kv"
)

var (
	// ErrBadBackup means that a file is not a whole backup that this release reads.
	ErrBadBackup = errors.New("not a usable backup")
	// ErrUsed means that Restore was given a home that holds a peer.
	ErrUsed = errors.New("the home already holds a peer")
)

// backupEntry matches every name that a backup may hold, so none leads out of the home.
var backupEntry = regexp.MustCompile(`^(peer\.key|config\.toml|store/[A-Za-z0-9][A-Za-z0-9._-]{0,99})$`)

// CheckBackup reads a backup to its end, where its checksum is.
func CheckBackup(r io.Reader) (Manifest, error) {
	return readBackup(r, func(string, io.Reader) error { return nil })
}

// Restore makes the home d from a backup, with a new owner's token. It never
// overwrites a peer, and after a failure d holds none.
func Restore(d Dir, backup io.Reader) (m Manifest, err error) {
	used := hint.With(fmt.Errorf("%w: %s", ErrUsed, d), "restore into a new folder with --home, or stop the peer and move this one aside")
	if d.Used() {
		return m, used
	}
	lock, err := d.TryLock()
	if err != nil {
		return m, err
	}
	defer func() { err = errors.Join(err, lock.Release()) }()
	if d.Used() {
		return m, used
	}
	err = lock.create(restoringFile, func() error {
		if m, err = readBackup(backup, d.extract); err != nil {
			return err
		}
		return d.checkRestored()
	})
	if err != nil {
		err = errors.Join(err, d.wipe(), os.RemoveAll(d.Path(restoringFile)), os.RemoveAll(d.Path(restoredConfig)))
	}
	return m, err
}

// restoredConfig holds the backup's settings until the rest is known to be good.
const restoredConfig = ConfigFile + ".restored"

func (d Dir) extract(name string, content io.Reader) error {
	if name == ConfigFile {
		name = restoredConfig
	}
	f, err := os.OpenFile(d.Path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	return errors.Join(err, f.Sync(), f.Close())
}

func (d Dir) checkRestored() error {
	if _, err := d.readKey(); err != nil {
		return fmt.Errorf("%w: %w", ErrBadBackup, err)
	}
	store, err := kv.Open(d.Path(StoreDir), kv.Options{})
	if err != nil {
		return fmt.Errorf("%w: %w", ErrBadBackup, err)
	}
	if err := errors.Join(store.Close(), syncDir(d.Path(StoreDir))); err != nil {
		return err
	}
	return os.Rename(d.Path(restoredConfig), d.Path(ConfigFile))
}

func readBackup(r io.Reader, each func(name string, content io.Reader) error) (m Manifest, err error) {
	bad := func(why string, args ...any) (Manifest, error) {
		return Manifest{}, hint.With(fmt.Errorf("%w: "+why, append([]any{ErrBadBackup}, args...)...), "name a file written by: peer backup FILE")
	}
	zipped, err := gzip.NewReader(r)
	if err != nil {
		return bad("it is not a gzip file")
	}
	archive := tar.NewReader(zipped)
	if first, err := archive.Next(); err != nil || first.Name != manifestFile || json.NewDecoder(io.LimitReader(archive, maxValue)).Decode(&m) != nil {
		return bad("it has no manifest")
	}
	if m.Format != backupFormat {
		return Manifest{}, hint.With(fmt.Errorf("%w: its format is %d, and this release reads %d", ErrBadBackup, m.Format, backupFormat), "upgrade peer")
	}
	for entries := 0; ; entries++ {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return bad("it is cut short or damaged: %w", err)
		}
		if header.Typeflag != tar.TypeReg || !backupEntry.MatchString(header.Name) || entries > maxBackupEntries {
			return bad("it holds an entry that does not belong, %.80q", header.Name)
		}
		if err := each(header.Name, archive); errors.As(err, new(*os.PathError)) {
			return Manifest{}, err
		} else if err != nil {
			return bad("it is cut short or damaged: %w", err)
		}
	}
	if _, err := io.Copy(io.Discard, zipped); err != nil {
		return bad("it is cut short or damaged: %w", err)
	}
	return m, nil
}
