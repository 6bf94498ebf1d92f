package attach

import "time"

const (
	// patience is how long a process waits for a holder that neither answers
	// nor lets go, such as a command that was suspended.
	patience = 2 * time.Minute
	// drainTimeout is how long a holder that stops lets running requests go on.
	// It is under the 30 s that Kubernetes allows.
	drainTimeout = 20 * time.Second
	// handshakeTimeout ends the wait on a stale port that says nothing.
	handshakeTimeout = 3 * time.Second
	// poll is the mean pause between two tries of the lock.
	poll = 15 * time.Millisecond
	// noticeAfter is when a waiting process says what it waits for.
	noticeAfter = 3 * time.Second
	// upLockTries tells another "peer up" from a process that only looks at its lock.
	upLockTries = 20
	// maxIdleConnections spares an agent's parallel calls a handshake each.
	maxIdleConnections = 32
)
