package keeper

import (
	"encoding/json"
	"testing"
	"time"
)

func FuzzAnExpiryCanBeStored(f *testing.F) {
	for _, text := range []string{"30d", "65535h", "2030-01-31", "0001-01-01", "9999-12-31T23:59:59-23:00"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if at, err := parseExpiry(text, time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)); err == nil {
			if _, err := json.Marshal(at); err != nil || at.IsZero() != (text == "") {
				t.Fatalf("%q gives %v: %v", text, at, err)
			}
		}
	})
}
