// Package jsonline spells a value as JSON that a person or a model is to read.
package jsonline

import (
	"encoding/json"
	"strings"
)

// Of returns one line, which leaves < and & as they are. The value must be one that encodes.
func Of(value any) string {
	var line strings.Builder
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value)
	return strings.TrimSuffix(line.String(), "\n")
}
