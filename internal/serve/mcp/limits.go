package mcp

import "time"

const (
	// maxMessage bounds the memory that one request from a host can take.
	// Limit (bytes): an MCP message. Past it: 413, or `peer mcp` exits.
	maxMessage = 4 << 20
	// watchEvery is how soon a connected host learns that the tools changed.
	watchEvery = 2 * time.Second

	// Many clients never end their HTTP sessions. These keep the forgotten ones
	// from filling memory; the limit is for each token.
	// Limit: an idle MCP session. Past it: closed.
	sessionIdle = time.Hour
	// Limit: MCP sessions for each token. Past it: 429, unless one is idle.
	maxSessions = 10_000
	// At that limit, a session idle for sessionSpare gives way to a new one.
	// Limit: an idle session, when there are that many. Past it: closed.
	sessionSpare = 5 * time.Minute
)
