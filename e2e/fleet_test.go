package e2e

import (
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/serve/api"
)

// plannerOn adds an agent to a running peer, and returns a way to act as it in one conversation.
func plannerOn(p *peer, name string, flags ...string) func(gate.Op) gate.Reply {
	token := ask[struct{ Token string }](p, append([]string{"agent", "add", name}, flags...)...).Token
	client := &api.Client{URL: p.status().API, Token: token}
	return func(op gate.Op) gate.Reply {
		p.t.Helper()
		reply, err := api.Do.Call(p.t.Context(), client, api.Step{Conversation: api.Conversation{Conversation: "one"}, Op: op})
		if err != nil {
			p.t.Fatal(err)
		}
		return reply
	}
}

func TestLogsAndNoticesHoldNoContent(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("the notice is written for a Unix shell")
	}
	const content = "marmalade"
	p, notice := newPeer(t), filepath.Join(t.TempDir(), "notice")
	p.env = []string{"WITAN_LOG_FORMAT=json", "WITAN_LOG_LEVEL=debug"}
	p.up().run("config", "set", "notify.command", fmt.Sprintf("{ cat; env; } > '%s.new' && mv '%[1]s.new' '%[1]s'", notice))
	p.run("remember", content)
	p.run("search", content)
	p.try("show", content)
	plannerOn(p, "coder")(gate.Op{Op: gate.Write, Text: content + " is a note"})

	var told []byte
	eventually(t, "the owner is told", func() bool {
		told, _ = os.ReadFile(notice)
		return told != nil
	})
	if !strings.HasPrefix(string(told), `{"waiting":1,"new":1,"disputed":0}`) || !strings.Contains(string(told), "WITAN_WAITING=1") || strings.Contains(string(told), content) {
		t.Errorf("the notice:\n%s", told)
	}
	p.stop()
	for line := range strings.Lines(p.log.String()) {
		if !json.Valid([]byte(line)) || strings.Contains(line, content) || strings.Contains(line, "witan_") {
			t.Errorf("logged: %s", line)
		}
	}
	if !strings.Contains(p.log.String(), "GET /v1/search") {
		t.Error("the requests were not logged")
	}
}

func TestAPIKeepsItsPortAcrossARestart(t *testing.T) {
	p := newPeer(t).up()
	first := p.status().API
	p.stop()
	if second := p.up().status().API; first != second {
		t.Fatalf("%s became %s", first, second)
	}
}

func TestAPIServesTLSAndABadStartIsNamed(t *testing.T) {
	t.Parallel()
	donor := httptest.NewTLSServer(nil) // for its certificate, its client and its busy port
	defer donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certFile := scratchFile(t, "tls.crt", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	keyFile := scratchFile(t, "tls.key", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))

	p := newPeer(t)
	p.fails("load the TLS certificate", "up", "--tls-cert", certFile, "--tls-key", certFile)
	p.fails("name a free address", "up", "--api", donor.Listener.Addr().String())
	p.env = []string{"WITAN_TLS_CERT=" + certFile, "WITAN_TLS_KEY=" + keyFile}
	url := p.up().status().API
	resp, err := donor.Client().Get(url + "/readyz")
	if err != nil {
		t.Fatal(err)
	}
	if resp.Body.Close(); resp.TLS == nil || resp.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s", url, resp.Status)
	}
}

func TestSIGHUPRereadsTheSettings(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("no SIGHUP")
	}
	p := newPeer(t).up()
	for _, step := range [][2]string{{"gate.wait = '7s'", "settings reloaded"}, {"gate.wait = 'never'", "the old settings stay"}} {
		if err := errors.Join(os.WriteFile(filepath.Join(p.home, "config.toml"), []byte(step[0]), 0o600), p.process.Process.Signal(syscall.SIGHUP)); err != nil {
			t.Fatal(err)
		}
		eventually(t, step[1], func() bool { return strings.Contains(p.log.String(), step[1]) })
		if got := p.run("config", "get", "gate.wait"); got != "7s\n" {
			t.Fatalf("after %s: %s", step[0], got)
		}
	}
}

func TestIdlePeerUsesUnder100MiB(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	p.run("community", "create", "idle")
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.process.Process.Pid))
	if err != nil {
		t.Skip(err)
	}
	peak, _ := strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(text)[1]))
	t.Logf("peak resident memory: %d MiB", peak>>10)
	if peak>>10 >= 100 {
		t.Fail()
	}
}

func TestFleetGuide(t *testing.T) {
	t.Parallel()
	out := runGuide(t, "operating.md", "A fleet on one machine", "curl", "jq")
	for _, want := range []string{`"label":"community"`, "witan_members 4", "Restored"} {
		if !strings.Contains(out, want) {
			t.Errorf("the guide never printed %s:\n%s", want, out)
		}
	}
}
