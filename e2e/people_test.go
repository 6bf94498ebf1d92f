package e2e

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

func (p *peer) invites(name string, flags ...string) string {
	return ask[struct{ URL string }](p, append([]string{"people", "invite", name}, flags...)...).URL
}

// enters opens an invitation, and presses its button.
func (b *tab) enters(invitation string) *tab {
	b.t.Helper()
	b.do(chromedp.Navigate(invitation))
	b.click(".door button")
	b.until(`document.body.dataset.person`)
	b.base = evaluate[string](b, `new URL(".", location).href`)
	return b
}

func TestASignInSurvivesARestartAndEndsOnAnOpenPage(t *testing.T) {
	t.Parallel()
	dana := newBrowser(t)
	p := newPeer(t).up()
	p.run("remember", "Refunds take five days")
	invitation := p.invites("Dana")
	dana.enters(invitation).open("activity").shows("Refunds take five days")
	p.stop()
	dana.shows("The peer does not answer")
	p.up().run("remember", "Bags cost fifty")
	dana.shows("Bags cost fifty") // with no reload

	console := p.status().API + "/console/"
	for address, want := range map[string]string{p.status().API: "library", console + "ANOTHERSPLACE/activity?event=write": "activity?event=write"} {
		dana.do(chromedp.Navigate(address))
		dana.until(`location.href == "` + dana.base + want + `"`)
	}
	p.run("people", "sign-out", "dana")
	dana.shows("You are not signed in")

	p.stop()
	_, code, _ := strings.Cut(invitation, "code=")
	for _, secret := range []string{code, path.Base(dana.base)} {
		if holders := p.holders(secret); len(holders) > 0 {
			t.Errorf("a secret is in %q", holders)
		}
	}
}

// visits signs in with a client. It returns whether the cookie is for TLS alone, and a function that gets a page's status.
func visits(t *testing.T, client *http.Client, invitation string) (secure bool, status func(page string) int) {
	t.Helper()
	client.Jar, _ = cookiejar.New(nil)
	landed, err := client.Post(invitation, "", nil)
	noError(t, err)
	defer landed.Body.Close()
	if page, _ := io.ReadAll(landed.Body); landed.StatusCode != http.StatusOK {
		t.Fatalf("%s: status %d: %s", invitation, landed.StatusCode, page)
	}
	return landed.Request.Response.Request.Response.Cookies()[0].Secure, func(page string) int {
		address, err := landed.Request.URL.Parse(page)
		noError(t, err)
		response, err := client.Get(address.String())
		noError(t, err)
		noError(t, response.Body.Close())
		return response.StatusCode
	}
}

// dialling returns a client that trusts a server's certificate, which is for example.com, and finds that name on loopback.
func dialling(server *httptest.Server) *http.Client {
	transport := server.Client().Transport.(*http.Transport).Clone()
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(address)
		return new(net.Dialer).DialContext(ctx, network, "127.0.0.1:"+port)
	}
	return &http.Client{Transport: transport}
}

func TestAnInvitationIsRightAsPrintedBehindTLS(t *testing.T) {
	t.Parallel()
	proxied := newPeer(t).up()
	behind, err := url.Parse(proxied.status().API)
	noError(t, err)
	proxy := httptest.NewTLSServer(httputil.NewSingleHostReverseProxy(behind))
	defer proxy.Close()
	if said := proxied.try("people", "invite", "Lee").stderr; !strings.Contains(said, "only on the peer's own machine") {
		t.Errorf("a link to loopback came with: %s", said)
	}
	proxied.run("config", "set", "console.url", strings.Replace(proxy.URL, "127.0.0.1", "example.com", 1))

	pair, file := proxy.TLS.Certificates[0], filepath.Join(t.TempDir(), "tls.pem")
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	noError(t, err)
	putFile(t, file, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]}))+string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	direct := newPeer(t).up("--tls-cert", file, "--tls-key", file, "--api-host", "example.com")

	for _, p := range []*peer{proxied, direct} {
		invitation := p.invites("Dana", "--role", "owner")
		secure, status := visits(t, dialling(proxy), invitation)
		if !strings.HasPrefix(invitation, "https://example.com:") || !secure || status("people") != http.StatusOK {
			t.Errorf("%s: the cookie is secure: %v; status %d", invitation, secure, status("people"))
		}
	}
}

func TestARestoreEndsEveryLinkInTheBackup(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	_, link, _ := strings.Cut(p.invites("Dana"), "/console/")
	restored, _ := p.replaceFromBackup(func() { p.run("people", "remove", "Dana") })
	response, err := http.Post(restored.up().status().API+"/console/"+link, "", nil)
	noError(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusUnauthorized {
		t.Errorf("status %d", response.StatusCode)
	}
}

func TestAnOwnerWithOnlyABrowserTakesBackWhatWasAllowed(t *testing.T) {
	t.Parallel()
	browser := newBrowser(t)
	p := newPeer(t).up()
	agent := withAgent(p)
	send := arguments{"to": "ana@example.com"}
	agent.call("pending", "send", send)
	p.run("review", "accept", p.waitingAtGate()[0].ID, "--yes")
	agent.call("handle", "send", send)

	browser.signIn(p).open("questions").shows("Whether to pass values to a tool: send")
	browser.open("lists").shows("standing accept")
	browser.click("[action=unlist] button")
	browser.confirm()
	browser.shows("No value is allowed")
	agent.call("pending", "send", send)

	browser.open("tools").click("summary")
	evaluate[bool](browser, `document.querySelector("textarea").value = "[tools.send]\neffect = 'write'\nuntargeted = true\nsafe = ['to']"; true`)
	browser.click("[action=set-profile] button")
	browser.shows("The profile is in force")
	agent.call("handle", "send", arguments{"to": "bo@example.com"})
	browser.click("[action=remove-profile] button")
	browser.confirm()
	browser.shows("The profile is removed")
	agent.call("pending", "send", arguments{"to": "cy@example.com"})
	browser.click("[action=remove-server] button")
	browser.confirm()
	browser.shows("No tool is behind the gate")
}

func TestAColleagueWithNoShellCorrectsWhatAnotherPeersAgentReads(t *testing.T) {
	t.Parallel()
	owner, dana := newBrowser(t), newBrowser(t)
	peers := newCommunity(t, 2, "--preset", "pair")
	office, branch := peers[0], peers[1]
	office.run("config", "set", "community.namespaces", "support")
	for namespace, text := range map[string]string{"support": "# Bags\n\nA bag costs 50 euros.\n", "finance": "# Margins\n\nA bag earns us 45 euros.\n"} {
		office.run("import", scratchFile(t, "bags.md", text), "--source", namespace, "--namespace", namespace)
		office.run("confirm", "--source", namespace, "--yes")
	}
	agent := branch.mcp("")
	branchConfirms := func(fee string) {
		t.Helper()
		eventually(t, "the offer", func() bool { return len(branch.waitingAtGate()) == 1 })
		branch.run("review", "accept", branch.waitingAtGate()[0].ID, "--yes")
		eventually(t, fee, func() bool {
			found := agent.search("bag")
			return len(found) == 1 && strings.Contains(found[0], fee)
		})
	}
	office.run("share", "--source", "support", "--namespace", "support", "--yes")
	branchConfirms("50 euros")

	owner.signIn(office).open("people").types("[name=name]", "Dana")
	owner.click("[name=namespace][value=support]")
	owner.click("[action=invite-person] button")
	owner.shows("Send this link privately to Dana")
	owner.photograph("invitation")

	dana.enters(evaluate[string](owner, `document.querySelector("output").textContent`)).click("nav [href=library]")
	dana.types("[name=q]", "bag\r")
	dana.until(`location.search.includes("q=bag") && document.querySelector(".texts")`)
	if page := evaluate[string](dana, "document.body.innerText"); strings.Contains(page, "Margins") || strings.Contains(page, "Permissions") {
		t.Errorf("Dana is shown more than support:\n%s", page)
	}
	dana.photograph("colleague")
	dana.click(".texts .title")
	dana.click(`a[href^="edit"]`)
	dana.rewrites("50", "60")
	dana.click("#save")
	dana.until(`document.querySelector("#pane ins")?.textContent == "60"`)
	dana.accept()
	dana.shows("Accepted")
	dana.click(`a[href^="share"]`)
	dana.click("#share")
	dana.shows("Offered 1 document")
	branchConfirms("60 euros")

	if by := evaluate[string](owner.open("activity?event=decision"), `document.querySelector("#entries tbody tr").innerText`); !strings.Contains(by, "Dana") {
		t.Errorf("the ledger says: %s", by)
	}
	owner.open("person?name=Dana").click("[action=remove-person] button")
	owner.confirm()
	dana.shows("You are not signed in")
}
