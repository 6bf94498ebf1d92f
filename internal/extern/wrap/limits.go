package wrap

import "time"

// The numbers are guesses, set well above what ordinary servers need.
const (
	// DefaultTimeout bounds a start or a call, so that a hung server holds nobody for ever.
	DefaultTimeout = 30 * time.Second

	// maxMessage bounds the memory that one message from a server can take. A
	// result often holds its output twice, once as escaped text.
	maxMessage = 16 << 20
	// maxValues does the same for a result of tiny values.
	maxValues = 250_000
	maxDepth  = 500
	// maxOutput bounds what one call adds to the store.
	maxOutput = 4 << 20

	// These bound what the owner must read, and what fills a planner's context.
	// A server made from a large API's description lists about a thousand tools.
	maxTools       = 2000
	maxDescription = 16 << 10
	maxSchema      = 256 << 10
	maxSchemaDepth = 64

	// A server may send this many bytes that nobody asked for (logs, progress,
	// stray lines) before it is cut off as a flood. A short message counts as
	// minMessageCost, since parsing it costs more than its bytes.
	noiseBurst     = 16 << 20
	noisePerSecond = 1 << 20
	minMessageCost = 1 << 10

	// recheckAfter is how long a server that announces no change is believed.
	recheckAfter = 10 * time.Second

	// A server that keeps failing is restarted ever more slowly, up to this pause.
	maxRestartPause = 30 * time.Second
	// exitGrace is how long a server has to finish once its input is closed.
	exitGrace = 500 * time.Millisecond
)
