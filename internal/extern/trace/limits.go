package trace

import "time"

const (
	// Limit: spans that wait to be sent. Past it: dropped.
	maxQueued = 4096
	batchGap  = time.Second
	// sendTimeout is short, since a peer that is stopping waits for the last batch.
	sendTimeout = 3 * time.Second
)
