package hosts

import (
	"time"

	"github.com/witan/witan/internal/text/jsonshape"
)

const (
	// maxFile bounds the memory that one host file can take. Claude Code keeps
	// history in its file, which can reach tens of megabytes.
	// Limit (bytes): a host's JSON file. Past it: `setup` changes nothing.
	maxFile = 64 << 20
	// maxTOML is far less, since each part of a dotted key becomes a table.
	// Limit (bytes): a host's TOML file. Past it: `setup` changes nothing.
	maxTOML = 1 << 20
	// maxDepth keeps nested JSON from exhausting the parser's stack, and maxValues
	// a file or an event of tiny values from exhausting memory.
	// Limit: depth of a host's event or file.
	maxDepth = 200
	// Limit: values in a host's event or file.
	maxValues = 500_000

	// MaxEvent bounds what a hook reads from its host.
	// Limit (bytes): a hook's event. Past it: dropped.
	MaxEvent = 16 << 20
	// maxReport is as much of a text as the gate keeps.
	// Limit (bytes): a reported text. Past it: cut off.
	maxReport = 64 << 10
	// maxSource keeps a source's name short enough to read in a pane.
	// Limit (bytes): a reported source. Past it: cut off.
	maxSource = 300
	// maxSources leaves room, in as many as the gate takes, for the tool itself.
	// Limit: sites and files that one call is reported to have read. Past it: the rest are left out, files first.
	maxSources = 63
	// maxShellWords bounds the files that a hook looks for.
	// Limit: words of a shell command that are tried as paths. Past it: the rest name no source.
	maxShellWords = 500

	// maxUnsent bounds the disk that hooks take, and the next call's wait, after a long time with no peer.
	// Limit: different reports that wait for a peer in one project. Past it: dropped.
	maxUnsent = 10_000

	// maxTranscript bounds what is read before each call.
	// Limit (bytes): a transcript since the user's prompt. Past it: that prompt no longer counts.
	maxTranscript = 32 << 20
	// transcriptLag is several times as long as Claude Code was seen to take.
	// Limit: the wait for a host to write a prompt to its transcript. Past it: that prompt does not count.
	transcriptLag = time.Second

	// HookPatience is the longest that a hook holds up its host.
	// Limit: a hook's time, by default. Past it: it adds nothing, and its report goes later.
	HookPatience = 2 * time.Second
	// requestPatience leaves time for a model to pick a request's tools.
	// Limit: a hook's time, where prompts are requests. Past it: the same, and there is no request.
	requestPatience = 8 * time.Second
	// hookTimeout is when the host should end a hook that has hung nonetheless.
	hookTimeout = 10 * time.Second
)

var jsonLimits = jsonshape.Limits{Depth: maxDepth, Values: maxValues}
