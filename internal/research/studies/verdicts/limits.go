package verdicts

const (
	// MaxBytes keeps a file, which is read whole, to about two million verdicts.
	// Limit (bytes): a file of verdicts.
	MaxBytes = 64 << 20
	// maxProblems keeps an error about a wrong file readable.
	maxProblems = 10
	// maxPaired bounds the reviewers that are compared pair by pair, which costs their square.
	// Limit: reviewers compared in pairs. Past it: no pairs are shown.
	maxPaired = 100
	// leastShared is how many items a pair must share for its correlation to be worth a line.
	leastShared = 10
	// bootstrapWork is the verdicts that all resamples may visit, which keeps them to a fraction of a second.
	bootstrapWork = 20_000_000
	// maxFamilies bounds the blind spots that are fitted, each of which multiplies the work of a ceiling.
	// Limit: families whose own blind spot is estimated. Past it: later ones are taken to have none.
	maxFamilies = 32
	// fitRounds ends a fit that creeps, as one does when the verdicts say little.
	fitRounds = 300
)
