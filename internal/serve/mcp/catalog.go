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
	"github.com/witan/witan/internal/gate/keeper"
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
	Version   string   `json:"version" doc:"Changes whenever the tools do"`
	Tools     []Tool   `json:"tools"`
	Functions []string `json:"functions,omitempty" doc:"The declared functions that the agent may run in its own process"`
}

// Offer returns an agent's catalog, given the tools that it may call. A guarded agent has no
// use for handles, nor has an open one with no wrapped tools, so they are spared the six operations on them.
func Offer(agent gate.Agent, tools map[string]keeper.Tool) Catalog {
	var (
		c       Catalog
		wrapped []Tool
	)
	for _, name := range slices.Sorted(maps.Keys(tools)) {
		switch tool := tools[name]; {
		case tool.IsDeclared():
			c.Functions = append(c.Functions, name)
		case agent.Guarded && len(tool.Schema) > 0:
			wrapped = append(wrapped, Tool{name, tool.Description, tool.Schema})
		default:
			wrapped = append(wrapped, Tool{name, tool.Description, admitHandles(tool.Schema)})
		}
	}
	offered := operations
	if agent.Guarded || !agent.Mediated && len(wrapped) == 0 {
		offered = operations[:6]
	}
	for _, o := range offered {
		c.Tools = append(c.Tools, o.tool())
	}
	c.Tools = append(c.Tools, wrapped...)
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(c) // a hash takes every write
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
	op.Op, op.Short = operation, true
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
