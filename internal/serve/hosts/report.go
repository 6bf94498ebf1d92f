package hosts

import (
	"maps"
	"slices"
	"strings"
)

// A Report is what one event of a host says. With neither Text nor Fork there is nothing to report.
type Report struct {
	// Sources are where the agent read Text. Without any, Text is the owner's request.
	Sources []string
	Text    string
	// Session is the host's. Without one, the report counts in all of them.
	Session string
	Fork    Fork
}

// Report returns what the agent was asked or has read. With joins, the host's hooks are those of Step.
func (e Event) Report(joins bool) Report {
	_, ours := e.ourTool()
	switch {
	case e.Tool == "":
		return Report{Text: clip(e.words(), maxReport), Session: e.sureSession(), Fork: e.fork()}
	case ours, e.moment == beforeCall: // the gate knows already what it released
		return Report{}
	case joins && e.dialect == ofCursor && strings.HasPrefix(e.Tool, "MCP:"): // afterMCPExecution has it too, with its server
		return Report{}
	}
	output := e.output()
	sources, asked := e.sources()
	if output == "" && len(sources) == 0 && e.dialect != ofVSCode { // which leaves out most tools' output
		return Report{}
	}
	if len(sources) == 0 || e.command() != "" {
		sources = append(sources, sourceName("tool:"+e.toolName()))
	}
	return Report{Sources: sources, Text: clip(clip(e.toolName()+" "+asked, 2*maxSource)+"\n\n"+output, maxReport), Session: e.sureSession()}
}

func (e Event) toolName() string {
	if e.MCPServer != "" {
		return "MCP:" + e.Tool // as Cursor's other events spell it
	}
	return e.Tool
}

func (e Event) output() string {
	var out strings.Builder
	for _, value := range []any{e.Response, e.Output, e.Result, e.MCPResult, e.Error, e.ErrorMessage} {
		flatten(&out, unwrap(value), map[string]bool{})
	}
	return out.String()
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
