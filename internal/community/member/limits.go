package member

import "time"

// Limits on invitations and joining.
const (
	// MaxInvitation bounds the work done on a pasted string or a join file, in bytes.
	// Limit (bytes): an invitation.
	MaxInvitation = 16 << 10
	// maxAddresses keeps an invitation short enough to paste, and a join to a few dials.
	// Limit: addresses in an invitation.
	maxAddresses = 16
	// Limit (bytes): an address in an invitation.
	maxAddressLength = 300
	// maxUses is the number of voters that the format is sized for, ten keys each.
	// Limit: uses of an invitation.
	maxUses = 10_000
	// DefaultInvitationLife limits the harm of an invitation that is left in a chat.
	DefaultInvitationLife = 7 * 24 * time.Hour
)

// Limits on what one member can make a peer store. The numbers are guesses, set
// far above what a person or a model produces.
var (
	// defaultOfferQuota counts one for each offer and one for each KiB of its content.
	// Limit: a member's offers, each counting one more for each KiB. Past it: left for a later catch-up.
	defaultOfferQuota = Quota{Burst: 20_000, PerSecond: 2}
	// Limit: a member's verdicts. Past it: left for a later catch-up.
	defaultVerdictQuota = Quota{Burst: 50_000, PerSecond: 10}
	// heartbeatQuota bounds the writes that heartbeats cause. A later one makes up for any that it delays.
	// Limit: a member's heartbeats. Past it: left for a later catch-up.
	heartbeatQuota = Quota{Burst: 100, PerSecond: 20}
)

// backlogGrace is how long a peer that was away may take in, at full speed, what
// the quotas allowed members to sign meanwhile.
const backlogGrace = 10 * time.Minute

// Limits on reviewing.
const (
	// checksPerClaim is how many spot checks a confirmed claim gets in all, on average.
	checksPerClaim = 3
	// maxAttempts bounds the retries after a reviewer's outage. Content that makes a
	// reviewer time out would otherwise use up the whole budget.
	// Limit: a volunteer's attempts on one claim. Past it: it waits for a restart or a change of status.
	maxAttempts = 3
	// claimsPerSearch is how many claims one search by an agent moves up the queue, and
	// maxQueries how many searches can wait to be matched. Further ones are dropped.
	claimsPerSearch = 3
	maxQueries      = 64
	// idleRecheck is how soon a volunteer notices that it has gained a reviewer.
	idleRecheck = 2 * time.Second
	// maxCompared bounds the claims that a text is compared with before it is shared,
	// besides those that a search for it finds. maxSimilar bounds those reported.
	// Limit: claims compared with a text before it is shared, besides those that a search finds. Past it: not compared.
	maxCompared = 10_000
	// Limit: near-duplicates reported. Past it: not shown.
	maxSimilar = 5
	// One in reservedPart of the hourly budget is kept for authors who have had less than that.
	reservedPart = 5
	// maxReplaced bounds the texts of a replaced chain that a reviewer is shown.
	// No volunteer judges a claim that would hide more.
	// Limit: earlier texts that a claim replaces. Past it: no volunteer judges it.
	maxReplaced = 8
	// maxUnconfirmed bounds the walk back to the last confirmed version of a document.
	// Limit: unconfirmed versions of a document in a row. Past it: it is judged whole.
	maxUnconfirmed = 64
	// Limit: newly confirmed claims that wait to be compared with their neighbours. Past it: not compared.
	maxCrossings = 1000
	// looksPerCrossing is how many voters are drawn for a second look, on average. Then none is, one time in 150 at worst.
	looksPerCrossing = 5
	// alikeWords is the share of one lesson's words that another must have, for the two to be compared. It is a guess.
	alikeWords = 0.5
	// page is how many claims are held in memory at once during a walk.
	page = 256
)

// Limits on sharing a source.
const (
	// maxMissing bounds the comparisons that find a document that was both renamed and edited.
	// Limit: deleted documents that are compared with the new ones. Past it: only an unedited rename is found.
	maxMissing = 20
	// handOverTime is how long a command waits for another member to hold what it has signed.
	// Limit: the wait for a member to take a source's offers. Past it: the command says that none has.
	handOverTime = 30 * time.Second
)

// Limits on heartbeats.
const (
	// maxBeatInterval keeps one member's long settle from delaying the others' releases.
	maxBeatInterval = 30 * time.Second
	// A member leaves out a heartbeat that enoughBeats other voters have just
	// given, but is never quiet for more than maxQuiet.
	enoughBeats = 32
	// Limit: a member's time without a heartbeat. Past it: it signs one.
	maxQuiet = 10 * time.Minute
	// twinMemory is long enough for two heartbeats from the quietest copy of a home.
	twinMemory = 2*maxQuiet + time.Minute
	// ownBeatsKept is how many of its own heartbeats a peer can tell from a copy's. It ignores older ones.
	ownBeatsKept = 64
)

// Limit: confirmed claims among which `status` looks for rivals. Past it: only once an agent has searched.
const quicklyIndexed = 1000

// Limit: claims that would fall, and that would rise, in the preview of a member's revocation. Past it: only counted.
const maxShifts = 200

// Limit: replaced claims that a preview names among those that would return. Past it: the rest are not named.
const maxReturning = 3
