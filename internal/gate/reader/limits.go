package reader

// Evidence is hostile and a task is the planner's, so both are bounded. The
// numbers are guesses with room to spare.
const (
	// maxFindings is as many candidates as a reviewer can compare at a glance.
	maxFindings = 5
	// maxEvidenceBytes bounds the time of one reading, over all its evidence.
	maxEvidenceBytes = 16 << 20
	// maxRegions bounds the memory of one reading of many tiny passages or values.
	maxRegions = 200_000
	// maxDepth bounds recursion. Deeper JSON is read as prose.
	maxDepth = 64
	// passageBytes is the size past which a paragraph is offered in sentences.
	passageBytes = 1200
	// maxKeyBytes is the longest JSON key that can be part of a finding's path.
	maxKeyBytes = 128

	maxQueryBytes = 4096
	maxPathBytes  = 512
	maxFields     = 32
)
