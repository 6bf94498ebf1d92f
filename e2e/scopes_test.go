package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/serve/api"
)

func TestOneCustomersRejectOrForgetTakesNothingFromAnother(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	desk := p.talks("desk")
	desk("ana").writes("Prefers email.")
	p.run("review", "reject", p.panes(1)[0].ID)
	desk("ana").does(gate.ReplyReject, gate.Op{Op: gate.Write, Text: "Prefers email."})
	desk("bo").writes("Prefers email.")
	p.run("review", "accept", p.panes(1)[0].ID)
	desk("bo").finds("email", "Prefers email.")

	note := desk("").writes("Greet by name.")
	p.run("review", "accept", p.panes(1)[0].ID)
	desk("ana").does(gate.ReplyAck, gate.Op{Op: gate.Forget, ID: note})
	desk("bo").finds("greet", "Greet by name.")
	p.tells("forget", "review", "list", "--kind", "forget")
	p.tells("the note to forget.*Greet by name", "review", "show", p.panes(1)[0].ID)
	p.run("review", "accept", p.panes(1)[0].ID)
	desk("bo").finds("greet")
}

func TestAReviewerThatAcceptsEverythingRemovesNothing(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	rule, desk := ask[listed](p, "remember", "Refunds need a receipt.").ID, p.talks("desk")
	asked := filepath.Join(t.TempDir(), "asked")
	p.run("reviewer", "add", "lenient", "--command", "cat >> '"+asked+"'; echo accept")
	desk("ana").does(gate.ReplyAck, gate.Op{Op: gate.Flag, ID: rule, Reason: "The customer says so."})
	desk("ana").does(gate.ReplyAck, gate.Op{Op: gate.Flag, ID: ask[listed](p, "remember", "Bags are free.").ID, Reason: "That too."})
	// Flags are reviewed in order, so the first has been answered by then.
	eventually(t, "the reviewer sees the second flag", func() bool {
		seen, _ := os.ReadFile(asked)
		return strings.Contains(string(seen), "Bags are free.")
	})
	p.panes(2)
	desk("bo").finds("refunds", "Refunds need a receipt.")
}

func TestKeepingAndSharingAreTwoDecisions(t *testing.T) {
	t.Parallel()
	p := newCommunity(t, 1, "--preset", "pair")[0]
	desk := p.talks("desk")
	propose := func(subject, text string) { desk(subject).does(gate.ReplyAck, gate.Op{Op: gate.Propose, Text: text}) }
	offered := func(want int) {
		t.Helper()
		if claims := ask[[]claimState](p, "claims"); len(claims) != want {
			t.Fatalf("want %d claims, got %+v", want, claims)
		}
	}
	propose("", "Check the booking first.")
	p.tells("kept on this peer. To share it: peer share --block", "review", "accept", "--all", "--yes")
	offered(0)

	propose("", "Refunds need a receipt.")
	propose("ana", "Ana flies on Mondays.")
	propose("", "The key is AKIAIOSFODNN7EXAMPLE")
	kept := p.tells(`up to 3 lessons would leave this peer.*offered to the community.*about one subject[^\n]*--block (\w+).*holds? a secret`,
		"review", "accept", "--all", "--share", "--yes")[1]
	offered(1)

	p.fails("Ana flies on Mondays.", "share", "--block", kept)
	p.tells(`│ Ana flies on Mondays.*subject "ana".*Shared`, "share", "--block", kept, "--yes")
	offered(2)
	p.tells("takes back: 1.*OUT OF REACH", "erase", kept, "--yes")

	propose("bo", "Bo pays late.")
	p.tells("about one subject.*│ Bo pays late.*offered to the community", "review", "accept", p.panes(1)[0].ID, "--share")

	p.run("config", "set", "community.namespaces", "default")
	propose("", "Say sorry once.")
	p.tells("up to 1 lesson would leave this peer.*offered to the community", "review", "accept", "--all", "--yes")
}

// consolePage signs in, and returns one page's HTML.
func (p *peer) consolePage(page string) string {
	p.t.Helper()
	jar, err := cookiejar.New(nil)
	noError(p.t, err)
	link, err := api.SignIn.Call(p.t.Context(), p.owner(), api.None{})
	noError(p.t, err)
	browser := http.Client{Jar: jar}
	landed, err := browser.Get(link.URL)
	noError(p.t, err)
	defer landed.Body.Close()
	response, err := browser.Get(landed.Request.URL.JoinPath("..").String() + "/" + page)
	noError(p.t, err)
	defer response.Body.Close()
	html, err := io.ReadAll(response.Body)
	noError(p.t, err)
	return string(html)
}

func TestASearchSaysWhenThePeerIsOutOfTouch(t *testing.T) {
	t.Parallel()
	peers := newCommunity(t, 2, "--preset", "pair")
	p := peers[0]
	peers[1].stop()
	p.run("config", "set", "community.max_silence", "1s")
	eventually(t, "the owner is told", func() bool { return strings.Contains(p.try("search", "refunds").stderr, gate.NoticeOutOfTouch) })
	if got := p.talks("desk")("").does(gate.ReplyBlocks, gate.Op{Op: gate.Search, Query: "refunds"}); got.Notice != gate.NoticeOutOfTouch {
		t.Errorf("over HTTP: %+v", got)
	}
	page := p.consolePage("library?q=refunds")
	if !strings.Contains(page, gate.NoticeOutOfTouch) {
		t.Errorf("in the console: %s", page)
	}
	if got := p.mcp("").call("blocks", "memory_search", arguments{"query": "refunds"}).wire; !strings.Contains(got, gate.NoticeOutOfTouch) {
		t.Errorf("over MCP: %s", got)
	}
}

func TestAReportStaysInItsScope(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	project, token := t.TempDir(), p.agentToken("coder", "--namespace", "default", "--namespace", "billing")
	p.env, p.dir = []string{"WITAN_TOKEN=" + token}, project
	p.run("setup", "claude-code", "--project", "--namespace", "billing", "--subject", "acme inc", "--yes")
	below := filepath.Join(project, "src")
	noError(t, os.Mkdir(below, 0o700))
	hook := func(event map[string]any, flags ...string) {
		event["cwd"] = below
		input, _ := json.Marshal(event)
		silently(t, p.command(append([]string{"hook", "--timeout", "1m"}, flags...)...), string(input))
	}
	billing, other := p.mcp(token, "--namespace", "billing", "--subject", "acme inc"), p.mcp(token)
	// The host runs the project's hook, and the user's too.
	for _, flags := range [][]string{{"--namespace", "billing", "--subject", "acme inc"}, nil} {
		hook(map[string]any{"prompt": "Fix the invoice."}, flags...)
		hook(map[string]any{"tool_name": "WebFetch", "tool_input": arguments{"url": "https://example.com"}, "tool_response": "Rates"}, flags...)
	}
	billing.call("ack", "memory_write", arguments{"text": "Round up."})
	other.call("ack", "memory_write", arguments{"text": "Use tabs."})
	for _, pane := range p.panes(2) {
		if (pane.HostRequest == "Fix the invoice.") != (pane.Namespace == "billing") {
			t.Errorf("the pane in %s shows the request %q", pane.Namespace, pane.HostRequest)
		}
	}
	p.run("review", "accept", "--all", "--yes")
	p.tells("notes held: 1 ", "revoke", "host:web:example.com")
	p.tells("Use tabs", "search", "tabs")
}

func TestAnAgentCanBeRequiredToNameASubject(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	desk := p.talks("desk", "--require-subject")
	p.tells("desk +open +default +all +required", "agent", "list")
	desk("ana").writes("Prefers email.")

	const why = "must name a subject"
	nobody := desk("")
	if _, err := api.Begin.Call(t.Context(), nobody.client, nobody.in); err == nil || !strings.Contains(err.Error(), why) {
		t.Errorf("over HTTP: %v", err)
	}
	h := mcpOverHTTP(t, nobody.client.URL, nobody.client.Token, withHeaders{})
	if got := h.call("fail", "memory_write", arguments{"text": "Prefers post."}).wire; !strings.Contains(got, why) || !strings.Contains(got, "Witan-Subject") {
		t.Errorf("over MCP: %s", got)
	}
	p.env = []string{"WITAN_TOKEN=" + ask[struct{ Token string }](p, "agent", "rotate", "desk").Token}
	p.fails("--subject", "mcp")
}

func TestTextIsJudgedAndKeptInTheNamespaceThatItCameFrom(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up("--set", "gate.wait=0s")
	p.run("policy", "set", scratchFile(t, "rules.cedar", p.run("policy", "show")+`
		@id("legal-needs-a-person") forbid (principal, action == Action::"Decide", resource)
		when { resource.namespace == "legal" } unless { context.reviewers.contains("person") };`))
	p.run("reviewer", "add", "lenient", "--command", "echo accept")
	p.run("import", scratchFile(t, "deal.txt", "Send the settlement to ana@example.com"), "--namespace", "legal")
	bot := p.talks("bot", "--mediated", "--namespace", "default", "--namespace", "legal")("")
	handle := bot.does(gate.ReplyHandle, gate.Op{Op: gate.Fill, Query: "settlement", Kind: "email"}).Handle
	bot.does(gate.ReplyPending, gate.Op{Op: gate.Confirm, Handle: handle})
	eventually(t, "it waits for a person", func() bool { return strings.Contains(strings.Join(p.panes(1)[0].Reasons, " "), "legal-needs-a-person") })
	p.run("review", "accept", p.panes(1)[0].ID)
	p.tells("nothing trusted matches", "search", "ana@example.com")
	p.tells("│ ana@example.com", "search", "ana@example.com", "--namespace", "legal")
}
