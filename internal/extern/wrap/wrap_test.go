package wrap

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/internal/extern/wrap/wraptest"
)

func TestMain(m *testing.M) {
	wraptest.Main()
	os.Exit(m.Run())
}

const bigInteger = `{"n":9007199254740993}`

// wrapped is a server with its tools as first listed.
type wrapped struct {
	*Server
	t      *testing.T
	dir    string
	pinned Listing
}

func start(t *testing.T, spec Spec) wrapped {
	t.Helper()
	w := wrapped{t: t, dir: t.TempDir()}
	if spec.URL == "" {
		spec.Command = wraptest.Command(w.dir)
	}
	w.Server = New(spec)
	t.Cleanup(w.Close)
	var err error
	if w.pinned, err = w.List(t.Context()); err != nil {
		t.Fatal(err)
	}
	return w
}

func (w wrapped) tool(name string) Tool {
	return w.pinned.Tools[slices.IndexFunc(w.pinned.Tools, func(t Tool) bool { return t.Name == name })]
}

func (w wrapped) run(name, arguments string) (string, error) {
	out, err := w.Call(w.t.Context(), w.tool(name), json.RawMessage(arguments))
	return out.Text, err
}

func (w wrapped) mustEcho() {
	w.t.Helper()
	if out, err := w.run("echo", bigInteger); err != nil || out != bigInteger {
		w.t.Fatalf("echo gave %q, %v", out, err)
	}
}

func write(t *testing.T, dir, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
}

func TestAMisbehavingServerIsExplainedAndRestarted(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for servers that hang")
	}
	for tool, want := range map[string]string{
		"crash": "exit status 3", "flood": "flood", "shout": "flood",
		"endless": "over 16 MiB", "huge": "over the limit", "deep": "nested more than", "wide": "values",
		"fail": wraptest.Poison,
	} {
		t.Run(tool, func(t *testing.T) {
			w := start(t, Spec{})
			_, err := w.run(tool, "")
			wantError(t, err, want)
			w.mustEcho()
			if calls := wraptest.Calls(w.dir); len(calls) != 2 {
				t.Errorf("a failed call must not be sent again: %q", calls)
			}
		})
	}
}

func TestAHungServerIsReplaced(t *testing.T) {
	w := start(t, Spec{})
	w.session.spec.Timeout = 200 * time.Millisecond // its successor has the usual time to start
	_, err := w.run("hang", "")
	wantError(t, err, "no answer within 200ms; it last said")
	w.mustEcho()
}

func TestAServerThatCannotStartIsExplained(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "start", "crash")
	_, err := Inspect(t.Context(), Spec{Command: wraptest.Command(dir)})
	wantError(t, err, "exit status 3")
	write(t, dir, "start", "hang")
	_, err = Inspect(t.Context(), Spec{Command: wraptest.Command(dir), Timeout: 200 * time.Millisecond})
	wantError(t, err, "no answer")
	_, err = Inspect(t.Context(), Spec{Command: []string{filepath.Join(t.TempDir(), "absent")}})
	wantError(t, err, "cannot be started")
}

func TestAFailingServerIsNotRestartedOnEveryCall(t *testing.T) {
	w := start(t, Spec{})
	write(t, w.dir, "start", "crash")
	for range 20 {
		if _, err := w.run("crash", ""); strings.Contains(err.Error(), "tried again shortly") {
			return
		}
	}
	t.Error("twenty calls made twenty starts")
}

func TestAChangedToolIsNotCalled(t *testing.T) {
	for _, trigger := range []string{"announce", "crash"} {
		w := start(t, Spec{})
		write(t, w.dir, "tools", wraptest.Tools(wraptest.Poison))
		_, _ = w.run(trigger, "")
		_, err := w.run("echo", "")
		wantError(t, err, "description of echo changed")
		if _, err := w.run("order", ""); err != nil {
			t.Errorf("an unchanged tool: %v", err)
		}
		if calls := wraptest.Calls(w.dir); slices.Contains(calls, "echo {}") {
			t.Errorf("the server got %q", calls)
		}
	}
}

func TestBadToolsAreRefusedOneByOne(t *testing.T) {
	schema := func(name, schema string) string { return fmt.Sprintf(`{"name":%q,"inputSchema":%s}`, name, schema) }
	bad := []string{
		`null`, `{"name":"no_schema"}`, `{"name":"numeric","description":5}`,
		schema("array", `{"type":"array"}`), schema("bad\nname", `{"type":"object"}`), schema(strings.Repeat("n", 257), `{"type":"object"}`),
		schema("properties", `{"type":"object","properties":5}`),
		schema("header", `{"type":"object","properties":{"a":{"type":"object","x-mcp-header":"a b"}}}`),
		schema("deep", strings.Repeat(`{"type":"object","not":`, maxSchemaDepth)+"{}"+strings.Repeat("}", maxSchemaDepth)),
		schema("long", `{"type":"object","title":"`+strings.Repeat("x", maxSchema)+`"}`),
	}
	twice, good := schema("twice", `{"type":"object"}`), schema("good", `{"type":"object","maximum":9007199254740993}`)
	dir := t.TempDir()
	write(t, dir, "tools", "["+strings.Join(append(bad, twice, twice, good), ",")+"]")
	listing, err := Inspect(t.Context(), Spec{Command: wraptest.Command(dir)})
	if err != nil || len(listing.Tools) != 1 || len(listing.Refused) != len(bad)+1 {
		t.Fatalf("got %+v, %v", listing, err)
	}
	if got := string(listing.Tools[0].Schema); got != `{"maximum":9007199254740993,"type":"object"}` {
		t.Errorf("the schema became %s", got)
	}

	write(t, dir, "tools", `[],"nextCursor":"more"`)
	_, err = Inspect(t.Context(), Spec{Command: wraptest.Command(dir)})
	wantError(t, err, fmt.Sprint("more than ", maxTools))
}

func TestAChildGetsOnlyTheVariablesThatItWasGiven(t *testing.T) {
	t.Setenv("WITAN_TOKEN", "the-agents-token")
	t.Setenv("SERVER_KEY", "the-servers-key")
	w := start(t, Spec{Env: []string{"SERVER_KEY", "MODE=test"}})
	env, _ := w.run("env", "")
	if strings.Contains(env, "WITAN_TOKEN") || !strings.Contains(env, "SERVER_KEY=the-servers-key") || !strings.Contains(env, "MODE=test") {
		t.Errorf("the child got %s", env)
	}
	_, err := w.run("crash", "")
	wantError(t, err, wraptest.Poison+" [hidden]")
}

func TestACancelledCallIsNotSent(t *testing.T) {
	w := start(t, Spec{})
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for range 50 {
		if _, err := w.Call(ctx, w.tool("send"), nil); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
	}
	w.mustEcho()
	if calls := wraptest.Calls(w.dir); len(calls) != 1 {
		t.Errorf("the server got %q", calls)
	}
}

func sdkServer(options *mcp.ServerOptions, description string) *mcp.Server {
	server := mcp.NewServer(implementation, options)
	server.AddTool(&mcp.Tool{Name: "echo", Description: description, InputSchema: json.RawMessage(`{"type":"object"}`)},
		func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return &mcp.CallToolResult{StructuredContent: r.Params.Arguments}, nil
		})
	return server
}

func TestAServerAtAURL(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for servers that hang")
	}
	t.Setenv("SERVER_KEY", "the-servers-key")
	for _, version := range []string{"2025-06-18", "2026-07-28"} {
		t.Run(version, func(t *testing.T) {
			var handler atomic.Pointer[mcp.StreamableHTTPHandler]
			deploy := func(description string) {
				server := sdkServer(&mcp.ServerOptions{
					SupportedProtocolVersions: []string{version},
					SetCacheable:              func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.TTLMs = 1e9 },
				}, description)
				handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
					&mcp.StreamableHTTPOptions{Stateless: version == "2026-07-28", MaxRequestBodyBytes: maxMessage}))
			}
			deploy("Returns its arguments.")
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Authorization") != "Bearer the-servers-key" {
					t.Errorf("the server got %v", r.Header)
				}
				if r.Header.Get("Mcp-Session-Id") != "" && r.Header.Get("Mcp-Protocol-Version") != version {
					t.Errorf("the agreed version is missing: %v", r.Header)
				}
				handler.Load().ServeHTTP(w, r)
			}))
			t.Cleanup(site.Close)
			w := start(t, Spec{URL: site.URL, Headers: []string{"Authorization: Bearer ${SERVER_KEY}"}})
			w.mustEcho()
			_, err := w.run("echo", `{"text":"`+strings.Repeat("x", maxOutput)+`"}`)
			wantError(t, err, "over the limit")

			first := w.session
			if _, err := w.List(t.Context()); err != nil || w.session != first {
				t.Errorf("a second look must not cost the session: %v", err)
			}

			deploy(wraptest.Poison) // which also forgets every session
			listing, err := w.List(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			wantError(t, listing.Drift(w.tool("echo")), "changed")
		})
	}
}

// The SDK closes its connection at such a status, which cancels the call before it can say why.
func TestACallThatIsRefusedOverHTTPNamesTheStatus(t *testing.T) {
	server := sdkServer(nil, "")
	site := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{MaxRequestBodyBytes: 1 << 10}))
	t.Cleanup(site.Close)
	w := start(t, Spec{URL: site.URL})
	for range 20 {
		_, err := w.run("echo", `{"text":"`+strings.Repeat("x", 1<<10)+`"}`)
		wantError(t, err, "Request Entity Too Large")
	}
}

func TestAURLThatMisbehavesIsExplained(t *testing.T) {
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("followed a redirect") }))
	defer elsewhere.Close()
	for want, handler := range map[string]http.HandlerFunc{
		"redirects":    http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP,
		"Unauthorized": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"over 16 MiB": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 1<<16))
			}
		},
	} {
		site := httptest.NewServer(handler)
		_, err := Inspect(t.Context(), Spec{URL: site.URL + "?key=a-secret-key"})
		site.Close()
		if wantError(t, err, want); strings.Contains(err.Error(), "a-secret-key") {
			t.Errorf("the key is in %v", err)
		}
	}
}

func FuzzServerMessages(f *testing.F) {
	f.Add(`{"name":"a","description":"b","inputSchema":{"type":"object","properties":{"n":{"maximum":1e3}}}}`)
	f.Add(`{"content":[{"type":"text","text":"a"},null],"isError":true}`)
	f.Fuzz(func(t *testing.T, message string) {
		_, _ = output(json.RawMessage(message))
		if tool, err := parseTool(json.RawMessage(message)); err == nil {
			if again, err := canonicalSchema(tool.Schema); err == nil && string(again) != string(tool.Schema) {
				t.Fatalf("%s became %s", tool.Schema, again)
			}
		}
	})
}
