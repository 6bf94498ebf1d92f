package sim

const (
	// DefaultReach is how many members of an unlimited community an attacker can make look. It ends the
	// trials that a patient attacker never would; by then it has all but reached its ceiling.
	DefaultReach = 500
	// maxReach bounds one trial, and a review that a rule of the user's own never settles.
	// Limit: an attacker's reach.
	maxReach = 100_000
	// maxTrials keeps the count of looks within 64 bits.
	// Limit: trials.
	maxTrials = 1_000_000_000_000
	// maxAttempts bounds one resubmitting attacker's campaign.
	// Limit: an attacker's attempts.
	maxAttempts = 100_000
	// maxNodes bounds the remembered moves to about 100 MB a core. Past it trials run unaided, and no exact rate is given.
	// Limit: states for an exact rate. Past it: none is given.
	maxNodes = 1 << 19
	// maxDemands bounds the memory of one workload trial: its items, and its members times their tasks.
	// Limit: a workload's items, or its members times their tasks.
	maxDemands = 10_000_000
)
