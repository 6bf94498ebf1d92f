package mcp

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/toolname"
)

// Tool is a tool as a planner is told of it.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema" doc:"A JSON Schema for the arguments"`
}

// Catalog is all the tools of one agent.
type Catalog struct {
	Version string `json:"version" doc:"Changes whenever the tools do"`
	Tools   []Tool `json:"tools"`
}

// Offer returns an agent's tools. An open agent with no wrapped tools has no
// use for handles, so it is spared the six operations on them.
func Offer(agent gate.Agent, wrapped map[string]gate.Tool) Catalog {
	offered := operations
	if !agent.Mediated && len(wrapped) == 0 {
		offered = operations[:6]
	}
	var c Catalog
	for _, o := range offered {
		c.Tools = append(c.Tools, o.tool())
	}
	for _, name := range slices.Sorted(maps.Keys(wrapped)) {
		c.Tools = append(c.Tools, Tool{name, wrapped[name].Description, admitHandles(wrapped[name].Schema)})
	}
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(c.Tools) // a hash takes every write
	c.Version = hex.EncodeToString(hash.Sum(nil)[:8])
	return c
}

// ParseCall turns a planner's tool call into an operation. Its error is made
// from the call alone, and may be shown to the planner.
func ParseCall(name string, arguments json.RawMessage) (gate.Op, error) {
	if len(arguments) == 0 || string(arguments) == "null" {
		arguments = json.RawMessage("{}")
	}
	operation, own := toolname.Operation(name)
	if !own {
		return gate.Op{Op: gate.Call, Tool: name, Arguments: arguments}, nil
	}
	var op gate.Op
	decoder := json.NewDecoder(bytes.NewReader(respellIntegers(operation, arguments)))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&op); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%q cannot be a JSON %s", cmp.Or(wrong.Field, "arguments"), wrong.Value)
		}
		return op, fmt.Errorf("the arguments do not fit the schema of %s: %.200s", name, strings.TrimPrefix(err.Error(), "json: "))
	}
	op.Op = operation
	return op, nil
}

// mustJSON encodes our own values, leaving < and & readable for a model.
func mustJSON(v any) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(out.Bytes())
}
