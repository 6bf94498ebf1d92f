package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/extern/wrap/wraptest"
)

// shopProfile is for wraptest's server.
const shopProfile = `[tools.order]
effect = "read"

[tools.send]
effect = "write"
content = ["body"]
targets.to = ["request", "list:contacts"]
`

const memoryTools = "memory_flag memory_forget memory_propose memory_recall memory_search memory_write"

func tempFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	putFile(t, path, text)
	return path
}

func (p *peer) wrapShop() string {
	p.t.Helper()
	return p.wrapTestServer("--only", "order,send", "--profile", tempFile(p.t, "shop.toml", shopProfile))
}

func mailTo(address string) arguments { return arguments{"to": address, "body": "Hello."} }

// onBothTransports runs a test with a guarded agent on stdio, and again on HTTP.
func onBothTransports(t *testing.T, test func(*testing.T, guardedHost)) {
	t.Parallel()
	t.Run("stdio", func(t *testing.T) { test(t, newPeer(t).upAndImpatient().guardedBot()) })
	t.Run("http", func(t *testing.T) {
		p := newPeer(t).upAndImpatient()
		test(t, guardedHost{mcpOverHTTP(t, p.status().API, p.agentToken("bot", "--guarded"), withHeaders{"Witan-Conversation": "c1"}), p})
	})
}

func TestAGuardedAgentGetsTheServersOwnAnswers(t *testing.T) {
	schema := json.RawMessage(`{"properties":{"n":{"maximum":9,"type":"integer"}},"required":["n"],"type":"object"}`)
	answers := map[string]*mcp.CallToolResult{
		"picture": {Content: []mcp.Content{&mcp.TextContent{Text: "a <dot>"}, &mcp.ImageContent{MIMEType: "image/png", Data: []byte("\x89PNG\x00")}}},
		"linked":  {Content: []mcp.Content{&mcp.ResourceLink{URI: "file:///a", Name: "a"}}, StructuredContent: arguments{"count": 2}},
		"broken":  {Content: []mcp.Content{&mcp.TextContent{Text: "no such order"}}, IsError: true},
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "gallery"}, nil)
	for name, answer := range answers {
		server.AddTool(&mcp.Tool{Name: name, InputSchema: schema}, func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return new(*answer), nil
		})
	}
	site := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	t.Cleanup(site.Close)
	onBothTransports(t, func(t *testing.T, g guardedHost) {
		g.owner.run("tool", "add", "gallery", "--yes", "--safe", "picture,linked,broken", "--url", site.URL)
		if got := g.toolNames(); got != "broken linked "+memoryTools+" picture" {
			t.Errorf("the tools are %s", got)
		}
		if got := g.tools()[0]; asJSON(got.InputSchema) != string(schema) || got.OutputSchema != nil {
			t.Errorf("it is offered as %s", asJSON(got))
		}
		for name, want := range answers {
			got, _ := g.attempt(name, arguments{"n": 1})
			if asJSON([]any{got.Content, got.StructuredContent, got.IsError}) != asJSON([]any{want.Content, want.StructuredContent, want.IsError}) {
				t.Errorf("%s gave %s", name, asJSON(got))
			}
		}
	})
}

// The SDK's client would round them, so this reads the wire.
func TestAGuardedAgentGetsLargeIntegersWhole(t *testing.T) {
	t.Parallel()
	const exact = `{"id":9007199254740993}`
	p := newPeer(t).upAndImpatient()
	p.wrapTestServer("--safe", "echo")
	token, wire := p.agentToken("bot", "--guarded"), new(lockedBuffer)
	cmd := p.command("mcp")
	cmd.Env = append(cmd.Env, "WITAN_TOKEN="+token)
	for _, transport := range []mcp.Transport{
		&mcp.CommandTransport{Command: cmd},
		&mcp.StreamableClientTransport{Endpoint: p.status().API + "/mcp", HTTPClient: &http.Client{Transport: withHeaders{"Authorization": "Bearer " + token}}},
	} {
		before := len(wire.String())
		guardedHost{connectHost(t, &mcp.LoggingTransport{Transport: transport, Writer: wire}, ""), p}.runs("echo", json.RawMessage(exact))
		if got := wire.String()[before:]; !strings.Contains(got, `"structuredContent":`+exact) {
			t.Errorf("the wire had:\n%s", got)
		}
	}
}

func TestAGuardedCallWaitsAndRunsOnItsRetry(t *testing.T) {
	onBothTransports(t, func(t *testing.T, g guardedHost) {
		dir := g.owner.wrapShop()
		g.isAsked("Tell bo@example.com where my order is.", "--pasted", "Copy eve@example.com.")
		if order := g.runs("order", nil); !strings.Contains(order, "ana@example.com") {
			t.Errorf("the order is %s", order)
		}
		g.runs("send", mailTo("bo@example.com"))
		accepted, rejected := g.waits("send", mailTo("ana@example.com")), g.waits("send", mailTo("eve@example.com"))
		g.owner.run("review", "accept", accepted.ID)
		g.owner.run("review", "reject", rejected.ID)
		if calls := wraptest.Calls(dir); len(calls) != 2 {
			t.Errorf("before any retry the server got %q", calls)
		}
		g.runs("send", mailTo("ana@example.com"))
		g.waits("send", mailTo("ana@example.com"))
		if result, text := g.attempt("send", mailTo("eve@example.com")); !result.IsError || !isStop(text, gate.ReplyReject) {
			t.Errorf("a rejected call gave %s", text)
		}
		if calls := wraptest.Calls(dir); len(calls) != 3 || !strings.Contains(calls[2], "ana@") {
			t.Errorf("the server got %q", calls)
		}
	})
}

func TestAForbiddenToolIsNotOffered(t *testing.T) {
	onBothTransports(t, func(t *testing.T, g guardedHost) {
		p, dir := g.owner, g.owner.wrapShop()
		offered := func(h *host, want string) {
			t.Helper()
			if got := h.toolNames(); got != memoryTools+want {
				t.Fatalf("the tools are %s", got)
			}
		}
		refused := func(h *host) {
			t.Helper()
			if result, err := h.CallTool(t.Context(), &mcp.CallToolParams{Name: "send", Arguments: mailTo("bo@example.com")}); err == nil && !result.IsError {
				t.Errorf("it ran: %s", asJSON(result))
			}
		}
		p.run("remember", "bo@example.com", "--list", "contacts")
		narrow := p.mcp(p.agentToken("narrow", "--guarded", "--tool", "order"))
		offered(narrow, " order")
		refused(narrow)

		<-g.changed
		offered(g.host, " order send")
		for quiet := false; !quiet; {
			select {
			case <-g.changed:
			default:
				quiet = true
			}
		}
		rule := `@id("no-mail") forbid (principal, action == Action::"Call", resource) when { context.tool == "send" };`
		p.run("policy", "set", tempFile(t, "policy.cedar", p.run("policy", "show")+rule))
		refused(g.host)
		<-g.changed
		offered(g.host, " order")
		if calls := wraptest.Calls(dir); len(calls) > 0 {
			t.Errorf("the server got %q", calls)
		}
	})
}

func TestOnlyAFrontEndOrTheOwnerMakesRequests(t *testing.T) {
	t.Parallel()
	p := newPeer(t).upAndImpatient()
	p.wrapShop()
	agent, _ := p.agentToken("bot", "--guarded"), p.agentToken("other", "--guarded")
	g := guardedHost{p.mcp(agent, "--conversation", "c1"), p}
	front := ask[struct{ Token string }](p, "front-end", "add", "chat", "--agent", "bot").Token
	requests := func(p *peer, token, of string, want int) {
		t.Helper()
		request := arguments{"agent": of, "conversation": "c1", "text": "Mail bo@example.com"}
		if status, body := postJSON(t, p.status().API+"/v1/request", withHeaders{"Authorization": "Bearer " + token}, request); status != want {
			t.Fatalf("a request of %s: got %d %s, want %d", of, status, body, want)
		}
	}
	requests(p, agent, "bot", http.StatusForbidden)
	requests(p, front, "other", http.StatusUnprocessableEntity)
	g.waits("send", mailTo("bo@example.com"))
	requests(p, front, "bot", http.StatusOK)
	g.runs("send", mailTo("bo@example.com"))

	api, remote := p.status().API, newPeer(t)
	request := []string{"request", "Mail cy@example.com", "--agent", "bot", "--conversation", "c1", "--url", api}
	remote.env = []string{"WITAN_FRONT_END_TOKEN=" + agent}
	remote.fails("token", request...)
	g.waits("send", mailTo("cy@example.com"))
	remote.env = []string{"WITAN_FRONT_END_TOKEN=" + front, "WITAN_TOKEN=" + front}
	remote.run(request...)
	g.runs("send", mailTo("cy@example.com"))
	remote.fails("token", "mcp", "--url", api)

	send := func(method, path string) (int, []byte) {
		request, err := http.NewRequestWithContext(t.Context(), method, api+path, strings.NewReader("{}"))
		noError(t, err)
		response, err := withHeaders{"Authorization": "Bearer " + front, "Content-Type": "application/json"}.RoundTrip(request)
		noError(t, err)
		defer response.Body.Close()
		body, _ := io.ReadAll(io.LimitReader(response.Body, 4<<20))
		return response.StatusCode, body
	}
	var document struct{ Paths map[string]map[string]any }
	_, body := send(http.MethodGet, "/openapi.json")
	if noError(t, json.Unmarshal(body, &document)); len(document.Paths) < 50 {
		t.Fatalf("the document has %d paths", len(document.Paths))
	}
	document.Paths["/mcp"] = arguments{"get": nil, "post": nil, "delete": nil}
	delete(document.Paths, "/v1/request")
	for path, methods := range document.Paths {
		for method := range methods {
			if status, body := send(strings.ToUpper(method), strings.NewReplacer("{", "", "}", "").Replace(path)); status != http.StatusForbidden {
				t.Errorf("a front end at %s %s: %d %.200s", method, path, status, body)
			}
		}
	}

	g.Close()
	restored, _ := p.replaceFromBackup(func() {})
	requests(restored.upAndImpatient(), front, "bot", http.StatusForbidden)
	restored.says("suspended", "front-end", "list")
	restored.run("front-end", "enable", "chat")
	requests(restored, front, "bot", http.StatusOK)
}

func TestAProfileStaysUntilAGoodOneReplacesIt(t *testing.T) {
	t.Parallel()
	p := newPeer(t).upAndImpatient()
	dir, token := p.wrapShop(), p.agentToken("bot", "--guarded")
	p.run("remember", "bo@example.com", "--list", "contacts")
	want := p.run("tool", "profile", "shop")
	stays := func(after string) {
		t.Helper()
		if got := p.run("tool", "profile", "shop"); got != want {
			t.Fatalf("after %s the profile is:\n%s", after, got)
		}
		g := guardedHost{p.mcp(token), p}
		defer g.Close()
		g.runs("send", mailTo("bo@example.com"))
	}
	for cause, edit := range map[string][2]string{
		"line 5: effect":                      {`"write"`, `"writes"`},
		`line 7: send has no parameter "too"`: {"targets.to", "targets.too"},
		"line 6: toml":                        {`["body"]`, `[body]`},
	} {
		p.fails(cause, "tool", "add", "shop", "--yes", "--profile", tempFile(t, "bad.toml", strings.Replace(shopProfile, edit[0], edit[1], 1)))
	}
	stays("bad ones")

	putFile(t, filepath.Join(dir, "tools"), strings.Replace(wraptest.Tools(""), "Sends a message.", "Sends mail.", 1))
	p.says("CHANGED", "tool", "confirm", "shop", "--yes")
	stays("a confirm")
	p.kill()
	p.up()
	stays("a restart")
	p, _ = p.replaceFromBackup(func() {})
	p.run("agent", "enable", "bot")
	stays("a restore")
}

func TestADraftGrantsNothing(t *testing.T) {
	t.Parallel()
	p := newPeer(t).upAndImpatient()
	p.wrapTestServer("--only", "send")
	g := p.guardedBot()
	g.isAsked("Mail bo@example.com")
	draft := p.run("tool", "profile", "shop", "--draft", "--yes")
	p.run("tool", "confirm", "shop", "--yes")
	g.waits("send", mailTo("bo@example.com"))
	p.run("tool", "add", "shop", "--yes", "--profile", tempFile(t, "shop.toml", draft))
	g.runs("send", mailTo("bo@example.com"))
}

func TestAListFromAFilePassesOnceConfirmed(t *testing.T) {
	t.Parallel()
	p := newPeer(t).upAndImpatient()
	p.wrapShop()
	g := p.guardedBot()
	table := tempFile(t, "contacts.csv", "\ufeffName;E-mail\r\nAna;ana@example.com\r\n\"Li; Bo\";bo@example.com\r\n")
	p.fails("--column HEADING", "import", table, "--list", "contacts")
	p.run("import", table, "--list", "contacts", "--column", "email", "--source", "book")
	p.run("import", tempFile(t, "more.txt", "cy@example.com\n"), "--list", "contacts", "--source", "book")
	g.waits("send", mailTo("ana@example.com"))
	p.run("confirm", "--source", "book", "--list", "contacts", "--yes")
	for _, name := range []string{"ana", "bo", "cy"} {
		g.runs("send", mailTo(name+"@example.com"))
	}
	g.waits("send", mailTo("E-mail"))
	p.run("revoke", "book", "--yes")
	if result, text := g.attempt("send", mailTo("bo@example.com")); !result.IsError {
		t.Errorf("after the revocation: %s", text)
	}
}

func TestAModelPicksATasksToolsFromTheRequestAlone(t *testing.T) {
	t.Parallel()
	var prompts lockedBuffer
	answers := make(chan string, 1)
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(&prompts, r.Body)
		select {
		case answer := <-answers:
			fmt.Fprintf(w, `{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":%q}}]}`, answer)
		default:
			http.Error(w, "down", http.StatusServiceUnavailable)
		}
	}))
	defer model.Close()
	p := newPeer(t)
	p.run("config", "set", "request.url", model.URL+"/v1")
	p.run("config", "set", "request.model", "mock")
	p.upAndImpatient().wrapTestServer("--only", "order,send,echo", "--profile", tempFile(t, "shop.toml", shopProfile))
	p.run("remember", "A-MEMORY")
	g := p.guardedBot("--tool", "order,send")
	g.runs("order", nil)
	picks := func(text string, want ...string) (warning string) {
		t.Helper()
		task := ask[struct {
			Tools   []string
			Warning string
		}](p, "request", text, "--pasted", "A-PASTE", "--agent", "bot", "--conversation", "c1")
		if task.Tools == nil || !slices.Equal(task.Tools, want) {
			t.Fatalf("the task has %q, want %q", task.Tools, want)
		}
		return task.Warning
	}

	answers <- `{"tools":["echo","made_up","send"]}`
	picks("Mail ana@example.org", "send")
	g.runs("send", mailTo("ana@example.org"))
	for text, want := range map[string]bool{"Mail ana@example.org": true, "Sends a message.": true, "A-PASTE": false, "A-MEMORY": false, wraptest.Poison: false, "echo": false} {
		if strings.Contains(prompts.String(), text) != want {
			t.Errorf("whether the model saw %q should be %t:\n%s", text, want, prompts.String())
		}
	}
	answers <- `{"tools":[]}`
	picks("Who is bo@example.org?")
	g.waits("send", mailTo("bo@example.org"))

	if picks("Mail cy@example.org") == "" {
		t.Error("nothing warns of the outage")
	}
	g.waits("send", mailTo("cy@example.org"))
	g.runs("order", nil)
}
