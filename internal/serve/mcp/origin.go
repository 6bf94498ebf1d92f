package mcp

import (
	"cmp"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/gate"
)

// A Place says which conversation a call belongs to.
type Place struct {
	gate.Session
	// Host, if it has an id, lets the peer put the call in its host's session. Session is then only the connection's.
	Host HostIDs
}

// HostIDs are what a host calls a session, and one call in it.
type HostIDs struct {
	Session string `json:"session,omitempty"`
	Call    string `json:"call,omitempty" doc:"As it was announced"`
}

// hostIDs reads what Codex and Claude Code send with a call. The host fills these in, and its model cannot.
func hostIDs(call *mcp.CallToolRequest) HostIDs {
	field := func(name string) string {
		text, _ := call.Params.Meta[name].(string)
		return text
	}
	if thread := field("threadId"); thread != "" { // a subagent has its own thread, in its parent's session
		return HostIDs{cmp.Or(field("sessionId"), thread), field("callId")}
	}
	return HostIDs{Call: field("claudecode/toolUseId")}
}
