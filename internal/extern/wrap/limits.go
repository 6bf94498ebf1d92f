package wrap

import "time"

// The numbers are guesses, set well above what ordinary servers need.
const (
	// DefaultTimeout bounds a start or a call, so that a hung server holds nobody for ever.
	// Limit: a wrapped server's start or call, by default. Past it: an error is stored.
	DefaultTimeout = 30 * time.Second

	// maxMessage bounds the memory that one message from a server can take. A
	// result often holds its output twice, once as escaped text.
	// Limit (bytes): a server's message, or all pages of a list. Past it: the server is ended.
	maxMessage = 16 << 20
	// maxValues does the same for a result of tiny values.
	// Limit: values in a server's answer. Past it: an error is stored.
	maxValues = 250_000
	// Limit: depth of a server's answer. Past it: an error is stored.
	maxDepth = 500
	// maxOutput bounds what one call adds to the store.
	// Limit (bytes): a wrapped tool's output. Past it: an error is stored.
	maxOutput = 4 << 20

	// These bound what the owner must read, and what fills a planner's context.
	// A server made from a large API's description lists about a thousand tools.
	// Limit: tools of a server.
	maxTools = 2000
	// Limit: characters in a tool's name on its server. Past it: the tool is left out.
	maxToolName = 256
	// Models take a name of 64 characters, of which a host uses up to 12 for "mcp__witan__".
	// Limit: characters in a wrapped tool's name for agents. Past it: it is shortened.
	maxPlannerName = 52
	// Limit (bytes): a tool's description. Past it: the tool is left out.
	maxDescription = 16 << 10
	// Limit (bytes): a tool's schema. Past it: the tool is left out.
	maxSchema = 256 << 10
	// Limit: depth of a tool's schema. Past it: the tool is left out.
	maxSchemaDepth = 64

	// A server may send this many bytes that nobody asked for (logs, progress,
	// stray lines) before it is cut off as a flood. A short message counts as
	// minMessageCost, since parsing it costs more than its bytes.
	// Limit (bytes): a server's unasked output, at once. Past it: the server is ended.
	noiseBurst = 16 << 20
	// Limit (bytes): a server's unasked output, each second. Past it: the server is ended.
	noisePerSecond = 1 << 20
	minMessageCost = 1 << 10

	// recheckAfter is how long a server that announces no change is believed.
	recheckAfter = 10 * time.Second

	// signInWait keeps a script from waiting for ever on a browser that nobody sees.
	// Limit: the owner's sign-in to a server. Past it: the command fails.
	signInWait = 5 * time.Minute
	// Limit: a request to an authorization server. Past it: the sign-in or the call fails.
	oauthTimeout = 15 * time.Second
	// renewBefore keeps a token from expiring on its way to the server.
	renewBefore = 10 * time.Second

	// A server that keeps failing is restarted ever more slowly, up to this pause.
	maxRestartPause = 30 * time.Second
	// exitGrace is how long a server has to finish once its input is closed.
	exitGrace = 500 * time.Millisecond
)
