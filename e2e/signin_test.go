package e2e

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/internal/extern/wrap/wraptest"
)

// withBrowser gives the owner a browser that agrees to every sign-in.
func (p *peer) withBrowser() *peer {
	for name, value := range wraptest.Browser() {
		p.env = append(p.env, name+"="+value)
	}
	return p
}

func (p *peer) mustHoldNone(secrets []string) {
	p.t.Helper()
	for _, secret := range secrets {
		if files := filesHolding(p.t, p.home, secret); len(files) > 0 {
			p.t.Errorf("a secret is in %q", files)
		}
	}
}

func (p *peer) mustHaveNoToolProblem() {
	p.t.Helper()
	if list := p.run("tool", "list"); strings.Contains(list, "PROBLEM") || strings.Contains(list, "failure") {
		p.t.Fatalf("tool list says:\n%s", list)
	}
}

func TestASignInLastsUntilItsServerIsRemoved(t *testing.T) {
	t.Parallel()
	hosted := wraptest.NewHosted(t, wraptest.Habits{ExpiresIn: 3600})
	p := newPeer(t).withBrowser().up()
	added := p.try("tool", "add", "shop", "--yes", "--safe", "whoami", "--url", hosted.URL)
	if added.code != 0 || !strings.Contains(added.stderr, "/authorize?") {
		t.Fatalf("tool add: %+v", added)
	}
	file := filepath.Join(p.home, "sign-ins.json")
	if info, err := os.Stat(file); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("the tokens' file: %v, %v", info, err)
	}

	for range 2 { // the second needs the refresh token that the first was given
		p.kill()
		hosted.Expire()
		p.up().mustHaveNoToolProblem()
	}
	h := p.mcp("")
	h.call("handle", "whoami", nil)

	hosted.Revoke()
	h.call("handle", "whoami", nil)
	lapsed := p.run("tool", "list")
	if !strings.Contains(lapsed, "has lapsed") || !strings.Contains(lapsed, "peer tool sign-in shop") {
		t.Errorf("tool list says:\n%s", lapsed)
	}
	p.run("tool", "sign-in", "shop")
	h.call("handle", "whoami", nil)
	p.mustHaveNoToolProblem()

	stored := p.run("--json", "list")
	if !strings.Contains(stored, "you sent Bearer [hidden]") {
		t.Errorf("the peer stored %s", stored)
	}
	shown := added.stdout + added.stderr + lapsed + stored + p.run("--json", "tool", "list") + p.run("--json", "audit") + p.log.String()
	if slices.ContainsFunc(hosted.Issued(), func(token string) bool { return strings.Contains(shown, token) }) {
		t.Errorf("a token is in %s", shown)
	}
	p.run("tool", "remove", "shop")
	p.mustHoldNone(hosted.Issued())
}

func TestABackupHoldsNoSignIn(t *testing.T) {
	t.Parallel()
	hosted := wraptest.NewHosted(t, wraptest.Habits{NoRegistration: true})
	p, backup := newPeer(t).withBrowser(), filepath.Join(t.TempDir(), "backup")
	p.env = append(p.env, "SHOP_SECRET="+wraptest.ClientSecret)
	add := []string{"tool", "add", "shop", "--yes", "--url", hosted.URL}
	p.fails("--client-id", add...)
	p.run(append(add, "--client-id", wraptest.ClientID, "--client-secret-env", "SHOP_SECRET", "--scope", "read,write")...)
	p.run("backup", backup)
	file, err := os.Open(backup)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	archive, err := io.ReadAll(unzipped)
	if err != nil || slices.ContainsFunc(append(hosted.Issued(), wraptest.ClientSecret), func(s string) bool { return strings.Contains(string(archive), s) }) {
		t.Errorf("the backup holds a secret, or is unreadable: %v", err)
	}

	restored := newPeer(t)
	restored.env = p.env
	restored.run("restore", backup)
	if list := restored.run("tool", "list"); !strings.Contains(list, "peer tool sign-in shop") {
		t.Errorf("tool list says:\n%s", list)
	}
	restored.run("tool", "sign-in", "shop")
	hosted.Expire()
	restored.mustHaveNoToolProblem()
	if scopes := strings.Fields(hosted.Scope()); len(scopes) != 2 || !slices.Contains(scopes, "write") {
		t.Errorf("the sign-in asked for %q", scopes)
	}
}

func TestASignInServesOnlyTheServerThatItWasMadeFor(t *testing.T) {
	t.Parallel()
	first, second := wraptest.NewHosted(t, wraptest.Habits{}), wraptest.NewHosted(t, wraptest.Habits{Deny: true})
	p := newPeer(t).withBrowser()
	p.run("tool", "add", "shop", "--yes", "--url", first.URL)
	p.fails("access_denied", "tool", "add", "shop", "--yes", "--url", second.URL)
	if second.Requests() > 0 {
		t.Error("another URL was sent the first one's token")
	}

	second.Set(wraptest.Habits{})
	p.fails("--yes", "tool", "add", "shop", "--url", second.URL) // signed in, and then not agreed to
	p.mustHoldNone(second.Issued())
	p.mustHaveNoToolProblem()

	p.run("tool", "add", "shop", "--yes", "--url", second.URL)
	p.mustHoldNone(first.Issued())

	putFile(t, filepath.Join(p.home, "sign-ins.json"), "damaged")
	p.run("tool", "sign-in", "shop")
	p.mustHaveNoToolProblem()
}
