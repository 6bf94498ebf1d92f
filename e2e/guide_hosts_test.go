package e2e

import (
	"strings"
	"testing"
)

func mustPrint(t *testing.T, out string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(out, want) {
			t.Errorf("the guide did not print %q:\n%s", want, out)
		}
	}
}

func TestGettingStartedGuide(t *testing.T) {
	t.Parallel()
	mustPrint(t, runGuide(t, "getting-started.md", "A first memory"), "confirmed", "Refunds over 500")
}

func TestCodingAgentGuide(t *testing.T) {
	t.Parallel()
	mustPrint(t, runGuide(t, "coding-agent.md", "Set it up", "jq"), "Claude Code is set up", "confirmed", "host:web:forum.example", "no longer uses Witan")
}

func TestPythonGuide(t *testing.T) {
	t.Parallel()
	needPython(t, "pip", "hatchling", "httpx", "langgraph")
	mustPrint(t, runGuide(t, "agents.md", "A first agent in Python", "curl", "jq"), "confirmed Refunds over 500",
		"monday {'drink': 'tea', 'rule': 'Refunds over", "tuesday {'drink': None", "wednesday {'drink': 'tea'", "thursday {'drink': None")
}
