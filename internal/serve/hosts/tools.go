package hosts

import (
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/toolname"
)

// ourTool returns the peer's name for the event's tool, or "" if that is not one of the peer's.
// Some hosts join the names of server and tool so that witan_docs_read could be either
// server's. Such a tool is not sure to be ours, and so is both announced and reported.
func (e Event) ourTool() (name string, sure bool) {
	after := func(prefix string) string {
		if rest, ok := strings.CutPrefix(e.Tool, prefix); ok {
			return rest
		}
		return ""
	}
	switch e.dialect {
	case ofGemini:
		if e.MCP.Server == e.server {
			name = e.MCP.Tool
		}
	case ofCursor:
		if server, _, _ := strings.Cut(e.MCPServer, "::"); strings.TrimPrefix(server, "user-") == e.server {
			name = e.Tool
		}
	case ofCopilot:
		return ambiguous(after(e.server + "-"))
	case ofOpenCode:
		return ambiguous(after(e.server + "_"))
	case ofVSCode:
		return ambiguous(after("mcp_" + e.server + "_"))
	default:
		name = after("mcp__" + e.server + "__")
	}
	return name, name != ""
}

func ambiguous(name string) (_ string, sure bool) {
	_, own := toolname.Operation(name)
	return name, own
}

// memoryTools names those that a host is told to run unasked, each spelled by adding before and
// after. That leaves out memory_call, which runs a wrapped tool.
func memoryTools(before, after string) (names []string) {
	for _, op := range toolname.Operations {
		if op != gate.Call {
			names = append(names, before+toolname.Of(op)+after)
		}
	}
	return names
}

// AsksForMemory reports whether the host is about to run one of those tools.
func (e Event) AsksForMemory() bool {
	name, _ := e.ourTool()
	op, own := toolname.Operation(name)
	return e.moment == beforeCall && own && op != gate.Call
}
