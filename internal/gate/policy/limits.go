package policy

const (
	// maxText bounds the time spent parsing and type-checking a policy, and the
	// size of the copy that the ledger keeps. It is room for about a thousand rules.
	// Limit (bytes): a policy.
	maxText = 256 << 10
	// maxOperators bounds the stack that one rule takes. A set's members do not count.
	// Limit: operators and brackets in a Cedar rule.
	maxOperators = 2000
	// maxSteps bounds a run of attributes. The schema's longest is far shorter.
	// Limit: attributes in a row, in a Cedar rule.
	maxSteps = 16
)
