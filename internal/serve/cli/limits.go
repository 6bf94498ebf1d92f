package cli

const (
	// maxPolicyFile holds the largest policy in UTF-16.
	// Limit (bytes): a policy's file.
	maxPolicyFile = 512 << 10

	// A batch of an import is small enough that agents are served between two of
	// them, and fits a request even if JSON escapes every byte.
	batchPieces = 500
	batchBytes  = 2 << 20
	// heldBytes is how much of an export is kept in memory while looking for a second namespace.
	heldBytes = 64 << 20
)
