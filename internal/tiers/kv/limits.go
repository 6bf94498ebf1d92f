package kv

import "time"

const (
	// retryPause slows Pebble's background work, which it retries at once and until it closes.
	retryPause = 10 * time.Millisecond
	// maxSublevels is how far compaction may lag before writers wait for it. On a
	// failed disk it never catches up, and they would wait for ever.
	maxSublevels = 1000
)

// A keyspace's writer remembers this many rows, each of at most this size.
const (
	hotRowCount = 512
	hotRowBytes = 1 << 10
)
