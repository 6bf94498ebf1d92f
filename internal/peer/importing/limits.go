package importing

import "time"

const (
	// A batch is small enough that agents are served between two of them, and
	// that a request can hold it with the largest document on top.
	batchDocuments = 500
	batchBytes     = 512 << 10
	// heldBytes is how much of an export is kept in memory while looking for a second namespace.
	heldBytes = 64 << 20
	// maxPlaces keeps the end of an import within one request.
	// Limit: files that one import names or skips. Past it: it finds no document gone, and says so.
	maxPlaces = 50_000

	// A follower looks this often, but rests idleFactor times as long as it worked.
	followEvery = time.Second
	idleFactor  = 20
	longestIdle = time.Minute
)
