package mcp

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

func resolve(text json.RawMessage) (*jsonschema.Resolved, error) {
	var s jsonschema.Schema
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, err
	}
	return s.Resolve(nil)
}

// withParameter is a tool's schema whose parameter p is as given.
func withParameter(p string) json.RawMessage {
	return fmt.Appendf(nil, `{"type":"object","properties":{"p":%s},"$defs":{
		"Unit":{"type":"string","enum":["eur","gbp"]}, "a/b c":{"type":"object"},
		"Node":{"type":"object","properties":{"n":{"type":"integer"},"next":{"$ref":"#/$defs/Node"}}}}}`, p)
}

func TestAHandleFitsWhereverAValueDoes(t *testing.T) {
	// In each, H is where a handle goes, and the good and the bad value in turn.
	for _, c := range []struct{ parameter, value, good, bad string }{
		{`{"type":"integer"}`, `H`, `5`, `"five"`},
		{`{"enum":["eur","gbp"]}`, `H`, `"eur"`, `"usd"`},
		{`{"type":"string","maxLength":3}`, `H`, `"eur"`, `"euro"`},
		{`{"type":"string","minLength":20}`, `H`, `"twenty letters or more"`, `"few"`},
		{`{"type":["integer","null"]}`, `H`, `null`, `"five"`},
		{`{"anyOf":[{"type":"integer"},{"type":"null"}],"default":null}`, `H`, `5`, `"five"`},
		{`{"type":"integer","anyOf":[{"minimum":5},{"maximum":0}]}`, `H`, `5`, `3`},
		{`{"oneOf":[{"const":"a"},{"const":"b"}]}`, `H`, `"a"`, `"c"`},
		{`{"allOf":[{"$ref":"#/$defs/Unit"}]}`, `H`, `"eur"`, `"usd"`},
		{`{"$ref":"#/$defs/Unit"}`, `H`, `"eur"`, `"usd"`},
		{`{"anyOf":[{"$ref":"#/$defs/Unit"},{"type":"null"}]}`, `H`, `"eur"`, `"usd"`},
		{`{"type":"array","items":{"$ref":"#/$defs/Unit"}}`, `["eur",H]`, `"gbp"`, `"usd"`},
		{`{"type":"array","prefixItems":[{"type":"boolean"}]}`, `[H]`, `true`, `1`},
		{`{"type":"object","additionalProperties":{"type":"number"}}`, `{"a":H}`, `1.5`, `true`},
		{`{"anyOf":[{"$ref":"#/$defs/Node"},{"type":"null"}]}`, `{"next":{"n":H}}`, `1`, `"one"`},
		{`{"oneOf":[{"properties":{"is":{"const":"a"},"n":{"type":"integer"}}},{"properties":{"is":{"const":"b"}}}]}`, `{"is":"a","n":H}`, `1`, `"one"`},
		{`{"properties":{"a":{"oneOf":[{"type":"integer"},{"type":"null"}]},"b":{"$ref":"#/properties/p/properties/a/oneOf/0"}}}`, `{"b":H}`, `1`, `null`},
	} {
		served, err := resolve(admitHandles(withParameter(c.parameter)))
		if err != nil {
			t.Fatalf("%s: %v", c.parameter, err)
		}
		for filling, fits := range map[string]bool{`"witan:handle:7"`: true, c.good: true, c.bad: false} {
			var value any
			if err := json.Unmarshal([]byte(strings.Replace(c.value, "H", filling, 1)), &value); err != nil {
				t.Fatal(err)
			}
			if err := served.Validate(schema{"p": value}); (err == nil) != fits {
				t.Errorf("%s with %s: %v", c.parameter, filling, err)
			}
		}
	}
}

func TestAParameterKeepsItsWords(t *testing.T) {
	const handle = `{"pattern":"^witan:handle:[0-9]+$","type":"string"}`
	for parameter, want := range map[string]string{
		`{"type":"integer","maximum":9007199254740993,"title":"N","description":"a<b","default":1}`: `{"anyOf":[{"maximum":9007199254740993,"type":"integer"},` + handle + `],"default":1,"description":"a<b","title":"N"}`,
		`{"anyOf":[{"type":"integer"},{"type":"null"}],"title":"N"}`:                                `{"anyOf":[{"type":"integer"},{"type":"null"},` + handle + `],"title":"N"}`,
	} {
		if got := admitHandles(withParameter(parameter)); !strings.Contains(string(got), `"p":`+want) {
			t.Errorf("%s became %s", parameter, got)
		}
	}
}

func TestWhatNeedsNoHandleIsLeftAlone(t *testing.T) {
	for _, parameter := range []string{
		`true`, `{}`, `{"maxLength":255,"minLength":1,"type":"string"}`, `{"anyOf":[{"type":"string"},{"type":"null"}]}`,
		`{"items":{"type":"string"},"type":"array"}`, `{"$ref":"#/$defs/Node"}`, `{"$ref":"#/$defs/a~1b%20c"}`, `{"const":"a"}`,
		`{"type":"integer","x-mcp-header":"N"}`, `{"not":{"properties":{"n":{"type":"integer"}}},"type":"object"}`,
		`{"$ref":"#/properties/p"}`,
	} {
		if got := admitHandles(withParameter(parameter)); !strings.Contains(string(got), `"p":`+parameter) {
			t.Errorf("%s became %s", parameter, got)
		}
	}
}

// Each definition names the next twice, so following every reference would take 2^100 steps.
func TestReferencesAreFollowedOnce(t *testing.T) {
	defs := schema{"d100": schema{"type": "integer"}}
	for i := range 100 {
		next := schema{"$ref": fmt.Sprint("#/$defs/d", i+1)}
		defs[fmt.Sprint("d", i)] = schema{"allOf": []any{next, next}}
	}
	got := admitHandles(mustJSON(schema{"$defs": defs, "properties": schema{"p": schema{"$ref": "#/$defs/d0"}}}))
	if n := strings.Count(string(got), "witan:handle"); n != 1 {
		t.Errorf("a handle is admitted in %d places", n)
	}
}

// FuzzWidenedSchemasStayServable checks that a schema's references still lead somewhere, and that it keeps its parameters.
func FuzzWidenedSchemasStayServable(f *testing.F) {
	f.Add(`{"type":"object","properties":{"n":{"type":"integer"},"e":{"type":"string","enum":[]},"b":true}}`)
	f.Add(string(withParameter(`{"oneOf":[{"$ref":"#/$defs/Unit"},{"items":{"$ref":"#/properties/p/oneOf/0"}}]}`)))
	f.Fuzz(func(t *testing.T, text string) {
		widened := admitHandles(json.RawMessage(text))
		before, err := resolve(json.RawMessage(text))
		if err != nil {
			return
		}
		if after, err := resolve(widened); err != nil || len(after.Schema().Properties) != len(before.Schema().Properties) {
			t.Fatalf("%s became %s: %v", text, widened, err)
		}
	})
}
