package api

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/extern/trace"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/serve/mcp"
)

// Conversation places a planner's request.
type Conversation struct {
	Conversation string `json:"conversation" minLength:"1" doc:"Any id that you choose. Handles and unreviewed notes stay within it."`
	Namespace    string `json:"namespace,omitempty" doc:"Where it writes; by default the agent's first. Send the same one each time."`
	Subject      string `json:"subject,omitempty" doc:"Whom it is about, such as a customer. Send the same one each time."`
}

func (c Conversation) session() gate.Session {
	return gate.Session{ID: c.Conversation, Namespace: c.Namespace, Subject: c.Subject}
}

func (c Conversation) open(ctx context.Context, p planner) (*keeper.Conversation, error) {
	conversation, err := p.node.Conversation(p.agent, c.session())
	return conversation, p.placeError(ctx, err, c.Subject)
}

func (c Conversation) do(ctx context.Context, p planner, host mcp.HostIDs, op gate.Op) (gate.Reply, error) {
	conversation, err := c.open(ctx, p)
	if err != nil {
		return gate.Reply{}, err
	}
	if host != (mcp.HostIDs{}) {
		if conversation, err = conversation.Join(host.Session, host.Call); err != nil {
			return gate.Reply{}, opaque(ctx, err)
		}
	}
	p.node.AwaitNews(ctx)
	reply, err := conversation.Do(ctx, op)
	span := trace.Of(ctx)
	if span.Set("witan.reply", string(reply.Reply)); err == nil && reply.Reply != gate.ReplyFail { // or the names may be any text
		if span.Set("witan.operation", string(op.Op)); op.Op == gate.Call {
			span.Set("witan.tool", op.Tool)
		}
	}
	return reply, opaque(ctx, err)
}

// placeError is [opaque], but for the refusal of a namespace or subject. That says how to give a subject that is missing.
func (p planner) placeError(ctx context.Context, err error, subject string) error {
	if !errors.Is(err, gate.ErrInvalid) {
		return opaque(ctx, err)
	}
	if p.agent.RequireSubject && subject == "" {
		err = hint.With(err, "give one with --subject, as subject in the request, or in the "+mcp.SubjectHeader+" header")
	}
	return invalid(err)
}

// opaque keeps the gate's errors, whose text and kind are for the owner, from a planner.
func opaque(ctx context.Context, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Canceled
	}
	return errors.New("the operation failed")
}

// Begin starts a conversation ahead of its first operation.
var Begin = post("begin-conversation", "/v1/planner/begin", "Check a conversation's place and learn who you are; optional",
	func(ctx context.Context, p planner, in Conversation) (gate.Agent, error) {
		_, err := in.open(ctx, p)
		return p.agent, err
	})

// Step is one operation in a conversation.
type Step struct {
	Conversation
	gate.Op
}

// Do performs one of the planner's operations.
var Do = post("do", "/v1/planner/do",
	"Perform an operation: write, recall, search, propose, flag, forget, fill, crystallize, each, display, confirm or call",
	func(ctx context.Context, p planner, in Step) (gate.Reply, error) {
		return in.do(ctx, p, mcp.HostIDs{}, in.Op)
	})

// CatalogQuery can spare a caller the tools that it has already.
type CatalogQuery struct {
	Known string `query:"known" doc:"If this is still the version, the tools are left out"`
}

// PlannerTools lists an agent's tools, as MCP would.
var PlannerTools = get("planner-tools", "/v1/planner/tools", "The tools to give your model",
	func(ctx context.Context, p planner, in CatalogQuery) (mcp.Catalog, error) {
		tools, err := p.node.Tools(p.agent)
		catalog := mcp.Offer(p.agent, tools)
		if catalog.Version == in.Known {
			catalog.Tools = nil
		}
		return catalog, opaque(ctx, err)
	})

// ToolCall is a model's call of one of PlannerTools.
type ToolCall struct {
	Conversation
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Host      mcp.HostIDs     `json:"host,omitzero" doc:"Puts the call in its host's session, if that can be found, and not in the conversation"`
}

// CallTool performs a model's tool call.
var CallTool = post("planner-call", "/v1/planner/call", "Perform a tool call as your model made it",
	func(ctx context.Context, p planner, in ToolCall) (gate.Reply, error) {
		op, err := mcp.ParseCall(in.Name, in.Arguments)
		if err != nil {
			return gate.Reply{Reply: gate.ReplyFail, Error: err.Error()}, nil
		}
		return in.do(ctx, p, in.Host, op)
	})

// Planner is the mcp.Peer behind a client with an agent's token.
type Planner struct{ *Client }

// Tools implements mcp.Peer.
func (p Planner) Tools(ctx context.Context, known string) (mcp.Catalog, error) {
	return PlannerTools.Call(ctx, p.Client, CatalogQuery{known})
}

// Call implements mcp.Peer.
func (p Planner) Call(ctx context.Context, in mcp.Place, tool string, arguments json.RawMessage) (gate.Reply, error) {
	return CallTool.Call(ctx, p.Client, ToolCall{Conversation{in.ID, in.Namespace, in.Subject}, tool, arguments, in.Host})
}

// MCP over HTTP is a client of the routes above, like "peer mcp". Each token has
// its own handler, so that no agent can use another's session.
func init() {
	mount("/mcp", agentRole, func(s *Server) http.Handler {
		var handlers sync.Map
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
			token = strings.TrimSpace(token)
			handler, ok := handlers.Load(token)
			if !ok {
				handler, _ = handlers.LoadOrStore(token, mcp.NewHandler(s.draining, Planner{s.Client(token)}, callerOf[planner](r.Context()).agent))
			}
			handler.(http.Handler).ServeHTTP(w, r)
		})
	})
}
