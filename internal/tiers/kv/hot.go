package kv

import "bytes"

// hotRows holds small values that a keyspace's writer has lately read, as it
// last left them. Every write reads a few counters and heads, and a lookup in
// Pebble costs about as much as the rest of a small write. A nil hotRows is empty.
type hotRows map[string][]byte

func (h hotRows) keep(key, value []byte) {
	if h == nil || len(value) > hotRowBytes {
		return
	}
	if len(h) == hotRowCount {
		clear(h)
	}
	h[string(key)] = bytes.Clone(value)
}

// overwrite keeps a row hot, but makes none so: most are never read back.
func (h hotRows) overwrite(key, value []byte) {
	if _, hot := h[string(key)]; hot {
		delete(h, string(key))
		h.keep(key, value)
	}
}
