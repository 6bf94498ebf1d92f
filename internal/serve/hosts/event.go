package hosts

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/witan/witan/internal/toolname"
)

// A Report is what one event of a host says. If Text is empty there is nothing to report.
type Report struct {
	// Source is where the agent read Text. Without one, Text is the owner's request.
	Source, Text string
	// Session is the host's, if its calls can be joined to it.
	Session string
}

// event has the fields that any of the hosts sends. They are told apart by
// content, since Cursor and VS Code also run the hooks set up for Claude Code.
type event struct {
	Prompt string `json:"prompt"`
	Dir    string `json:"cwd"`
	Tool   string `json:"tool_name"`
	Input  any    `json:"tool_input"`

	Name       string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Agent      string `json:"agent_id"`
	Call       string `json:"tool_use_id"`
	Source     any    `json:"source"`
	PromptID   string `json:"prompt_id"` // Claude Code
	TurnID     string `json:"turn_id"`   // Codex

	Response     any `json:"tool_response"`
	Output       any `json:"tool_output"` // Cursor
	Result       any `json:"tool_result"` // Copilot
	Error        any `json:"error"`
	ErrorMessage any `json:"error_message"` // Cursor
}

func parse(input []byte) (e event, err error) {
	d, err := newDocument(string(input)) // PowerShell adds a byte-order mark
	if err == nil {
		err = decode(d.text, &e)
	}
	return e, err
}

// ParseEvent reads what a host sends to a hook.
func ParseEvent(input []byte) (Report, error) {
	e, err := parse(input)
	switch {
	case err != nil:
		return Report{}, fmt.Errorf("the host's event is not the JSON expected: %w", err)
	case e.Tool == "":
		return Report{Text: clip(e.words(), maxReport), Session: e.session()}, nil
	case isOurs(e.Tool): // the gate knows already what it released
		return Report{}, nil
	}
	var output strings.Builder
	for _, value := range []any{e.Response, e.Output, e.Result, e.Error, e.ErrorMessage} {
		flatten(&output, unwrap(value), map[string]bool{})
	}
	if output.Len() == 0 {
		return Report{}, nil
	}
	source, asked := e.source()
	return Report{source, clip(asked+"\n\n"+output.String(), maxReport), e.session()}, nil
}

func decode(text string, into any) error {
	data := []byte(text)
	if err := jsonLimits.Check(data); err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// In Claude Code's spelling, mcp__witan_docs__read is a tool of another server.
var ourServer = regexp.MustCompile(`^(mcp__` + serverName + `__|(mcp_|MCP:)?` + serverName + `[_:/-])`)

func isOurs(tool string) bool {
	_, own := toolname.Operation(strings.TrimPrefix(tool, "MCP:"))
	return own || ourServer.MatchString(tool)
}

// unwrap decodes an object that a host sent as a string.
func unwrap(value any) any {
	var object map[string]any
	if text, ok := value.(string); ok && decode(text, &object) == nil && object != nil {
		return object
	}
	return value
}

// flatten writes each distinct string in a value on a line.
func flatten(out *strings.Builder, value any, seen map[string]bool) {
	switch v := value.(type) {
	case string:
		if strings.TrimSpace(v) != "" && !seen[v] && out.Len() < maxReport {
			seen[v] = true
			out.WriteString(strings.TrimRight(v, "\n") + "\n")
		}
	case []any:
		for _, element := range v {
			flatten(out, element, seen)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			flatten(out, v[key], seen)
		}
	}
}

var webAddress = regexp.MustCompile(`https?://[^\s"'<>]+`)

// source names what the owner could revoke: a site, a file, or else the tool.
// Names outlive an erasure, so an address's path and query go only in asked.
func (e event) source() (source, asked string) {
	input, _ := unwrap(e.Input).(map[string]any)
	argument := func(names ...string) string {
		var out strings.Builder
		for _, name := range names {
			flatten(&out, input[name], map[string]bool{})
		}
		return strings.TrimSpace(out.String())
	}
	address, file, command := argument("url", "urls"), argument("file_path", "filePath", "absolute_path"), argument("command")
	if e.Tool == "web_fetch" { // Gemini CLI's takes its addresses in a prompt
		address = cmp.Or(address, argument("prompt"))
	}
	address, source = webAddress.FindString(address), "tool:"+e.Tool
	if u, err := url.Parse(address); err == nil && u.Hostname() != "" {
		source = "web:" + strings.ToLower(u.Hostname())
	} else if file != "" && !filepath.IsAbs(file) {
		source = "file:" + filepath.Join(e.Dir, file)
	} else if file != "" {
		source = "file:" + file
	}
	source = strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return unicode.ReplacementChar
		}
		return r
	}, source)
	return clip(source, maxSource), clip(e.Tool+" "+cmp.Or(address, file, command), 2*maxSource)
}

func clip(text string, limit int) string {
	return strings.TrimSpace(strings.ToValidUTF8(text[:min(len(text), limit)], ""))
}
