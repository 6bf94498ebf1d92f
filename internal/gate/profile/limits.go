package profile

const (
	// MaxText has room for a server's greatest number of tools.
	// Limit (bytes): a profile.
	MaxText = 512 << 10
	// maxDepth is more than a call's arguments may nest.
	// Limit: parts of a key in a profile.
	maxDepth = 40

	// An error stays short enough to read.
	faultsShown = 10
	namesShown  = 30
)
