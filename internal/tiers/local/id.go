package local

import (
	"crypto/sha256"
	"encoding/base32"
	"strconv"
)

var idEncoding = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// NewID derives an id that starts with the letter kind. An id is a function of
// its parts alone, so a caller decides exactly what the id can reveal.
func NewID(kind byte, parts ...string) string {
	spelled := make([]byte, 0, 256)
	for _, part := range parts {
		spelled = append(append(strconv.AppendInt(spelled, int64(len(part)), 10), ':'), part...)
	}
	sum := sha256.Sum256(spelled)
	return string(kind) + idEncoding.EncodeToString(sum[:16])
}
