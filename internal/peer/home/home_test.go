package home

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/internal/hint"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDir(t testing.TB) Dir { return Dir(filepath.Join(t.TempDir(), "home")) }

// visit opens a home and closes it again.
func visit(t testing.TB, d Dir) *Home {
	t.Helper()
	h, err := Open(d)
	must(t, err)
	must(t, h.Close())
	return h
}

func TestHomeKeepsItsKeyAndToken(t *testing.T) {
	d := newDir(t)
	first, second := visit(t, d), visit(t, d)
	if !first.Key.Equal(second.Key) || first.OwnerToken != second.OwnerToken {
		t.Fatal("reopening changed the key or the token")
	}
	must(t, os.Remove(d.Path(TokenFile)))
	if third := visit(t, d); !first.Key.Equal(third.Key) || first.OwnerToken == third.OwnerToken {
		t.Fatal("deleting the token must replace it, and only it")
	}
}

func TestOneProcessHoldsAHome(t *testing.T) {
	d := newDir(t)
	h, err := Open(d)
	must(t, err)
	defer h.Close()
	if _, err := Open(d); !errors.Is(err, ErrLocked) {
		t.Fatalf("got %v", err)
	}
}

func TestHomeIsPrivateAndAForeignFolderKeepsItsMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("no file modes")
	}
	mode := func(path string) fs.FileMode {
		info, err := os.Stat(path)
		must(t, err)
		return info.Mode().Perm()
	}
	folder := func(perm fs.FileMode, files ...string) Dir {
		d := newDir(t)
		must(t, errors.Join(d.Make(), os.Chmod(string(d), perm)))
		for _, name := range files {
			must(t, d.WriteFile(name, nil))
		}
		return d
	}
	empty, foreign := folder(0o755), folder(0o755, "notes.txt")
	for d, want := range map[Dir]fs.FileMode{empty: 0o700, foreign: 0o755} {
		visit(t, d)
		if got := mode(string(d)); got != want {
			t.Errorf("folder: mode %o, want %o", got, want)
		}
		for _, name := range []string{KeyFile, TokenFile, ConfigFile, StoreDir} {
			if mode(d.Path(name))&0o077 != 0 {
				t.Errorf("others can read %s", name)
			}
		}
	}
	if _, err := Open(folder(0o777, "notes.txt")); err == nil {
		t.Error("a key was put where anyone can replace it")
	}
}

func TestUsedHomeNeverStartsAfresh(t *testing.T) {
	for name, damage := range map[string]func(Dir) error{
		"no key":      func(d Dir) error { return os.Remove(d.Path(KeyFile)) },
		"garbled key": func(d Dir) error { return d.WriteFile(KeyFile, []byte("x")) },
		"another key": func(d Dir) error { return d.folder().writeKey(newKey()) },
		"no store":    func(d Dir) error { return os.RemoveAll(d.Path(StoreDir)) },
		"empty store": func(d Dir) error {
			return errors.Join(os.RemoveAll(d.Path(StoreDir)), os.Mkdir(d.Path(StoreDir), 0o700))
		},
		"neither":     func(d Dir) error { return errors.Join(os.Remove(d.Path(KeyFile)), os.RemoveAll(d.Path(StoreDir))) },
		"cut restore": func(d Dir) error { return d.WriteFile(restoringFile, nil) },
	} {
		d := newDir(t)
		visit(t, d)
		must(t, damage(d))
		for range 2 { // a refusal must not prepare the way for the next try
			if _, err := Open(d); !errors.Is(err, ErrIncomplete) || !strings.Contains(err.Error(), string(d)) {
				t.Errorf("%s: got %v", name, err)
			}
		}
	}
}

// The defaults may release what the lost settings withheld.
func TestLostSettingsAreNotQuietlyReplaced(t *testing.T) {
	d := newDir(t)
	visit(t, d)
	must(t, os.Remove(d.Path(ConfigFile)))
	if _, err := Open(d); !errors.Is(err, fs.ErrNotExist) || !strings.Contains(hint.Of(err), "create it empty") {
		t.Fatalf("got %v", err)
	}
	must(t, d.WriteFile(ConfigFile, nil))
	visit(t, d)
}

func TestPeerCopiedOverAFailedCreationIsKept(t *testing.T) {
	d := newDir(t)
	first := visit(t, d)
	must(t, errors.Join(first.SaveTime(time.Now()), d.WriteFile(creatingFile, nil)))
	if !visit(t, d).Key.Equal(first.Key) {
		t.Fatal("the peer was wiped, and a new one made")
	}
}
