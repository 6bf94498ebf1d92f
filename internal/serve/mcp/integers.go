package mcp

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/witan/witan/gate"
)

// respellIntegers writes "3" and 3.0 as 3 wherever an operation takes an
// integer, since models send all three. Anything else is left for the decoder to refuse.
func respellIntegers(op gate.Operation, arguments json.RawMessage) json.RawMessage {
	i := slices.IndexFunc(operations, func(o operation) bool { return o.op == op })
	if i < 0 {
		return arguments
	}
	for name, parameter := range operations[i].parameters {
		var members map[string]json.RawMessage
		if parameter.(schema)["type"] != "integer" || json.Unmarshal(arguments, &members) != nil {
			continue
		}
		var written json.Number // which takes a quoted number too
		if json.Unmarshal(members[name], &written) != nil {
			continue
		}
		if n, err := written.Float64(); err == nil && n == math.Trunc(n) && math.Abs(n) < 1<<53 {
			members[name] = mustJSON(int64(n))
			arguments = mustJSON(members)
		}
	}
	return arguments
}
