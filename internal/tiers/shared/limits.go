package shared

import (
	"time"

	"github.com/witan/witan/endorse"
)

const (
	// maxSkew is [endorse.MaxSkew] in a record's unit of time.
	maxSkew = endorse.Time(endorse.MaxSkew / 1000)

	// batchRecords is about how many records one update takes, in an ingest or
	// a recount. It bounds how long another writer waits for either.
	batchRecords = 4096

	// batchBytes bounds an update's memory when its offers carry large contents.
	batchBytes = 4 << 20

	// recentRecords is how many of a member's records may overtake its
	// heartbeat before the peer has to wait for the next one. It bounds memory
	// to 10 KiB a member. The number is a guess.
	recentRecords = 128

	// maxStale bounds the memory spent on changes while nobody searches. Past
	// it, the next search reads the index from disk again.
	maxStale = 1 << 16

	// maxRelatives bounds the walk through offers, which any member can add to, for a pane.
	// Limit: related offers searched for a rival, before it is confirmed. Past it: no warning of the rest.
	maxRelatives = 64

	// StallAfter is far longer than automatic reviewers take, and gives people a working day.
	// Limit: an offered claim's time unsettled. Past it: it is shown as stalled.
	StallAfter = 24 * time.Hour

	// Limit: stalled claims that `status` counts. Past it: it says that there are more.
	maxStalled = 100

	// maxJournal bounds the changed keys that a start after a crash replays.
	maxJournal = 1 << 13
)
