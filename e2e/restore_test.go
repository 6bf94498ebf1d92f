package e2e

import (
	"errors"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/serve/api"
)

// replaceFromBackup backs p up, lets since happen, and then loses p's home.
// It returns the peer that the backup gives, and what the restore said.
func (p *peer) replaceFromBackup(since func()) (restored *peer, said string) {
	p.t.Helper()
	backup := filepath.Join(p.t.TempDir(), "backup")
	p.run("backup", backup)
	since()
	p.stop()
	restored = newPeer(p.t)
	return restored, restored.run("restore", backup)
}

func TestRestoreRevivesNoInvitation(t *testing.T) {
	old, newcomer := newCommunity(t, 1)[0], newPeer(t).up()
	type invitation struct {
		ID, Invitation string
		Suspended      bool
	}
	invite := func() invitation { return ask[invitation](old, "community", "invite") }
	spent, cancelled, unused := invite(), invite(), invite()
	steward, said := old.replaceFromBackup(func() {
		newPeer(t).up().run("community", "join", spent.Invitation)
		old.run("community", "invitations", "cancel", cancelled.ID)
	})
	steward.up()
	join := func(i invitation) []string {
		return []string{"community", "join", readdress(t, i.Invitation, steward.tcpAddress())}
	}
	for _, i := range []invitation{spent, cancelled, unused} {
		newcomer.fails("peer community invitations enable "+i.ID, join(i)...)
	}
	if !strings.Contains(said, "peer community invitations enable") {
		t.Errorf("the restore said: %s", said)
	}
	steward.says("suspended", "community", "invitations")
	steward.says("peer community invitations enable", "status")
	steward.says("peer community invitations enable", "doctor")
	steward.misused("--all", "community", "invitations", "enable")

	steward.run("community", "invitations", "enable", unused.ID)
	steward.run("community", "invitations", "cancel", cancelled.ID)
	steward.fails("cancelled", "community", "invitations", "enable", cancelled.ID)
	steward.kill()
	steward.up()
	newcomer.fails("suspended", join(spent)...)
	newcomer.run(join(unused)...)

	steward.run("community", "invitations", "enable", "--all")
	newPeer(t).up().fails("cancelled", join(cancelled)...)
	if status := steward.run("status"); strings.Contains(status, "suspended") {
		t.Errorf("with all enabled, the status is: %s", status)
	}
}

func TestRestoreRevivesNoToken(t *testing.T) {
	old := newPeer(t).up()
	issue := func(p *peer, how, name string) string {
		return ask[struct{ Token string }](p, "agent", how, name).Token
	}
	client := func(p *peer, token string) *api.Client {
		return &api.Client{URL: ask[struct{ API string }](p, "status").API, Token: token}
	}
	revoked, rotated, kept := issue(old, "add", "revoked"), issue(old, "add", "rotated"), issue(old, "add", "kept")
	owners, err := home.Dir(old.home).OwnerToken()
	noError(t, err)
	local, err := api.LocalToken.Call(t.Context(), client(old, owners), api.LocalQuery{})
	noError(t, err)
	p, said := old.replaceFromBackup(func() {
		old.run("agent", "revoke", "revoked")
		issue(old, "rotate", "rotated")
	})
	p.up()
	answers := func(want string, tokens ...string) {
		t.Helper()
		for i, token := range tokens {
			got := "ok"
			if _, err := api.Begin.Call(t.Context(), client(p, token), api.Conversation{Conversation: "1"}); err != nil {
				got = api.Explain(err).Code
			}
			if got != want {
				t.Fatalf("token %d: %s, want %s", i, got, want)
			}
		}
	}
	answers("token_suspended", revoked, rotated, kept)
	answers("bad_token", owners, local.Token, kept+"x")
	_, err = client(p, kept).Open(t.Context(), http.MethodPost, "/mcp", nil)
	if refusal, ok := errors.AsType[*api.Error](err); !ok || refusal.Code != "token_suspended" {
		t.Errorf("MCP over HTTP: %v", err)
	}
	stdio := p.command("mcp")
	stdio.Env = append(stdio.Env, "WITAN_TOKEN="+kept)
	if out, err := stdio.CombinedOutput(); err == nil || !strings.Contains(string(out), "peer agent enable kept") {
		t.Errorf("peer mcp: %v, %s", err, out)
	}
	p.mcp("").call("ack", "memory_write", arguments{"text": "The local agent needs no enabling."})
	if !strings.Contains(said, "peer agent enable") {
		t.Errorf("the restore said: %s", said)
	}
	p.says("suspended", "agent", "list")
	p.says("peer agent enable", "status")
	p.says("peer agent enable", "doctor")
	p.misused("--all", "agent", "enable", "kept", "--all")
	p.fails("not registered", "agent", "enable", "nobody")

	p.run("agent", "enable", "kept")
	p.kill()
	p.up()
	answers("ok", kept, issue(p, "rotate", "rotated"), issue(p, "add", "new"))
	answers("token_suspended", revoked)

	p.run("agent", "revoke", "revoked")
	p.run("agent", "enable", "--all")
	answers("bad_token", revoked, rotated)
	if status := p.run("status"); strings.Contains(status, "suspended") {
		t.Errorf("with all enabled, the status is: %s", status)
	}
}
