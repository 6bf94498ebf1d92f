package mcp

import "time"

const (
	// maxMessage bounds the memory that one request from a host can take.
	maxMessage = 4 << 20
	// watchEvery is how soon a connected host learns that the tools changed.
	watchEvery = 2 * time.Second

	// Many clients never end their HTTP sessions. These keep the forgotten ones
	// from filling memory; the limit is for each token.
	sessionIdle = time.Hour
	maxSessions = 10_000
	// At that limit, a session idle for sessionSpare gives way to a new one.
	sessionSpare = 5 * time.Minute
)
