package e2e

import (
	"archive/tar"
	"bufio"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/extern/wrap/wraptest"
)

const mebi = 1 << 20

// cappedPeer returns a peer whose every process the kernel ends at 512 MiB of
// data, or at 30 s of processor time, which does not depend on the machine's load.
func cappedPeer(t *testing.T) *peer {
	p := newPeer(t)
	p.via = []string{"sh", "-c", `ulimit -d 524288 && ulimit -t 30 && exec "$@"`, "sh"}
	return p
}

// repeated reads as unit, again and again without end.
type repeated struct {
	units string
	at    int
}

func endless(unit string) io.Reader { return &repeated{units: strings.Repeat(unit, 1+4096/len(unit))} }

func (r *repeated) Read(p []byte) (int, error) {
	n := copy(p, r.units[r.at:])
	r.at = (r.at + n) % len(r.units)
	return n, nil
}

// padded reads as head, so many units, and tail.
func padded(head, unit string, count int, tail string) io.Reader {
	return io.MultiReader(strings.NewReader(head), io.LimitReader(endless(unit), int64(count*len(unit))), strings.NewReader(tail))
}

func gzipOf(t *testing.T, r io.Reader) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := io.Copy(w, r); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	return packed.Bytes()
}

// bomb is head and then zeros without end, packed a thousand to one.
func bomb(t *testing.T, head io.Reader) io.Reader {
	return io.MultiReader(bytes.NewReader(gzipOf(t, head)), endless(string(gzipOf(t, padded("", "\x00", mebi, "")))))
}

// backupHead begins a backup whose one table is a terabyte.
func backupHead() io.Reader {
	const manifest = `{"format":1}`
	var head bytes.Buffer
	w := tar.NewWriter(&head)
	_ = w.WriteHeader(&tar.Header{Name: "witan-backup.json", Size: int64(len(manifest))}) // a buffer takes every write
	_, _ = io.WriteString(w, manifest)
	_ = w.WriteHeader(&tar.Header{Name: "store/000001.sst", Size: 1 << 40})
	return &head
}

func TestEveryCommandRefusesTooMuchUnderACap(t *testing.T) {
	t.Parallel()
	const rule = "permit (principal, action, resource) when { "
	for _, door := range []struct {
		name, command string
		file          string // where the input goes, if not to standard input
		input         io.Reader
		says          string
	}{
		{"an endless import", "import -", "", endless("a line\n"), "the limit is 64 MiB"},
		{"one endless line", "import -", "", endless("a"), "the limit is 64 MiB"},
		{"an endless line of an export", "import -", "", io.MultiReader(strings.NewReader(`{"witan":1,"text":"`), endless("a")), "the limit is 64 MiB"},
		{"an endless export of nothing", "import -", "", endless(`{"witan":1}` + "\n"), "the rest was not read"},
		{"a huge file", "import page.html", "page.html", padded("", "<div>", 13*mebi, ""), "the limit is 64 MiB"},
		{"a packed file", "import -", "", io.LimitReader(bomb(t, strings.NewReader("a")), mebi), "the limit is 64 MiB"},
		{"a page of tiny elements", "import page.html", "page.html", padded("", "<br>", 15*mebi, ""), "could not import page.html"},
		{"deep JSON", "import -", "", padded("", `{"a":`, mebi, ""), "nested more than 1000 deep"},
		{"wide JSON", "import -", "", padded(`{"data":[`, "0,", 8*mebi, "0]}"), "more than 250000 values"},
		{"a table of tiny rows", "import t.csv", "t.csv", padded("a,b\n", "1,2\n", 8*mebi, ""), "at most 1048576 rows"},
		{"an endless note", "remember -", "", endless("a"), "the limit is 65536 bytes"},
		{"an endless claim", "share --file -", "", endless("a"), "the limit is 65536 bytes"},
		{"an endless invitation", "community join -", "", endless("a"), "the limit is 16384 bytes"},
		{"an endless policy", "policy set -", "", endless(" "), "too large"},
		{"a deep policy", "policy set -", "", padded(rule, "!", 200_000, "true };"), "2000 operators"},
		{"a chain in a policy", "policy set -", "", padded(rule+"context has a", ".a", 50_000, " };"), "16 attributes"},
		{"a huge config", "status", "home/config.toml", padded("", "a.", 8*mebi, "a = 1"), "over the limit of 256 KiB"},
		{"a deep config", "status", "home/config.toml", padded("", "a.", 100_000, "a = 1"), "a key is over the limit"},
		{"a backup that never ends", "restore - --home new", "", bomb(t, backupHead()), "unpacks to over 100 times its size"},
		{"a huge event", "hook --verbose --timeout 2m", "", padded("", "a", 32*mebi, ""), "the limit is 16777216 bytes"},
		{"a deep event", "hook --verbose --timeout 2m", "", padded("", "[", mebi, ""), "nested more than 200 deep"},
		{"a wide event", "hook --verbose --timeout 2m", "", padded(`{"tool_response":[`, `{"":0},`, 2*mebi, "0]}"), "more than 500000 values"},
		{"a host's wide JSON", "setup claude-code --yes", ".claude.json", padded(`{"a":[`, "0,", 8*mebi, "0]}"), "more than 500000 values"},
		{"a host's deep TOML", "setup codex --yes", ".codex/config.toml", padded("", "a.", 8*mebi, "a = 1"), "over the limit of 1 MiB"},
		{"an endless MCP message", "mcp", "", io.MultiReader(strings.NewReader(`{"a":"`), endless("a")), "at most 4 MiB"},
		{"a deep MCP message", "mcp", "", endless("["), "exceeded max depth"},
	} {
		t.Run(door.name, func(t *testing.T) {
			p := cappedPeer(t)
			p.run("remember", "kept")
			dir := filepath.Dir(p.home)
			p.env = []string{"HOME=" + dir, "CODEX_HOME=", "CLAUDE_CONFIG_DIR="}
			cmd := p.command(strings.Fields(door.command)...)
			if cmd.Dir = dir; door.file == "" {
				cmd.Stdin = door.input
			} else {
				saveAs(t, filepath.Join(dir, door.file), door.input)
			}
			said, _ := cmd.CombinedOutput()
			if code := cmd.ProcessState.ExitCode(); code != 1 || !bytes.Contains(said, []byte(door.says)) {
				t.Fatalf("%s; want exit 1 and %q in:\n%.1000s", cmd.ProcessState, door.says, said)
			}
		})
	}
}

func saveAs(t *testing.T, path string, content io.Reader) {
	text, err := io.ReadAll(content)
	if err != nil || os.MkdirAll(filepath.Dir(path), 0o700) != nil {
		t.Fatal(err)
	}
	putFile(t, path, string(text))
}

func TestDeepHTMLIsRefused(t *testing.T) {
	t.Parallel()
	page := scratchFile(t, "page.html", strings.Repeat("<div>", 100_000)+"the middle"+strings.Repeat("</div>", 100_000))
	cappedPeer(t).refuses("exceeds 512", "import again", "import", page, "--source", "page")
}

func TestTheAPIRefusesTooMuchUnderACap(t *testing.T) {
	t.Parallel()
	p := cappedPeer(t).up()
	url, agent := p.status().API, p.agentToken("bot")
	owner, err := os.ReadFile(filepath.Join(p.home, "owner.token"))
	if err != nil {
		t.Fatal(err)
	}
	const step = `{"conversation":"c","name":"memory_search","arguments":`
	for _, door := range []struct {
		path, token string
		body        io.Reader
		status      int
		says        string
	}{
		{"/v1/planner/call", agent, endless(" "), 413, "too large"},
		{"/v1/planner/call", agent, padded(step, "[", mebi, ""), 400, "nested more than 100 deep"},
		{"/v1/planner/items/put", agent, padded(`{"path":[`, "0,", mebi/2, "0]}"), 400, "more than 100000 values"},
		{"/v1/import", string(owner), endless(" "), 413, "too large"},
		{"/v1/import", string(owner), padded(`{"pieces":[`, "{},", 10*mebi, "{}]}"), 400, "more than 100000 values"},
		{"/v1/import?" + strings.Repeat("a", 128<<10), string(owner), nil, 431, "Too Large"},
		{"/v1/import", "none", endless(" "), 401, "token"},
		{"/mcp", agent, endless(" "), 413, "exceeds"},
		{"/mcp", agent, padded(`{"jsonrpc":"2.0","id":1,"method":"ping","params":`, "[", mebi, ""), 400, "depth"},
	} {
		status, said := postWhole(t, url+door.path, door.token, door.body)
		if status != door.status || !strings.Contains(said, door.says) {
			t.Errorf("%.40s: %d %.300s; want %d and %q", door.path, status, said, door.status, door.says)
		}
	}
	p.stop()
}

// postWhole reads the reply even if the peer hangs up while the body is still
// being sent, which an http.Client may report in its place.
func postWhole(t *testing.T, url, token string, body io.Reader) (status int, said string) {
	t.Helper()
	request, err := http.NewRequest(http.MethodPost, url, body)
	if err != nil {
		t.Fatal(err)
	}
	request.Header = http.Header{
		"Authorization": {"Bearer " + strings.TrimSpace(token)}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
	}
	conn, err := net.Dial("tcp", request.Host)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	go func() { _ = request.Write(conn) }()
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatalf("%.80s: %v", url, err)
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	return reply.StatusCode, string(text)
}

func TestAWrappedServerCannotSendTooMuchUnderACap(t *testing.T) {
	t.Parallel()
	p := cappedPeer(t).up()
	p.wrapTestServer("--safe", "endless,huge,deep,wide", "--timeout", "2m")
	bot := plannerOn(p, "bot", "--mediated")
	for tool, says := range map[string]string{
		"endless": "over 16 MiB", "huge": "over the limit of 4 MiB", "deep": "nested more than 500 deep", "wide": "more than 250000 values",
	} {
		bot(gate.Op{Op: gate.Call, Tool: tool})
		if list := p.run("tool", "list", "--no-check"); !strings.Contains(list, says) {
			t.Errorf("after %s the owner is told:\n%s", tool, list)
		}
	}
	p.stop()
}

func TestAReviewerCannotSendTooMuchUnderACap(t *testing.T) {
	t.Parallel()
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, endless("[")) }))
	defer model.Close()
	for says, reviewer := range map[string][]string{
		"far more than a verdict": {"--command", "yes accept"},
		"over the limit of 1 MiB": {"--model", "m", "--url", model.URL, "--no-check"},
	} {
		p := cappedPeer(t).up()
		p.run(append([]string{"reviewer", "add", "talker"}, reviewer...)...)
		plannerOn(p, "coder")(gate.Op{Op: gate.Write, Text: "a note"})
		eventually(t, "the owner is told that it sent "+says, func() bool {
			panes := ask[[]gate.Pane](p, "review", "list")
			return strings.Contains(panes[0].Trouble, says)
		})
		p.stop()
	}
}

func TestWhatUsersBringPassesUnderTheSameCap(t *testing.T) {
	t.Parallel()
	p := cappedPeer(t).up("--set", "gate.wait=0s")

	// A server of 1,200 tools, one with 1,500 described parameters.
	var tools, parameters []string
	for i := range 1500 {
		parameters = append(parameters, fmt.Sprintf(`"p%d":{"type":"string","description":%q}`, i, strings.Repeat("word ", 20)))
	}
	for i := range 1199 {
		tools = append(tools, fmt.Sprintf(`{"name":"t%d","inputSchema":{"type":"object"}}`, i))
	}
	server := t.TempDir()
	putFile(t, filepath.Join(server, "tools"), fmt.Sprintf(`[%s,{"name":"echo","inputSchema":{"type":"object","properties":{%s}}}]`,
		strings.Join(tools, ","), strings.Join(parameters, ",")))
	p.run(slices.Concat([]string{"tool", "add", "api", "--yes", "--safe", "echo", "--timeout", "2m", "--"}, wraptest.Command(server))...)
	h, offered := p.mcp(p.agentToken("bot", "--mediated")), 0
	for _, err := range h.Tools(t.Context(), nil) {
		if offered++; err != nil {
			t.Fatal(err)
		}
	}
	if offered != 12+1200 {
		t.Errorf("%d tools are offered", offered)
	}

	// A call of 900 messages and 14,400 values, each of which is then read.
	var messages []arguments
	for i := range 900 {
		messages = append(messages, arguments{"from": fmt.Sprintf("u%d@example.com", i), "body": strings.Repeat("word ", 180), "marks": make([]int, 14)})
	}
	mailbox := h.call("handle", "echo", arguments{"messages": messages}).Handle
	list := h.call("handle", "memory_fill", arguments{"handle": mailbox, "path": "messages"}).Handle
	senders := h.call("handle", "memory_each", arguments{"handle": list, "path": "from"}).Handle
	h.call("pending", "memory_confirm", arguments{"handle": senders})
	if text := p.waitingAtGate()[0].Text; strings.Count(text, "@example.com") != len(messages) {
		t.Errorf("the senders are %.200s", text)
	}
}
