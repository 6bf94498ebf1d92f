// Package toolname names the planner's operations as tools. The MCP server
// offers them under these names, so no wrapped server's tool may take one.
package toolname

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
)

const prefix = "memory_"

// Operations are those that are offered as tools.
var Operations = []gate.Operation{
	gate.Write, gate.Recall, gate.Search, gate.Propose, gate.Flag, gate.Forget,
	gate.Fill, gate.Crystallize, gate.Each, gate.Display, gate.Confirm, gate.Call,
}

// Of returns the name of the tool that performs op.
func Of(op gate.Operation) string { return prefix + string(op) }

// Operation returns what the tool of that name performs, if it is one of the peer's own.
func Operation(name string) (op gate.Operation, own bool) {
	rest, ok := strings.CutPrefix(name, prefix)
	if op = gate.Operation(rest); !ok || !slices.Contains(Operations, op) {
		return "", false
	}
	return op, true
}

// Fingerprint stands for the id of a call whose host gives it none. The hook before the
// call and the server both make it, from arguments that encoding/json has decoded.
func Fingerprint(tool string, arguments any) string {
	if arguments == nil {
		arguments = map[string]any{}
	}
	encoded, _ := json.Marshal([]any{tool, arguments}) // what was decoded can be encoded
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:16])
}
