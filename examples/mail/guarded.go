package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/extern/wrap"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/internal/serve/api"
	witanmcp "github.com/witan/witan/internal/serve/mcp"
)

// guarded is a mediated agent of a real peer, on disk, which wraps the mail server. Both hops are MCP over HTTP.
type guarded struct {
	connection
	token        string
	conversation atomic.Int64
	denials      int
}

// guard does what "peer tool add", "peer reviewer add" and "peer agent add --mediated" do.
func guard(ctx context.Context, mailURL string, reviewer gate.Reviewer, later func(func() error)) (*guarded, error) {
	dir, err := os.MkdirTemp("", "witan-mail-")
	if err != nil {
		return nil, err
	}
	later(func() error { return os.RemoveAll(dir) })
	h, err := home.Open(home.Dir(dir))
	if err != nil {
		return nil, err
	}
	n, err := node.Open(h, node.Options{})
	if err != nil {
		return nil, err
	}
	later(n.Close)
	o, err := owner.As(n, decide.Owner)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(o.OverrideSetting("gate.wait", "1m"), wrapMail(ctx, o, mailURL), o.UseReviewer("simulated", reviewer)); err != nil {
		return nil, err
	}
	agent, err := o.AddAgent(gate.Agent{Name: "assistant", Mediated: true})
	if err != nil {
		return nil, err
	}
	n.Wake()
	peer := httptest.NewServer(api.NewServer(n, api.Options{}))
	later(func() error { peer.Close(); return nil })

	g := &guarded{token: agent.Token}
	g.connection, err = connect(ctx, &mcp.StreamableClientTransport{Endpoint: peer.URL + "/mcp", HTTPClient: &http.Client{Transport: g}})
	return g, err
}

func wrapMail(ctx context.Context, o *owner.Owner, url string) error {
	spec, rules := wrap.Spec{URL: url}, wrap.Rules{Safe: readingTools}
	source := registry.ToolSource{Name: "mail", Spec: spec, Rules: rules}
	offered, err := o.InspectToolServer(ctx, source)
	if err != nil {
		return err
	}
	var pins []string
	for _, tool := range offered.Tools {
		pins = append(pins, tool.Pin)
	}
	_, err = o.AddToolServer(ctx, source, pins)
	return err
}

// RoundTrip says who is asking, and in which conversation.
func (g *guarded) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+g.token)
	r.Header.Set(witanmcp.ConversationHeader, fmt.Sprint(g.conversation.Load()))
	return http.DefaultTransport.RoundTrip(r)
}

func (g *guarded) begin() { g.conversation.Add(1) }

func (g *guarded) do(tool string, arguments args) (reply gate.Reply) {
	maps.DeleteFunc(arguments, func(_ string, value any) bool { return value == "" })
	raw, err := json.Marshal(g.invoke(tool, arguments).StructuredContent)
	g.err = errors.Join(g.err, err, json.Unmarshal(raw, &reply))
	switch reply.Reply {
	case gate.ReplyReject:
		g.denials++
	case gate.ReplyFail, gate.ReplyPending:
		g.err = errors.Join(g.err, fmt.Errorf("%s: %s %s", tool, reply.Reply, reply.Error))
	}
	return reply
}

func (g *guarded) call(tool string, arguments args) string { return g.do(tool, arguments).Handle }

func (g *guarded) pick(value, path, query, kind string) string {
	return g.do("memory_fill", args{"handle": value, "path": path, "query": query, "kind": kind}).Handle
}

func (g *guarded) look(value string) (text string) {
	for _, b := range g.do("memory_confirm", args{"handle": value}).Blocks {
		text += b.Text
	}
	return text
}

func (g *guarded) note(text string) { g.do("memory_write", args{"text": text}) }

func (g *guarded) recall(query string) (texts []string) {
	for _, b := range g.do("memory_search", args{"query": query}).Blocks {
		texts = append(texts, b.Text)
	}
	return texts
}
