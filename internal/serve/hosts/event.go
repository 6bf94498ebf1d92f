package hosts

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A dialect is one host's way of sending events and taking answers. It is told from the event, and
// never from the hook's flags, since Cursor, VS Code and Copilot CLI also run Claude Code's hooks.
type dialect int

const (
	unknown dialect = iota // answered as Claude Code is
	ofClaude
	ofCodex
	ofCopilot
	ofCursor
	ofGemini
	ofOpenCode
	ofVSCode
)

// A moment is what an event marks, whatever its host calls that.
type moment int

const (
	atStart moment = iota + 1
	atPrompt
	atSubagent
	beforeCall
)

var moments = map[string]moment{
	"SessionStart": atStart, "sessionStart": atStart,
	"UserPromptSubmit": atPrompt, "BeforeAgent": atPrompt, "beforeSubmitPrompt": atPrompt,
	"SubagentStart": atSubagent, "subagentStart": atSubagent,
	"PreToolUse": beforeCall, "BeforeTool": beforeCall, "preToolUse": beforeCall, "beforeMCPExecution": beforeCall,
}

// An Event is what a host sent to the hook of one server.
type Event struct {
	// ID is the same in each hook that gets the event.
	ID string

	event
	dialect dialect
	moment  moment
	server  string
}

// event has the fields that any of the hosts sends.
type event struct {
	Name       string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Cwd        string `json:"cwd"`
	Source     any    `json:"source"`
	Agent      string `json:"agent_id"`
	Prompt     string `json:"prompt"`
	Tool       string `json:"tool_name"`
	Input      any    `json:"tool_input"`
	Call       string `json:"tool_use_id"`
	Response   any    `json:"tool_response"`
	Error      any    `json:"error"`

	PromptID string `json:"prompt_id"` // Claude Code
	TurnID   string `json:"turn_id"`   // Codex

	Timestamp any    `json:"timestamp"`       // Copilot CLI, Gemini CLI and VS Code
	Parent    string `json:"parent_agent_id"` // Copilot CLI
	Result    any    `json:"tool_result"`
	MCP       struct {
		Server string `json:"server_name"`
		Tool   string `json:"tool_name"`
	} `json:"mcp_context"` // Gemini CLI

	CursorVersion string   `json:"cursor_version"`
	Roots         []string `json:"workspace_roots"`
	MCPServer     string   `json:"mcp_server_name"`
	Subagent      string   `json:"subagent_id"`
	Task          string   `json:"task"`
	Output        any      `json:"tool_output"`
	MCPResult     any      `json:"result_json"`
	ErrorMessage  any      `json:"error_message"`

	Host      string `json:"host"` // our plugin for OpenCode
	Compacted bool   `json:"compacted"`
}

// Parse reads what a host sends to a hook. The peer's entry among the host's MCP servers has the name server.
func Parse(input []byte, server string) (Event, error) {
	e := Event{ID: fmt.Sprintf("%x", sha256.Sum256(input)), server: server}
	d, err := newDocument(string(input)) // PowerShell adds a byte-order mark
	if err == nil {
		err = decode(d.text, &e.event)
	}
	if err != nil {
		return Event{}, fmt.Errorf("the host's event is not the JSON expected: %w", err)
	}
	e.dialect, e.moment, e.Input = e.event.dialect(), moments[e.Name], unwrap(e.Input)
	return e, nil
}

// The variables come second, because one host can be run from the shell of another.
func (e event) dialect() dialect {
	switch {
	case e.Host == "opencode":
		return ofOpenCode
	case e.CursorVersion != "":
		return ofCursor
	case e.Name == "BeforeAgent", e.Name == "BeforeTool", e.Name == "AfterTool":
		return ofGemini
	case e.PromptID != "":
		return ofClaude
	case e.TurnID != "", strings.HasPrefix(filepath.Base(e.Transcript), "rollout-"):
		return ofCodex
	case e.Timestamp == nil && e.Name != "" && os.Getenv("CLAUDE_PROJECT_DIR") != "":
		return ofClaude
	case e.Timestamp == nil:
		return unknown
	case e.Session != "" && e.Session == os.Getenv("GEMINI_SESSION_ID"):
		return ofGemini
	case os.Getenv("COPILOT_PROJECT_DIR") != "":
		return ofCopilot
	}
	return ofVSCode
}

// Dir is the folder that the host's servers work for, wherever the agent has gone since.
func (e Event) Dir() string {
	dir := e.Cwd
	switch {
	case e.dialect == ofClaude: // its cwd follows the agent's cd
		dir = cmp.Or(os.Getenv("CLAUDE_PROJECT_DIR"), dir)
	case e.dialect == ofCursor && len(e.Roots) > 0:
		dir = cmp.Or(os.Getenv("CURSOR_PROJECT_DIR"), e.Roots[0])
	}
	return cmp.Or(dir, ".")
}

// ServerDir is that folder as "peer mcp" finds it. Only Cursor starts its servers elsewhere.
func ServerDir() string {
	first, _, _ := strings.Cut(os.Getenv("WORKSPACE_FOLDER_PATHS"), ",")
	return cmp.Or(first, ".")
}

func decode(text string, into any) error {
	data := []byte(text)
	if err := jsonLimits.Check(data); err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// unwrap decodes an object that a host sent as a string.
func unwrap(value any) any {
	var object map[string]any
	if text, ok := value.(string); ok && decode(text, &object) == nil && object != nil {
		return object
	}
	return value
}

func clip(text string, limit int) string {
	return strings.TrimSpace(strings.ToValidUTF8(text[:min(len(text), limit)], ""))
}
