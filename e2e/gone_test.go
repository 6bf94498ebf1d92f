//go:build unix

package e2e

import (
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func health(t *testing.T, url string) (int, string) {
	t.Helper()
	response, err := http.Get(url + "/healthz")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(body)
}

func TestPeerWhoseStoreIsDeletedSaysSoAndStops(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	url := p.status().API
	if err := os.RemoveAll(filepath.Join(p.home, "store")); err != nil {
		t.Fatal(err)
	}
	if code, body := health(t, url); code != http.StatusServiceUnavailable || !strings.Contains(body, "store_missing") ||
		!strings.Contains(body, "peer restore") || strings.Contains(body, p.home) {
		t.Errorf("health: %d %s", code, body)
	}
	p.refuses("store is missing", "peer restore", "remember", "This would be lost.")
	p.refuses("store is missing", "peer restore", "status")
	if r := p.try("doctor"); r.code != 1 || !strings.Contains(r.stdout+r.stderr, "store is missing") || !strings.Contains(r.stdout+r.stderr, "peer restore") {
		t.Errorf("the doctor said: %+v", r)
	}
	p.exitsSaying("peer restore")
	p.refuses("store is missing", "peer restore", "up")
}

func TestPeerWhoseHomeIsMovedStopsAndLosesNothing(t *testing.T) {
	t.Parallel()
	p, moved := newPeer(t).up(), newPeer(t)
	p.run("remember", "Said before the move.")
	if err := os.Rename(p.home, moved.home); err != nil {
		t.Fatal(err)
	}
	for _, command := range []string{"status", "doctor"} {
		p.refuses("there is no peer in "+p.home, "--home", command)
	}
	p.exitsSaying("store is missing") // though nothing was asked of it
	if _, err := os.Stat(p.home); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("something was left at the old place: %v", err)
	}
	if found := moved.up().run("search", "move"); !strings.Contains(found, "Said before the move.") {
		t.Errorf("found %q", found)
	}
}

// The running peer holds the last copy, so stopping it would be the real loss.
func TestPeerWhoseKeyIsDeletedCanStillBeBackedUp(t *testing.T) {
	t.Parallel()
	p, restored := newPeer(t).up(), newPeer(t)
	id, backup := p.status().ID, filepath.Join(t.TempDir(), "backup")
	if err := os.Remove(filepath.Join(p.home, "peer.key")); err != nil {
		t.Fatal(err)
	}
	if said := p.run("status"); !strings.Contains(said, "peer.key is missing") || !strings.Contains(said, "peer backup") {
		t.Errorf("status said: %s", said)
	}
	if r := p.try("doctor"); r.code != 1 || !strings.Contains(r.stdout, "peer.key is missing") {
		t.Errorf("the doctor said: %+v", r)
	}
	p.run("backup", backup)
	restored.run("restore", backup)
	if got := restored.status().ID; got != id {
		t.Errorf("restored %s, not %s", got, id)
	}
}
