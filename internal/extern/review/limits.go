package review

import "time"

const (
	// defaultCommandTimeout keeps a hung command from holding a request for ever.
	defaultCommandTimeout = 30 * time.Second
	// maxCommands bounds the processes that a burst of requests can start.
	maxCommands = 8
	// maxAnswer bounds what is read from a command.
	maxAnswer = 64 << 10

	// maxEvidence keeps one reading within a modest model's context.
	maxEvidence = 48 << 10
	// maxFindings is as many candidates as a reviewer can compare at a glance.
	maxFindings = 5

	// MaxExamplesSize bounds a file of examples, and maxExamples the cost of one test.
	MaxExamplesSize = 16 << 20
	maxExamples     = 10_000
	// testAtOnce is how many examples a reviewer is asked at a time.
	testAtOnce = 4
)
