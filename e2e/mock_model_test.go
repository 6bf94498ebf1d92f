package e2e

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// A mockModel speaks the APIs of Anthropic, OpenAI and Gemini, and makes the calls that a test
// has scripted. It is also its hosts' proxy, and refuses to pass anything on.
type mockModel struct {
	t   *testing.T
	url string

	mu    sync.Mutex
	turns []*turn
}

// A turn is what the model does about one prompt.
type turn struct {
	prompt string
	calls  []toolCall
	// requests are those that the host sent, whole.
	requests []string
}

func (t *turn) ended() bool   { return len(t.requests) > len(t.calls) }
func (t *turn) first() string { return t.requests[0] }
func (t *turn) last() string  { return t.requests[len(t.requests)-1] }

// A toolCall names its tool by the end of the host's name for it.
type toolCall struct {
	tool      string
	arguments arguments
}

func newMockModel(t *testing.T) *mockModel {
	m := &mockModel{t: t}
	server := httptest.NewServer(m)
	t.Cleanup(server.Close)
	m.url = server.URL
	return m
}

// expect replaces the script. A request belongs to the first turn whose prompt it holds.
func (m *mockModel) expect(turns ...*turn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.turns = turns
}

// offeredTool is a tool, or a group of them, in any of the APIs.
type offeredTool struct {
	Name                        string
	Function                    struct{ Name string }
	Tools, FunctionDeclarations []offeredTool
}

func findTool(tools []offeredTool, end string) (group, name string) {
	for _, tool := range tools {
		if _, name := findTool(slices.Concat(tool.Tools, tool.FunctionDeclarations), end); name != "" {
			return tool.Name, name
		}
		if name := cmp.Or(tool.Name, tool.Function.Name); strings.HasSuffix(name, end) {
			return "", name
		}
	}
	return "", ""
}

// A modelCall has no name if the model only talks.
type modelCall struct {
	group, name string
	arguments   arguments
	last        bool // it ends the user's turn
}

func (m *mockModel) next(body []byte) modelCall {
	m.mu.Lock()
	defer m.mu.Unlock()
	var request struct{ Tools []offeredTool }
	at := slices.IndexFunc(m.turns, func(t *turn) bool { return strings.Contains(string(body), t.prompt) })
	if json.Unmarshal(body, &request) != nil || len(request.Tools) == 0 || at < 0 { // such as one for a title
		return modelCall{}
	}
	turn := m.turns[at]
	if turn.requests = append(turn.requests, string(body)); turn.ended() {
		return modelCall{last: at == 0}
	}
	call := turn.calls[len(turn.requests)-1]
	group, name := findTool(request.Tools, call.tool)
	if name == "" {
		m.t.Errorf("the host does not offer %s", call.tool)
	}
	return modelCall{group: group, name: name, arguments: call.arguments}
}

func (m *mockModel) delegating() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.ContainsFunc(m.turns, func(t *turn) bool { return !t.ended() })
}

func (m *mockModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for end, stream := range map[string]func(modelCall) []arguments{
		"/messages": anthropicEvents, "/responses": responsesEvents, "/chat/completions": chatEvents, ":streamGenerateContent": geminiEvents,
	} {
		if r.Method != http.MethodPost || r.URL.IsAbs() || !strings.HasSuffix(r.URL.Path, end) {
			continue
		}
		body, _ := io.ReadAll(r.Body) // what is cut short gets no call
		call := m.next(body)
		for call.last && m.delegating() && r.Context().Err() == nil { // or the host would exit before its subagents end
			time.Sleep(25 * time.Millisecond)
		}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range stream(call) {
			if name, ok := event["type"]; ok {
				fmt.Fprintf(w, "event: %s\n", name)
			}
			fmt.Fprintf(w, "data: %s\n\n", asJSON(event))
		}
		return
	}
	http.Error(w, "only the model is served", http.StatusForbidden)
}

func anthropicEvents(call modelCall) []arguments {
	block, delta, stop := arguments{"type": "text", "text": ""}, arguments{"type": "text_delta", "text": "Done."}, "end_turn"
	if call.name != "" {
		block = arguments{"type": "tool_use", "id": rand.Text(), "name": call.name, "input": arguments{}}
		delta, stop = arguments{"type": "input_json_delta", "partial_json": asJSON(call.arguments)}, "tool_use"
	}
	usage := arguments{"input_tokens": 1, "output_tokens": 1}
	return []arguments{
		{"type": "message_start", "message": arguments{"id": rand.Text(), "type": "message", "role": "assistant", "model": "mock", "content": []any{}, "usage": usage}},
		{"type": "content_block_start", "index": 0, "content_block": block},
		{"type": "content_block_delta", "index": 0, "delta": delta},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": arguments{"stop_reason": stop}, "usage": usage},
		{"type": "message_stop"},
	}
}

func responsesEvents(call modelCall) []arguments {
	item := arguments{"type": "message", "role": "assistant", "content": []arguments{{"type": "output_text", "text": "Done."}}}
	if call.name != "" {
		item = arguments{"type": "function_call", "call_id": rand.Text(), "name": call.name, "arguments": asJSON(call.arguments)}
	}
	if call.group != "" {
		item["namespace"] = call.group
	}
	return []arguments{{"type": "response.output_item.done", "item": item}, {"type": "response.completed", "response": arguments{"id": rand.Text()}}}
}

func chatEvents(call modelCall) []arguments {
	delta, stop := arguments{"role": "assistant", "content": "Done."}, "stop"
	if call.name != "" {
		function := arguments{"name": call.name, "arguments": asJSON(call.arguments)}
		delta, stop = arguments{"role": "assistant", "tool_calls": []arguments{{"index": 0, "id": rand.Text(), "type": "function", "function": function}}}, "tool_calls"
	}
	return []arguments{{"id": rand.Text(), "object": "chat.completion.chunk", "choices": []arguments{{"index": 0, "delta": delta, "finish_reason": stop}}}}
}

func geminiEvents(call modelCall) []arguments {
	part := arguments{"text": "Done."}
	if call.name != "" {
		call.arguments["wait_for_previous"] = true // which Gemini CLI adds to every schema
		part = arguments{"functionCall": arguments{"name": call.name, "args": call.arguments}}
	}
	return []arguments{{"candidates": []arguments{{"content": arguments{"role": "model", "parts": []arguments{part}}, "finishReason": "STOP"}}}}
}
