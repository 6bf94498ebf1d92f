package mcp

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/toolname"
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

// fingerprinted matches the hosts that give a call no id, and whose hooks announce it by its fingerprint.
var fingerprinted = lazy.Regexp(`^(gemini-cli|copilot|github-copilot|opencode|cursor|visual studio code|code - oss)`)

func clientName(call *mcp.CallToolRequest) string {
	if client := call.ClientInfo(); client != nil {
		return strings.ToLower(client.Name)
	}
	return ""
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
	if id := field("claudecode/toolUseId"); id != "" || !fingerprinted.MatchString(clientName(call)) {
		return HostIDs{Call: id}
	}
	var arguments any
	_ = json.Unmarshal(call.Params.Arguments, &arguments) // what is malformed was not announced
	return HostIDs{Call: toolname.Fingerprint(call.Params.Name, arguments)}
}

// arguments leaves out the one that Gemini CLI adds to every tool's schema for itself, and then passes on.
func arguments(call *mcp.CallToolRequest) json.RawMessage {
	const added = "wait_for_previous"
	var given map[string]json.RawMessage
	if !strings.HasPrefix(clientName(call), "gemini-cli") || json.Unmarshal(call.Params.Arguments, &given) != nil || given[added] == nil {
		return call.Params.Arguments
	}
	delete(given, added)
	return mustJSON(given)
}
