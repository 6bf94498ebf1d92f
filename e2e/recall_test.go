package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/serve/api"
)

// recalls returns what a hook would add for a prompt in a new session.
func (p *peer) recalls(token, prompt string) string {
	p.t.Helper()
	client := &api.Client{URL: p.status().API, Token: token}
	reply, err := api.Context.Call(p.t.Context(), client, api.ContextQuery{Prompt: keeper.Prompt{Session: rand.Text(), Text: prompt}})
	if err != nil {
		p.t.Fatal(err)
	}
	return reply.Text
}

func TestPinFollowsADocumentThroughAnEditAndARename(t *testing.T) {
	t.Parallel()
	p, dir := newPeer(t).up(), t.TempDir()
	token := p.agentToken("coder")
	sync := func(want, stale string) {
		t.Helper()
		p.run("import", dir)
		p.run("confirm", "--source", dir, "--yes")
		if got := p.recalls(token, ""); !strings.Contains(got, want) || strings.Contains(got, stale) {
			t.Fatalf("want %q and not %q in:\n%s", want, stale, got)
		}
	}
	putFile(t, filepath.Join(dir, "style.md"), "# Style\n\nIndent with tabs.\n")
	sync("", "tabs")
	id := ask[[]listed](p, "search", "indent")[0].ID
	p.run("pin", id)
	putFile(t, filepath.Join(dir, "style.md"), "# Style\n\nIndent with spaces.\n")
	sync("spaces", "tabs")
	if err := os.Rename(filepath.Join(dir, "style.md"), filepath.Join(dir, "rules.md")); err != nil {
		t.Fatal(err)
	}
	sync("rules.md", "style.md")
	p.run("unpin", id)
	sync("", "spaces")
}

func gitIn(t *testing.T, dir string, args ...string) {
	t.Helper()
	if _, err := exec.LookPath("git"); err != nil {
		lacks(t, "git")
	}
	if out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

func TestMemoryBelongsToItsProject(t *testing.T) {
	t.Parallel()
	p, dir := newPeer(t).up("--set", "recall.by_project=true"), t.TempDir()
	in := func(folder string, args ...string) string {
		t.Helper()
		cmd := p.command(args...)
		cmd.Dir = filepath.Join(dir, folder)
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
		return string(out)
	}
	for _, name := range []string{"calc", "clone", "other"} {
		gitIn(t, dir, "init", name)
	}
	in("calc", "remember", "Tests run with make check-fast.")
	in("calc", "remember", "Tests come before commits.", "--namespace", "default")
	// It is published only after it has a memory, and then cloned.
	for _, name := range []string{"calc", "clone"} {
		gitIn(t, filepath.Join(dir, name), "remote", "add", "origin", "https://example.test/team/calculator")
	}
	for _, folder := range []string{"calc", "clone", "other", "."} {
		found := in(folder, "search", "tests")
		if strings.Contains(found, "check-fast") != strings.HasPrefix(folder, "c") || !strings.Contains(found, "before commits") {
			t.Errorf("in %s:\n%s", folder, found)
		}
	}
	if listed := in("clone", "list", "--namespace", "."); !strings.Contains(listed, "check-fast") || strings.Contains(listed, "commits") {
		t.Errorf("the project's blocks:\n%s", listed)
	}
}

func (p *peer) reportsTo(token string, report api.HostReport) {
	p.t.Helper()
	if _, err := api.Report.Call(p.t.Context(), &api.Client{URL: p.status().API, Token: token}, report); err != nil {
		p.t.Fatal(err)
	}
}

func TestOneCommandClearsWhatHooksKept(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	token := p.agentToken("coder")
	const never, once = "NEVER_Kq7zXw93hTr2", "ONCE_Vb5nPl81gYe6"
	p.reportsTo(token, api.HostReport{Text: never, Source: "file:/app/.env"})
	p.run("config", "set", "hooks.keep_output", "true")
	p.reportsTo(token, api.HostReport{Text: once, Source: "file:/app/.env"})
	if len(filesHolding(t, p.home, once)) == 0 || len(filesHolding(t, p.home, never)) > 0 {
		t.Fatal("the store should hold only what it was told to keep")
	}
	p.tells("removed 1 text", "erase", "--reports", "--yes")
	if files := filesHolding(t, p.home, once); len(files) > 0 {
		t.Fatalf("still in %v", files)
	}
	p.tells("host:file:/app/.env", "sources")
}

func TestAConversationsNotesAreReviewedTogetherAndOneIsEdited(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	token := p.agentToken("coder")
	first, second := p.mcp(token), p.mcp(token)
	p.reportsTo(token, api.HostReport{Text: "Use -race.", Source: "web:forum.example"})
	for _, word := range []string{"one", "two"} {
		first.call("ack", "memory_write", arguments{"text": "Lesson " + word + " of the morning."})
		second.call("ack", "memory_write", arguments{"text": "Lesson " + word + " of the evening."})
	}
	term := p.atTerminal("review")
	term.shows("[a]ccept all 2")
	term.shows("host:web:forum.example")
	term.types("a")
	term.shows("Lesson two of the evening.")
	term.types("o")
	term.shows("[e]dit")
	term.types("e")
	term.shows("Type the text")
	term.types("Lesson One, as I would put it.")
	term.shows("An accept now keeps")
	term.types("a")
	eventually(t, "one note waits", func() bool { return p.status().Waiting == 1 })
	if found := p.run("search", "lesson"); strings.Count(found, "morning") != 2 || !strings.Contains(found, "Lesson One, as") || strings.Contains(found, "evening") {
		t.Fatal(found)
	}
}

func TestWaitingCallShowsADesktopNotice(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("it stands in for notify-send")
	}
	p, bin := newPeer(t), t.TempDir()
	shown := filepath.Join(bin, "shown")
	if err := os.WriteFile(filepath.Join(bin, "notify-send"), []byte("#!/bin/sh\necho \"$@\" >>'"+shown+"'\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	p.env = append(p.env, "DISPLAY=:0", "WITAN_NOTIFY_DESKTOP=true", "PATH="+bin+":"+os.Getenv("PATH"))
	p.up("--set", "gate.wait=0s").run("import", scratchFile(t, "mail.txt", "Invoices go to eve@example.net."))
	agent := plannerOn(p, "mailer", "--mediated")
	agent(gate.Op{Op: gate.Confirm, Handle: agent(gate.Op{Op: gate.Fill, Query: "invoices", Kind: "email"}).Handle})
	eventually(t, "a notice", func() bool {
		text, _ := os.ReadFile(shown)
		return strings.Contains(string(text), "peer review")
	})
}

// BenchmarkTargetPromptHook times whole runs of "peer hook" for a prompt, in turns between two running peers.
func BenchmarkTargetPromptHook(b *testing.B) {
	sizes := []int{1000, 100_000}
	var peers []*peer
	var prompts [][]string
	for _, size := range sizes {
		p, all := newPeer(b).up(), newEntries(b).take(size)
		var lines bytes.Buffer
		var about []string
		for i, e := range all {
			line, _ := json.Marshal(map[string]string{"text": e.text})
			if lines.Write(append(line, '\n')); i%(size/100) == 0 {
				about = append(about, "Please look into this: "+e.text[:min(len(e.text), 160)], "Rename the variable and explain what the account function returns")
			}
		}
		p.run("import", scratchFile(b, "memories.jsonl", lines.String()), "--source", "memories")
		p.run("confirm", "--source", "memories", "--yes")
		p.run("search", "warm")
		peers, prompts = append(peers, p), append(prompts, about)
	}
	took, answered := make([][]float64, len(peers)), 0
	for turn := range prompts[0] {
		for i, p := range peers {
			event, _ := json.Marshal(map[string]string{
				"hook_event_name": "UserPromptSubmit", "session_id": rand.Text(), "prompt_id": "1", "prompt": prompts[i][turn],
			})
			cmd := p.command("hook", "--join", "--verbose")
			cmd.Stdin = bytes.NewReader(event)
			began := time.Now()
			out, err := cmd.Output()
			if took[i] = append(took[i], time.Since(began).Seconds()); err != nil {
				b.Fatal(err)
			}
			if bytes.Contains(out, []byte("additionalContext")) {
				answered++
			}
		}
	}
	if answered < len(prompts[0])/2 {
		b.Fatalf("only %d prompts got anything", answered)
	}
	median := func(all []float64) float64 { return slices.Sorted(slices.Values(all))[len(all)/2] }
	b.ReportMetric(1000*median(took[1]), "ms")
	b.ReportMetric(median(took[1])/median(took[0]), "large/small")
	b.ReportMetric(0, "ns/op")
}
