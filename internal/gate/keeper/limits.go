package keeper

import (
	"time"

	"github.com/witan/witan/endorse"
)

// DefaultWait is below the five seconds after which some hosts abandon a call.
const DefaultWait = 4 * time.Second

// DefaultNamespace holds whatever names no other.
const DefaultNamespace = "default"

const (
	// maxText is the most that one decision can cover: what a claim can hold.
	maxText = endorse.MaxContent
	// maxOutput bounds what a tool can add to the store in one call; the rest is cut off.
	maxOutput = 4 << 20
	// maxQuery bounds a query, a reason, an id or a use.
	maxQuery = 4 << 10
	// maxName bounds the name of a source, subject or conversation.
	maxName = 1 << 10

	// A search reply must fit a model's context.
	defaultHits   = 5
	maxHits       = 50
	maxReplyBytes = maxText

	// A call may carry a file or a sheet of rows.
	maxArguments     = 1 << 20
	maxArgumentDepth = 32
	maxLeaves        = 20_000
	// maxGatedLeaves bounds the leaves that a reviewer may be asked about, or a handle may fill.
	maxGatedLeaves = 1000
	// maxPathBytes bounds the paths of all leaves together. The ledger spells each in full,
	// so one long key above a long array would fill it.
	maxPathBytes = 2 << 20

	// maxTrustedField keeps a number from being long enough to spell a message.
	maxTrustedField = 40

	// What the reader is given and may return for one operation.
	maxEvidence   = 8
	maxCandidates = 5
	maxElements   = 1000

	// One agent cannot fill the disk with requests. Both numbers are guesses.
	maxWaitingNotes  = 250_000
	maxWaitingOthers = 1000

	// A conversation moves on quickly, but a note can wait for a weekly sitting.
	urgentLife = 24 * time.Hour
	noteLife   = 30 * 24 * time.Hour

	// urgentWorkers bounds the reviewers' commands or requests that run at once.
	urgentWorkers = 4
	// retryAfter spaces out attempts on a reviewer or a community that failed.
	retryAfter = 30 * time.Second

	// maxItemDepth bounds the rows that filing one item adds, and maxItems one reply.
	maxItemDepth = 16
	maxItems     = 200

	// revokedAtOnce is the blocks that one write and one ledger entry revoke, and
	// so what an agent may wait for. It grows by one every partsToGrow writes.
	revokedAtOnce = 128
	partsToGrow   = 16

	// memoSize bounds the conversations, and the answers of policy, that are kept in memory.
	memoSize = 4096

	// maxLineage bounds the blocks drawn in one lineage graph.
	maxLineage = 200
	// defaultPage is the length of a listing that names none.
	defaultPage = 100
)
