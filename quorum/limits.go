package quorum

const (
	// maxCount bounds quorum, evict and panel, and so the work of any exact rate. A community is sized
	// for 1,000 voters, so nothing larger could be met.
	// Limit: a rule's quorum, evict or panel.
	maxCount = 1000
	// maxWeight keeps a score far from overflow: a million rejects fit in 32 bits.
	// Limit: a rule's weight.
	maxWeight = 100
	// maxVoters bounds the look-by-look work of an exact rate. Larger communities behave as unlimited ones.
	// Limit: voters in an exact rate.
	maxVoters = 100_000
	// manyVoters is the family that, under correlation, is attacked as an unlimited one. That errs a few
	// percent on the safe side, and spares the longest walks: those on items that are a toss-up.
	manyVoters = 1000
	// maxWork bounds the state updates behind one set of rates to a few seconds, and maxStates their memory.
	// Limit: steps for an exact rate. Past it: none is given.
	maxWork = 1_000_000_000
	// sketchWork is that bound for one point of a curve.
	sketchWork = maxWork / 200
	// Limit: states for an exact rate. Past it: none is given.
	maxStates = 1 << 19
	// trackedFamilies is how many families' outside support the benign rates follow: each multiplies the states.
	trackedFamilies = 3
)
