//go:build unix

package attach

import (
	"errors"
	"os"
	"testing"

	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/serve/api"
)

// An agent's session outlives the peer. An empty home in its place would have forgotten every revocation.
func TestSessionMakesNoNewHomeWhereItsOwnWas(t *testing.T) {
	dir := newDir(t)
	stop := up(t, dir, node.Options{})
	s := session(t, dir)
	_, err := api.Status.Call(t.Context(), s.Owner(), api.None{})
	must(t, errors.Join(err, s.Detach(), os.Rename(string(dir), string(dir)+".moved")))
	stop()
	if _, err := api.Status.Call(t.Context(), s.Owner(), api.None{}); !errors.Is(err, home.ErrIncomplete) || dir.Used() {
		t.Errorf("got %v; a new home: %v", err, dir.Used())
	}
}

func TestPeerThatLostItsHomeLeavesTheNextOneAlone(t *testing.T) {
	dir := newDir(t)
	stopOld := up(t, dir, node.Options{})
	must(t, os.Rename(string(dir), string(dir)+".moved"))
	must(t, dir.Make())
	names := []string{home.EndpointFile, "clock"}
	for _, name := range names {
		must(t, dir.WriteFile(name, []byte("the next peer's")))
	}
	stopOld()
	for _, name := range names {
		if text, err := os.ReadFile(dir.Path(name)); string(text) != "the next peer's" {
			t.Errorf("%s now reads %q, %v", name, text, err)
		}
	}
}
