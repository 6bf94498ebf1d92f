package compat

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"

	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/serve/api"
)

// serve returns the owner's client of a peer in memory.
func serve(t *testing.T) *api.Client {
	n := must(node.Open(must(home.InMemory(nil)), node.Options{}))
	handler := api.NewServer(n, api.Options{})
	handler.Ready()
	server := httptest.NewServer(handler)
	t.Cleanup(func() { server.Close(); n.Close() })
	return &api.Client{URL: server.URL, Token: n.Home.OwnerToken}
}

type openAPI struct {
	Info struct {
		Codes []string `json:"x-error-codes"`
	}
	Paths map[string]map[string]struct {
		OperationID string
		Internal    bool `json:"x-internal"`
		Security    []map[string]any
		Parameters  []struct {
			Name, In string
			Required bool
			Schema   *schema
		}
		RequestBody body
		Responses   map[string]body
	}
	Components struct{ Schemas map[string]*schema }
}

type body struct {
	Content map[string]struct{ Schema *schema }
}

func TestHTTP(t *testing.T) {
	f, owner := facts{}, serve(t)
	get := func(path string) []byte {
		reply := must(owner.Open(t.Context(), http.MethodGet, path, nil))
		defer reply.Close()
		f.add("GET %s", path)
		return must(io.ReadAll(reply))
	}
	for _, path := range []string{"/healthz", "/readyz", "/openapi.yaml", "/openapi-3.0.json"} {
		get(path)
	}
	for _, metric := range regexp.MustCompile(`# TYPE (witan_.*)`).FindAllSubmatch(get("/metrics"), -1) {
		f.add("GET /metrics %s", metric[1])
	}
	var document openAPI
	must(0, json.Unmarshal(get("/openapi.json"), &document))
	for _, code := range document.Info.Codes {
		f.add("error %s", code)
	}
	w := schemaWalk{f, document.Components.Schemas, nil}
	w.output("error ", w.named["Error"], false)
	for path, methods := range document.Paths {
		for method, op := range methods {
			if op.Internal {
				continue
			}
			route := f.add("%s %s", strings.ToUpper(method), path)
			f.add("%s named %s", route, op.OperationID)
			for role := range op.Security[0] {
				f.add("%s for the %s", route, role)
			}
			for _, p := range op.Parameters {
				w.input(route, route+" "+p.In+" "+p.Name, p.Schema, p.Required)
			}
			for _, content := range op.RequestBody.Content {
				w.input(route, route+" body ", content.Schema, true)
			}
			for mediaType, content := range op.Responses["200"].Content {
				if content.Schema == nil {
					f.add("%s reply %s", route, mediaType)
				} else {
					w.output(route+" reply ", content.Schema, false)
				}
			}
		}
	}
	f.check(t, "http.txt")
}

type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func TestMCP(t *testing.T) {
	w, owner := schemaWalk{facts: facts{}}, serve(t)
	for _, kind := range []string{"open", "mediated"} {
		agent := must(api.AddAgent.Call(t.Context(), owner, api.NewAgent{Name: kind, Mediated: kind == "mediated"}))
		transport := &mcp.StreamableClientTransport{Endpoint: owner.URL + "/mcp", HTTPClient: &http.Client{Transport: bearer(agent.Token)}}
		session := must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil))
		defer session.Close()
		for tool, err := range session.Tools(t.Context(), nil) {
			var schemas struct{ InputSchema, OutputSchema *schema }
			must(0, json.Unmarshal(must(json.Marshal(must(tool, err))), &schemas))
			w.facts.add("%s for %s agents", tool.Name, kind)
			w.input("", tool.Name+" arguments ", schemas.InputSchema, false)
			w.output(tool.Name+" reply ", schemas.OutputSchema, false)
		}
	}
	w.facts.check(t, "mcp.txt")
}
