package attach

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/internal/tiers/kv/kvtest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDir(t testing.TB) home.Dir { return home.Dir(filepath.Join(t.TempDir(), "home")) }

func session(t testing.TB, dir home.Dir) *Session {
	s := &Session{Dir: dir}
	t.Cleanup(func() { must(t, s.Detach()) })
	return s
}

// up does what "peer up" does with a home, and returns how to stop.
func up(t *testing.T, dir home.Dir, o node.Options) (stop func()) {
	h, unlock, err := Claim(t.Context(), dir)
	must(t, err)
	n, err := node.Open(h, o)
	must(t, err)
	host := NewHost(n, api.Options{URL: "http://up"})
	must(t, host.Publish())
	return func() { must(t, errors.Join(host.Close(), unlock())) }
}

// changeCounter counts the log lines of a setting's change: the times it ran.
type changeCounter struct{ atomic.Int64 }

func (c *changeCounter) Write(line []byte) (int, error) {
	if strings.Contains(string(line), "setting changed") {
		c.Add(1)
	}
	return len(line), nil
}

func TestEachRequestRunsOnceWhileTheHolderChanges(t *testing.T) {
	var (
		dir       = newDir(t)
		ran       changeCounter
		options   = node.Options{Log: slog.New(slog.NewTextHandler(&ran, nil))}
		answered  atomic.Int64
		done      atomic.Bool
		clients   sync.WaitGroup
		heartbeat = make(chan struct{})
	)
	for i := range 4 {
		s := session(t, dir)
		s.Node = options
		clients.Go(func() {
			for !done.Load() {
				_, err := api.ChangeSetting.Call(t.Context(), s.Owner(), api.SettingChange{Key: "gate.wait", Value: new("1s")})
				if i == 0 { // it is suspended and resumed
					s.Yield()()
				} else {
					err = errors.Join(err, s.Detach())
				}
				if err != nil {
					t.Error(err)
				}
				answered.Add(1)
				select {
				case heartbeat <- struct{}{}:
				default:
				}
			}
		})
	}
	traffic := func() {
		for range 15 {
			<-heartbeat
		}
	}
	for range 5 {
		traffic()
		stop := up(t, dir, options)
		traffic()
		stop()
	}
	done.Store(true)
	clients.Wait()
	if ran.Load() != answered.Load() {
		t.Fatalf("%d requests were answered, and %d ran", answered.Load(), ran.Load())
	}
}

func TestSecondUpIsRefused(t *testing.T) {
	dir := newDir(t)
	defer up(t, dir, node.Options{})()
	if _, _, err := Claim(t.Context(), dir); !errors.Is(err, ErrAlreadyUp) {
		t.Errorf("got %v", err)
	}
}

func TestBackgroundPeerObeysOnlyWhoCanReadItsHome(t *testing.T) {
	dir := newDir(t)
	h, err := home.Open(dir)
	must(t, err)
	n, err := node.Open(h, node.Options{})
	must(t, err)
	host := NewHost(n, api.Options{})
	defer host.Close()
	must(t, host.publish("key", host.controlled("key", host.Server)))
	e, _ := readEndpoint(dir)
	e.Key = ""
	if stranger := newRemote(dir, e); stranger.lend(t.Context(), true, nil) || stranger.askToLeave(t.Context()) || host.leaving.Err() != nil {
		t.Error("a stranger was obeyed")
	}
	if e, _ = readEndpoint(dir); !newRemote(dir, e).askToLeave(t.Context()) || host.leaving.Err() == nil {
		t.Error("the home's user was not")
	}
}

func TestNoBackgroundPeerStartsAfterDownOrInADeletedHome(t *testing.T) {
	dir := newDir(t)
	if _, err := ClaimFree(dir); err == nil || dir.Used() {
		t.Errorf("with no home: %v", err)
	}
	up(t, dir, node.Options{})()
	_, err := Down(t.Context(), dir)
	must(t, err)
	if _, err := ClaimFree(dir); !errors.Is(err, ErrNotNeeded) {
		t.Errorf("after down: %v", err)
	}
}

func TestReleaseOutranksTheDateOfABinary(t *testing.T) {
	early, late := build{"v0.10.0", time.Unix(1, 0)}, build{"v0.9.0", time.Unix(2, 0)}
	if early.olderThan(late) || !late.olderThan(early) || early.olderThan(early) {
		t.Error("they are out of order")
	}
}

// impersonate publishes server as the endpoint of a home that it keeps locked.
func impersonate(t *testing.T, server *httptest.Server, certificate []byte) (home.Dir, *home.Home) {
	dir := newDir(t)
	h, err := home.Open(dir)
	must(t, err)
	text, err := json.Marshal(endpoint{Build: thisBuild(), Address: server.Listener.Addr().String(), Certificate: certificate})
	must(t, errors.Join(err, dir.WriteFile(home.EndpointFile, text)))
	return dir, h
}

func TestStaleEndpointIsSentNothing(t *testing.T) {
	dialled := make(chan struct{}, 1)
	stranger := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		t.Errorf("a stranger was sent %s", r.Header.Get("Authorization"))
	}))
	stranger.Config.ErrorLog = log.New(io.Discard, "", 0)
	stranger.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew && len(dialled) == 0 {
			dialled <- struct{}{}
		}
	}
	stranger.StartTLS()
	defer stranger.Close()
	dir, h := impersonate(t, stranger, []byte("the dead holder's"))
	go func() {
		<-dialled
		h.Close()
	}()
	_, err := api.Status.Call(t.Context(), session(t, dir).Owner(), api.None{})
	must(t, err)
}

func TestRequestThatMayHaveRunIsNotRepeated(t *testing.T) {
	var runs atomic.Int64
	dying := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if _, _ = io.ReadAll(r.Body); runs.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
	}))
	defer dying.Close()
	dir, h := impersonate(t, dying, dying.Certificate().Raw)
	defer h.Close()
	_, err := api.ChangeSetting.Call(t.Context(), session(t, dir).Owner(), api.SettingChange{Key: "gate.wait"})
	if !errors.Is(err, ErrUnanswered) || runs.Load() != 1 {
		t.Fatalf("ran %d times: %v", runs.Load(), err)
	}
}

func TestRepeatableRequestIsSentAgainOnce(t *testing.T) {
	var runs atomic.Int64
	dying := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.ReadAll(r.Body)
		runs.Add(1)
		panic(http.ErrAbortHandler)
	}))
	defer dying.Close()
	dir, h := impersonate(t, dying, dying.Certificate().Raw)
	defer h.Close()
	_, err := api.ChangeSetting.Call(Repeatable(t.Context()), session(t, dir).Owner(), api.SettingChange{Key: "gate.wait"})
	if !errors.Is(err, ErrUnanswered) || runs.Load() != 2 {
		t.Fatalf("ran %d times: %v", runs.Load(), err)
	}
}

// One command under sudo would otherwise leave files that the peer's own user cannot open.
func TestRootLeavesAnotherUsersHomeAlone(t *testing.T) {
	dir := newDir(t)
	h, err := home.Open(dir)
	must(t, err)
	must(t, h.Close())
	if os.Geteuid() != 0 || os.Chown(dir.Path(home.KeyFile), 12345, 12345) != nil {
		t.Skip("this test needs root")
	}
	before := kvtest.Files(t, vfs.Default, string(dir))
	if _, err := api.Status.Call(t.Context(), session(t, dir).Owner(), api.None{}); !strings.Contains(hint.Of(err), "sudo -u '#12345'") {
		t.Errorf("got %v", err)
	}
	if !maps.Equal(before, kvtest.Files(t, vfs.Default, string(dir))) {
		t.Error("the home was changed")
	}
}
