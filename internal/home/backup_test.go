package home

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/witan/witan/internal/kv"
)

const notes kv.Set = "notes"

// backedUp returns a home that is still open, and its backup.
func backedUp(t testing.TB) (*Home, []byte) {
	h, err := Open(newDir(t))
	must(t, err)
	t.Cleanup(func() { h.Close() })
	must(t, h.Config.Set("community.strict", "true"))
	must(t, h.Store.Space(kv.Node).Update(func(tx *kv.Tx) error {
		notes.Add(tx, kv.Key{"kept"})
		return nil
	}))
	snapshot, err := h.Snapshot(t.Context(), time.Now())
	must(t, err)
	var backup bytes.Buffer
	must(t, errors.Join(snapshot.Archive(&backup), snapshot.Close()))
	return h, backup.Bytes()
}

func TestRestoreGivesTheSamePeer(t *testing.T) {
	old, backup := backedUp(t)
	if _, err := Restore(old.Dir, bytes.NewReader(backup)); !errors.Is(err, ErrUsed) {
		t.Fatalf("over a peer: %v", err)
	}
	d := newDir(t)
	_, err := Restore(d, bytes.NewReader(backup))
	must(t, err)
	h, err := Open(d)
	must(t, err)
	defer h.Close()
	must(t, h.Store.Space(kv.Node).View(func(tx *kv.Tx) error {
		if !notes.Has(tx, kv.Key{"kept"}) || !h.Key.Equal(old.Key) || !Strict.Get(h.Config) || h.OwnerToken == old.OwnerToken {
			t.Error("want the same store, key and settings, and a new token")
		}
		return nil
	}))
}

func archiveOf(t testing.TB, manifest string, entries ...tar.Header) []byte {
	var out bytes.Buffer
	zipped := gzip.NewWriter(&out)
	archive := tar.NewWriter(zipped)
	must(t, archive.WriteHeader(&tar.Header{Name: manifestFile, Size: int64(len(manifest))}))
	_, err := archive.Write([]byte(manifest))
	must(t, err)
	for _, entry := range entries {
		must(t, archive.WriteHeader(&entry))
	}
	must(t, errors.Join(archive.Close(), zipped.Close()))
	return out.Bytes()
}

func TestBadBackupLeavesNoPeer(t *testing.T) {
	_, good := backedUp(t)
	flipped := bytes.Clone(good)
	flipped[len(good)-6] ^= 1 // in the checksum
	for name, backup := range map[string][]byte{
		"empty":     nil,
		"text":      []byte("not a backup at all"),
		"half":      good[:len(good)/2],
		"last byte": good[:len(good)-1],
		"flipped":   flipped,
		"newer":     archiveOf(t, `{"format":2}`),
		"no key":    archiveOf(t, `{"format":1}`),
		"escaping":  archiveOf(t, `{"format":1}`, tar.Header{Name: "store/../../outside"}),
		"link":      archiveOf(t, `{"format":1}`, tar.Header{Name: KeyFile, Typeflag: tar.TypeSymlink, Linkname: "../outside"}),
	} {
		d := newDir(t)
		if _, err := Restore(d, bytes.NewReader(backup)); !errors.Is(err, ErrBadBackup) {
			t.Errorf("%s: got %v", name, err)
		}
		inside, _ := os.ReadDir(string(d))
		beside, _ := os.ReadDir(d.Path(".."))
		if len(inside) != 1 || len(beside) != 1 {
			t.Errorf("%s: left %v inside and %v beside; want only the lock", name, inside, beside)
		}
	}
}

func FuzzCheckBackup(f *testing.F) {
	f.Add(archiveOf(f, `{"format":1}`, tar.Header{Name: KeyFile}))
	f.Fuzz(func(t *testing.T, backup []byte) {
		if _, err := CheckBackup(bytes.NewReader(backup)); err != nil && !errors.Is(err, ErrBadBackup) {
			t.Fatal(err)
		}
	})
}
