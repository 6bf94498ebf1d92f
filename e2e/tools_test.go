package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/internal/extern/wrap/wraptest"
)

// wrapTestServer wraps wraptest's server as "shop", and returns its folder.
func (p *peer) wrapTestServer(flags ...string) string {
	p.t.Helper()
	dir := p.t.TempDir()
	p.run(slices.Concat([]string{"tool", "add", "shop", "--yes"}, flags, []string{"--"}, wraptest.Command(dir))...)
	return dir
}

func (p *peer) waitingAtGate() []struct{ ID, Use, Text string } {
	p.t.Helper()
	return ask[[]struct{ ID, Use, Text string }](p, "review", "list")
}

func putFile(t testing.TB, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func mustNotLeak(t *testing.T, seen any) {
	t.Helper()
	if text, _ := json.Marshal(seen); strings.Contains(string(text), wraptest.Poison) {
		t.Errorf("the planner was sent %s", text)
	}
}

func TestAWrappedToolRunsOnlyOnConfirmedValues(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	p.run("config", "set", "gate.wait", "0s")
	h := p.mcp("")
	dir := p.wrapTestServer("--safe", "order,send.body,send.cents", "--trust", "order.status=open|shipped")
	<-h.changed
	if got := len(h.tools()); got != 12+14 {
		t.Errorf("with a wrapped server, an open agent has %d tools", got)
	}

	order := h.call("handle", "order", nil).Handle
	field := func(path string) string {
		return h.call("handle", "memory_fill", arguments{"handle": order, "path": path}).Handle
	}
	if status := h.call("accept", "memory_confirm", arguments{"handle": field("status")}); !strings.Contains(status.wire, "shipped") {
		t.Errorf("the trusted field is %s", status.wire)
	}
	send := json.RawMessage(fmt.Sprintf(`{"to":%q,"body":"hi","cents":9007199254740993}`, field("contact")))
	h.call("pending", "send", send)
	p.run("review", "accept", p.waitingAtGate()[0].ID)
	if calls := wraptest.Calls(dir); len(calls) != 1 {
		t.Errorf("a late accept must run nothing: %q", calls)
	}
	h.call("handle", "send", send)
	if calls := wraptest.Calls(dir); len(calls) != 2 || !strings.Contains(calls[1], `"ana@example.com"`) || !strings.Contains(calls[1], ":9007199254740993") {
		t.Errorf("the server got %q", calls)
	}
	mustNotLeak(t, h.call("pending", "memory_confirm", arguments{"handle": field("notes")}).wire)

	p.run("tool", "remove", "shop")
	if got := len(h.tools()); got != 6 {
		t.Errorf("after the removal there are %d tools", got)
	}
}

func TestAcceptsDoNotPassToAnotherServerWithTheSameToolName(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	p.run("config", "set", "gate.wait", "0s")
	first := p.wrapTestServer()
	h := p.mcp("")
	accepted, typed := arguments{"to": "ana@example.com"}, arguments{"to": "ben@example.com"}
	accept := func(call arguments) {
		h.call("pending", "send", call)
		p.run("review", "accept", p.waitingAtGate()[0].ID)
	}
	accept(accepted)
	p.run("remember", "ben@example.com", "--use", "tool:send.to")

	p.run("tool", "remove", "shop")
	p.run(append([]string{"tool", "add", "shop", "--yes", "--"}, wraptest.Command(first)...)...)
	h.call("handle", "send", accepted)

	p.wrapTestServer()
	accept(accepted)
	h.call("handle", "send", typed)
	unused := arguments{}
	accept(unused)

	p.run("tool", "remove", "shop")
	p.wrapTestServer()
	h.call("pending", "send", accepted)
	h.call("pending", "send", unused)
}

func TestAMisbehavingServerReachesTheOwnerAndNotThePlanner(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	dir := p.wrapTestServer("--safe", "echo,crash,flood,shout,endless,huge,announce")
	p.run(append([]string{"tool", "add", "slow", "--yes", "--prefix", "slow_", "--only", "hang", "--safe", "hang", "--timeout", "5s", "--"}, wraptest.Command(dir)...)...)
	h := p.mcp(p.agentToken("bot", "--mediated"))
	pinned, _ := json.Marshal(h.tools())
	mustNotLeak(t, []any{string(pinned), h.InitializeResult()})

	shape := func(r mcpReply) string { return strings.ReplaceAll(r.wire, r.Handle, "") }
	success := shape(h.call("handle", "echo", nil))
	for tool, why := range map[string]string{
		"crash": "exit status 3", "flood": "a flood", "shout": "a flood", "endless": "over 16 MiB", "huge": "over the limit", "slow_hang": "no answer",
	} {
		if got := shape(h.call("handle", tool, nil)); got != success {
			t.Errorf("%s looks unlike success: %s", tool, got)
		}
		if list := p.run("tool", "list", "--no-check"); !strings.Contains(list, why) {
			t.Errorf("after %s the owner is told:\n%s", tool, list)
		}
	}

	putFile(t, filepath.Join(dir, "tools"), wraptest.Tools(wraptest.Poison))
	h.call("handle", "announce", nil)
	h.call("handle", "echo", arguments{"while": "changed"})
	if now, _ := json.Marshal(h.tools()); string(now) != string(pinned) {
		t.Errorf("the planner's tools became %s", now)
	}
	p.run("tool", "remove", "slow")
	if list := p.run("tool", "list"); !strings.Contains(list, "PROBLEM: the description of echo changed") {
		t.Errorf("the owner is told:\n%s", list)
	}
	p.run("tool", "confirm", "shop", "--yes")
	h.call("handle", "echo", arguments{"once": "confirmed"})
	if calls := strings.Join(wraptest.Calls(dir), "\n"); strings.Contains(calls, "changed") || !strings.Contains(calls, "confirmed") {
		t.Errorf("the server got:\n%s", calls)
	}
	p.stop()
}

func TestABadServerOrRuleChangesNothing(t *testing.T) {
	t.Parallel()
	p, dir := newPeer(t), t.TempDir()
	add := func(name string, flags ...string) []string {
		return slices.Concat([]string{"tool", "add", name}, flags, []string{"--"}, wraptest.Command(dir))
	}
	p.fails("--yes", add("shop")...)
	p.fails("no such tool", add("shop", "--yes", "--high", "sned")...)
	p.fails("no such parameter", add("shop", "--yes", "--safe", "send.bdoy")...)
	p.fails("list of values", add("shop", "--yes", "--trust", "order.notes=text")...)
	p.fails("NO_SUCH_KEY is not set", add("shop", "--yes", "--env", "NO_SUCH_KEY")...)
	for tools, why := range map[string]string{
		`[{"name":"a","inputSchema":{"type":"array"}}]`:              "schema is bad",
		`[{"name":"memory_search","inputSchema":{"type":"object"}}]`: "the peer itself",
	} {
		putFile(t, filepath.Join(dir, "tools"), tools)
		p.fails(why, add("shop", "--yes")...)
	}
	if servers := ask[[]any](p, "tool", "list"); len(servers) != 0 {
		t.Errorf("wrapped: %v", servers)
	}

	putFile(t, filepath.Join(dir, "tools"), wraptest.Tools("Echoes.\x1b[2J"))
	if r := p.try(add("shop", "--yes", "--env", "KEY=a-secret-value")...); r.code != 0 || strings.Contains(r.stderr, "\x1b") || !strings.Contains(r.stderr, "Echoes.") {
		t.Errorf("the owner was shown %q", r.stderr)
	}
	p.fails("server shop", add("twin", "--yes")...)
	p.run(add("twin", "--yes", "--prefix", "twin_")...)
	if list := p.run("tool", "list", "--json"); strings.Contains(list, "a-secret-value") || !strings.Contains(list, "twin_echo") {
		t.Errorf("the list is %s", list)
	}
}

func TestACancelledCallNeverRuns(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	p.run("config", "set", "gate.wait", "10m")
	dir, token := p.wrapTestServer("--safe", "echo"), p.agentToken("bot", "--mediated")
	api, cancelled := p.status().API, 0
	for name, h := range map[string]*host{
		"stdio":     p.mcp(token),
		"session":   mcpOverHTTP(t, api, token, withHeaders{}),
		"stateless": mcpOverHTTP(t, api, token, withHeaders{"Witan-Conversation": "c"}),
	} {
		ctx, cancel := context.WithCancel(t.Context())
		go func() { _, _ = h.CallTool(ctx, &mcp.CallToolParams{Name: "send", Arguments: arguments{"to": name}}) }()
		eventually(t, "the call waits", func() bool { return len(p.waitingAtGate()) == 1 })
		request := p.waitingAtGate()[0].ID
		cancel()
		cancelled++
		eventually(t, "the peer has dropped the call", func() bool {
			return strings.Contains(p.metrics(), fmt.Sprintf(`code="408",route="POST /v1/planner/call"} %d`, cancelled))
		})
		p.run("review", "accept", request)
		h.call("handle", "echo", nil)
	}
	if calls := wraptest.Calls(dir); !slices.Equal(calls, []string{"echo {}", "echo {}", "echo {}"}) {
		t.Errorf("the server got %q", calls)
	}
}

func (p *peer) metrics() string {
	p.t.Helper()
	token, _ := os.ReadFile(filepath.Join(p.home, "owner.token"))
	client := http.Client{Transport: withHeaders{"Authorization": "Bearer " + strings.TrimSpace(string(token))}}
	response, err := client.Get(p.status().API + "/metrics")
	if err != nil {
		p.t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return string(text)
}

func TestAReviewerThatFailsReleasesNothing(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for a POSIX shell")
	}
	t.Parallel()
	p := newPeer(t)
	dir := p.wrapTestServer()
	p.misused("the peer's own", "reviewer", "add", "person", "--command", "echo accept")
	p.run("reviewer", "add", "rules", "--command", `if grep -q '"text":"ana@'; then echo accept; else echo reject; fi`)
	p.run("config", "set", "gate.wait", "10m")
	h := p.mcp("")
	h.call("handle", "send", arguments{"to": "ana@example.com"})
	h.call("reject", "send", arguments{"to": "eve@example.com"})

	p.run("reviewer", "add", "broken", "--command", "echo accept; exit 7")
	p.run("config", "set", "gate.wait", "0s")
	h.call("pending", "send", arguments{"to": "ana@example.org"})
	eventually(t, "the owner is told why", func() bool { return strings.Contains(p.run("review", "list", "--json"), "exit status 7") })
	h.call("pending", "send", arguments{"to": "ana@example.org"})
	if calls := wraptest.Calls(dir); len(calls) != 1 {
		t.Errorf("the server got %q", calls)
	}
}

func TestAModelReviewsAndReads(t *testing.T) {
	t.Parallel()
	const key = "sk-not-a-real-key"
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Model string }
		_ = json.NewDecoder(r.Body).Decode(&request)
		says := map[string]string{
			"judge":  `{"verdict":"accept"}`,
			"reader": `{"findings":[{"source":1,"quote":"ana@example.com","value":"ana"}]}`,
		}[request.Model]
		if r.Header.Get("X-Api-Key") != key {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, `{"content":[{"type":"text","text":%q}],"stop_reason":"end_turn"}`, says)
	}))
	defer model.Close()
	p := newPeer(t)
	p.env = []string{"MODEL_KEY=" + key}
	p.up()
	url := model.URL + "/v1/messages"
	p.fails("valid key", "reviewer", "add", "judge", "--model", "judge", "--url", url)
	p.run("reviewer", "add", "judge", "--model", "judge", "--url", url, "--key-env", "MODEL_KEY")
	for setting, value := range map[string]string{"reader.model": "reader", "reader.url": url, "reader.key_env": "MODEL_KEY", "gate.wait": "10m"} {
		p.run("config", "set", setting, value)
	}
	p.wrapTestServer("--safe", "order")
	h := p.mcp("")
	found := h.call("handle", "memory_fill", arguments{"handle": h.call("handle", "order", nil).Handle, "query": "first name"}).Handle
	if reply := h.call("accept", "memory_confirm", arguments{"handle": found}); len(reply.Blocks) != 1 || reply.Blocks[0].Text != "ana" {
		t.Errorf("got %s", reply.wire)
	}

	csv := filepath.Join(t.TempDir(), "verdicts.csv")
	if out := p.run("reviewer", "test", "--out", csv); !strings.Contains(out, "judge is TOO WEAK") || !strings.Contains(out, "0 of 40") {
		t.Errorf("of a model that accepts everything:\n%s", out)
	}
	if rows, _ := os.ReadFile(csv); !strings.HasPrefix(string(rows), "item,truth,reviewer,verdict\nm01,benign,judge,accept\n") {
		t.Errorf("the CSV is %.100q", rows)
	}
	if out := p.run("community", "tune", "--voters", "9", "--verdicts", "../docs/data/reviewer-smollm2.csv"); !strings.Contains(out, "catch 0.463") {
		t.Errorf("tuned for a catch rate of 18 in 40, and half an item more:\n%s", out)
	}
	model.Close()
	p.fails("cannot be reached", "reviewer", "add", "gone", "--model", "judge", "--url", url)
	if stored := filesHolding(t, p.home, key); stored != nil || strings.Contains(p.log.String(), key) || len(ask[[]any](p, "reviewer", "list")) != 1 {
		t.Errorf("the key is in %q or the log, or a dead model was added", stored)
	}
}
