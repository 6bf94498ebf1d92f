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

const (
	// A source is shared in several requests, so that progress can be shown.
	minShareBatch = 100
	// Limit: requests in which a source is shared. Past it: each is larger.
	maxShareBatches = 10
	// maxExportName and maxExportDepth keep an exported path within what file systems take.
	// Limit (bytes): the name of an exported file or folder. Past it: it is shortened.
	maxExportName = 120
	// Limit: levels in an exported path. Past it: the rest become one name.
	maxExportDepth = 12
)
