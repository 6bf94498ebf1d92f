package rangeset

// These two fix the fingerprints, and so are part of the wire format.
const (
	// fanout is the number of parts in a split range: one for each hex digit.
	fanout = 16
	// leafKeys is the most keys that are hashed as one list. It bounds the scan
	// that one changed key causes, however a hostile member clusters its keys.
	leafKeys = 512
)

const (
	maxDigits = 2 * len(Key{})

	// listKeys is the most keys that an answer lists in place of splitting
	// their range. A split costs about as many bytes as half of them.
	listKeys = 32

	// MaxRanges is the most ranges in one message. It bounds the work that one
	// query causes, and the size of its answer.
	// Limit: ranges or hashes in a request.
	MaxRanges = 256

	// MaxAnswer is the size in bytes of the largest answer.
	MaxAnswer = MaxRanges * (1 + listKeys*len(Key{}))

	// streamRatio is how many times more keys the other side must hold in a
	// range for it to be fetched whole. Naming a key there and back costs about
	// a third of sending a record.
	streamRatio = 4

	// maxChanged bounds the memory spent on changes that no reader has asked
	// about. Past it, one scan of the store is cheaper than a scan for each.
	maxChanged = 1 << 14
)
