package api

import "time"

// MaxPage is the most rows in one page of a listing, and ids in one batch.
// Limit: rows in a page, or ids in a batch. Past it: 422.
const MaxPage = 1000

const (
	// maxBody bounds the memory that one request can claim. It holds the
	// largest arguments of a call, and the largest content even if JSON escapes every byte.
	// Limit (bytes): a request's body. Past it: 413.
	maxBody = 2 << 20
	// maxLargeBody is the same for the routes that take a batch.
	// Limit (bytes): the body of `/v1/import`, `/v1/documents`, `/v1/request` or `/v1/planner/guard`. Past it: 413.
	maxLargeBody = 32 << 20
	// Huma decodes a body whole before it looks at it, and keeps an error for
	// each wrong value. These leave room for the largest batch and the deepest call.
	// Limit: values in a body. Past it: 400.
	maxBodyValues = 100_000
	// Limit: depth of a body. Past it: 400.
	maxBodyDepth = 100
	// maxHeader leaves room for a long query and nothing more.
	// Limit (bytes): headers and URL. Past it: 431.
	maxHeader = 64 << 10
	// maxErrorBody bounds what a client reads of a refusal.
	maxErrorBody = 64 << 10

	// eventGap folds a burst of changes into one event.
	eventGap = 200 * time.Millisecond
	// eventKeepAlive stops a proxy from closing a quiet event stream.
	eventKeepAlive = 25 * time.Second

	// These end connections that hold a socket and say nothing.
	// Limit: the wait for headers. Past it: disconnected.
	headerTimeout = 10 * time.Second
	// Limit: the wait for a whole request. Past it: disconnected.
	bodyTimeout = time.Minute
	// Limit: the wait between requests. Past it: disconnected.
	idleTimeout = 2 * time.Minute
)

// hookNewsWait leaves a hook the time to add the peer's own memory.
// Limit: a hook's wait for a peer that has just started to catch up. Past it: answered without the community's claims.
const hookNewsWait = time.Second

// Limit: seconds' worth of `api.rate` that a token can use at once. Past it: 429.
const burstSeconds = 10
