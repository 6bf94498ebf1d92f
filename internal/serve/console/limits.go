package console

import "time"

const (
	// linkLife is short because a link stays in the terminal's scrollback.
	linkLife = 10 * time.Minute
	// sessionLife is a working day.
	sessionLife = 12 * time.Hour
	// maxForm fits the largest claim with every byte percent-encoded.
	// Limit (bytes): a form in the console.
	maxForm = 256 << 10
	// pageRows keeps a page's cost apart from the size of the store.
	pageRows = 50
	// queueRows is how much of the queue stands beside the pane.
	queueRows = 12
	// maxSources bounds the sources offered as filters.
	maxSources = 30
	// maxDrawn bounds the blocks in a lineage graph.
	maxDrawn = 24
	// maxVoters keeps the curves quick, since each live update draws them again.
	maxVoters = 1000
)
