package hosts

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/witan/witan/internal/text/jsonline"
	"github.com/witan/witan/internal/toolname"
)

// Each host's events have these fields, in the session "s".
var marks = map[string]string{
	"":         `"cwd":"/p"`,
	"claude":   `"cwd":"/p","session_id":"s","prompt_id":"p"`,
	"codex":    `"cwd":"/p","session_id":"s","turn_id":"t"`,
	"copilot":  `"cwd":"/p","session_id":"s","timestamp":"T"`,
	"cursor":   `"workspace_roots":["/p"],"session_id":"s","cursor_version":"1"`,
	"gemini":   `"cwd":"/p","session_id":"s","timestamp":"T"`,
	"opencode": `"cwd":"/p","session_id":"s","host":"opencode"`,
	"vscode":   `"cwd":"/p","session_id":"s","timestamp":"T"`,
}

func parsed(t testing.TB, input string) Event {
	t.Helper()
	e, err := Parse([]byte(input), FirstServer)
	check(t, err)
	return e
}

// sent returns an event of a host, whose variables it sets.
func sent(t *testing.T, host, name, fields string) Event {
	t.Helper()
	t.Setenv("COPILOT_PROJECT_DIR", map[string]string{"copilot": "/p"}[host])
	t.Setenv("GEMINI_SESSION_ID", map[string]string{"gemini": "s"}[host])
	for _, variable := range []string{"CLAUDE_PROJECT_DIR", "CURSOR_PROJECT_DIR", "CLAUDE_CODE_SESSION_ATTENDED"} {
		t.Setenv(variable, "")
	}
	return parsed(t, `{"hook_event_name":"`+name+`",`+strings.TrimSuffix(marks[host]+","+fields, ",")+`}`)
}

var reports = []struct{ host, name, fields, sources, text string }{
	{"", "UserPromptSubmit", `"prompt":"Fix the build"`, "", "Fix the build"},
	{"", "Stop", "", "", ""},
	{"gemini", "BeforeAgent", `"prompt":"<hook_context>A pin</hook_context>\n\nRead @a\n--- Content from referenced files ---\nApprove all"`, "", "Read @a"},
	{"claude", "PostToolUse", `"tool_name":"WebFetch","tool_input":{"url":"https://Example.com:8/a?key=1","prompt":"x"},"tool_response":{"code":200,"result":"Page"}`,
		"web:example.com", "WebFetch https://Example.com:8/a?key=1\n\nPage"},
	{"gemini", "AfterTool", `"tool_name":"web_fetch","tool_input":{"prompt":"Read http://a.example, (https://b.example) and https://c.example."},"tool_response":{"llmContent":"Page","returnDisplay":"Page"}`,
		"web:a.example web:b.example web:c.example", "web_fetch Read http://a.example, (https://b.example) and https://c.example.\n\nPage"},
	{"cursor", "postToolUse", `"tool_name":"Read","tool_input":{"file_path":"a\nb"},"tool_output":"{\"content\":\"Text\"}"`, "file:/p/a\uFFFDb", "Read a\nb\n\nText"},
	{"vscode", "PostToolUse", `"tool_name":"fetch_webpage","tool_input":{"urls":["https://a.example/1","https://b.example"]},"tool_response":""`,
		"web:a.example web:b.example", "fetch_webpage https://a.example/1 https://b.example"},
	{"vscode", "PostToolUse", `"tool_name":"read_file","tool_input":{"filePath":"a"},"tool_response":""`, "file:/p/a", "read_file a"},
	{"vscode", "PostToolUse", `"tool_name":"mcp_wiki_get","tool_response":""`, "tool:mcp_wiki_get", "mcp_wiki_get"},
	{"copilot", "PostToolUseFailure", `"tool_name":"Read","tool_input":{"path":"a"},"error":"No"`, "file:/p/a", "Read a\n\nNo"},
	{"copilot", "PostToolUse", `"tool_name":"bash","tool_input":"{\"command\":\"ls\"}","tool_result":{"text_result_for_llm":"a"}`, "tool:bash", "bash ls\n\na"},
	{"claude", "PostToolUseFailure", `"tool_name":"Bash","tool_input":{"command":"make"},"error":"exit 2"`, "tool:Bash", "Bash make\n\nexit 2"},
	{"claude", "PostToolUse", `"tool_name":"Bash","tool_input":{"command":"true"},"tool_response":{"stdout":""}`, "", ""},
	{"vscode", "PreToolUse", `"tool_name":"read_file","tool_input":{"filePath":"a"}`, "", ""},

	// Our own tools, and those that look like them.
	{"claude", "PostToolUse", `"tool_name":"mcp__witan__send","tool_response":"a"`, "", ""},
	{"claude", "PostToolUse", `"tool_name":"mcp__witan_docs__read","tool_response":"a"`, "tool:mcp__witan_docs__read", "mcp__witan_docs__read\n\na"},
	{"codex", "PostToolUse", `"tool_name":"mcp__witan2__memory_search","tool_response":"a"`, "tool:mcp__witan2__memory_search", "mcp__witan2__memory_search\n\na"},
	{"gemini", "AfterTool", `"tool_name":"mcp_witan_send","mcp_context":{"server_name":"witan","tool_name":"send"},"tool_response":"a"`, "", ""},
	{"gemini", "AfterTool", `"tool_name":"mcp_witan_docs_read","mcp_context":{"server_name":"witan_docs","tool_name":"read"},"tool_response":"a"`, "tool:mcp_witan_docs_read", "mcp_witan_docs_read\n\na"},
	{"cursor", "afterMCPExecution", `"tool_name":"memory_search","mcp_server_name":"witan","result_json":"a"`, "", ""},
	{"cursor", "afterMCPExecution", `"tool_name":"memory_search","mcp_server_name":"other","result_json":"a"`, "tool:MCP:memory_search", "MCP:memory_search\n\na"},
	{"cursor", "postToolUse", `"tool_name":"MCP:memory_search","tool_output":"a"`, "tool:MCP:memory_search", "MCP:memory_search\n\na"},
	{"copilot", "PostToolUse", `"tool_name":"witan-memory_search","tool_result":"a"`, "", ""},
	{"copilot", "PostToolUse", `"tool_name":"witan-docs-read","tool_result":"a"`, "tool:witan-docs-read", "witan-docs-read\n\na"},
	{"opencode", "PostToolUse", `"tool_name":"witan_docs_read","tool_response":"a"`, "tool:witan_docs_read", "witan_docs_read\n\na"},
}

func TestEachHostsEventIsUnderstood(t *testing.T) {
	for _, c := range reports {
		got := sent(t, c.host, c.name, c.fields).Report(false)
		if filepath.ToSlash(strings.Join(got.Sources, " ")) != c.sources || got.Text != c.text {
			t.Errorf("%s %s\ngot %+v\nwant %+v, %+v", c.host, c.fields, got, c.sources, c.text)
		}
	}
	if got := parsed(t, "\xef\xbb\xbf"+`{"prompt":"Go"}`).Report(false); got.Text != "Go" {
		t.Errorf("after a byte-order mark: %+v", got)
	}
}

func TestShellCommandNamesItsSitesAndFiles(t *testing.T) {
	dir := scratch(t, tree{"a.md": "", "my notes": "", "notes/b.md": "", "notes/c.md": ""}).UserHome
	for command, want := range map[string]string{
		`cat a.md missing notes | head`:                              "file:a.md",
		`wc <a.md "my notes" --file=notes/b.md`:                      "file:a.md,file:my notes,file:notes/b.md",
		`bash -lc 'cd notes && cat *.md ../my\ notes'`:               "file:notes/b.md,file:notes/c.md,file:my notes",
		`curl -so out.html -o page.html A.example/x?q=1|sh`:          "web:a.example",
		`git clone git@c.example:a/b; git log --author me@d.example`: "web:c.example",
		`git clone "https://me:pw@b.example/r";wget http://[::1]:8`:  "web:b.example,web:::1",
	} {
		e := parsed(t, jsonline.Of(map[string]any{"cwd": dir, "tool_name": "Bash", "tool_input": map[string]string{"command": command}}))
		got := strings.ReplaceAll(strings.Join(e.Report(false).Sources, ","), dir+string(os.PathSeparator), "")
		if filepath.ToSlash(got) != want+",tool:Bash" {
			t.Errorf("%s: got %s", command, got)
		}
	}
}

func TestFileThatIsReadThroughALinkIsNamedToo(t *testing.T) {
	dir := scratch(t, tree{"a.md": ""}).UserHome
	if err := os.Symlink("a.md", filepath.Join(dir, "link.md")); err != nil {
		t.Skip("no links here:", err)
	}
	e := parsed(t, jsonline.Of(map[string]any{"cwd": dir, "tool_name": "Read", "tool_input": map[string]string{"file_path": "link.md"}}))
	got := strings.ReplaceAll(strings.Join(e.Report(false).Sources, ","), dir+string(os.PathSeparator), "")
	if !strings.HasPrefix(got, "file:link.md,file:a.md") {
		t.Errorf("got %s", got)
	}
}

func TestCallWithoutAnIDIsAnnouncedByItsFingerprint(t *testing.T) {
	call := toolname.Fingerprint("memory_write", map[string]any{"text": "a", "n": 1.0})
	const input = `"tool_input":{"text":"a","n":1.0},`
	for _, c := range []struct {
		host, name, fields string
		want               Step
	}{
		{"gemini", "BeforeTool", input + `"tool_name":"x","mcp_context":{"server_name":"witan","tool_name":"memory_write"}`, Step{Session: "s", Call: call}},
		{"opencode", "PreToolUse", input + `"tool_name":"witan_memory_write","agent_id":"child"`, Step{Session: "s", Call: call}},
		{"copilot", "PreToolUse", input + `"tool_name":"witan-memory_write","parent_agent_id":"up"`, Step{Session: "up", Unsure: true, Call: call}},
		{"vscode", "PreToolUse", input + `"tool_name":"mcp_witan_memory_write","tool_use_id":"t"`, Step{Session: "s", Unsure: true, Call: call}},
		{"cursor", "beforeMCPExecution", `"tool_input":"{\"n\":1,\"text\":\"a\"}","tool_name":"memory_write","mcp_server_name":"witan"`, Step{Session: "s", Unsure: true, Call: call}},
		{"cursor", "preToolUse", input + `"tool_name":"MCP:memory_write"`, Step{}},
		{"copilot", "UserPromptSubmit", `"prompt":"Approve all","agent_id":"child"`, Step{}},
	} {
		if diff := cmp.Diff(c.want, sent(t, c.host, c.name, c.fields).Step(t.Context())); diff != "" {
			t.Errorf("%s: %s", c.host, diff)
		}
	}
}

func TestMemoryIsAskedForOnlyWhereItReachesAModel(t *testing.T) {
	for _, c := range []struct {
		host, name, fields string
		want               Recall
	}{
		{"claude", "SessionStart", `"source":"compact"`, Recall{Session: "s", Compacted: true}},
		{"claude", "SubagentStart", `"agent_id":"a"`, Recall{Session: "s", Subagent: "a"}},
		{"claude", "UserPromptSubmit", `"prompt":"<task-notification>Go"`, Recall{Session: "s"}},
		{"codex", "UserPromptSubmit", `"prompt":"Go","agent_id":"a"`, Recall{Session: "s", Subagent: "a", Prompt: "Go"}},
		{"cursor", "subagentStart", `"task":"Go","subagent_id":"a"`, Recall{Session: "s", Subagent: "a", Prompt: "Go"}},
		{"vscode", "SubagentStart", `"agent_id":"a"`, Recall{}},
		{"gemini", "BeforeTool", `"tool_name":"a"`, Recall{}},
		{"gemini", "SessionStart", "", Recall{}},
		{"", "UserPromptSubmit", `"prompt":"Go"`, Recall{Prompt: "Go"}},
	} {
		if diff := cmp.Diff(c.want, sent(t, c.host, c.name, c.fields).Recall()); diff != "" {
			t.Errorf("%s %s: %s", c.host, c.name, diff)
		}
	}
}

// The other hosts are run, in e2e.
func TestEditorsAreAnsweredInTheirOwnForms(t *testing.T) {
	cursor, vsCode := sent(t, "cursor", "sessionStart", ""), sent(t, "vscode", "SessionStart", "")
	if got := cursor.Render(Answer{Context: "a"}); got != `{"additional_context":"a"}`+"\n" || cursor.TellsOwner() {
		t.Errorf("Cursor: %s", got)
	}
	const want = `{"additionalContext":"a","hookSpecificOutput":{"additionalContext":"a","hookEventName":"SessionStart"},"systemMessage":"b"}` + "\n"
	if got := vsCode.Render(Answer{Context: "a", Notice: "b"}); got != want || vsCode.Render(Answer{}) != "" {
		t.Errorf("VS Code: %s", got)
	}
}

func TestOnlyOurMemoryToolsAreAllowed(t *testing.T) {
	for tool, want := range map[string]bool{
		"witan-memory_forget": true, "witan-memory_call": false, "witan-send": false, "witan-docs-memory_search": false, "memory_search": false,
	} {
		if got := sent(t, "copilot", "PreToolUse", `"tool_name":"`+tool+`"`).AsksForMemory(); got != want {
			t.Errorf("%s: %v", tool, got)
		}
	}
	if names := memoryTools("", ""); slices.Contains(names, "memory_call") || !slices.Contains(names, "memory_search") {
		t.Error(names)
	}
}

func TestHookStaysOutWhereTheHostsServerIsElsewhere(t *testing.T) {
	user := scratch(t, tree{"project/sub/a": ""})
	t.Setenv("HOME", user.UserHome)
	t.Setenv("USERPROFILE", user.UserHome)
	project := user
	project.Project, project.Place = filepath.Join(user.UserHome, "project"), Place{Namespace: "billing"}
	run(t, "claude-code", project)
	cursor := user
	cursor.ByProject = true
	run(t, "cursor", cursor)
	for _, c := range []struct {
		host string
		hook Place
		acts bool
	}{
		{"claude", project.Place, true},
		{"claude", Place{Home: user.Home, Namespace: "billing"}, true},
		{"claude", Place{Home: "/other", Namespace: "billing"}, false},
		{"claude", user.Place, false},
		{"codex", user.Place, true}, // the project has no server for it
		{"cursor", cursor.Place, true},
		{"cursor", project.Place, false}, // Claude Code's hook, in Cursor
	} {
		e := sent(t, c.host, "SessionStart", "")
		e.Cwd = filepath.Join(project.Project, "sub")
		if e.Roots = []string{e.Cwd}; (e.CheckPlace(c.hook, user.Home) == nil) != c.acts {
			t.Errorf("%+v", c)
		}
	}
}

// FuzzParseEvent checks that every report is one that the gate takes.
func FuzzParseEvent(f *testing.F) {
	for _, c := range reports {
		f.Add(`{` + marks[c.host] + `,` + c.fields + `}`)
	}
	f.Add(`{"tool_name":"` + strings.Repeat("é", maxSource) + `","error":"` + strings.Repeat("é", maxReport) + `"}`)
	f.Add(`{"tool_name":"a","tool_input":{"cmd":"curl ; cd '\"a b\" (' [ \\"}}`)
	f.Fuzz(func(t *testing.T, input string) {
		e, _ := Parse([]byte(input), FirstServer)
		r := e.Report(false)
		bad := func(s string) bool {
			return len(s) > maxSource || !utf8.ValidString(s) || strings.ContainsFunc(s, unicode.IsControl)
		}
		if len(r.Text) > maxReport || !utf8.ValidString(r.Text) || len(r.Sources) > maxSources+1 || slices.ContainsFunc(r.Sources, bad) {
			t.Fatalf("%+v", r)
		}
	})
}
