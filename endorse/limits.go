package endorse

import "time"

// Limits of the format. They are part of the protocol: peers that disagreed on one
// would hold different sets. Lengths are in bytes.
const (
	// MaxContent keeps a claim small enough to review and to gossip.
	MaxContent = 64 << 10
	// MaxRecord bounds the work done on a record before its signature is checked.
	// Only a charter can come near it.
	MaxRecord = 192 << 10
	// MaxUse, MaxName, MaxModel and MaxReason keep members from using records as storage.
	MaxUse    = 512
	MaxName   = 128
	MaxModel  = 128
	MaxReason = 512
	// MaxStewards bounds the signatures that an amendment can need.
	MaxStewards = 64
	// MaxStanding lets a charter drop a steward who admitted and removed a
	// thousand members twice over, and still fit in MaxRecord.
	MaxStanding = 4096
	// MaxParameter keeps the arithmetic of a rule far from overflow.
	MaxParameter = 1 << 20
	// MaxTime keeps a time exact as a JSON number. It falls in the year 2255.
	MaxTime Time = 1<<53 - 1
	// MaxSkew is how far ahead of a peer's clock a record may be dated and still be
	// stored. A later one is early, not invalid.
	MaxSkew = 10 * time.Minute

	maxUsePart = 64
)
