package hosts

import (
	"time"

	"github.com/witan/witan/internal/text/jsonshape"
)

const (
	// maxFile bounds the memory that one host file can take. Claude Code keeps
	// history in its file, which can reach tens of megabytes.
	maxFile = 64 << 20
	// maxTOML is far less, since each part of a dotted key becomes a table.
	maxTOML = 1 << 20
	// maxDepth keeps nested JSON from exhausting the parser's stack, and maxValues
	// a file or an event of tiny values from exhausting memory.
	maxDepth  = 200
	maxValues = 500_000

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

var jsonLimits = jsonshape.Limits{Depth: maxDepth, Values: maxValues}
