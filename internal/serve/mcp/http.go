package mcp

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/gate"
)

// Headers that place an HTTP request. Without the first, a conversation is one session of the host, or else of MCP.
const (
	ConversationHeader = "Witan-Conversation"
	SubjectHeader      = "Witan-Subject"
	NamespaceHeader    = "Witan-Namespace"

	// requestHeader is ours: it leads a call back to the request that carries it.
	requestHeader = "Witan-Request"
)

// Handler serves one agent over streamable HTTP. Its caller authenticates each
// request and checks its host and origin. No session is shared between Handlers.
type Handler struct {
	server              *server
	sessions            *sessions
	life                context.Context
	stateful, stateless http.Handler
	requests            sync.Map // requestHeader → the request's context
}

// NewHandler returns a Handler whose streams end with life.
func NewHandler(life context.Context, peer Peer, agent gate.Agent) *Handler {
	h := &Handler{server: newServer(peer, agent), life: life}
	h.server.place, h.sessions = h.place, newSessions(h.server.Server)
	server := func(*http.Request) *mcp.Server { return h.server.Server }
	options := mcp.StreamableHTTPOptions{SessionTimeout: sessionIdle, MaxRequestBodyBytes: maxMessage, DisableLocalhostProtection: true}
	h.stateful = mcp.NewStreamableHTTPHandler(server, new(options))
	options.Stateless = true
	h.stateless = mcp.NewStreamableHTTPHandler(server, &options)
	return h
}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ctx := r.Context()
	if r.Method == http.MethodGet || r.Header.Get("Mcp-Method") == "subscriptions/listen" {
		var cancel context.CancelFunc
		ctx, cancel = within(ctx, h.life)
		defer cancel()
		go h.server.watch(ctx)
	}
	r = r.Clone(ctx)
	id := rand.Text()
	r.Header.Set(requestHeader, id)
	h.requests.Store(id, ctx)
	defer h.requests.Delete(id)

	switch {
	// From this version on MCP has no sessions. A client that names no
	// conversation is told to fall back to a version that has them.
	case r.Header.Get("Mcp-Protocol-Version") >= "2026-07-28" && r.Header.Get(ConversationHeader) != "":
		h.stateless.ServeHTTP(w, r)
	case r.Header.Get("Mcp-Session-Id") == "" && !h.sessions.makeRoom():
		http.Error(w, "this agent has too many open sessions; close those that are done", http.StatusTooManyRequests)
	default:
		h.stateful.ServeHTTP(w, r)
	}
}

// place also ends a call with its request. The SDK would let it go on, and a
// tool could then run after its host had given up.
func (h *Handler) place(ctx context.Context, call *mcp.CallToolRequest) (Place, context.Context, context.CancelFunc) {
	header := call.Extra.Header
	in := Place{Session: gate.Session{ID: header.Get(ConversationHeader), Subject: header.Get(SubjectHeader), Namespace: header.Get(NamespaceHeader)}}
	if in.ID == "" {
		in.ID, in.Host = "mcp-"+call.Session.ID(), hostIDs(call)
	}
	request, open := h.requests.Load(header.Get(requestHeader))
	if !open {
		ctx, cancel := context.WithCancel(ctx)
		cancel()
		return in, ctx, cancel
	}
	ctx, cancel := within(ctx, request.(context.Context))
	return in, ctx, cancel
}
