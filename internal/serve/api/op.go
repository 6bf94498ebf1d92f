// Package api is a peer's HTTP API and its Go client. An operation is defined
// once, as an Op, which gives the route, its OpenAPI schema and a typed call.
package api

import (
	"context"
	"net/http"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/witan/witan/internal/peer/owner"
)

// Op is an operation that takes an In and gives an Out.
//
// For a GET, In is a struct whose fields have path or query tags. For a POST,
// In is the JSON body, and its fields are required unless tagged omitempty.
type Op[In, Out any] struct{ route route }

// None is the In or the Out of an operation that has none.
type None struct{}

type route struct {
	method, path string
	id, summary  string
	role         role
	maxBody      int64
	internal     bool
}

// An option adjusts a route.
type option func(*route)

// cliOnly marks a route that serves the peer command alone, and may change in any release.
func cliOnly(r *route) { r.internal = true }

// largeBody raises a route's body limit to maxLargeBody.
func largeBody(r *route) { r.maxBody = maxLargeBody }

// A handler's caller decides whose token its route takes.
type handler[C caller, In, Out any] func(ctx context.Context, c C, in In) (Out, error)

// direct is the handler for an owner's operation that takes the request as it is.
func direct[In, Out any](do func(*owner.Owner, In) (Out, error)) handler[*owner.Owner, In, Out] {
	return func(_ context.Context, o *owner.Owner, in In) (Out, error) { return do(o, in) }
}

// noInput is the handler for an owner's operation that takes nothing.
func noInput[Out any](do func(*owner.Owner) (Out, error)) handler[*owner.Owner, None, Out] {
	return func(_ context.Context, o *owner.Owner, _ None) (Out, error) { return do(o) }
}

// mounts holds the routes that are no operations.
var mounts []func(*Server)

// get defines an operation that changes nothing, so that a client may repeat it.
func get[C caller, In, Out any](id, path, summary string, h handler[C, In, Out], options ...option) Op[In, Out] {
	r := newRoute(http.MethodGet, id, path, summary, roleOf[C](), options)
	operations = append(operations, definition{r.method + " " + r.path, func(s *Server, api huma.API) {
		huma.Register(api, s.operation(r), func(ctx context.Context, in *In) (*body[Out], error) {
			out, err := h(ctx, callerOf[C](ctx), *in)
			return &body[Out]{out}, s.refusal(r, err)
		})
	}})
	return Op[In, Out]{r}
}

// post defines an operation with a body. Its path has no parameters.
func post[C caller, In, Out any](id, path, summary string, h handler[C, In, Out], options ...option) Op[In, Out] {
	r := newRoute(http.MethodPost, id, path, summary, roleOf[C](), options)
	operations = append(operations, definition{r.method + " " + r.path, func(s *Server, api huma.API) {
		huma.Register(api, s.operation(r), func(ctx context.Context, in *body[In]) (*body[Out], error) {
			defer s.node.Changed()
			out, err := h(ctx, callerOf[C](ctx), in.Body)
			return &body[Out]{out}, s.refusal(r, err)
		})
	}})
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
	operations = append(operations, definition{register: func(s *Server, api huma.API) {
		op := s.operation(newRoute(http.MethodGet, id, path, summary, ownerRole, nil))
		op.Responses = map[string]*huma.Response{
			"200":     {Description: "OK", Content: map[string]*huma.MediaType{contentType: {}}},
			"default": {Description: "Error"},
		}
		api.OpenAPI().AddOperation(&op)
	}})
	mount("GET "+path, ownerRole, func(s *Server) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", contentType)
			h(s, w, r)
		})
	})
}

type body[T any] struct{ Body T }

func newRoute(method, id, path, summary string, who role, options []option) route {
	r := route{method: method, path: path, id: id, summary: summary, role: who, maxBody: maxBody}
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
	security := []map[string][]string{{string(r.role): {}}}
	if r.role == frontEndRole {
		security = append(security, map[string][]string{string(ownerRole): {}})
	}
	return huma.Operation{
		Extensions:      marks,
		OperationID:     r.id,
		Method:          r.method,
		Path:            r.path,
		Summary:         r.summary,
		Tags:            []string{group},
		Security:        security,
		MaxBodyBytes:    r.maxBody,
		BodyReadTimeout: bodyTimeout,
		Middlewares:     huma.Middlewares{s.require(r.role), s.traced(r.id)},
	}
}
