package mesh

import "time"

// Sizes. Each bounds what one other peer can make this one hold.
const (
	// maxItem fits 64 KiB of content with its offer, or a large charter.
	// Limit (bytes): an item in a frame.
	maxItem = 256 << 10
	// batchBytes is where a sender ends a frame of items: some two thousand
	// verdicts, which share one batch verification and one write to disk.
	batchBytes = 512 << 10
	// maxFrame fits a batch that its last item overfilled.
	// Limit (bytes): a frame.
	maxFrame = 1 << 20
	// maxBatchItems keeps a frame of tiny items from swelling once decoded.
	// Limit: items in a frame.
	maxBatchItems = 4096
	// maxStoring is the most batches that one catch-up verifies at once.
	maxStoring = 16
	// maxRosterBytes bounds the roster records that one catch-up gathers before
	// it stores them: some forty for each of 1,000 voters.
	// Limit (bytes): roster records in one catch-up.
	maxRosterBytes = 16 << 20
	itemOverhead   = 128 // what an item costs besides its bytes
	// maxStrangerFrame and maxCredentials bound the work that a stranger can cause.
	// Limit (bytes): a frame before the hello is answered.
	maxStrangerFrame = 256 << 10
	// Limit: items from a stranger.
	maxCredentials = 512
	// maxSecret bounds what a stranger shows of an invitation, maxReason a refusal.
	// Limit (bytes): a join frame.
	maxSecret = 1 << 10
	maxReason = 512
	// maxAddresses and maxAddressRecord bound the dials and the storage that one
	// member's addresses cause.
	// Limit: a member's addresses.
	maxAddresses = 16
	// Limit (bytes): a record of addresses.
	maxAddressRecord = 4 << 10
	// maxContentAsk is the most contents in one request, maxContentMissing in one catch-up.
	// Limit: ranges or hashes in a request.
	maxContentAsk = 256
	// Limit: contents asked for in one catch-up. Past it: left for the next.
	maxContentMissing = 1 << 16
)

// Gossip. What overflows is dropped, and catch-up brings it.
const (
	// gossipQueue is the length of each queue. With gossipsub's own 32, most of
	// a burst is lost.
	gossipQueue = 8192
	// gossipBatch is the most messages that are verified and stored together.
	gossipBatch = 512
	// A neighbour may send gossipRate bytes a second, and gossipBurst at once,
	// so that its flood cannot crowd out the others. A message counts for
	// gossipOverhead more than its size.
	// Limit (bytes): a neighbour's gossip, each second. Past it: left to catch-up.
	gossipRate = 4 << 20
	// Limit (bytes): a neighbour's gossip, at once. Past it: left to catch-up.
	gossipBurst = 16 << 20
	// Limit (bytes): what each message adds to that count. Past it: left to catch-up.
	gossipOverhead = 1 << 10
	// maxRelayed is the most news from one catch-up that is gossiped on. With
	// more, the neighbours are asked to catch up.
	maxRelayed = 128
)

// Connections.
const (
	// wantedNeighbours is how many members a peer dials. A random graph of this
	// degree stays connected when most of it is asleep.
	wantedNeighbours = 8
	// maxConnections lets a hub serve 1,000 voters, and maxPerAddress an office
	// behind one IP address.
	// Limit: connections.
	maxConnections = 2048
	// Limit: connections from one IP address (an eighth of that each second).
	maxPerAddress = 256
	// maxStreams is how many catch-ups or joins one peer may have open here.
	// Limit: catch-ups at once for each peer.
	maxStreams = 4
	// A stranger gets strangerAttempts and strangerGrace to become a member.
	// Past maxStrangers the oldest goes, so that idlers cannot bar the door.
	// Limit: a stranger's streams. Past it: disconnected.
	strangerAttempts = 4
	// Limit: a stranger's time. Past it: disconnected.
	strangerGrace = 15 * time.Second
	// Limit: strangers at once. Past it: the oldest is disconnected.
	maxStrangers = 64
)

// Times. They are guesses that suit both a LAN and a poor mobile link.
const (
	defaultInterval = 5 * time.Second
	tendInterval    = time.Second

	// joinPatience is how long a newcomer keeps trying the steward, with
	// joinPause between tries.
	// Limit: the wait for a steward. Past it: the join fails, and can be repeated.
	joinPatience = 30 * time.Second
	joinPause    = time.Second

	// rejoinPatience outlasts a dial, and the hello on a connection that died in a sleep.
	// Limit: the wait for news after a start or a sleep, while no record arrives. Past it: claims are released within `max_silence`.
	rejoinPatience = 15 * time.Second
	rejoinPoll     = 10 * time.Millisecond

	// dialTimeout is just over what libp2p allows each address.
	dialTimeout = 6 * time.Second
	// A failed dial is repeated after minBackoff, doubling up to maxBackoff. For
	// a member never reached, the cap grows by backoffPerContact for each known
	// one, so that a thousand unreachable laptops cost two dials a second.
	minBackoff        = 500 * time.Millisecond
	maxBackoff        = 15 * time.Second
	backoffPerContact = 500 * time.Millisecond
	// A member's addresses change moveBurst times at once, then once in every
	// moveInterval. Each change costs every peer a write and a dial.
	// Limit: a member's changes of address, at once. Past it: ignored.
	moveBurst = 8
	// Limit: the least time between further changes. Past it: ignored.
	moveInterval = 5 * time.Second
	// Two connections that open within sameMoment are a simultaneous dial.
	// Otherwise the newer one shows that the older is dead.
	sameMoment = 2 * time.Second
	// spareGrace is how long a connection that is no longer needed stays open.
	spareGrace = 30 * time.Second

	// helloTimeout is how long a connection may stay mute before it is closed.
	// Limit: the wait for a hello. Past it: disconnected.
	helloTimeout = 10 * time.Second
	// frameTimeout and pullTimeout keep a slow or endless peer from holding a
	// catch-up open. What arrived until then is kept.
	// Limit: the wait for a frame. Past it: the stream is reset.
	frameTimeout = 45 * time.Second
	// Limit: one catch-up. Past it: what arrived is kept.
	pullTimeout = 10 * time.Minute
	// minRest parts two catch-ups with one neighbour, and blameRest follows one
	// that broke the protocol. One that was mostly waste is followed by
	// wasteRest times its own length.
	minRest = 500 * time.Millisecond
	// Limit: the pause after a neighbour's invalid item or frame. Past it: catch-up resumes.
	blameRest = time.Minute
	wasteRest = 4
	// contentInterval is how often one neighbour is asked for the same content.
	contentInterval = 30 * time.Second

	// Records are fetched from one neighbour at a time, or a new peer would get
	// them all from each. That neighbour loses its monopoly unless it delivers
	// turnProgress new records in every turnPatience.
	turnPatience = 2 * time.Second
	turnProgress = 500
)
