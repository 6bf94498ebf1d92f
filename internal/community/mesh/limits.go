package mesh

import "time"

// Sizes. Each bounds what one other peer can make this one hold.
const (
	// maxItem fits 64 KiB of content with its offer, or a large charter.
	maxItem = 256 << 10
	// batchBytes is where a sender ends a frame of items: some two thousand
	// verdicts, which share one batch verification and one write to disk.
	batchBytes = 512 << 10
	// maxFrame fits a batch that its last item overfilled.
	maxFrame = 1 << 20
	// maxBatchItems keeps a frame of tiny items from swelling once decoded.
	maxBatchItems = 4096
	// maxStoring is the most batches that one catch-up verifies at once.
	maxStoring = 16
	// maxRosterBytes bounds the roster records that one catch-up gathers before
	// it stores them: some forty for each of 1,000 voters.
	maxRosterBytes = 16 << 20
	itemOverhead   = 128 // what an item costs besides its bytes
	// maxStrangerFrame and maxCredentials bound the work that a stranger can cause.
	maxStrangerFrame = 256 << 10
	maxCredentials   = 512
	// maxSecret bounds what a stranger shows of an invitation, maxReason a refusal.
	maxSecret = 1 << 10
	maxReason = 512
	// maxAddresses and maxAddressRecord bound the dials and the storage that one
	// member's addresses cause.
	maxAddresses     = 16
	maxAddressRecord = 4 << 10
	// maxContentAsk is the most contents in one request, maxContentMissing in one catch-up.
	maxContentAsk     = 256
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
	gossipRate     = 4 << 20
	gossipBurst    = 16 << 20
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
	maxConnections = 2048
	maxPerAddress  = 256
	// maxStreams is how many catch-ups or joins one peer may have open here.
	maxStreams = 4
	// A stranger gets strangerAttempts and strangerGrace to become a member.
	// Past maxStrangers the oldest goes, so that idlers cannot bar the door.
	strangerAttempts = 4
	strangerGrace    = 15 * time.Second
	maxStrangers     = 64
)

// Times. They are guesses that suit both a LAN and a poor mobile link.
const (
	defaultInterval = 5 * time.Second
	tendInterval    = time.Second

	// joinPatience is how long a newcomer keeps trying the steward, with
	// joinPause between tries.
	joinPatience = 30 * time.Second
	joinPause    = time.Second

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
	moveBurst    = 8
	moveInterval = 5 * time.Second
	// Two connections that open within sameMoment are a simultaneous dial.
	// Otherwise the newer one shows that the older is dead.
	sameMoment = 2 * time.Second
	// spareGrace is how long a connection that is no longer needed stays open.
	spareGrace = 30 * time.Second

	// helloTimeout is how long a connection may stay mute before it is closed.
	helloTimeout = 10 * time.Second
	// frameTimeout and pullTimeout keep a slow or endless peer from holding a
	// catch-up open. What arrived until then is kept.
	frameTimeout = 45 * time.Second
	pullTimeout  = 10 * time.Minute
	// minRest parts two catch-ups with one neighbour, and blameRest follows one
	// that broke the protocol. One that was mostly waste is followed by
	// wasteRest times its own length.
	minRest   = 500 * time.Millisecond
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
