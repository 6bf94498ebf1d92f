// Package toolname names the planner's operations as tools. The MCP server
// offers them under these names, so no wrapped server's tool may take one.
package toolname

import (
	"slices"
	"strings"

	"github.com/witan/witan/gate"
)

const prefix = "memory_"

var operations = []gate.Operation{
	gate.Write, gate.Recall, gate.Search, gate.Propose, gate.Flag, gate.Forget,
	gate.Fill, gate.Crystallize, gate.Each, gate.Display, gate.Confirm, gate.Call,
}

// Of returns the name of the tool that performs op.
func Of(op gate.Operation) string { return prefix + string(op) }

// Operation returns what the tool of that name performs, if it is one of the peer's own.
func Operation(name string) (op gate.Operation, own bool) {
	rest, ok := strings.CutPrefix(name, prefix)
	if op = gate.Operation(rest); !ok || !slices.Contains(operations, op) {
		return "", false
	}
	return op, true
}
