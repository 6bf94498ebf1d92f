// Package api is a peer's HTTP API and its Go client. An operation is defined
// once, as an Op, which gives the route, its OpenAPI schema and a typed call.
package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/witan/witan/internal/peer/node"
)

// Op is an operation that takes an In and gives an Out.
//
// For a GET, In is a struct whose fields have path or query tags. For a POST,
// In is the JSON body, and its fields are required unless tagged omitempty.
type Op[In, Out any] struct{ route route }

// None is the In or the Out of an operation that has none.
type None struct{}

// role is whose credential a route takes. No route takes both.
type role string

const (
	owner role = "owner"
	agent role = "agent"
)

type route struct {
	method, path string
	id, summary  string
	role         role
	maxBody      int64
	internal     bool
}

// An option adjusts a route.
type option func(*route)

// forAgents makes a route take an agent's token, and refuse the owner's.
func forAgents(r *route) { r.role = agent }

// cliOnly marks a route that serves the peer command alone, and may change in any release.
func cliOnly(r *route) { r.internal = true }

// largeBody raises a route's body limit to maxLargeBody.
func largeBody(r *route) { r.maxBody = maxLargeBody }

type handler[In, Out any] func(ctx context.Context, n *node.Node, in In) (Out, error)

// mounts holds what each route's definition asks of a new Server.
var mounts []func(*Server)

// get defines an operation that changes nothing, so that a client may repeat it.
func get[In, Out any](id, path, summary string, h handler[In, Out], options ...option) Op[In, Out] {
	r := newRoute(http.MethodGet, id, path, summary, options)
	mounts = append(mounts, func(s *Server) {
		huma.Register(s.api, s.operation(r), func(ctx context.Context, in *In) (*body[Out], error) {
			out, err := h(ctx, s.node, *in)
			return &body[Out]{out}, s.refusal(r, err)
		})
	})
	return Op[In, Out]{r}
}

// post defines an operation with a body. Its path has no parameters.
func post[In, Out any](id, path, summary string, h handler[In, Out], options ...option) Op[In, Out] {
	r := newRoute(http.MethodPost, id, path, summary, options)
	mounts = append(mounts, func(s *Server) {
		huma.Register(s.api, s.operation(r), func(ctx context.Context, in *body[In]) (*body[Out], error) {
			defer s.node.Changed()
			out, err := h(ctx, s.node, in.Body)
			return &body[Out]{out}, s.refusal(r, err)
		})
	})
	return Op[In, Out]{r}
}

// mount adds a route that is not JSON in and out, such as a stream or a page.
// The pattern is an http.ServeMux's. With no role it takes no credential.
func mount(pattern string, who role, h func(*Server) http.Handler) {
	mounts = append(mounts, func(s *Server) {
		next := h(s)
		s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if r, ok := s.admit(w, r, who); ok {
				next.ServeHTTP(w, r)
			}
		})
	})
}

// stream mounts an owner's GET whose reply is not JSON, and describes it in
// the OpenAPI document.
func stream(id, path, summary, contentType string, h func(*Server, http.ResponseWriter, *http.Request)) {
	mount("GET "+path, owner, func(s *Server) http.Handler {
		op := s.operation(newRoute(http.MethodGet, id, path, summary, nil))
		op.Responses = map[string]*huma.Response{
			"200":     {Description: "OK", Content: map[string]*huma.MediaType{contentType: {}}},
			"default": {Description: "Error"},
		}
		s.api.OpenAPI().AddOperation(&op)
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", contentType)
			h(s, w, r)
		})
	})
}

type body[T any] struct{ Body T }

func newRoute(method, id, path, summary string, options []option) route {
	r := route{method: method, path: path, id: id, summary: summary, role: owner, maxBody: maxBody}
	for _, apply := range options {
		apply(&r)
	}
	return r
}

func (s *Server) operation(r route) huma.Operation {
	group, _, _ := strings.Cut(strings.TrimPrefix(r.path, "/v1/"), "/")
	var marks map[string]any
	if r.internal {
		marks = map[string]any{"x-internal": true}
	}
	return huma.Operation{
		Extensions:      marks,
		OperationID:     r.id,
		Method:          r.method,
		Path:            r.path,
		Summary:         r.summary,
		Tags:            []string{group},
		Security:        []map[string][]string{{string(r.role): {}}},
		MaxBodyBytes:    r.maxBody,
		BodyReadTimeout: bodyTimeout,
		Middlewares:     huma.Middlewares{s.require(r.role)},
	}
}
