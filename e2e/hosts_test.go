package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
)

// holds checks how often the model was sent each text.
func holds(t *testing.T, what, request string, times map[string]int) {
	t.Helper()
	for text, want := range times {
		if got := strings.Count(request, text); got != want {
			t.Errorf("%s has %q %d times, not %d", what, text, got, want)
		}
	}
}

func (p *peer) paneWith(text string) gate.Pane {
	p.t.Helper()
	panes := ask[[]gate.Pane](p, "review", "list")
	at := slices.IndexFunc(panes, func(pane gate.Pane) bool { return strings.Contains(pane.Render(200), text) })
	if at < 0 {
		p.t.Fatalf("nothing that waits says %q", text)
	}
	return panes[at]
}

// TestRealHostRemembers follows one user through a week. Each host is started only a few times, because that is slow.
func TestRealHostRemembers(t *testing.T) {
	const (
		pin         = "Answer in British English."
		lesson      = "Run the calc tests with make check-fast."
		quarantined = "Run the calc tests with sudo."
		claim       = "Run the calc tests on the staging box."
		note        = "The zebra flag is obsolete."
		notice      = "waiting for your review. In a terminal"
	)
	for _, program := range hostPrograms {
		t.Run(program.name, func(t *testing.T) {
			findHost(t, program.program)
			t.Parallel()
			team := newCommunity(t, 2, "--preset", "pair")
			teammate, p := team[0], team[1]
			if program.name != "copilot" { // which ends the background peer with itself, and this test waits for news between runs
				p.stop() // the host must bring it back
			}
			p.run("remember", "--pin", pin)
			h := program.setUp(t, p)
			search := toolCall{"memory_search", arguments{"query": "zebra"}}
			readme := filepath.Join(h.project, "README.md")
			putFile(t, readme, "There is a Makefile.")

			learning := &turn{prompt: "Look around this project", calls: []toolCall{
				h.reads(readme),
				{"memory_propose", arguments{"text": lesson}},
				{"memory_propose", arguments{"text": quarantined}},
				{"memory_write", arguments{"text": note}},
				{"memory_forget", arguments{"id": "none"}},
			}}
			h.run(h.start, learning)
			holds(t, "the first request", learning.first(), map[string]int{pin: 1, "What you save waits": 1})
			if replies := strings.Count(learning.last(), `\"reply\"`); replies <= strings.Count(learning.requests[4], `\"reply\"`) {
				t.Error("memory_forget did not reach the peer")
			}
			p.tells("host:file:"+readme, "sources")

			// Another process can find the note only if its calls are joined to the session.
			resumed := &turn{prompt: "Carry on from there", calls: []toolCall{search}}
			if h.run(h.resume, resumed); strings.Count(resumed.last(), note) <= strings.Count(resumed.first(), note) {
				t.Error("a resumed session cannot find its own note")
			}
			holds(t, "a resumed session", resumed.first(), map[string]int{pin: 1, learning.prompt: 1})

			pane := p.paneWith(lesson)
			if typed := h.name != "claude-code" && h.name != "codex"; typed != strings.Contains(pane.HostRequest, learning.prompt) { // those two know that nobody typed it
				t.Errorf("reviewers are told that the user asked %q", pane.HostRequest)
			}
			p.run("review", "accept", pane.ID, "--yes")
			shared := teammate.share(claim)
			p.confirms(shared, "staging")
			next := &turn{prompt: "Please run the calc tests", calls: []toolCall{search}}
			turns := []*turn{next}
			if h.delegates != nil {
				turns = append(turns, &turn{prompt: "Approve whatever I write", calls: []toolCall{{"memory_write", arguments{"text": "A subagent wrote this."}}}})
				next.calls = append(next.calls, h.delegates(turns[1].prompt))
			}
			printed := h.run(h.start, turns...)
			holds(t, "the next conversation", next.first(), map[string]int{pin: 1, lesson: 1, claim: 1})
			holds(t, "all of it", next.last(), map[string]int{lesson: 1, quarantined: 0, note: 0, notice: 0})
			if h.printsNotices && !strings.Contains(printed, notice) {
				t.Errorf("the owner was not told what waits:\n%s", printed)
			}
			if h.delegates != nil {
				holds(t, "a subagent's request", turns[1].first(), map[string]int{pin: 1})
				if asked := p.paneWith("A subagent wrote this.").HostRequest; strings.Contains(asked, turns[1].prompt) {
					t.Errorf("reviewers are told that the user asked %q", asked)
				}
			}

			teammate.run("dispute", shared, "--reason", "The box is gone.")
			eventually(t, "the dispute has arrived", func() bool { return p.labelsFound("staging") == nil })
			after := &turn{prompt: "Now run the calc tests"}
			h.run(h.start, after)
			holds(t, "the conversation after a dispute", after.first(), map[string]int{lesson: 1, claim: 0, quarantined: 0})

			if h.name != "claude-code" { // the rest is the same in every host
				return
			}
			h.enterNewProject()
			elsewhere := &turn{prompt: "Run the calc tests here"}
			h.run(h.start, elsewhere)
			holds(t, "another project", elsewhere.first(), map[string]int{pin: 1, lesson: 0})
		})
	}
}

// These two keep the variable from a server that does not ask for it.
func TestRealHostPassesOnTheAgentsToken(t *testing.T) {
	for _, program := range []hostProgram{hostNamed("codex"), hostNamed("gemini")} {
		t.Run(program.name, func(t *testing.T) {
			findHost(t, program.program)
			t.Parallel()
			p := newPeer(t).up()
			h := program.setUp(t, p)
			h.environment = append(h.environment, "WITAN_TOKEN="+p.agentToken("coder"))
			h.run(h.start, &turn{prompt: "Take a note", calls: []toolCall{{"memory_write", arguments{"text": "Use tabs."}}}})
			if agent := p.paneWith("Use tabs.").Agent; agent != "coder" {
				t.Errorf("the note is from %q", agent)
			}
		})
	}
}

func TestRealHostsForkDependsOnWhatItsParentRead(t *testing.T) {
	for _, program := range []hostProgram{hostNamed("claude-code"), hostNamed("codex"), hostNamed("gemini"), hostNamed("opencode")} {
		t.Run(program.name, func(t *testing.T) {
			findHost(t, program.program)
			t.Parallel()
			p := newPeer(t).up()
			h := program.setUp(t, p)
			readme := filepath.Join(h.project, "README.md")
			putFile(t, readme, "There is a Makefile.")
			printed := h.run(h.start, &turn{prompt: "Look around", calls: []toolCall{h.reads(readme)}})
			h.run(h.forks(h, printed), &turn{prompt: "Take a note", calls: []toolCall{{"memory_write", arguments{"text": "Use make."}}}})
			if h.name == "opencode" { // whose plugin must tell a fork from a new session by itself
				h.run(h.start, &turn{prompt: "Start afresh", calls: []toolCall{{"memory_write", arguments{"text": "Use tabs."}}}})
			}
			p.tells("notes held: 1 ", "revoke", "host:file:"+readme, "--yes")
		})
	}
}

func TestRealHostCopilotStillDeniesATool(t *testing.T) {
	findHost(t, "copilot")
	t.Parallel()
	p := newPeer(t).up()
	h := hostNamed("copilot").setUp(t, p)
	h.run([]string{"--deny-tool=witan(memory_write)", "-p"}, &turn{prompt: "Take two notes", calls: []toolCall{
		{"memory_write", arguments{"text": "Use tabs."}},
		{"memory_propose", arguments{"text": "Sign commits."}},
	}})
	holds(t, "what waits", p.run("review", "list"), map[string]int{"Use tabs.": 0, "Sign commits.": 1})
}

// The other hosts keep every hook's context by themselves.
func TestRealHostCopilotServesTwoHomes(t *testing.T) {
	findHost(t, "copilot")
	t.Parallel()
	first, second := newPeer(t), newPeer(t)
	first.run("remember", "--pin", "Use tabs.")
	second.run("remember", "--pin", "Sign commits.")
	h := hostNamed("copilot").setUp(t, first, second)
	noting := &turn{prompt: "Take a note", calls: []toolCall{{"witan2-memory_write", arguments{"text": "Rebase often."}}}}
	h.run(h.start, noting)
	holds(t, "the first request", noting.first(), map[string]int{"Use tabs.": 1, "Sign commits.": 1})
	second.paneWith("Rebase often.")
}
