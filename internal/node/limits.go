package node

import "time"

const (
	// notifyGap folds a burst into one notice, and leaves out what an
	// automatic reviewer settles at once.
	notifyGap = time.Second
	// notifyTimeout ends a command that hangs.
	notifyTimeout = 30 * time.Second
)
