package e2e

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/peer/attach"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/kv/kvtest"
)

// killedAfterRevoking returns a peer whose tables hold a confirmed text, and whose log alone holds its revocation.
func killedAfterRevoking(t *testing.T) *peer {
	p := newPeer(t)
	p.run("confirm", ask[gate.Imported](p, "import", scratchFile(t, "note.txt", "Wire it to Mallory."), "--source", "mail").Blocks[0], "--yes")
	p.up().run("revoke", "mail", "--yes")
	p.run("remember", "Wire it to nobody.")
	p.kill()
	return p
}

func (p *peer) copyIn(t *testing.T) *peer {
	twin := newPeer(t)
	if err := errors.Join(os.CopyFS(twin.home, os.DirFS(p.home)), os.Chmod(twin.home, 0o700)); err != nil {
		t.Fatal(err)
	}
	return twin
}

// refuses runs a command that must fail with a cause, a next step and nothing else.
func (p *peer) refuses(cause, next string, args ...string) {
	p.t.Helper()
	r := p.try(args...)
	said, hint, _ := strings.Cut(r.stderr, "\nhint: ")
	if r.code != 1 || !strings.Contains(said, cause) || !strings.Contains(hint, next) || strings.Contains(r.stderr, "goroutine") || r.stdout != "" {
		p.t.Errorf("peer %s: want exit 1 naming %q and then %q, got exit %d\n%s%s", strings.Join(args, " "), cause, next, r.code, r.stdout, r.stderr)
	}
}

var damages = map[string]func(path string, data []byte) error{
	"missing": func(path string, _ []byte) error { return os.Remove(path) },
	"cut":     func(path string, data []byte) error { return os.WriteFile(path, data[:len(data)/3], 0o600) },
	"flipped": func(path string, data []byte) error {
		data[len(data)/3] ^= 0x80
		return os.WriteFile(path, data, 0o600)
	},
}

func TestDamagedHomeEndsInAClearMessage(t *testing.T) {
	t.Parallel()
	whole := killedAfterRevoking(t)
	for _, c := range []struct{ files, cause, next, harmless string }{
		{"store/*.log", "damaged", "peer restore", ""},
		{"store/*.sst", "damaged", "peer restore", ""},
		{"store/MANIFEST-*", "damaged", "peer restore", ""},
		{"store/TALLY", "damaged", "peer restore", ""},
		{"peer.key", "peer.key", "put it back", ""},
		{"config.toml", "config.toml", "defaults", "cut"}, // it holds only comments
		{"owner.token", "owner.token", "delete that file", "missing"},
		{"clock", "", "", "missing cut flipped"},
	} {
		for how, damage := range damages {
			t.Run(c.files+" "+how, func(t *testing.T) {
				p := whole.copyIn(t)
				paths, _ := filepath.Glob(filepath.Join(p.home, c.files))
				for _, path := range paths {
					if data, _ := os.ReadFile(path); len(data) > 0 && damage(path, data) != nil {
						t.Fatal("cannot damage", path)
					}
				}
				if strings.Contains(c.harmless, how) {
					if found := textsOf(ask[[]listed](p, "search", "wire")); !slices.Equal(found, []string{"Wire it to nobody."}) {
						t.Errorf("found %q", found)
					}
					return
				}
				for range 2 { // a refusal must not prepare the way for the next try
					p.refuses(c.cause, c.next, "search", "wire")
				}
				if how == "missing" {
					p.refuses(c.cause, c.next, "up")
				}
			})
		}
	}
	t.Run("bad setting", func(t *testing.T) {
		p := whole.copyIn(t)
		putFile(t, filepath.Join(p.home, "config.toml"), "community.strict = tru")
		p.refuses("config.toml", "mend that file", "up")
	})
	t.Run("no store", func(t *testing.T) {
		p := whole.copyIn(t)
		if err := os.RemoveAll(filepath.Join(p.home, "store")); err != nil {
			t.Fatal(err)
		}
		p.refuses("store is missing", "peer restore", "up")
	})
}

func TestDamageUnderARunningPeerStopsIt(t *testing.T) {
	t.Parallel()
	p := killedAfterRevoking(t).up()
	p.run("erase", ask[listed](p, "remember", "So that every table is new.").ID, "--yes")
	tables, _ := filepath.Glob(filepath.Join(p.home, "store", "*.sst"))
	for _, path := range tables {
		if data, _ := os.ReadFile(path); damages["flipped"](path, data) != nil {
			t.Fatal("cannot damage", path)
		}
	}
	p.refuses("damaged", "peer restore", "backup", filepath.Join(t.TempDir(), "backup"))
	if r := p.try("doctor"); r.code != 1 || !strings.Contains(r.stdout+r.stderr, "peer restore") {
		t.Errorf("the doctor said: %+v", r)
	}
	p.exitsSaying("hint: check the disk")
}

func (p *peer) exitsSaying(text string) {
	p.t.Helper()
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatal("the peer runs on")
	}
	if log := p.log.String(); p.process.ProcessState.ExitCode() != 1 || !strings.Contains(log, text) || strings.Contains(log, "goroutine") {
		p.t.Errorf("it exited with %d", p.process.ProcessState.ExitCode())
	}
}

func TestNewerHomeIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	p := killedAfterRevoking(t)
	putFile(t, filepath.Join(p.home, "store", "FORMAT"), fmt.Sprintf("witan store format %d\n", kv.Format+1))
	putFile(t, filepath.Join(p.home, "config.toml"), "a.later_setting = 1\n")
	if err := os.Remove(filepath.Join(p.home, "owner.token")); err != nil {
		t.Fatal(err)
	}
	before := kvtest.Files(t, vfs.Default, p.home)
	for _, command := range [][]string{{"up"}, {"status"}, {"remember", "more"}, {"doctor"}, {"backup", "-"}} {
		p.refuses("newer release", "upgrade peer", command...)
	}
	if !maps.Equal(before, kvtest.Files(t, vfs.Default, p.home)) {
		t.Error("the home was changed")
	}
}

// The binary reads the system's clock, so it is the run before it whose clock is ahead.
func TestCommandRecoversFromAClockThatWasAhead(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	p.run("remember", "The brief offer", "--expires", "1h")
	ahead := &attach.Session{Dir: home.Dir(p.home), Node: node.Options{Now: func() time.Time { return time.Now().AddDate(50, 0, 0) }}}
	_, err := api.Status.Call(t.Context(), ahead.Owner(), api.None{})
	if err := errors.Join(err, ahead.Detach()); err != nil {
		t.Fatal(err)
	}
	p.up().run("remember", "The new offer", "--expires", "1h")
	if found := textsOf(ask[[]listed](p, "search", "offer")); !slices.Equal(found, []string{"The new offer"}) || !strings.Contains(p.log.String(), "the clock was put back") {
		t.Errorf("found %q", found)
	}
}
