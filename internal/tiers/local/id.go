package local

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
)

var idEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// NewID derives an id that starts with the letter kind. An id is a function of
// its parts alone, so a caller decides exactly what the id can reveal.
func NewID(kind byte, parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return string(kind) + idEncoding.EncodeToString(h.Sum(nil)[:16])
}
