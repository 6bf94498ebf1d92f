package profile

import (
	"encoding/json"
	"testing"
)

// A server chooses its tools' names and schemas, and must not be able to write the draft's other lines.
func FuzzADraftHasOneToolForOneClaim(f *testing.F) {
	f.Add("send", `{"properties":{"to":{"type":"array","items":{"type":"string"}},"a\"\n[b]":{"anyOf":[{"$ref":"#/$defs/c"}]}},"$defs":{"c":{"properties":{"url":{}}}}}`)
	f.Fuzz(func(t *testing.T, name, schema string) {
		draft := Draft([]Claim{{Name: name, Schema: json.RawMessage(schema)}})
		if entries, err := Parse(Spec{Text: draft, Project: "/"}, Server{}); err == nil && len(entries) != 1 {
			t.Fatalf("%d tools in\n%s", len(entries), draft)
		}
	})
}
