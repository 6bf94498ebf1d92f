package cli

const (
	// maxPasted is more than the peer takes, so that its own limit is the one that speaks.
	// Limit (bytes): the file that `peer request --pasted-file` reads.
	maxPasted = 4 << 20
	// Limit (bytes): a file of a list's entries.
	maxListFile = 16 << 20

	// maxPolicyFile holds the largest policy in UTF-16.
	// Limit (bytes): a policy's file.
	maxPolicyFile = 512 << 10
)
