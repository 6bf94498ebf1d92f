package mcp

import (
	"cmp"
	"encoding/json"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/gate"
)

// A guarded agent is a stock one. It knows nothing of handles or replies, so it
// gets each wrapped tool as its server has it, and is told in words when a call did not run.

const guardedInstructions = memoryInstructions + `
The other tools here work as usual, but a call that the user's request does not cover can wait for their review. ` +
	`Its error then says so: tell the user, and repeat the same call once they have answered.`

var stops = map[gate.ReplyKind]string{
	gate.ReplyPending: `{"reply":"pending"} This call has not run: it waits for the user's review. Tell them so, and repeat the same call once they have answered.`,
	gate.ReplyReject:  `{"reply":"reject"} This call has not run, because the user or their policy refused it. Do not try another way round.`,
}

// asServed turns the reply to a guarded agent's call into what the tool's own server would have sent.
func asServed(reply gate.Reply) *mcp.CallToolResult {
	if reply.Reply != gate.ReplyOutput {
		text := cmp.Or(stops[reply.Reply], reply.Error)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, StructuredContent: mustJSON(reply), IsError: true}
	}
	var served mcp.CallToolResult
	if served.UnmarshalJSON(reply.Result) != nil {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: reply.Text}}, IsError: reply.Failed}
	}
	var exact struct{ StructuredContent json.RawMessage } // the SDK has rounded its large integers
	if served.StructuredContent != nil && json.Unmarshal(reply.Result, &exact) == nil {
		served.StructuredContent = exact.StructuredContent
	}
	return &served
}
