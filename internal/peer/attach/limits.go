package attach

import "time"

const (
	// patience is how long a process waits for a holder that runs, and neither
	// answers nor lets go, such as a long import.
	patience = 2 * time.Minute
	// drainTimeout is how long a holder that stops lets running requests go on.
	// It is under the 30 s that Kubernetes allows.
	drainTimeout = 20 * time.Second
	// Limit: the time that `peer down` gives a process to end. Past it: killed.
	endPatience = 30 * time.Second
	// handshakeTimeout ends the wait on a stale port that says nothing.
	handshakeTimeout = 3 * time.Second
	// The mean pause between two tries of the lock grows from firstPoll to poll, since a start is soon over.
	firstPoll = time.Millisecond
	poll      = 15 * time.Millisecond
	// watchEvery is how soon a request finds that its holder is suspended.
	watchEvery = 250 * time.Millisecond
	// noticeAfter is when a waiting process says what it waits for.
	noticeAfter = 3 * time.Second
	// launchTurn is how long one process's start of a background peer keeps others from trying.
	launchTurn = time.Second
	// greetPatience is how long a background peer waits for its first variables.
	greetPatience = time.Second
	// maxLoan is more than systems let a process's whole environment be.
	maxLoan = 16 << 20
	// maxIdleConnections spares an agent's parallel calls a handshake each.
	maxIdleConnections = 32
)
