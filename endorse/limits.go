package endorse

import "time"

// Limits of the format. They are part of the protocol: peers that disagreed on one
// would hold different sets. Lengths are in bytes.
const (
	// MaxContent keeps a claim small enough to review and to gossip.
	// Limit (bytes): a block, a claim, or any text put to a reviewer.
	MaxContent = 64 << 10
	// MaxRecord bounds the work done on a record before its signature is checked.
	// Only a charter can come near it.
	// Limit (bytes): a record.
	MaxRecord = 192 << 10
	// MaxUse, MaxName, MaxModel and MaxReason keep members from using records as storage.
	// Limit (bytes): a use or a reason in a record.
	MaxUse = 512
	// Limit (bytes): a name or a model in a record.
	MaxName = 128
	// Limit (bytes): a name or a model in a record.
	MaxModel = 128
	// Limit (bytes): a use or a reason in a record.
	MaxReason = 512
	// MaxStewards bounds the signatures that an amendment can need.
	// Limit: stewards.
	MaxStewards = 64
	// MaxStanding lets a charter drop a steward who admitted and removed a
	// thousand members twice over, and still fit in MaxRecord.
	// Limit: records that a charter keeps standing.
	MaxStanding = 4096
	// MaxParameter keeps the arithmetic of a rule far from overflow.
	// Limit: a number in a charter.
	MaxParameter = 1 << 20
	// MaxTime keeps a time exact as a JSON number. It falls in the year 2255.
	MaxTime Time = 1<<53 - 1
	// MaxSkew is how far ahead of a peer's clock a record may be dated and still be
	// stored. A later one is early, not invalid.
	// Limit: a record's date, ahead of this peer's clock. Past it: left for a later catch-up.
	MaxSkew = 10 * time.Minute

	// Limit (bytes): one part of a use.
	maxUsePart = 64
)
