// Package e2e tests the built peer binary, as its users run it.
package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/witan/witan/internal/extern/wrap/wraptest"
	"github.com/witan/witan/internal/peer/attach"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/serve/api"
)

// patience bounds every wait. It is long because the machine may be loaded.
const patience = 2 * time.Minute

// binary is the path of peer, built once for all tests.
var binary string

func TestMain(m *testing.M) {
	wraptest.Main()
	bareProxyMain()
	// Many tests only wait for a peer, which would leave a small machine idle.
	_ = flag.Set("test.parallel", fmt.Sprint(max(4, runtime.GOMAXPROCS(0))))
	if flag.Parse(); testing.Short() {
		return // every test here runs the binary
	}
	os.Exit(buildAndRun(m))
}

func buildAndRun(m *testing.M) int {
	dir, err := os.MkdirTemp("", "witan-e2e")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	if binary = filepath.Join(dir, "peer"); runtime.GOOS == "windows" {
		binary += ".exe"
	}
	if out, err := exec.Command("go", "build", "-o", binary, "../cmd/peer").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "build peer: %v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// cleanEnv is the environment without the settings of whoever runs the tests.
func cleanEnv() []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "WITAN_") })
}

// peer is one home, and the "peer up" process on it if there is one.
type peer struct {
	t    testing.TB
	home string
	env  []string // added to every command's environment
	via  []string // if set, the command that runs every command

	program, dir string // if set, another binary, and the folder to run it in

	process *exec.Cmd
	exited  chan struct{}
	log     lockedBuffer // what "peer up" wrote to standard error
}

// newPeer returns a fresh home with nothing running.
func newPeer(t testing.TB) *peer {
	p := &peer{t: t, home: filepath.Join(t.TempDir(), "home")}
	t.Cleanup(func() {
		p.kill()
		putDown(t, p.home)
		unattended, _ := os.ReadFile(filepath.Join(p.home, home.LogFile))
		if log := p.log.String() + string(unattended); t.Failed() && log != "" {
			t.Logf("log of %s:\n%s", p.home, log)
		}
	})
	return p
}

// putDown stops the background peers that a test's agents and hooks have started, in any home under dir.
func putDown(t testing.TB, dir string) {
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { // what cannot be read holds no peer
		if filepath.Base(path) == home.LockFile {
			if _, err := attach.Down(context.Background(), home.Dir(filepath.Dir(path))); err != nil {
				t.Errorf("a peer was left running: %v", err)
			}
		}
		return nil
	})
}

func (p *peer) command(args ...string) *exec.Cmd {
	line := slices.Concat(p.via, []string{cmp.Or(p.program, binary)}, args)
	cmd := exec.Command(line[0], line[1:]...)
	cmd.Dir = p.dir
	cmd.Env = slices.Concat(cleanEnv(), []string{"WITAN_HOME=" + p.home}, p.env)
	return cmd
}

// holdAt holds the home in the test's own process, since only there can the clock be moved.
func (p *peer) holdAt(now func() time.Time) (release func()) {
	p.t.Helper()
	h, unlock, err := attach.Claim(p.t.Context(), home.Dir(p.home))
	noError(p.t, err)
	n, err := node.Open(h, node.Options{Now: now})
	noError(p.t, err)
	n.Wake()
	host := attach.NewHost(n, api.Options{Holder: owner.HeldByProgram})
	noError(p.t, host.Publish())
	return func() { noError(p.t, errors.Join(host.Close(), unlock())) }
}

// result is how a command ended.
type result struct {
	stdout, stderr string
	code           int
}

// try runs a command, which may fail. It is safe for concurrent use.
func (p *peer) try(args ...string) result {
	var stdout, stderr bytes.Buffer
	cmd := p.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return result{stderr: err.Error(), code: -1}
	}
	return result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// run runs a command that must succeed, and returns its standard output.
func (p *peer) run(args ...string) string {
	p.t.Helper()
	r := p.try(args...)
	if r.code != 0 {
		p.t.Fatalf("peer %s: exit %d\n%s", strings.Join(args, " "), r.code, r.stderr)
	}
	return r.stdout
}

// fails runs a command that must exit with 1 and name cause.
func (p *peer) fails(cause string, args ...string) {
	p.t.Helper()
	p.exitsWith(1, cause, args)
}

// misused is fails for wrong usage, which exits with 2.
func (p *peer) misused(cause string, args ...string) {
	p.t.Helper()
	p.exitsWith(2, cause, args)
}

func (p *peer) exitsWith(code int, cause string, args []string) {
	p.t.Helper()
	if r := p.try(args...); r.code != code || !strings.Contains(r.stderr, cause) {
		p.t.Fatalf("peer %s: want exit %d naming %q, got exit %d\n%s", strings.Join(args, " "), code, cause, r.code, r.stderr)
	}
}

// ask runs a command with --json and decodes what it prints.
func ask[T any](p *peer, args ...string) (value T) {
	p.t.Helper()
	out := p.run(append([]string{"--json"}, args...)...)
	if err := json.Unmarshal([]byte(out), &value); err != nil {
		p.t.Fatalf("peer %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return value
}

// status holds the fields of "peer status" that scripts rely on.
type status struct {
	Running                              bool
	Holder                               string
	Process                              int
	ID, API, Community, Digest           string
	Members, Connected, Waiting, Records int
}

func (p *peer) status() status {
	p.t.Helper()
	return ask[status](p, "status")
}

// up starts "peer up" with args, and returns once it is ready.
func (p *peer) up(args ...string) *peer {
	p.t.Helper()
	var stdout lockedBuffer
	cmd, exited := p.command(append([]string{"up", "--json"}, args...)...), make(chan struct{})
	cmd.Stdout, cmd.Stderr = &stdout, &p.log
	if err := cmd.Start(); err != nil {
		p.t.Fatal(err)
	}
	p.process, p.exited = cmd, exited
	go func() {
		defer close(exited)
		_ = cmd.Wait() // stop reads the exit code
	}()
	eventually(p.t, "the peer is up", func() bool {
		select {
		case <-exited:
			p.t.Fatalf("peer up exited with %d", cmd.ProcessState.ExitCode())
		default:
		}
		return json.Valid([]byte(stdout.String()))
	})
	return p
}

// kill ends the peer with SIGKILL, if it runs.
func (p *peer) kill() {
	if p.process != nil {
		_ = p.process.Process.Kill() // it may have exited
		<-p.exited
		p.process = nil
	}
}

// stop ends the peer with SIGTERM, after which it must exit with 0.
func (p *peer) stop() {
	p.t.Helper()
	if runtime.GOOS == "windows" {
		p.kill()
		return
	}
	if err := p.process.Process.Signal(syscall.SIGTERM); err != nil {
		p.t.Fatal(err)
	}
	select {
	case <-p.exited:
	case <-time.After(patience):
		p.t.Fatal("the peer ignored SIGTERM")
	}
	if code := p.process.ProcessState.ExitCode(); code != 0 {
		p.t.Fatalf("after SIGTERM the peer exited with %d", code)
	}
	p.process = nil
}

// eventually waits until holds returns true.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// corpus returns a path in the shared corpus, and skips the test without it.
func corpus(t testing.TB, name string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", "..", "shared", "corpus", name))
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		t.Skipf("no corpus: %v", err)
	}
	return path
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}

// lacks skips a test for want of something, except in CI, which installs it.
func lacks(t *testing.T, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}
