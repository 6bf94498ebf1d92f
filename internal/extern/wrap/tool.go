package wrap

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/text/jsonshape"
)

// Tool is a wrapped server's tool. A planner learns its name, description and
// schema. Titles, output schemas and the server's instructions are dropped.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
	// Pin is the SHA-256 of the three, with the schema's keys in order.
	Pin   string `json:"pin"`
	Hints Hints  `json:"hints,omitzero"`
}

// Hints are what a server claims of a tool, with nil where it is silent. They
// are advice for the owner: they are not pinned, and no planner sees them.
type Hints struct {
	ReadOnly    *bool `json:"read_only,omitzero"`
	Destructive *bool `json:"destructive,omitzero"`
	OpenWorld   *bool `json:"open_world,omitzero"`
}

// parseHints passes over malformed annotations, which are no reason to lose a tool.
func parseHints(annotations any) Hints {
	members, _ := annotations.(map[string]any)
	hint := func(name string) *bool {
		if claim, ok := members[name].(bool); ok {
			return &claim
		}
		return nil
	}
	return Hints{hint("readOnlyHint"), hint("destructiveHint"), hint("openWorldHint")}
}

// Refusal is a tool that cannot be wrapped.
type Refusal struct {
	Name string `json:"name"`
	Why  string `json:"why"`
}

// Listing is what a server offers.
type Listing struct {
	Tools   []Tool    `json:"tools"`
	Refused []Refusal `json:"refused"`
}

// add sorts one entry of a tools/list result into Tools or Refused.
func (l *Listing) add(entry json.RawMessage) {
	tool, err := parseTool(entry)
	same := func(t Tool) bool { return t.Name == tool.Name }
	if slices.ContainsFunc(l.Tools, same) || slices.ContainsFunc(l.Refused, func(r Refusal) bool { return r.Name == tool.Name }) {
		l.Tools = slices.DeleteFunc(l.Tools, same)
		err = errors.New("the server lists this name twice")
	}
	if err != nil {
		l.Refused = append(l.Refused, Refusal{clip(tool.Name, maxToolName), clip(err.Error(), 300)})
		return
	}
	l.Tools = append(l.Tools, tool)
}

// Drift says how the live tool differs from the pinned one, or returns nil.
func (l Listing) Drift(pinned Tool) error {
	for _, live := range l.Tools {
		switch {
		case live.Name != pinned.Name:
		case live.Pin == pinned.Pin:
			return nil
		case live.Description != pinned.Description:
			return fmt.Errorf("the description of %s changed since it was confirmed", pinned.Name)
		default:
			return fmt.Errorf("the schema of %s changed since it was confirmed", pinned.Name)
		}
	}
	for _, refused := range l.Refused {
		if refused.Name == pinned.Name {
			return fmt.Errorf("%s changed since it was confirmed: %s", pinned.Name, refused.Why)
		}
	}
	return fmt.Errorf("the server no longer offers %s", pinned.Name)
}

var toolName = lazy.Regexp(`^[ -~]+$`)

func parseTool(entry json.RawMessage) (Tool, error) {
	var wire struct {
		Name, Description      string
		InputSchema            json.RawMessage
		Annotations, Execution any
	}
	err := json.Unmarshal(entry, &wire)
	execution, _ := wire.Execution.(map[string]any)
	tool := Tool{Name: wire.Name, Description: wire.Description, Hints: parseHints(wire.Annotations)}
	switch {
	case err != nil:
		return tool, fmt.Errorf("it is malformed: %w", err)
	case len(tool.Name) > maxToolName || !toolName.MatchString(tool.Name):
		return tool, fmt.Errorf("its name is not 1 to %d printable ASCII characters", maxToolName)
	case execution["taskSupport"] == "required":
		return tool, errors.New("it runs only as an MCP task, which the peer cannot start")
	case len(tool.Description) > maxDescription:
		return tool, fmt.Errorf("its description is over %d KiB", maxDescription>>10)
	}
	if tool.Schema, err = canonicalSchema(wire.InputSchema); err != nil {
		return tool, fmt.Errorf("its input schema is bad: %w", err)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%d\n%s%s", tool.Name, len(tool.Description), tool.Description, tool.Schema))
	tool.Pin = hex.EncodeToString(sum[:])
	return tool, nil
}

// canonicalSchema gives a schema one spelling, so that what the owner reads is
// what is served (no repeated key), and reordered keys are no change.
func canonicalSchema(raw json.RawMessage) (json.RawMessage, error) {
	if len(raw) > maxSchema {
		return nil, fmt.Errorf("it is over %d KiB", maxSchema>>10)
	}
	if err := (jsonshape.Limits{Depth: maxSchemaDepth}).Check(raw); err != nil {
		return nil, err
	}
	var tree map[string]any
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	if decoder.Decode(&tree) != nil || tree["type"] != "object" {
		return nil, errors.New(`it must be an object with "type": "object"`)
	}
	schema, err := marshal(tree)
	if err != nil {
		return nil, err
	}
	return schema, servable(schema)
}

// marshal leaves < and & as the server wrote them.
func marshal(v any) (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return bytes.TrimSpace(out.Bytes()), err
}

// servable tries the schema on a scratch server, since AddTool reports a bad
// one by panicking.
func servable(schema json.RawMessage) (err error) {
	defer recoverAs(&err)
	mcp.NewServer(implementation, nil).AddTool(&mcp.Tool{Name: "tool", InputSchema: schema}, nil)
	return json.Unmarshal(schema, new(jsonschema.Schema))
}

func recoverAs(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
}

func clip(s string, size int) string {
	if len(s) <= size {
		return s
	}
	return string(bytes.ToValidUTF8([]byte(s[:size]), nil)) + "…"
}
