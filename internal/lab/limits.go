package lab

import "time"

const (
	// MaxPeers keeps a lab within a laptop's memory and open files.
	MaxPeers = 200
	// MaxClaims bounds an experiment, all of whose records every peer holds in memory.
	MaxClaims = 5000

	// Past maxLoss or maxDelay a handshake seldom ends in time, and an experiment never would.
	maxLoss  = 0.3
	maxDelay = time.Second

	// maxPoll is the longest that a condition holds before Until notices.
	maxPoll = 100 * time.Millisecond
	// calmPolls is how often in a row Rest must find nothing to do: a spot check
	// shows only once its reviewer has started.
	calmPolls = 8
)
