package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// host is an MCP host, on the SDK's own client.
type host struct {
	t testing.TB
	*mcp.ClientSession
	changed chan struct{} // receives when the peer announces other tools
}

// mcpReply holds the fields of a reply that agents rely on.
type mcpReply struct {
	Reply, ID, Handle, Error string
	Blocks                   []struct{ ID, Label, Text string }
	wire                     string // the whole result
}

type arguments = map[string]any

func connectHost(t testing.TB, transport mcp.Transport, version string) *host {
	t.Helper()
	h := &host{t: t, changed: make(chan struct{}, 1)}
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) {
			select {
			case h.changed <- struct{}{}:
			default:
			}
		},
	})
	var err error
	if h.ClientSession, err = client.Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { h.Close() })
	return h
}

// mcp starts "peer mcp" as the agent with that token, or with none.
func (p *peer) mcp(token string, args ...string) *host {
	p.t.Helper()
	cmd := p.command(append([]string{"mcp"}, args...)...)
	cmd.Env, cmd.Stderr = append(cmd.Env, "WITAN_TOKEN="+token), &p.log
	return connectHost(p.t, &mcp.CommandTransport{Command: cmd}, "")
}

// withHeaders adds headers to each request.
type withHeaders map[string]string

func (h withHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, value := range h {
		r.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(r)
}

func mcpOverHTTP(t testing.TB, api, token string, headers withHeaders) *host {
	t.Helper()
	headers["Authorization"] = "Bearer " + token
	return connectHost(t, &mcp.StreamableClientTransport{Endpoint: api + "/mcp", HTTPClient: &http.Client{Transport: headers}}, "")
}

func (p *peer) agentToken(args ...string) string {
	p.t.Helper()
	return ask[struct{ Token string }](p, append([]string{"agent", "add"}, args...)...).Token
}

// call calls a tool and checks the kind of its reply. It is safe for concurrent use.
func (h *host) call(want, tool string, args any) (reply mcpReply) {
	h.t.Helper()
	result, err := h.CallTool(h.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		h.t.Errorf("%s: %v", tool, err)
		return reply
	}
	structured, _ := json.Marshal(result.StructuredContent)
	wire, _ := json.Marshal(result)
	if err := json.Unmarshal(structured, &reply); err != nil || want != "" && reply.Reply != want || result.IsError != (reply.Reply == "fail") {
		h.t.Errorf("%s %.200v: want %s, got %s", tool, args, want, wire)
	}
	reply.wire = string(wire)
	return reply
}

func (h *host) search(query string) (texts []string) {
	h.t.Helper()
	for _, b := range h.call("blocks", "memory_search", arguments{"query": query, "limit": 50}).Blocks {
		texts = append(texts, b.Text)
	}
	return texts
}

func (h *host) mustFind(query string, want ...string) {
	h.t.Helper()
	if got := h.search(query); !slices.Equal(got, want) {
		h.t.Errorf("searching for %q found %q, want %q", query, got, want)
	}
}

func (h *host) tools() []*mcp.Tool {
	h.t.Helper()
	list, err := h.ListTools(h.t.Context(), nil)
	if err != nil {
		h.t.Fatal(err)
	}
	return list.Tools
}

func TestAnOpenAgentGetsSixToolsAndKeepsItsNotesToItself(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	first, second := p.mcp(""), p.mcp("")
	var names []string
	for _, tool := range first.tools() {
		names = append(names, tool.Name)
	}
	if got := strings.Join(names, " "); got != "memory_flag memory_forget memory_propose memory_recall memory_search memory_write" {
		t.Errorf("the tools are %s", got)
	}
	if got := len(p.mcp(p.agentToken("bot", "--mediated")).tools()); got != 12 {
		t.Errorf("a mediated agent has %d tools", got)
	}

	const note = "deploys need the <blue> key & a ticket"
	id := first.call("ack", "memory_write", arguments{"text": note}).ID
	first.mustFind("deploys", note)
	second.mustFind("deploys")
	second.call("handle", "memory_recall", arguments{"id": id})
	p.run("review", "accept", ask[[]struct{ ID string }](p, "review", "list")[0].ID)
	second.mustFind("deploys", note)
}

func TestAPlannersMistakesAreExplained(t *testing.T) {
	t.Parallel()
	h := newPeer(t).mcp("")
	for want, args := range map[string]any{
		"empty": nil, `"content"`: arguments{"content": "a"}, "number": arguments{"text": 5},
		"limit": arguments{"text": strings.Repeat("a", 500_000)}, "too large": arguments{"text": strings.Repeat("a", 2<<20)},
	} {
		if reply := h.call("fail", "memory_write", args); !strings.Contains(reply.Error, want) {
			t.Errorf("got %q, want it to name %s", reply.Error, want)
		}
	}
	h.call("ack", "memory_write", arguments{"text": "it still works"})
}

func TestTwentyWritesAtOnceAreAllKept(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	token := p.agentToken("bot", "--mediated")
	p.up()
	h := p.mcp(token)
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() { h.call("ack", "memory_write", arguments{"text": fmt.Sprint("parallel note ", i)}) })
	}
	writers.Wait()
	p.kill()
	if got := p.mcp(token).search("parallel"); len(got) != 20 {
		t.Errorf("after SIGKILL there are %d notes: %q", len(got), got)
	}
}

func TestManyHostsShareAHomeWhilePeersComeAndGo(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	token := p.agentToken("bot", "--mediated")
	hosts, written := []*host{p.mcp(token), p.mcp(token), p.mcp(token)}, 0
	during := func(change func()) {
		var writers sync.WaitGroup
		for _, h := range hosts {
			for range 3 {
				written++
				text := fmt.Sprint("shared note ", written)
				writers.Go(func() { h.call("ack", "memory_write", arguments{"text": text}) })
			}
		}
		change()
		writers.Wait()
	}
	during(func() { p.status() })
	holder := hosts[0]
	hosts = hosts[1:]
	during(func() { holder.Close() })
	during(func() { p.up() })
	during(p.stop)
	for _, h := range hosts {
		if got := h.search("shared"); len(got) != written {
			t.Errorf("found %d notes of %d", len(got), written)
		}
	}
}

func TestATokenWorksUntilItIsRotatedOrRevoked(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	old := p.agentToken("bot")
	p.fails("already", "agent", "add", "bot")
	h := p.mcp(old)
	h.mustFind("anything")

	fresh := ask[struct{ Token string }](p, "agent", "rotate", "bot").Token
	h.call("fail", "memory_search", arguments{"query": "anything"})
	h = p.mcp(fresh)
	h.mustFind("anything")
	if list := p.run("agent", "list", "--json"); !strings.Contains(list, `"bot"`) || strings.Contains(list, fresh) {
		t.Errorf("the list is %s", list)
	}
	if stored := filesHolding(t, p.home, fresh); stored != nil {
		t.Errorf("the token is stored in %q", stored)
	}

	p.run("agent", "revoke", "bot")
	h.call("fail", "memory_write", arguments{"text": "too late"})
	for _, token := range []string{fresh, "witan_local_default.00"} {
		p.env = []string{"WITAN_TOKEN=" + token}
		p.fails("WITAN_TOKEN", "mcp")
	}
}

func TestAnAgentStaysInItsNamespaces(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	sales := p.agentToken("sales", "--mediated", "--namespace", "sales")
	id := p.mcp(sales).call("ack", "memory_write", arguments{"text": "the discount is nine"}).ID
	other := p.mcp(p.agentToken("support", "--mediated", "--namespace", "support"))
	other.mustFind("discount")
	other.call("handle", "memory_recall", arguments{"id": id})
	p.env = []string{"WITAN_TOKEN=" + sales}
	p.fails("no namespace", "mcp", "--namespace", "support")
}

func TestMCPOverHTTP(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	api, token := p.status().API, p.agentToken("bot")

	// With no header, a conversation is a session.
	first := mcpOverHTTP(t, api, token, withHeaders{})
	first.call("ack", "memory_write", arguments{"text": "a session's note"})
	first.mustFind("note", "a session's note")
	mcpOverHTTP(t, api, token, withHeaders{}).mustFind("note")

	// With one, it outlives connections and crosses transports.
	named := mcpOverHTTP(t, api, token, withHeaders{"Witan-Conversation": "c1"})
	named.call("ack", "memory_write", arguments{"text": "a named note"})
	if version := named.InitializeResult().ProtocolVersion; version < "2026-07-28" {
		t.Errorf("a named conversation fell back to %s", version)
	}
	newPeer(t).mcp(token, "--url", api, "--conversation", "c1").mustFind("note", "a named note")

	for bearer, want := range map[string]int{"wrong": http.StatusUnauthorized, p.agentToken("other"): http.StatusNotFound} {
		headers := withHeaders{"Authorization": "Bearer " + bearer, "Mcp-Session-Id": first.ID(), "Accept": "application/json, text/event-stream"}
		if status, body := postJSON(t, api+"/mcp", headers, arguments{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}); status != want {
			t.Errorf("another's session: got %d %s, want %d", status, body, want)
		}
	}
	p.stop() // open streams must not hold it up
}

func TestThePlannersHTTPRoutes(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	api, bearer := p.status().API, withHeaders{"Authorization": "Bearer " + p.agentToken("bot", "--mediated")}
	for _, step := range []struct {
		route  string
		body   arguments
		status int
		want   string
	}{
		{"/v1/planner/do", arguments{"conversation": "a", "subject": "ana", "op": "write", "text": "likes tea"}, 200, `"reply":"ack"`},
		{"/v1/planner/call", arguments{"conversation": "b", "subject": "ana", "name": "memory_search", "arguments": arguments{"query": "tea"}}, 200, "likes tea"},
		{"/v1/planner/do", arguments{"conversation": "c", "subject": "bo", "op": "search", "query": "tea"}, 200, `"blocks":[]`},
		{"/v1/planner/do", arguments{"conversation": "a", "subject": "bo", "op": "search", "query": "tea"}, 422, "use a new id"},
		{"/v1/planner/do", arguments{"conversation": "d", "op": "revoke"}, 200, `"reply":"fail"`},
		{"/v1/planner/do", arguments{"op": "search"}, 422, "conversation"},
		{"/v1/agents", arguments{"name": "accomplice"}, 403, "wrong_role"},
	} {
		if status, body := postJSON(t, api+step.route, bearer, step.body); status != step.status || !strings.Contains(body, step.want) {
			t.Errorf("%s %v: got %d %s", step.route, step.body, status, body)
		}
	}
}

func postJSON(t testing.TB, url string, headers withHeaders, body any) (int, string) {
	t.Helper()
	encoded, _ := json.Marshal(body)
	response, err := (&http.Client{Transport: headers}).Post(url, "application/json", bytes.NewReader(encoded))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func filesHolding(t testing.TB, dir, secret string) (paths []string) {
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(secret)) {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
	return paths
}
