package policy

const (
	// maxText bounds the time spent parsing and type-checking a policy, and the
	// size of the copy that the ledger keeps. It is room for about a thousand rules.
	maxText = 256 << 10
	// maxOperators bounds the stack that one rule takes. A set's members do not count.
	maxOperators = 2000
	// maxSteps bounds a run of attributes. The schema's longest is far shorter.
	maxSteps = 16
)
