package kv

// hotRows holds small values that a keyspace's writer has lately read, as it
// last left them, and nil for a row that it found missing. Every write reads a
// few counters and heads, and a lookup in Pebble costs about as much as the rest
// of a small write. A nil hotRows is empty.
type hotRows map[string][]byte

func (h hotRows) keep(key, value []byte) {
	if h != nil && len(value) <= hotRowBytes {
		h.put(key, append([]byte{}, value...)) // never nil, even if empty
	}
}

func (h hotRows) keepMissing(key []byte) {
	if h != nil {
		h.put(key, nil)
	}
}

func (h hotRows) put(key, value []byte) {
	if len(h) == hotRowCount {
		clear(h)
	}
	h[string(key)] = value
}

// overwrite keeps a row hot, but makes none so: most are never read back.
func (h hotRows) overwrite(key, value []byte) {
	old, hot := h[string(key)]
	if delete(h, string(key)); hot && old != nil {
		h.keep(key, value)
	}
}
