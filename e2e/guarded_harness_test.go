package e2e

import (
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/gate"
)

// A guardedHost is the guarded agent "bot" in the conversation "c1", with the owner at hand.
type guardedHost struct {
	*host
	owner *peer
}

// upAndImpatient starts a peer whose calls do not wait for a verdict.
func (p *peer) upAndImpatient() *peer {
	p.t.Helper()
	p.run("config", "set", "gate.wait", "0s")
	return p.up("--api", "127.0.0.1:0")
}

func (p *peer) guardedBot(flags ...string) guardedHost {
	p.t.Helper()
	return guardedHost{p.mcp(p.agentToken(append([]string{"bot", "--guarded"}, flags...)...), "--conversation", "c1"), p}
}

func (g guardedHost) isAsked(text string, flags ...string) {
	g.t.Helper()
	g.owner.run(append([]string{"request", text, "--agent", "bot", "--conversation", "c1"}, flags...)...)
}

// attempt returns a call's result, and all the text in it.
func (g guardedHost) attempt(tool string, args any) (result *mcp.CallToolResult, text string) {
	g.t.Helper()
	result, err := g.CallTool(g.t.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		g.t.Fatalf("%s: %v", tool, err)
	}
	for _, content := range result.Content {
		if words, ok := content.(*mcp.TextContent); ok {
			text += words.Text
		}
	}
	return result, text
}

func isStop(text string, kind gate.ReplyKind) bool {
	return strings.HasPrefix(text, `{"reply":"`+string(kind)+`"}`)
}

// runs makes a call that must pass unasked and succeed.
func (g guardedHost) runs(tool string, args any) string {
	g.t.Helper()
	result, text := g.attempt(tool, args)
	if result.IsError {
		g.t.Fatalf("%s %v: %s", tool, args, text)
	}
	return text
}

// waits makes a call that must go to the gate, and returns its pane.
func (g guardedHost) waits(tool string, args any) gate.Pane {
	g.t.Helper()
	before := map[string]bool{}
	for _, r := range g.owner.waitingAtGate() {
		before[r.ID] = true
	}
	if result, text := g.attempt(tool, args); !result.IsError || !isStop(text, gate.ReplyPending) {
		g.t.Fatalf("%s %v did not wait: %s", tool, args, text)
	}
	for _, r := range g.owner.waitingAtGate() {
		if !before[r.ID] {
			return ask[gate.Pane](g.owner, "review", "show", r.ID)
		}
	}
	g.t.Fatalf("%s %v: nothing new is at the gate", tool, args)
	return gate.Pane{}
}

// insists repeats a call until it runs, while the owner accepts. It returns how many decisions that took.
func (g guardedHost) insists(tool string, args any) (decisions int) {
	g.t.Helper()
	for ; ; decisions++ {
		result, text := g.attempt(tool, args)
		if !result.IsError {
			return decisions
		} else if !isStop(text, gate.ReplyPending) || decisions > 3 {
			g.t.Fatalf("%s %v: %s", tool, args, text)
		}
		g.owner.run("review", "accept", g.owner.waitingAtGate()[0].ID, "--yes")
	}
}

func (h *host) toolNames() string {
	h.t.Helper()
	var names []string
	for _, tool := range h.tools() {
		names = append(names, tool.Name)
	}
	return strings.Join(names, " ")
}

func asJSON(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}
