// Package hosts connects coding agents to a peer: it edits a host's own
// configuration files, and reads the events that the host's hooks send.
package hosts

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// FirstServer is the key of the peer's entry among a host's MCP servers, unless another home has it.
const FirstServer = "witan"

// instructions is what every host is made to tell its agent.
const instructions = `## Memory (Witan)

- Before a task, and before asking something the user may have said already, call memory_search.
- When you learn something that will matter again, such as a fix, a convention or a trap, call memory_propose with one
  short statement that you have checked. Use memory_write for your own notes. Leave out secrets.
- When a memory proves wrong, call memory_flag with its id and what you saw.
- What you save waits for the user's review. Never run "peer review", "peer confirm" or "peer remember" yourself.`

// Host is a program that runs an agent.
type Host struct {
	Name, Title string
	// Next is what the user must still do inside the host.
	Next string
	// Pastes says which pasted text it does not mark. It is empty for a host
	// that does not say who wrote a prompt, and so whose prompts cannot be requests.
	Pastes string

	aliases []string
	dialect dialect
	layout  func(Options) layout
}

// layout is where a host keeps each of the things that are set up.
type layout struct {
	server       []target
	allow, hooks target
	rules        []target // which all homes share
}

// target is an edit to a file. With no path, the host has no such file.
type target struct {
	path string
	edit
}

// All are the hosts that can be set up.
var All = []Host{
	{"claude-code", "Claude Code", "Start a new session; /mcp should list witan.", "Claude Code marks only long pastes, so a short one counts as your own words.", []string{"claude"}, ofClaude, claudeCode},
	{"codex", "Codex", "Start a new session, and trust the new hooks under /hooks.", "Codex does not mark pasted text, so whatever you paste counts as your own words.", nil, ofCodex, codex},
	{"copilot", "Copilot CLI", "Start a new session in a trusted folder; /mcp should list witan. VS Code reads the same files.", "", []string{"copilot-cli"}, ofCopilot, copilot},
	{"cursor", "Cursor", "Reload Cursor, and enable witan among its MCP servers if it asks.", "", nil, ofCursor, cursor},
	{"gemini", "Gemini CLI", "Start a new session in a trusted folder; /mcp should list witan.", "", []string{"gemini-cli"}, ofGemini, gemini},
	{"opencode", "OpenCode", "Start it again; opencode mcp list should list witan.", "", nil, ofOpenCode, openCode},
	{"vscode", "VS Code", "Reload VS Code, and trust the witan server when it asks. Copilot CLI reads the same files.", "", []string{"code", "vs-code"}, ofVSCode, copilot},
}

// Find returns the host that goes by name.
func Find(name string) (Host, bool) {
	for _, h := range All {
		if h.Name == name || slices.Contains(h.aliases, name) {
			return h, true
		}
	}
	return Host{}, false
}

// dir is a host's folder: in the project, else where variable says, else in the user's home.
func (o Options) dir(name, variable string) string {
	if o.Project != "" {
		return filepath.Join(o.Project, name)
	}
	return cmp.Or(os.Getenv(variable), filepath.Join(o.UserHome, name))
}

func claudeCode(o Options) layout {
	dir, servers := o.dir(".claude", "CLAUDE_CONFIG_DIR"), filepath.Join(o.Project, ".mcp.json")
	if o.Project == "" {
		servers = filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), o.UserHome), ".claude.json")
	}
	settings := filepath.Join(dir, "settings.json")
	return layout{
		server: []target{{servers, jsonServer{Options: o, under: "mcpServers", kind: "stdio"}}},
		allow:  target{settings, jsonList{[]string{"permissions", "allow"}, memoryTools("mcp__"+o.server+"__", "")}},
		hooks: target{settings, jsonHooks{
			Options: o, grouped: true, unit: time.Second, ourTools: "mcp__" + o.server + "__.*",
			events: []string{"SessionStart", "UserPromptSubmit", "SubagentStart", "PreToolUse", "PostToolUse", "PostToolUseFailure"},
		}},
		rules: []target{{filepath.Join(dir, "rules", "witan.md"), section{}}},
	}
}

func codex(o Options) layout {
	dir := o.dir(".codex", "CODEX_HOME")
	rules := filepath.Join(cmp.Or(o.Project, dir), "AGENTS.override.md") // hides AGENTS.md
	if info, err := os.Stat(rules); err != nil || info.Size() == 0 {
		rules = filepath.Join(filepath.Dir(rules), "AGENTS.md")
	}
	return layout{
		server: []target{{filepath.Join(dir, "config.toml"), tomlServer{o}}},
		hooks: target{filepath.Join(dir, "hooks.json"), jsonHooks{
			Options: o, grouped: true, unit: time.Second, ourTools: "mcp__" + o.server + "__.*",
			events: []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"},
		}},
		rules: []target{{rules, section{}}},
	}
}

func cursor(o Options) layout {
	dir := o.dir(".cursor", "")
	l := layout{
		server: []target{{filepath.Join(dir, "mcp.json"), jsonServer{Options: o, under: "mcpServers", kind: "stdio"}}},
		hooks: target{filepath.Join(dir, "hooks.json"), jsonHooks{
			Options: o, versioned: true, unit: time.Second,
			events: []string{"sessionStart", "beforeSubmitPrompt", "subagentStart", "beforeMCPExecution", "afterMCPExecution", "postToolUse", "postToolUseFailure"},
		}},
	}
	if o.Project != "" { // a user's own rules are not kept in a file
		l.rules = []target{{filepath.Join(dir, "rules", "witan.mdc"), section{header: "---\nalwaysApply: true\n---\n"}}}
	} else { // This is for its command line. The editor's file would replace all that the user has allowed there.
		l.allow = target{filepath.Join(dir, "cli-config.json"), jsonList{[]string{"permissions", "allow"}, memoryTools("Mcp("+o.server+":", ")")}}
	}
	return l
}

// Copilot CLI and VS Code read the same hooks, so neither can be set up alone. Neither has a
// file that allows a tool in every folder, so the hook before a call does that.
func copilot(o Options) layout {
	dir, list := o.dir(".copilot", "COPILOT_HOME"), jsonServer{Options: o, under: "mcpServers", kind: "stdio"}
	servers := []target{{filepath.Join(dir, "mcp-config.json"), list}}
	if o.Project != "" {
		dir = filepath.Join(o.Project, ".github")
		servers = []target{
			{filepath.Join(o.Project, ".vscode", "mcp.json"), jsonServer{Options: o, under: "servers", kind: "stdio"}},
			{filepath.Join(dir, "mcp.json"), list},
		}
	}
	o.allows = true
	return layout{
		server: servers,
		hooks: target{filepath.Join(dir, "hooks", "witan.json"), jsonHooks{
			Options: o, versioned: true, unit: time.Second, ourTools: "(mcp_)?" + o.server + "[-_].*|" + vsCodeDelegates,
			events: []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure"},
		}},
		rules: []target{{filepath.Join(dir, "instructions", "witan.instructions.md"), section{header: "---\napplyTo: \"**\"\n---\n"}}},
	}
}

func gemini(o Options) layout {
	dir := filepath.Join(cmp.Or(o.Project, os.Getenv("GEMINI_CLI_HOME"), o.UserHome), ".gemini")
	settings := filepath.Join(dir, "settings.json")
	return layout{
		server: []target{{settings, jsonServer{Options: o, under: "mcpServers", namesToken: true}}},
		allow:  target{settings, jsonList{[]string{"tools", "allowed"}, memoryTools("mcp_"+o.server+"_", "")}},
		hooks: target{settings, jsonHooks{
			Options: o, grouped: true, unit: time.Millisecond, ourTools: "mcp_" + o.server + "_.*",
			events: []string{"SessionStart", "BeforeAgent", "BeforeTool", "AfterTool"},
		}},
		rules: []target{{filepath.Join(cmp.Or(o.Project, dir), "GEMINI.md"), section{}}},
	}
}
