package reader

// Evidence is hostile and a task is the planner's, so both are bounded. The
// numbers are guesses with room to spare.
const (
	// maxFindings is as many candidates as a reviewer can compare at a glance.
	// Limit: candidates for one value. Past it: the best are kept.
	maxFindings = 5
	// maxEvidenceBytes bounds the time of one reading, over all its evidence.
	// Limit (bytes): one reading. Past it: it finds nothing.
	maxEvidenceBytes = 16 << 20
	// maxRegions bounds the memory of one reading of many tiny passages or values.
	// Limit: passages or values in one reading. Past it: it finds nothing.
	maxRegions = 200_000
	// maxDepth bounds recursion. Deeper JSON is read as prose.
	// Limit: depth of JSON in a reading. Past it: read as prose.
	maxDepth = 64
	// passageBytes is the size past which a paragraph is offered in sentences.
	passageBytes = 1200
	// maxKeyBytes is the longest JSON key that can be part of a finding's path.
	// Limit (bytes): a key in a finding's path. Past it: the finding has no path.
	maxKeyBytes = 128

	// Limit (bytes): a query, reason or id.
	maxQueryBytes = 4096
	// Limit (bytes): a path for the reader.
	maxPathBytes = 512
	// Limit: fields in a summary.
	maxFields = 32
)
