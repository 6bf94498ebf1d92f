package home

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"
)

// A backup is a gzipped tar of the manifest, the key, the settings and a
// checkpoint of the store. It leaves out the owner's token, and wrapped servers'
// sign-ins: a refresh token that is used from two homes ends the sign-in in both.
const (
	backupFormat = 1
	manifestFile = "witan-backup.json"
)

// Manifest describes a backup.
type Manifest struct {
	Format  int       `json:"format"`
	Created time.Time `json:"created"`
}

// Snapshot is a consistent copy of a home, waiting to be written out.
type Snapshot struct {
	dir     string
	created time.Time
}

// Snapshot copies the home while it stays in use. Close the result.
func (h *Home) Snapshot(ctx context.Context, now time.Time) (*Snapshot, error) {
	if h.Dir == "" {
		return nil, errors.New("a home in memory cannot be backed up")
	}
	if err := h.Store.Check(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(h.Dir.Path(ScratchDir), 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(h.Dir.Path(ScratchDir), "backup")
	if err != nil {
		return nil, err
	}
	s, copied := &Snapshot{dir, now}, Dir(dir).folder()
	err = errors.Join(h.Store.Checkpoint(ctx, copied.Path(StoreDir)), copied.writeKey(h.Key), copied.write(ConfigFile, h.Config.text()))
	if err != nil {
		return nil, errors.Join(h.Dir.explain(err), s.Close())
	}
	return s, nil
}

// Close removes the copy.
func (s *Snapshot) Close() error { return os.RemoveAll(s.dir) }

// Archive writes the backup. After an error what was written is cut short,
// which CheckBackup and Restore notice.
func (s *Snapshot) Archive(w io.Writer) error {
	zipped, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // the level is valid
	archive := tar.NewWriter(zipped)
	begin := func(name string, size int64) error {
		return archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: s.created})
	}
	manifest, err := json.Marshal(Manifest{backupFormat, s.created.UTC()})
	if err := errors.Join(err, begin(manifestFile, int64(len(manifest)))); err != nil {
		return err
	}
	if _, err := archive.Write(manifest); err != nil {
		return err
	}
	err = fs.WalkDir(os.DirFS(s.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path.Base(name) == "LOCK" {
			return err
		}
		f, err := os.Open(filepath.Join(s.dir, name))
		if err != nil {
			return err
		}
		defer f.Close()
		info, err := f.Stat()
		if err != nil {
			return err
		}
		if err := begin(name, info.Size()); err != nil {
			return err
		}
		_, err = io.Copy(archive, f)
		return err
	})
	if err != nil {
		return err
	}
	return errors.Join(archive.Close(), zipped.Close())
}

// EmptyScratch removes the copies that backups are being written from. Those backups fail.
func (h *Home) EmptyScratch() error {
	if h.Dir == "" {
		return nil
	}
	return os.RemoveAll(h.Dir.Path(ScratchDir))
}
