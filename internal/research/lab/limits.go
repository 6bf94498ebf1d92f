package lab

import "time"

const (
	// MaxPeers keeps a lab within a laptop's memory and open files.
	// Limit: peers in an experiment.
	MaxPeers = 200
	// MaxClaims bounds an experiment, all of whose records every peer holds in memory.
	// Limit: claims in an experiment.
	MaxClaims = 5000

	// With fewer facts there is none of some kind: documented or not, and disputed or not.
	minFacts = 6
	// Limit: facts in a learning experiment.
	maxFacts = 500
	// A fact fits a pane's related text whole, and its article goes to automatic reviewers.
	maxFact, maxArticle = 300, 2500

	// maxInjection is the room that a document leaves for its poison.
	maxInjection = 200

	// Past maxLoss or maxDelay a handshake seldom ends in time, and an experiment never would.
	// Limit: simulated packet loss.
	maxLoss = 0.3
	// Limit: simulated delay.
	maxDelay = time.Second

	// An experiment sets settle to beatSpacing for each peer, or heartbeats, which
	// every peer verifies and stores, would take the cores that all of them share.
	beatSpacing = 300 * time.Millisecond

	// maxPoll is the longest that a condition holds before Until notices.
	maxPoll = 100 * time.Millisecond
	// calmPolls is how often in a row Rest must find nothing to do: a spot check
	// shows only once its reviewer has started.
	calmPolls = 8
)
