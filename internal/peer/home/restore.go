package home

import (
	"archive/tar"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"syscall"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/tiers/kv"
)

var (
	// ErrBadBackup means that a file is not a whole backup that this release reads.
	ErrBadBackup = errors.New("not a usable backup")
	// ErrUsed means that Restore was given a home that holds a peer.
	ErrUsed = errors.New("the home already holds a peer")
)

// backupEntry matches every name that a backup may hold, so none leads out of the home.
var backupEntry = lazy.Regexp(`^(peer\.key|config\.toml|store/[A-Za-z0-9][A-Za-z0-9._-]{0,99})$`)

func belongs(entry *tar.Header) bool {
	for key := range entry.PAXRecords {
		if strings.HasPrefix(key, "GNU.sparse.") { // whose holes would be written out, though never read
			return false
		}
	}
	small := entry.Size <= maxConfig || strings.HasPrefix(entry.Name, StoreDir+"/")
	return entry.Typeflag == tar.TypeReg && backupEntry.MatchString(entry.Name) && small
}

// CheckBackup reads a backup to its end, where its checksum is.
func CheckBackup(r io.Reader) (Manifest, error) {
	return readBackup(r, func(string, io.Reader) error { return nil })
}

// Restore makes the home d from a backup, with a new owner's token. It never
// overwrites a peer, and after a failure d holds none. Whoever opens the
// home next is told by [Home.AfterRestore].
func Restore(d Dir, backup io.Reader) (m Manifest, err error) {
	used := hint.With(fmt.Errorf("%w: %s", ErrUsed, d), "restore into a new folder with --home, or stop the peer and move this one aside")
	if d.Used() {
		return m, used
	}
	lock, err := d.tryLock()
	if err != nil {
		return m, err
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()
	if d.Used() {
		return m, used
	}
	return d.folder().restore(backup)
}

func (f folder) restore(backup io.Reader) (m Manifest, err error) {
	err = f.create(restoringFile, func() error {
		if m, err = readBackup(backup, f.extract); err != nil {
			return err
		}
		if err := f.adoptStore(); errors.Is(err, kv.ErrNewerFormat) {
			return hint.With(fmt.Errorf("%w: %w", ErrBadBackup, err), "upgrade peer")
		} else if errors.Is(err, ErrIncomplete) || errors.Is(err, kv.ErrMissing) || errors.Is(err, kv.ErrDamaged) {
			return hint.With(fmt.Errorf("%w: %w", ErrBadBackup, err), "restore another")
		} else if err != nil {
			return err
		}
		if err := f.saveTime(m.Created); err != nil {
			return err
		}
		if f.has(ConfigFile) && !f.has(formerConfig) {
			if err := f.rename(ConfigFile, formerConfig); err != nil {
				return err
			}
		}
		return f.rename(restoredConfig, ConfigFile)
	})
	if err != nil && f.wipe() == nil { // or else the marker must stay
		err = errors.Join(err, f.remove(restoringFile))
	}
	return m, hint.With(err, cmp.Or(hint.Of(err), checkDisk))
}

const (
	// restoredConfig holds the backup's settings until the rest is known to be good.
	restoredConfig = ConfigFile + ".restored"
	// formerConfig keeps the file that they replace, which may be another program's.
	formerConfig = ConfigFile + ".before-restore"
)

func (f folder) extract(name string, content io.Reader) error {
	if name == ConfigFile {
		name = restoredConfig
	}
	return f.fill(name, content)
}

// adoptStore checks that the extracted store and key belong together, and marks the store as restored.
func (f folder) adoptStore() error {
	if err := kv.SyncDir(f.disk, f.Path(StoreDir)); err != nil {
		return err
	}
	store, err := kv.Open(f.store())
	if err != nil {
		return err
	}
	key, err := f.readKey()
	if err != nil {
		err = f.incomplete(err)
	} else if err = f.checkKey(key, store); err == nil {
		err = markRestored(store)
	}
	return errors.Join(err, store.Close())
}

func readBackup(r io.Reader, each func(name string, content io.Reader) error) (m Manifest, err error) {
	bad := func(why string, args ...any) (Manifest, error) {
		return Manifest{}, hint.With(fmt.Errorf("%w: "+why, append([]any{ErrBadBackup}, args...)...), "name a file written by: peer backup FILE")
	}
	zipped, err := unzip(r)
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
		if !belongs(header) || entries > maxBackupEntries {
			return bad("it holds an entry that does not belong, %.80q", header.Name)
		}
		if err := each(header.Name, archive); errors.As(err, new(syscall.Errno)) {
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
