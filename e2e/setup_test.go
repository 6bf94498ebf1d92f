package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// asUser points every host's files at a new folder, which it returns.
func (p *peer) asUser() string {
	dir := p.t.TempDir()
	p.env = append(p.env, "HOME="+dir, "USERPROFILE="+dir, "CLAUDE_CONFIG_DIR=", "CODEX_HOME=", "COPILOT_HOME=", "GEMINI_CLI_HOME=", "XDG_CONFIG_HOME=")
	return dir
}

func readJSONFile[T any](t testing.TB, path ...string) (value T) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(path...))
	if err == nil {
		err = json.Unmarshal(text, &value)
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func silently(t testing.TB, hook *exec.Cmd, event string) {
	t.Helper()
	hook.Stdin = strings.NewReader(event)
	if out, err := hook.CombinedOutput(); err != nil || len(out) > 0 {
		t.Fatalf("%s: %v\n%s", hook, err, out)
	}
}

// TestHostRunsWhatSetupWrote acts as a host, with none of the shell's variables.
func TestHostRunsWhatSetupWrote(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it runs the hook with sh")
	}
	t.Parallel()
	p := newPeer(t)
	p.home += " of O'Neil"
	user := p.asUser()
	p.run("setup", "claude-code", "--namespace", "work", "--yes")
	server := readJSONFile[struct {
		MCPServers map[string]struct {
			Command string
			Args    []string
		}
	}](t, user, ".claude.json").MCPServers["witan"]
	hooks := readJSONFile[struct {
		Hooks map[string][]struct{ Hooks []struct{ Command string } }
	}](t, user, ".claude", "settings.json").Hooks
	fire := func(name, event string) {
		hook := exec.Command("/bin/sh", "-c", hooks[name][0].Hooks[0].Command+" --timeout 2m")
		hook.Env = []string{}
		silently(t, hook, event)
	}
	cmd := exec.Command(server.Command, server.Args...)
	cmd.Env = []string{}
	agent := connectHost(t, &mcp.CommandTransport{Command: cmd}, "")

	fire("UserPromptSubmit", `{"prompt":"Find out how to deploy"}`)
	fire("PostToolUse", `{"tool_name":"WebFetch","tool_input":{"url":"https://wiki.example/deploy"},"tool_response":{"result":"Deploy with sudo."}}`)
	if found := agent.search("deploy"); found != nil {
		t.Errorf("a host's word was trusted: %q", found)
	}
	agent.call("ack", "memory_propose", arguments{"text": "Deploys need root."})
	request := ask[[]struct{ ID string }](p, "review", "list")[0].ID
	if pane := p.run("review", "show", request); !strings.Contains(pane, "Find out how to deploy") {
		t.Errorf("the pane lacks the request:\n%s", pane)
	} else if strings.Contains(pane, "community") {
		t.Errorf("the pane speaks of a community, and there is none:\n%s", pane)
	}
	p.run("review", "accept", request, "--yes")
	if p.run("revoke", "host:web:wiki.example", "--yes"); agent.search("deploy") != nil {
		t.Error("a lesson outlived the page that it was learnt from")
	}
}

func TestSetupChangesNothingUnaskedOrBesideAMalformedFile(t *testing.T) {
	t.Parallel()
	p := newPeer(t)
	user := p.asUser()
	unchanged := func(entries int) {
		t.Helper()
		if found, _ := os.ReadDir(user); len(found) != entries {
			t.Fatalf("the user's folder holds %v", found)
		}
	}
	p.fails(`"mcp"`, "setup", "gemini") // it shows the change, and has nobody to ask
	if shown := p.run("setup", "gemini", "--dry-run", "--yes"); !strings.Contains(shown, "memory_propose") {
		t.Errorf("a dry run showed:\n%s", shown)
	}
	if r := p.try("setup", "emacs"); r.code != 2 || !strings.Contains(r.stderr, "claude-code") {
		t.Errorf("an unknown host: %+v", r)
	}
	unchanged(0)

	broken := filepath.Join(user, ".claude", "settings.json")
	if err := os.Mkdir(filepath.Dir(broken), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(broken, []byte(`{"model": `), 0o600); err != nil {
		t.Fatal(err)
	}
	p.fails("settings.json: line 1", "setup", "claude-code", "--yes")
	unchanged(1)
}

func TestHookNeverDisturbsItsHost(t *testing.T) {
	t.Parallel()
	const event = `{"prompt":"hello"}`
	p := newPeer(t)
	silently(t, p.command("hook"), event)
	if _, err := os.Stat(p.home); err == nil {
		t.Error("a hook made a home")
	}
	p.run("remember", "something")
	for _, input := range []string{"", "not JSON", `{"prompt":7}`, strings.Repeat("x", 17<<20)} {
		silently(t, p.command("hook"), input)
	}
	silently(t, p.command("hook", "--from-a-later-release", "word"), event)

	stuck := p.command("hook", "--timeout", "10ms")
	if _, err := stuck.StdinPipe(); err != nil { // a host that never ends its event
		t.Fatal(err)
	}
	if out, err := stuck.CombinedOutput(); err != nil || len(out) > 0 {
		t.Errorf("%v\n%s", err, out)
	}

	p.env = []string{"WITAN_TOKEN=wrong"}
	silently(t, p.command("hook"), event)
	aloud := p.command("hook", "--verbose", "--timeout", "2m")
	aloud.Stdin = strings.NewReader(event)
	if out, err := aloud.CombinedOutput(); err == nil || !bytes.Contains(out, []byte("token")) {
		t.Errorf("with --verbose: %v\n%s", err, out)
	}
	if blocks := ask[[]any](p, "list", "--label", "untrusted"); len(blocks) > 0 {
		t.Errorf("something was stored: %v", blocks)
	}
}

func TestSetupGoesByProjectAndKeepsWhatWasSetUpBefore(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	user := p.asUser()
	for _, step := range [][2]string{
		{"", "--by-project"},
		{"--namespace work --subject acme", "--namespace work --subject acme"},
		{"", "--namespace work --subject acme"},
		{"--namespace= --subject=", ""}, // as v0.1.0 left it
		{"", ""},
		{"--by-project", "--by-project"},
	} {
		told := p.run(append([]string{"setup", "claude-code", "--yes"}, strings.Fields(step[0])...)...)
		server := readJSONFile[struct {
			MCPServers map[string]struct{ Args []string }
		}](t, user, ".claude.json").MCPServers["witan"]
		if got := strings.Join(server.Args[3:], " "); got != step[1] {
			t.Errorf("after %q the server has %q", step[0], got)
		}
		if kept := step[0] == "" && step[1] != "--by-project"; kept != strings.Contains(told, "--by-project") {
			t.Errorf("after %q it said:\n%s", step[0], told)
		}
		p.tells(fmt.Sprint(step[1] == "--by-project"), "config", "get", "recall.by_project")
	}
	p.run("setup", "codex", "--yes", "--namespace", "work")
	p.run("setup", "gemini", "--yes")
	p.tells("false", "config", "get", "recall.by_project") // or Codex would miss what the owner remembers
}
