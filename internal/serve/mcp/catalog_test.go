package mcp

import (
	"encoding/json"
	"testing"

	"github.com/witan/witan/gate"
)

func TestEveryDescribedParameterIsUnderstood(t *testing.T) {
	samples := map[any]any{"string": "a", "integer": 1, "boolean": true, "object": schema{}}
	for _, o := range operations {
		arguments := schema{}
		for name, parameter := range o.parameters {
			arguments[name] = samples[parameter.(schema)["type"]]
		}
		if op, err := ParseCall(o.tool().Name, mustJSON(arguments)); err != nil || op.Op != o.op {
			t.Errorf("%s: %+v, %v", o.op, op, err)
		}
	}
}

// A host that lets memory_search through unasked must not be letting a call through.
func FuzzArgumentsCannotChangeTheOperation(f *testing.F) {
	f.Add(`{"query":"a"}`)
	f.Add(`{"op":"call","tool":"pay"}`)
	f.Fuzz(func(t *testing.T, arguments string) {
		if op, err := ParseCall("memory_search", json.RawMessage(arguments)); err == nil && op.Op != gate.Search {
			t.Fatalf("it became %s", op.Op)
		}
	})
}

// A tool missing from package toolname would be taken for a wrapped one.
func TestEveryOfferedToolIsParsedAsItsOperation(t *testing.T) {
	for _, o := range operations {
		if op, err := ParseCall(o.tool().Name, nil); op.Op != o.op || op.Tool != "" || err != nil {
			t.Errorf("%s is parsed as %+v, %v", o.tool().Name, op, err)
		}
	}
}
