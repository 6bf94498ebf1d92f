package hosts

import (
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var events = map[string]struct{ source, text string }{
	`{"hook_event_name":"UserPromptSubmit","prompt":"Fix the build"}`:  {"", "Fix the build"},
	"\xef\xbb\xbf" + `{"hook_event_name":"BeforeAgent","prompt":"Go"}`: {"", "Go"},
	`{"hook_event_name":"Stop"}`:                                       {},
	`{"tool_name":"WebFetch","tool_input":{"url":"https://Example.com:8/a?key=1","prompt":"x"},"tool_response":{"code":200,"result":"Page"}}`: {
		"web:example.com", "WebFetch https://Example.com:8/a?key=1\n\nPage"},
	`{"tool_name":"web_fetch","tool_input":{"prompt":"Read http://example.org/b now"},"tool_response":{"llmContent":"Page","returnDisplay":"Page"}}`: {
		"web:example.org", "web_fetch http://example.org/b\n\nPage"},
	`{"cwd":"/p","tool_name":"Read","tool_input":{"file_path":"a\nb"},"tool_output":"{\"content\":\"Text\"}"}`: {
		"file:" + filepath.FromSlash("/p/a\uFFFDb"), "Read a\nb\n\nText"},
	`{"tool_name":"Bash","tool_input":{"command":"make"},"error":"exit 2"}`:                              {"tool:Bash", "Bash make\n\nexit 2"},
	`{"tool_name":"bash","tool_input":"{\"command\":\"ls\"}","tool_result":{"text_result_for_llm":"a"}}`: {"tool:bash", "bash ls\n\na"},
	`{"tool_name":"Bash","tool_input":{"command":"true"},"tool_response":{"stdout":""}}`:                 {},
	`{"tool_name":"mcp__witan__memory_search","tool_response":"trusted"}`:                                {},
	`{"tool_name":"mcp_witan_send","tool_response":"a handle"}`:                                          {},
	`{"tool_name":"MCP:memory_recall","tool_output":"trusted"}`:                                          {},
	`{"tool_name":"mcp__other__memory_search","tool_response":"a"}`:                                      {"tool:mcp__other__memory_search", "mcp__other__memory_search\n\na"},
}

func TestEachHostsEventIsUnderstood(t *testing.T) {
	for input, want := range events {
		if got, err := ParseEvent([]byte(input)); err != nil || got != (Report{Source: want.source, Text: want.text}) {
			t.Errorf("%s\ngot %q, %v\nwant %q", input, got, err, want)
		}
	}
}

// FuzzParseEvent checks that every report is one that the gate takes.
func TestAServerWhoseNameBeginsLikeOursIsReported(t *testing.T) {
	if r, err := ParseEvent([]byte(`{"tool_name":"mcp__witan_docs__read","tool_response":"a"}`)); r.Source != "tool:mcp__witan_docs__read" {
		t.Errorf("got %q, %v", r, err)
	}
}

func FuzzParseEvent(f *testing.F) {
	for input := range events {
		f.Add(input)
	}
	f.Add(`{"tool_name":"` + strings.Repeat("é", maxSource) + `","error":"` + strings.Repeat("é", maxReport) + `"}`)
	f.Fuzz(func(t *testing.T, input string) {
		r, _ := ParseEvent([]byte(input))
		if len(r.Text) > maxReport || len(r.Source) > maxSource || !utf8.ValidString(r.Text+r.Source) || strings.ContainsFunc(r.Source, unicode.IsControl) {
			t.Fatalf("%q", r)
		}
	})
}
