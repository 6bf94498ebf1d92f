package home

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/tiers/kv"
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

func TestRestoreKeepsTheSettingsThatItReplaces(t *testing.T) {
	_, backup := backedUp(t)
	d, mine := newDir(t), []byte("title = 'my site'\n")
	must(t, errors.Join(d.Make(), d.WriteFile(ConfigFile, mine)))
	_, err := Restore(d, bytes.NewReader(backup))
	must(t, err)
	if kept, _ := os.ReadFile(d.Path(formerConfig)); !bytes.Equal(kept, mine) || !Strict.Get(visit(t, d).Config) {
		t.Fatalf("want the backup's settings in force, and the old file kept: %q", kept)
	}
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

func TestASparseEntryDoesNotBelong(t *testing.T) {
	if belongs(&tar.Header{Typeflag: tar.TypeReg, Name: "store/a", Size: 1 << 50, PAXRecords: map[string]string{"GNU.sparse.major": "1"}}) {
		t.Error("a petabyte of holes would be written out")
	}
}

// FuzzBackup also packs its input, so that the fuzzer gets past gzip's checksum.
func FuzzBackup(f *testing.F) {
	seed, err := gzip.NewReader(bytes.NewReader(archiveOf(f, `{"format":1}`, tar.Header{Name: KeyFile}, tar.Header{Name: "store/é"})))
	must(f, err)
	archive, err := io.ReadAll(seed)
	must(f, err)
	f.Add(archive)
	f.Fuzz(func(t *testing.T, archive []byte) {
		var packed bytes.Buffer
		zipped, _ := gzip.NewWriterLevel(&packed, gzip.NoCompression)
		_, err := zipped.Write(archive)
		must(t, errors.Join(err, zipped.Close()))
		for _, backup := range [][]byte{archive, packed.Bytes()} {
			_, err := readBackup(bytes.NewReader(backup), func(name string, content io.Reader) error {
				size, err := io.Copy(io.Discard, content)
				if !filepath.IsLocal(name) || size > swellAllowance+maxSwell*int64(len(backup)) {
					t.Fatalf("%q would be written, with %d bytes", name, size)
				}
				return err
			})
			if err != nil && !errors.Is(err, ErrBadBackup) {
				t.Fatal(err)
			}
		}
	})
}

func TestBackupOfANewerStoreAsksForAnUpgrade(t *testing.T) {
	h, _ := backedUp(t)
	snapshot, err := h.Snapshot(t.Context(), time.Now())
	must(t, err)
	var backup bytes.Buffer
	must(t, errors.Join(Dir(snapshot.dir).WriteFile(filepath.Join(StoreDir, "FORMAT"), fmt.Appendf(nil, "witan store format %d\n", kv.Format+1)), snapshot.Archive(&backup)))
	d := newDir(t)
	if _, err := Restore(d, &backup); !errors.Is(err, kv.ErrNewerFormat) || hint.Of(err) != "upgrade peer" || d.Used() {
		t.Fatalf("got %v", err)
	}
}
