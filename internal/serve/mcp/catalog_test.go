package mcp

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/witan/witan/gate"
)

func TestAHandleFitsWhereverAValueDoes(t *testing.T) {
	catalog := Offer(gate.Agent{}, map[string]gate.Tool{"pay": {Schema: json.RawMessage(
		`{"type":"object","properties":{"cents":{"type":"integer"},"unit":{"type":"string","enum":["eur"]},"any":true}}`)}})
	var served jsonschema.Schema
	if err := json.Unmarshal(catalog.Tools[len(operations)].Schema, &served); err != nil {
		t.Fatal(err)
	}
	resolved, err := served.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		arguments map[string]any
		fits      bool
	}{
		{map[string]any{"cents": 5, "unit": "eur"}, true},
		{map[string]any{"cents": "witan:handle:1", "unit": "witan:handle:2"}, true},
		{map[string]any{"cents": "five"}, false},
		{map[string]any{"unit": "usd"}, false},
	} {
		if err := resolved.Validate(c.arguments); (err == nil) != c.fits {
			t.Errorf("%v: %v", c.arguments, err)
		}
	}
}

func TestEveryDescribedParameterIsUnderstood(t *testing.T) {
	samples := map[any]any{"string": "a", "integer": 1, "object": schema{}}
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

// FuzzWidenedSchemasStayServable checks that any object stays one, with the same parameters.
func FuzzWidenedSchemasStayServable(f *testing.F) {
	f.Add(`{"type":"object","properties":{"n":{"type":"integer"},"e":{"type":"string","enum":[]},"b":true}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var before, after map[string]any
		if err := json.Unmarshal(admitHandles(json.RawMessage(text)), &after); json.Unmarshal([]byte(text), &before) != nil || before == nil {
			return
		} else if err != nil || len(after) != len(before) {
			t.Fatalf("%s became %v: %v", text, after, err)
		}
		had, _ := before["properties"].(map[string]any)
		has, _ := after["properties"].(map[string]any)
		for name, property := range had {
			widened, _ := has[name].(map[string]any)
			if choices, _ := widened["anyOf"].([]any); !reflect.DeepEqual(has[name], property) && (len(choices) != 2 || !reflect.DeepEqual(choices[0], property)) {
				t.Fatalf("%v became %v", property, has[name])
			}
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
