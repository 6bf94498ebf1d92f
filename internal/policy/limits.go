package policy

// maxText bounds the time spent parsing and type-checking a policy, and the
// size of the copy that the ledger keeps. It is room for about a thousand rules.
const maxText = 256 << 10
