package api

import (
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
)

// A definition tells Huma of one operation. One without a pattern is only described, and served elsewhere.
type definition struct {
	pattern  string
	register func(*Server, huma.API)
}

var operations []definition

// mountOperations has each operation derive its schemas at its first request. Deriving
// them all takes longer than the rest of a start, and most processes use one or two.
func (s *Server) mountOperations() {
	for _, op := range operations {
		if op.pattern != "" {
			s.mux.Handle(op.pattern, s.handlerOf(op))
		}
	}
	document := s.handlerOf(operations...)
	for _, ending := range []string{".json", ".yaml", "-3.0.json", "-3.0.yaml"} {
		s.mux.Handle("GET "+documentPath+ending, document)
	}
}

const documentPath = "/openapi"

// handlerOf serves some operations and their OpenAPI document. It shares no schema
// with another handler, since Huma takes no registration while it answers.
func (s *Server) handlerOf(ops ...definition) http.Handler {
	build := sync.OnceValue(func() http.Handler {
		mux := http.NewServeMux()
		api := humago.New(mux, humaConfig())
		for _, op := range ops {
			op.register(s, api)
		}
		documentNulls(api.OpenAPI())
		return mux
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { build().ServeHTTP(w, r) })
}

func humaConfig() huma.Config {
	return huma.Config{
		OpenAPI: &huma.OpenAPI{
			OpenAPI: "3.1.0",
			Info:    &huma.Info{Title: "Witan", Version: "1", Extensions: map[string]any{"x-error-codes": codes()}},
			Components: &huma.Components{
				Schemas: huma.NewMapRegistry("#/components/schemas/", schemaName),
				SecuritySchemes: map[string]*huma.SecurityScheme{
					string(ownerRole):    {Type: "http", Scheme: "bearer", Description: "The token in the home's owner.token"},
					string(agentRole):    {Type: "http", Scheme: "bearer", Description: "A token from: peer agent add"},
					string(frontEndRole): {Type: "http", Scheme: "bearer", Description: "A token from: peer front-end add"},
				},
			},
		},
		OpenAPIPath:   documentPath,
		Formats:       map[string]huma.Format{"application/json": {Marshal: WriteJSON, Unmarshal: readJSON}},
		DefaultFormat: "application/json",
	}
}
