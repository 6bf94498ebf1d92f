// Package mcp offers the planner's operations and the wrapped tools to an
// agent over MCP. It decides nothing: every call goes to a Peer.
package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/version"
	"github.com/witan/witan/internal/toolname"
)

// Peer is one agent's way to the gate. Its errors are shown to the planner.
type Peer interface {
	// Tools returns the agent's catalog, with no tools if its version is known.
	Tools(ctx context.Context, known string) (Catalog, error)
	Call(ctx context.Context, in Place, tool string, arguments json.RawMessage) (gate.Reply, error)
}

// server serves one agent, in any number of conversations.
type server struct {
	*mcp.Server
	peer    Peer
	guarded bool
	// place says which conversation a call belongs to, and bounds its life.
	place func(context.Context, *mcp.CallToolRequest) (Place, context.Context, context.CancelFunc)

	mu      sync.Mutex
	catalog Catalog
}

func newServer(peer Peer, agent gate.Agent) *server {
	told := instructions
	if agent.Guarded {
		told = guardedInstructions
	}
	self := &mcp.Implementation{Name: "witan", Title: "Witan", Version: version.Release}
	s := &server{peer: peer, guarded: agent.Guarded, Server: mcp.NewServer(self, &mcp.ServerOptions{
		Instructions: told,
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
		// Agents are offered different tools, so no cache may serve one's list to another.
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})}
	s.AddReceivingMiddleware(s.keepFresh)
	return s
}

// ServeStdio serves one host until it closes stdin or ctx ends. Unless the owner named
// the conversation, in is only for the calls that cannot be joined to a session of the host.
func ServeStdio(ctx context.Context, peer Peer, agent gate.Agent, in gate.Session, named bool, stdin io.Reader, stdout io.Writer) error {
	s := newServer(peer, agent)
	s.place = func(call context.Context, request *mcp.CallToolRequest) (Place, context.Context, context.CancelFunc) {
		call, cancel := within(call, ctx)
		if named {
			return Place{Session: in}, call, cancel
		}
		return Place{in, hostIDs(request)}, call, cancel
	}
	if err := s.refresh(ctx); err != nil {
		return err
	}
	watching, stop := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { s.watch(watching) })
	defer watcher.Wait()
	defer stop()
	err := s.Run(ctx, &mcp.IOTransport{Reader: io.NopCloser(stdin), Writer: openWriter{stdout}, MaxLineLength: maxMessage})
	if err == nil || ctx.Err() != nil {
		return nil // a host ends its servers with a signal
	}
	return fmt.Errorf("the session with the host ended: %w; each message must be a line of JSON-RPC of at most %d MiB", err, maxMessage>>20)
}

type openWriter struct{ io.Writer }

func (openWriter) Close() error { return nil }

// within returns a context that also ends with outer.
func within(ctx, outer context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	if outer.Err() != nil {
		cancel()
	}
	stop := context.AfterFunc(outer, cancel)
	return ctx, func() { stop(); cancel() }
}

// keepFresh fetches the catalog whenever an old one would show.
func (s *server) keepFresh(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		call, isCall := request.(*mcp.CallToolRequest)
		if method == "tools/list" || isCall && call.Params != nil && !s.offers(call.Params.Name) {
			if err := s.refresh(ctx); err != nil {
				return nil, err
			}
		}
		return next(ctx, method, request)
	}
}

func (s *server) offers(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.catalog.Tools, func(t Tool) bool { return t.Name == name })
}

// watch keeps the catalog fresh until ctx ends. The SDK tells the host of a change.
func (s *server) watch(ctx context.Context) {
	for tick := time.Tick(watchEvery); ; {
		select {
		case <-tick:
			_ = s.refresh(ctx) // the next call reports a lasting failure
		case <-ctx.Done():
			return
		}
	}
}

func (s *server) refresh(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	catalog, err := s.peer.Tools(ctx, s.catalog.Version)
	if err != nil || catalog.Version == s.catalog.Version {
		return err
	}
	for _, tool := range catalog.Tools {
		if err := s.add(tool); err != nil {
			return err
		}
	}
	for _, old := range s.catalog.Tools {
		if !slices.ContainsFunc(catalog.Tools, func(t Tool) bool { return t.Name == old.Name }) {
			s.RemoveTools(old.Name)
		}
	}
	s.catalog = catalog
	return nil
}

func (s *server) add(tool Tool) (err error) {
	defer func() {
		if recover() != nil { // how AddTool reports a bad schema
			err = fmt.Errorf("the schema of %s cannot be served", tool.Name)
		}
	}()
	served := &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Schema, Annotations: annotations(tool.Name)}
	if !s.relays(tool.Name) {
		served.OutputSchema = replySchema
	}
	s.AddTool(served, s.call)
	return nil
}

// relays reports whether the agent gets a tool's own answer, and not a reply.
func (s *server) relays(tool string) bool {
	_, own := toolname.Operation(tool)
	return s.guarded && !own
}

// annotations let a host skip asking its user about calls that stay in memory.
func annotations(name string) *mcp.ToolAnnotations {
	op, own := toolname.Operation(name)
	if !own || op == gate.Call {
		return nil
	}
	return &mcp.ToolAnnotations{
		ReadOnlyHint:    op == gate.Search || op == gate.Recall,
		DestructiveHint: new(op == gate.Forget),
		OpenWorldHint:   new(false),
	}
}

func (s *server) call(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	in, ctx, cancel := s.place(ctx, request)
	defer cancel()
	reply, err := s.peer.Call(ctx, in, request.Params.Name, arguments(request))
	if err != nil {
		reply = gate.Reply{Reply: gate.ReplyFail, Error: err.Error()}
		if next := hint.Of(err); next != "" {
			reply.Error += "; " + next
		}
	}
	if s.relays(request.Params.Name) {
		return asServed(reply), nil
	}
	encoded := mustJSON(reply)
	return &mcp.CallToolResult{
		StructuredContent: encoded,
		Content:           []mcp.Content{&mcp.TextContent{Text: string(encoded)}}, // for hosts that read only text
		IsError:           reply.Reply == gate.ReplyFail,
	}, nil
}
