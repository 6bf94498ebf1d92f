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
	// bootstrapWork is the verdicts that all resamples may visit, which keeps them to about a second.
	bootstrapWork = 100_000_000
)
