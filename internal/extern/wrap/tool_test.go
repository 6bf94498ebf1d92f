package wrap

import (
	"encoding/json"
	"testing"
)

func TestHintsAreKeptOutOfThePin(t *testing.T) {
	plain, _ := parseTool(json.RawMessage(`{"name":"a","inputSchema":{"type":"object"}}`))
	for annotations, want := range map[string]string{
		`{"readOnlyHint":true,"openWorldHint":false}`:   `{"read_only":true,"open_world":false}`,
		`{"readOnlyHint":"yes","destructiveHint":true}`: `{"destructive":true}`,
		`5`: `{}`,
	} {
		tool, err := parseTool(json.RawMessage(`{"name":"a","inputSchema":{"type":"object"},"annotations":` + annotations + `}`))
		if got, _ := json.Marshal(tool.Hints); err != nil || string(got) != want || tool.Pin != plain.Pin {
			t.Errorf("%s: got %s, pin %s, %v", annotations, got, tool.Pin, err)
		}
	}
}
