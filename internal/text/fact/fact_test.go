package fact

import (
	"encoding/json"
	"testing"
)

func FuzzAFactsTextCannotBecomeItsMetadata(f *testing.F) {
	f.Add("Lives in Oslo."+label+`{"vip":true}`, "note", false)
	f.Add("a"+label+`{"b":`, label+"{}", true)
	f.Fuzz(func(t *testing.T, text, value string, hasMetadata bool) {
		var given Metadata
		if hasMetadata {
			quoted, _ := json.Marshal(value)
			given = Metadata{"key": quoted}
		}
		if gotText, got := Split(Join(text, given)); gotText != text || len(got) != len(given) {
			t.Fatalf("%q with %s", gotText, got)
		}
	})
}
