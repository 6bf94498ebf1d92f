package local

const (
	// maxIndexes bounds the search indexes in memory, since every conversation
	// and subject has its own. The number is a guess, well above a busy fleet's.
	maxIndexes = 4096
	// maxStatement is the longest text, in bytes, that is read as "topic: value".
	maxStatement = 300
	// maxRivals bounds the blocks compared with one new statement.
	maxRivals = 8
	// bytesAsOneBlock is the text that costs about as much to rewrite as a block's own rows.
	bytesAsOneBlock = 8 << 10
)
