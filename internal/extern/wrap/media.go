package wrap

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// partText is one part of a result's content as the peer stores it: text as it
// is, an image, a sound or a blob in a few words, and anything else as its JSON.
// Data is the base64 that was left out, as the server spelt it.
func partText(content json.RawMessage) (text, data string) {
	var part struct {
		Type, Text, MimeType string
		Data                 json.RawMessage
		Resource             struct {
			URI, MimeType string
			Blob          json.RawMessage
		}
	}
	switch err := json.Unmarshal(content, &part); {
	case err != nil:
	case part.Type == "text":
		return part.Text, ""
	case part.Type == "image" || part.Type == "audio":
		return describe(part.Data, part.Type, part.MimeType)
	case part.Type == "resource" && part.Resource.Blob != nil:
		return describe(part.Resource.Blob, part.Type, part.Resource.URI, part.Resource.MimeType)
	}
	return string(content), ""
}

func describe(quoted json.RawMessage, facts ...string) (text, data string) {
	data = strings.Trim(string(quoted), `"`)
	var base64 string
	_ = json.Unmarshal(quoted, &base64) // what is no string holds no bytes
	size := "1 byte"
	if n := len(strings.TrimRight(base64, "=")) * 3 / 4; n != 1 {
		size = fmt.Sprint(n, " bytes")
	}
	facts = slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
	return fmt.Sprintf("[%s, %s]", clip(strings.Join(facts, ", "), 300), size), data
}

// withoutMedia describes the data that structured content repeats from the parts.
func withoutMedia(structured string, parts []json.RawMessage) string {
	descriptions := map[string]string{}
	for _, part := range parts {
		if text, data := partText(part); len(data) > len(text) {
			quoted, _ := marshal(text) // a string always encodes
			descriptions[data] = string(quoted[1 : len(quoted)-1])
		}
	}
	if len(descriptions) == 0 {
		return structured
	}
	pieces := strings.Split(structured, `"`) // base64 holds no quote
	for i, piece := range pieces {
		if description, ok := descriptions[piece]; ok {
			pieces[i] = description
		}
	}
	return strings.Join(pieces, `"`)
}
