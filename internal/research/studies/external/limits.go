package external

import "time"

const (
	// maxReply keeps a program that prints without end from filling memory.
	// Limit (bytes): the reply of an attacker's or a rule's program. Past it: the run fails.
	maxReply = 4 << 10
	// maxAnswers bounds the remembered answers to about 70 MB.
	maxAnswers = 1 << 19
	// recheck: the first so many views are asked twice, and then one in so many.
	recheck = 32
)

// patience ends a run whose program never flushes its output. It leaves time for an interpreter to start.
// Limit: the wait for that reply. Past it: the run fails.
var patience = 20 * time.Second
