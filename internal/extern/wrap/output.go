package wrap

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// Output is what a call gave.
type Output struct {
	// Text is what the peer stores of a call that succeeded.
	Text string
	// Result is the server's own answer, good or bad, as an MCP CallToolResult
	// with only content, structuredContent and isError. It is nil after a failure
	// whose words are for the owner alone, such as a crash or a time-out.
	Result json.RawMessage
}

// ToolError is a failure that the tool itself reported. Its server is well.
type ToolError struct{ Text string }

func (e *ToolError) Error() string { return e.Text }

// result is the part of a CallToolResult that is passed on.
type result struct {
	Content           []json.RawMessage `json:"content"`
	StructuredContent json.RawMessage   `json:"structuredContent,omitempty"`
	IsError           bool              `json:"isError,omitempty"`
}

func output(raw json.RawMessage) (Output, error) {
	var answer struct {
		result
		ResultType string
	}
	if err := json.Unmarshal(raw, &answer); err != nil {
		return Output{}, fmt.Errorf("the server's answer is malformed: %w", err)
	}
	if answer.ResultType == "input_required" {
		return Output{}, errors.New("the server asked for more input, which a wrapped server cannot be given")
	}
	switch text := answer.text(); {
	case len(text) > maxOutput:
		return Output{}, fmt.Errorf("the tool's output is over the limit of %d MiB", maxOutput>>20)
	case answer.IsError:
		return Output{Result: answer.encode()}, &ToolError{text}
	default:
		return Output{text, answer.encode()}, nil
	}
}

// text is the structured content if there is any, and otherwise the parts, one a line.
func (r result) text() string {
	structured := string(r.StructuredContent)
	var members map[string]string
	isObject := json.Unmarshal(r.StructuredContent, &members) == nil
	switch {
	case r.IsError, structured == "", structured == "null":
	case isObject && len(members) == 0 && len(r.Content) > 0: // some servers always send {}
	case isObject && len(members) == 1 && members["result"] != "":
		return members["result"] // Python's SDK boxes a plain string, which would hide its JSON from paths
	default:
		return withoutMedia(structured, r.Content)
	}
	parts := make([]string, len(r.Content))
	for i, content := range r.Content {
		parts[i], _ = partText(content)
	}
	return strings.Join(parts, "\n")
}

func (r result) encode() json.RawMessage {
	if r.Content == nil {
		r.Content = []json.RawMessage{} // MCP requires the list
	}
	if string(r.StructuredContent) == "null" {
		r.StructuredContent = nil
	}
	encoded, _ := marshal(r) // its parts were decoded from JSON
	return encoded
}

// errorAnswer is a JSON-RPC error that the server answered with.
type errorAnswer struct {
	error          // as the owner reads it
	message string // the server's own, without secrets
}

func (e errorAnswer) output() Output {
	part, _ := marshal(map[string]string{"type": "text", "text": e.message}) // strings always encode
	return Output{Result: result{Content: []json.RawMessage{part}, IsError: true}.encode()}
}

// serversMessage returns the message of a JSON-RPC error that came from the server.
func serversMessage(err error) (message string, ok bool) {
	// The SDK gives its own failures to send these codes, which it does not export.
	const closing, notSent = -32004, -32005
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	if !ok || answer.Code == closing || answer.Code == notSent {
		return "", false
	}
	return answer.Message, true
}
