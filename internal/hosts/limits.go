package hosts

import "time"

const (
	// maxFile bounds the memory that one host file can take. Claude Code keeps
	// history in its file, which can reach tens of megabytes.
	maxFile = 64 << 20
	// maxDepth keeps nested JSON from exhausting the parser's stack.
	maxDepth = 200

	// MaxEvent bounds what a hook reads from its host.
	MaxEvent = 16 << 20
	// maxReport is as much of a text as the gate keeps.
	maxReport = 64 << 10
	// maxSource keeps a source's name short enough to read in a pane.
	maxSource = 300

	// HookPatience is the longest that a hook holds up its host.
	HookPatience = 2 * time.Second
	// hookTimeout is when the host should end a hook that has hung nonetheless.
	hookTimeout = 10 * time.Second
)
