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

func TestAToolThatRunsOnlyAsATaskIsLeftOutWithItsReason(t *testing.T) {
	var l Listing
	for _, support := range []string{"required", "optional", "forbidden"} {
		l.add(json.RawMessage(`{"name":"` + support + `","inputSchema":{"type":"object"},"execution":{"taskSupport":"` + support + `"}}`))
	}
	tools, refused, err := Rules{}.Apply(l)
	if err != nil || len(tools) != 2 || len(refused) != 1 || refused[0].Name != "required" {
		t.Fatalf("got %v, %v, %v", tools, refused, err)
	}
	_, _, err = Rules{High: []string{"required"}}.Apply(l)
	wantError(t, err, "only as an MCP task")
}
