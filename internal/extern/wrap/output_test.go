package wrap

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestOutputIsStructuredContentOrElseText(t *testing.T) {
	for result, want := range map[string]string{
		`{"content":[{"type":"text","text":"a"},{"type":"image","data":"AA"}]}`:          "a\n[image, 1 byte]",
		`{"content":[{"type":"text","text":"a"}],"structuredContent":{ }}`:               "a",
		`{"content":[],"structuredContent":{}}`:                                          "{}",
		`{"content":[{"type":"audio","mimeType":"audio/wav","data":"AAA="}]}`:            "[audio, audio/wav, 2 bytes]",
		`{"content":[{"type":"resource","resource":{"uri":"file:///a","blob":"AAAA"}}]}`: "[resource, file:///a, 3 bytes]",
		`{"content":[{"type":"resource","resource":{"uri":"file:///a","text":"b"}}]}`:    `{"type":"resource","resource":{"uri":"file:///a","text":"b"}}`,
		`{"content":[{"type":"text","text":"a"}],"structuredContent":{"n":1.10}}`:        `{"n":1.10}`,
		`{"structuredContent":{"result":"{\"n\":1}"}}`:                                   `{"n":1}`,
	} {
		if got, err := output(json.RawMessage(result)); got.Text != want {
			t.Errorf("%s: got %q, %v", result, got.Text, err)
		}
	}
}

func TestALargeImageIsWholeOnlyInTheResult(t *testing.T) {
	image := `{"type":"image","mimeType":"image/png","data":"` + strings.Repeat("AAAA", 1<<20+1) + `"}`
	const description = "[image, image/png, 3145731 bytes]"
	for structured, want := range map[string]string{
		``: description,
		`,"structuredContent":{"content":[` + image + `]}`: `{"content":[{"type":"image","mimeType":"image/png","data":"` + description + `"}]}`,
	} {
		raw := `{"content":[` + image + `]` + structured + `}`
		if got, err := output(json.RawMessage(raw)); got.Text != want || string(got.Result) != raw {
			t.Errorf("got %.200q, %v", got.Text, err)
		}
	}
}

func TestAResultHoldsOnlyTheServersAnswer(t *testing.T) {
	for raw, want := range map[string]string{
		`{"_meta":{"a":1},"resultType":"complete","structuredContent":` + bigInteger + `}`:   `{"content":[],"structuredContent":` + bigInteger + `}`,
		`{"content":[{"type":"text","text":"<a>"}],"structuredContent":null,"isError":true}`: `{"content":[{"type":"text","text":"<a>"}],"isError":true}`,
	} {
		got, err := output(json.RawMessage(raw))
		if string(got.Result) != want || errors.As(err, new(*ToolError)) != strings.Contains(want, "isError") {
			t.Errorf("%s: got %s, %v", raw, got.Result, err)
		}
	}
}

func TestWordsForTheOwnerAreInNoResult(t *testing.T) {
	w := start(t, Spec{})
	changed := w.tool("echo")
	changed.Pin = "another"
	for _, tool := range []Tool{changed, w.tool("huge"), w.tool("crash")} {
		if out, err := w.Call(t.Context(), tool, nil); err == nil || out.Result != nil {
			t.Errorf("%s gave %.80s, %v", tool.Name, out.Result, err)
		}
	}
}

func TestAnErrorAnswerIsAResultWithoutSecrets(t *testing.T) {
	for _, version := range []string{"2025-06-18", "2026-07-28"} { // the second sends it with HTTP 400
		server := mcp.NewServer(implementation, &mcp.ServerOptions{SupportedProtocolVersions: []string{version}})
		server.AddTool(&mcp.Tool{Name: "refuse", InputSchema: json.RawMessage(`{"type":"object"}`)},
			func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: "no order for the-servers-key"}
			})
		site := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
			&mcp.StreamableHTTPOptions{Stateless: version == "2026-07-28"}))
		w := start(t, Spec{URL: site.URL, Headers: []string{"Key: the-servers-key"}})
		out, err := w.Call(t.Context(), w.tool("refuse"), nil)
		if want := `{"content":[{"text":"no order for [hidden]","type":"text"}],"isError":true}`; err == nil || string(out.Result) != want {
			t.Errorf("%s: got %s, %v", version, out.Result, err)
		}
		site.Close()
		if out, err := w.session.call(t.Context(), "refuse", nil); err == nil || out.Result != nil {
			t.Errorf("%s: a server that is gone gave %s, %v", version, out.Result, err)
		}
	}
}
