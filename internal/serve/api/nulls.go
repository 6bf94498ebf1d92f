package api

import (
	"slices"

	"github.com/danielgtaylor/huma/v2"
)

// documentNulls makes the OpenAPI document say what the server does: in a
// request, an optional field that is null, or an optional query parameter that
// is empty, counts as left out.
func documentNulls(document *huma.OpenAPI) {
	seen := map[*huma.Schema]bool{}
	var visit func(*huma.Schema)
	visit = func(s *huma.Schema) {
		if s != nil && s.Ref != "" {
			s = document.Components.Schemas.SchemaFromRef(s.Ref)
		}
		if s == nil || seen[s] {
			return
		}
		seen[s] = true
		visit(s.Items)
		for name, field := range s.Properties {
			if visit(field); !slices.Contains(s.Required, name) {
				s.Properties[name] = orNull(field)
			}
		}
	}
	for _, path := range document.Paths {
		if path.Get != nil {
			for _, p := range path.Get.Parameters {
				p.AllowEmptyValue = p.In == "query" && !p.Required
			}
		}
		if path.Post != nil && path.Post.RequestBody != nil {
			for _, content := range path.Post.RequestBody.Content {
				visit(content.Schema)
			}
		}
	}
}

func orNull(s *huma.Schema) *huma.Schema {
	if s.Ref != "" {
		// Huma does not know the type null, and would let anything pass for it but for the enum.
		either := &huma.Schema{AnyOf: []*huma.Schema{s, {Type: "null", Enum: []any{nil}}}}
		either.PrecomputeMessages()
		return either
	}
	s.Nullable = s.Type != ""
	if s.Enum != nil {
		s.Enum = append(s.Enum, nil)
	}
	return s
}
