package local

const (
	// maxIndexes bounds the search indexes in memory, since every conversation
	// and subject has its own. The number is a guess, well above a busy fleet's.
	// Limit: search indexes in memory. Past it: one is dropped, and loaded again when needed.
	maxIndexes = 4096
	// maxStatement is the longest text, in bytes, that is read as "topic: value".
	// Limit (bytes): a statement that is checked for conflicts. Past it: not checked.
	maxStatement = 300
	// maxRivals bounds the blocks compared with one new statement.
	// Limit: statements that it is checked against. Past it: not checked.
	maxRivals = 8
	// maxHolders bounds the revocations that one held note names.
	// Limit: revocations that one held note names. Past it: the latest takes the last place.
	maxHolders = 8
	// bytesAsOneBlock is the text that costs about as much to rewrite as a block's own rows.
	bytesAsOneBlock = 8 << 10
)

// expiredAtOnce is how many expired blocks one write takes out of the indexes.
const expiredAtOnce = 256
