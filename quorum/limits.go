package quorum

const (
	// maxCount bounds quorum, evict and panel, and so the work of any exact rate. A community is sized
	// for 1,000 voters, so nothing larger could be met.
	maxCount = 1000
	// maxWeight keeps a score far from overflow: a million rejects fit in 32 bits.
	maxWeight = 100
)
