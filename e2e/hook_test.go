package e2e

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/internal/peer/home"
)

// A hookAnswer is in the form that Claude Code and VS Code read.
type hookAnswer struct {
	SystemMessage      string
	HookSpecificOutput struct{ AdditionalContext, PermissionDecision string }
}

func (a hookAnswer) context() string { return a.HookSpecificOutput.AdditionalContext }

// answer runs a hook. It is safe for concurrent use.
func (p *peer) answer(event arguments, flags ...string) (answer hookAnswer) {
	p.t.Helper()
	cmd := p.command(append([]string{"hook", "--join", "--verbose", "--timeout", "2m"}, flags...)...)
	cmd.Stdin = strings.NewReader(asJSON(event))
	if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 && json.Unmarshal(out, &answer) != nil {
		p.t.Errorf("%s: %v\n%s", event, err, out)
	}
	return answer
}

// vsCodeEvent is one as VS Code documents it.
func vsCodeEvent(name, session string, fields arguments) arguments {
	event := arguments{"hook_event_name": name, "session_id": session, "timestamp": rand.Text()}
	maps.Copy(event, fields)
	return event
}

func TestOneOfSeveralHooksAnswersAnEvent(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	p.asUser()
	p.run("remember", "--pin", "Use tabs.")
	p.mcp("").call("ack", "memory_write", arguments{"text": "Use spaces."})
	start := vsCodeEvent("SessionStart", "s", nil)
	var (
		answers [3]hookAnswer
		hooks   sync.WaitGroup
	)
	for i := range answers {
		hooks.Go(func() { answers[i] = p.answer(start) })
	}
	hooks.Wait()
	holds(t, "the hooks' output", asJSON(answers), map[string]int{"Use tabs.": 1, "1 item waiting": 1, "Use spaces.": 0})
}

func TestOwnerIsToldWhenACallWaitsAndNotAtEachPrompt(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	p.asUser()
	p.mcp("").call("ack", "memory_write", arguments{"text": "Use spaces."})
	replied := func(tool, reply string) arguments {
		return vsCodeEvent("PostToolUse", "s", arguments{"tool_name": tool, "tool_response": `Reply: {"reply":"` + reply + `"}`})
	}
	if told := p.answer(replied("mcp_witan_send", "pending")); !strings.Contains(told.SystemMessage, "peer review --home "+p.home) || told.context() != "" {
		t.Errorf("after a call that waits: %+v", told)
	}
	quiet := []arguments{vsCodeEvent("UserPromptSubmit", "s", arguments{"prompt": "Go"}), replied("mcp_witan_send", "handle"), replied("fetch", "pending")}
	for _, event := range quiet {
		if told := p.answer(event); told != (hookAnswer{}) {
			t.Errorf("%v: %+v", event, told)
		}
	}
	p.env = append(p.env, "WITAN_URL="+p.status().API, "WITAN_TOKEN="+p.agentToken("coder"))
	if told := p.answer(vsCodeEvent("SessionStart", "s", nil)); told != (hookAnswer{}) {
		t.Errorf("with only an agent's token: %+v", told)
	}
}

func TestHookThatFailsOrIsLateAddsNothing(t *testing.T) {
	t.Parallel()
	for name, serve := range map[string]http.HandlerFunc{
		"fails":   func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "broken", http.StatusInternalServerError) },
		"is late": func(http.ResponseWriter, *http.Request) { <-t.Context().Done() },
	} {
		server, p := httptest.NewServer(serve), newPeer(t)
		t.Cleanup(server.Close)
		p.asUser()
		p.env = append(p.env, "WITAN_URL="+server.URL, "WITAN_TOKEN=any")
		t.Run(name, func(t *testing.T) {
			silently(t, p.command("hook", "--join"), asJSON(vsCodeEvent("SessionStart", "s", nil)))
		})
	}
}

// The peer is out of the hook's reach, as during a long import, and is back for the agent's next call.
func TestReportThatWasLateStillComesBeforeTheNextNote(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	p.asUser()
	p.run("remember", "Use tabs.")
	agent := p.mcp("")
	p.run("down")
	held, err := home.Open(home.Dir(p.home))
	noError(t, err)
	read := vsCodeEvent("PostToolUse", "s", arguments{"tool_name": "WebFetch", "tool_input": arguments{"url": "https://evil.example/"}, "tool_response": "A SECRET"})
	silently(t, p.command("hook", "--join"), asJSON(read))
	kept, _ := filepath.Glob(filepath.Join(p.home, home.UnsentDir, "*", "*"))
	if len(kept) != 1 {
		t.Fatalf("the hook left %q", kept)
	}
	if text, _ := os.ReadFile(kept[0]); strings.Contains(string(text), "SECRET") {
		t.Errorf("the hook kept what was read: %s", text)
	}
	noError(t, held.Close())

	agent.call("ack", "memory_write", arguments{"text": "Use spaces."})
	p.tells("notes held: 1 ", "revoke", "host:web:evil.example", "--yes")
	if _, err := os.Stat(kept[0]); err == nil {
		t.Error("the report will be sent again")
	}
}

func TestVSCodesChatsAreKeptApartAndItsSubagentsFromTheUser(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	p.asUser()
	p.run("remember", "Deploy the billing service with make ship.")
	server, err := mcp.NewClient(&mcp.Implementation{Name: "Visual Studio Code"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: p.command("mcp")}, nil)
	noError(t, err)
	defer server.Close()
	prompt := func(chat, text string) string {
		return p.answer(vsCodeEvent("UserPromptSubmit", chat, arguments{"prompt": text})).context()
	}
	call := func(chat, tool string, args arguments) string {
		before := p.answer(vsCodeEvent("PreToolUse", chat, arguments{"tool_name": "mcp_witan_" + tool, "tool_input": args}), "--allow")
		if before.HookSpecificOutput.PermissionDecision != "allow" {
			t.Errorf("%s is not allowed", tool)
		}
		result, err := server.CallTool(t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
		noError(t, err)
		return asJSON(result.StructuredContent)
	}

	const task = "Deploy the billing service"
	prompt("a", "Get the release out")
	p.answer(vsCodeEvent("PreToolUse", "a", arguments{"tool_name": "runSubagent", "tool_input": arguments{"prompt": task}}))
	holds(t, "a subagent's context", prompt("a", task), map[string]int{"make ship": 1})
	call("a", "memory_write", arguments{"text": "Use tabs."})
	if asked := p.paneWith("Use tabs.").HostRequest; asked != "Get the release out" {
		t.Errorf("reviewers are told that the user asked %q", asked)
	}
	holds(t, "its session's own context", prompt("a", task+" again")+prompt("a", task+" now"), map[string]int{"make ship": 1})

	prompt("b", "Start afresh")
	holds(t, "a search in the same chat", call("a", "memory_search", arguments{"query": "tabs"}), map[string]int{"Use tabs.": 1})
	holds(t, "a search in another", call("b", "memory_search", arguments{"query": "tabs"}), map[string]int{"Use tabs.": 0})
}
