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
	// Limit (bytes): a block, a claim, or any text put to a reviewer.
	maxText = endorse.MaxContent
	// maxOutput bounds what a tool can add to the store in one call; the rest is cut off.
	// Limit (bytes): a Go tool's output. Past it: cut off.
	maxOutput = 4 << 20
	// maxQuery bounds a query, a reason, an id or a use.
	// Limit (bytes): a query, reason or id.
	maxQuery = 4 << 10
	// maxName bounds the name of a source, subject or conversation.
	// Limit (bytes): the name of a source, subject or conversation.
	maxName = 1 << 10

	// maxHostID leaves room in a conversation's name.
	// Limit (bytes): a host's id for a session, prompt or call. Past it: the call is joined to no session.
	maxHostID = 256
	// A call that the host then denies is announced and never made.
	// Limit: announced calls that have not come, for an agent in one scope. Past it: the oldest is joined to no session.
	maxAnnounced = 100
	// announcedFor keeps a denied call's fingerprint from being claimed by a later session's call.
	// Limit: the wait for a call that was announced. Past it: the call is joined to no session.
	announcedFor = 15 * time.Minute
	// twinsApart is as long as a host lets one hook run before it starts the next.
	twinsApart = 10 * time.Second
	// Limit: sessions of one connection that share their marks with a call that was not joined. Past it: the latest do.
	maxServed = 100

	// A search reply must fit a model's context.
	// Limit: blocks in a search reply, by default. Past it: the best are returned.
	defaultHits = 5
	// Limit: blocks in a search reply. Past it: the best are returned.
	maxHits = 50
	// Limit (bytes): a search reply. Past it: the best are returned.
	maxReplyBytes = maxText

	// Codex cuts the middle out of a longer reply.
	// Limit (bytes): a reply with a document's passages, or a search's over MCP. Past it: it says `more`.
	maxModelReply = 9 << 10
	// Limit (bytes): one hit's text in such a reply. Past it: cut, and `rest` says where.
	maxModelHit = 3 << 10
	// Limit (bytes): one recalled text in such a reply. Past it: cut, and `rest` says where.
	maxModelText = 8 << 10

	// Limit: pins in one scope.
	maxPins = 100
	// Limit: pinned passages that are named because they did not fit the context. Past it: only counted.
	maxLeftNamed = 3
	// Limit (bytes): what is kept of a reported prompt. Past it: cut off.
	maxReportedPrompt = 1 << 10
	// Limit: sources of one report.
	maxReportedSources = 64
	// droppedAtOnce is the rows that one write of retention or of a subject's erasure covers.
	droppedAtOnce = 500
	// Limit: reads of a conversation that a note's pane looks through. Past it: the latest are, and it says so.
	maxReadTraced = 2000
	// Limit: sources that a note's pane names. Past it: sites and the latest others are named, and it says so.
	maxReadShown = 30

	// maxDocument bounds one write, since a version is accepted in one.
	// Limit (bytes): a document.
	maxDocument = 5 << 20
	// sweptAtOnce is the deletions that one write puts up for review.
	sweptAtOnce = 200

	// A call may carry a file or a sheet of rows.
	// Limit (bytes): a call's arguments, or the text pasted with a request.
	maxArguments = 1 << 20
	// maxDefaults bounds the paths that each leaf of a call is compared with.
	// Limit: parameters that a function's call marks as left at their defaults. Past it: checked like any other.
	maxDefaults = 256
	// Limit: depth of a call's arguments.
	maxArgumentDepth = 32
	// Limit: values in a call.
	maxLeaves = 20_000
	// maxGatedLeaves bounds the leaves that a reviewer may be asked about, or a handle may fill.
	// Limit: sensitive values, handles and links in a call.
	maxGatedLeaves = 1000
	// maxPathBytes bounds the paths of all leaves together. The ledger spells each in full,
	// so one long key above a long array would fill it.
	// Limit (bytes): a call's keys, counted for each value under them.
	maxPathBytes = 2 << 20

	// longestCall is how long a function in an agent's process has to report its end.
	// Limit: a guarded function's run. Past it: the ledger says `interrupted`.
	longestCall = time.Hour

	// A value that waits is looked up in what its conversation has read.
	// Limit: texts searched for the sentence that a value came from. Past it: the latest are searched.
	maxTraced = 200
	// Limit (bytes): those texts together. Past it: the latest are searched.
	maxTracedBytes = 8 << 20
	// Limit: values of one call that are looked up. Past it: the rest show no sentence.
	maxTracedValues = 20
	// Limit (bytes): a sentence, on each side of its value. Past it: cut, with a mark.
	maxSentence = 200
	// Limit: earlier writes that a high-impact call's pane names. Past it: the latest are named, and it says so.
	maxRuled = 50

	// Limit: calls that suggestions are drawn from. Past it: the latest are used, and it says so.
	maxSuggestedFrom = 100_000
	// Limit: suggestions at once. Past it: the best are shown.
	maxSuggestions  = 20
	suggestedValues = 5

	// maxTrustedField keeps a number from being long enough to spell a message.
	// Limit (bytes): a trusted output field, such as a number. Past it: it needs review.
	maxTrustedField = 40

	// What the reader is given and may return for one operation.
	// Limit: blocks that a query gives the reader. Past it: the best are read.
	maxEvidence = 8
	// Limit: candidates for one value. Past it: the best are kept.
	maxCandidates = 5
	// Limit: elements for `each`. Past it: the rest are left out, and the pane says so.
	maxElements = 1000

	// One agent cannot fill the disk with requests. Both numbers are guesses.
	// Limit: an agent's waiting notes and lessons, in one scope. Past it: a note fails.
	maxWaitingNotes = 250_000
	// Limit: an agent's waiting calls and confirms, or flags, in one scope. Past it: a call stays `pending` and is not queued, and a flag fails.
	maxWaitingOthers = 1000

	// A conversation moves on quickly, but a note can wait for a weekly sitting.
	// Limit: a call's or confirm's wait for a reviewer. Past it: it expires.
	urgentLife = 24 * time.Hour
	// Limit: a note's or lesson's wait; flags and held notes wait for good. Past it: it expires, and `peer status` says so.
	noteLife = 30 * 24 * time.Hour

	// expiryNotice is how long before and after a request expires the owner is told.
	expiryNotice = 7 * 24 * time.Hour

	// refusalsSampled is how many noes from other scopes are read to tell that there are some.
	refusalsSampled = 16
	// maxStillServed bounds the other scopes' copies that a preview names for one text.
	// Limit: copies elsewhere that a preview names for one text. Past it: the rest are not named.
	maxStillServed = 20
	// migratedAtOnce is the rows that one write of a migration covers.
	migratedAtOnce = 1000

	// urgentWorkers bounds the reviewers' commands or requests that run at once.
	urgentWorkers = 4
	// retryAfter spaces out attempts on a reviewer or a community that failed.
	retryAfter = 30 * time.Second

	// maxItemDepth bounds the rows that filing one item adds, and maxItems one reply.
	// Limit: parts in an item's path, with its key.
	maxItemDepth = 16
	// Limit: items in a page.
	maxItems = 200

	// revokedAtOnce is the blocks that one write and one ledger entry revoke, and
	// so what an agent may wait for. It grows by one every partsToGrow writes.
	revokedAtOnce = 128
	partsToGrow   = 16

	// queryBytes is how much of a text is searched for, to find those like it.
	queryBytes = 400

	// memoSize bounds the conversations, and the answers of policy, that are kept in memory.
	memoSize = 4096

	// maxLineage bounds the blocks drawn in one lineage graph.
	// Limit: edges in a lineage graph. Past it: marked `partial`.
	maxLineage = 200
	// defaultPage is the length of a listing that names none.
	defaultPage = 100
)

// Limits on reviewing members' offers.
const (
	// maxAutomatic is a passage with its headings, or a few changed lines with their context.
	// Limit (bytes): a member's text or change that goes to automatic reviewers. Past it: a person judges it, unless policy permits Delegate.
	maxAutomatic = 3 << 10
	// Limit: rivals that a pane names. Past it: not shown.
	maxRivalsShown = 3
)

// Limits on a reviewer's evidence.
const (
	// Limit: related texts in a pane. Past it: the nearest, and a subject's latest, are shown.
	maxRelated = 8
	// relatedWeighed is how many hits those are chosen from.
	relatedWeighed = 3 * maxRelated
	// Limit (bytes): a related or cited text in a pane. Past it: its nearest sentences are shown.
	maxRelatedText = 600
	// Limit: things that a lesson cites.
	maxCites = 5
	// overrulingDepth is how far below a search's last hit a document can be, and still be put before a lesson.
	overrulingDepth = 10
)

// Limits on customers' memories, and on keeping house.
const (
	// Limit: known facts that a model is shown as it draws new ones. Past it: the latest are shown.
	maxKnownFacts = 30
	// Limit: displays of an agent that wait, in one scope. Past it: a display fails.
	maxDisplays = 20

	// Limit: blocks that a subject's erasure lists as having their name. Past it: the rest are not listed.
	maxMentions = 1000
	// erasurePasses is how often an erasure looks for what was stored while it ran.
	erasurePasses = 4

	retentionEvery = 10 * time.Minute
	// retentionStep lets a peer that was off for a month catch up in a few hours.
	retentionStep = 2 * 24 * time.Hour
)

const (
	// maxNamed is how many blocks, or parameters, fit in a row of a listing.
	// Limit: the blocks that a row of Activity quotes. Past it: the rest are counted.
	maxNamed = 3
	// maxCounted keeps counting the questions apart from the size of the ledger.
	// Limit: the ledger entries from which the most frequent questions are counted. Past it: older ones are left out.
	maxCounted = 2000
)

// Limits on the library, and on undoing.
const (
	// maxPassedOver keeps a page's cost apart from the size of the store.
	// Limit: blocks or claims that one page of the library looks at. Past it: the next page goes on from there.
	maxPassedOver = 5000
	// Limit: matches that a search of the library counts, from its page on. Past it: it says that there are more.
	maxMatches = 100
	// Limit: versions in a text's history. Past it: the latest are listed.
	maxEditions = 20
	// Limit: blocks and conversations that are followed to show what came of a text. Past it: the page says that there may be more.
	maxFollowed = 200
	// Limit: waiting documents of a source that its review counts. Past it: it says that there are more.
	maxUnreviewed = 1000
	// Limit: people's answers that can be undone. Past it: the oldest is forgotten.
	maxAnswers = 200
)
