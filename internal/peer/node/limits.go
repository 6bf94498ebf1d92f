package node

import "time"

const (
	// notifyGap folds a burst into one notice, and leaves out what an
	// automatic reviewer settles at once.
	// Limit: the least time between notices. Past it: folded into one.
	notifyGap = time.Second
	// notifyTimeout ends a command that hangs.
	// Limit: `notify.command`. Past it: ended.
	notifyTimeout = 30 * time.Second
)

const (
	// maxStandstill is the longest that the node's time stands still for a clock
	// that was put back. Past it, rewinding is worth reading the whole store.
	maxStandstill = 10 * time.Second
	// saveTimeEvery bounds what a crash, followed by a clock put back, can revive.
	saveTimeEvery = 30 * time.Second
)

const (
	// Limit: a call's wait for a peer that has just started to catch up. Past it: answered without the community's claims.
	newsPatience = 3 * time.Second
	// longSleep is a gap in the node's time that no busy machine causes.
	longSleep = time.Minute
)
