// Package fact spells a memory with its metadata as one text. The metadata is the last line, so reviewers see it too.
package fact

import (
	"encoding/json"
	"strings"

	"github.com/witan/witan/internal/text/jsonline"
)

// Metadata is what a program files a fact under, as mem0's is.
type Metadata map[string]json.RawMessage

const label = "\nMetadata: "

// Join returns a text from which [Split] gives back both.
func Join(text string, m Metadata) string {
	switch _, forged := Split(text); {
	case len(m) > 0:
		return text + label + jsonline.Of(m)
	case forged != nil: // or a customer's last line would pass for the program's metadata
		return text + label + "{}"
	}
	return text
}

// Split parts a text from its metadata, which is nil if it has none.
func Split(joined string) (text string, m Metadata) {
	if at := strings.LastIndex(joined, label+"{"); at >= 0 && json.Unmarshal([]byte(joined[at+len(label):]), &m) == nil {
		return joined[:at], m
	}
	return joined, nil
}
