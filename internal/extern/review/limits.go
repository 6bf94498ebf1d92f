package review

import "time"

const (
	// defaultCommandTimeout keeps a hung command from holding a request for ever.
	// Limit: a reviewer's command, by default. Past it: no verdict.
	defaultCommandTimeout = 30 * time.Second
	// maxCommands bounds the processes that a burst of requests can start.
	// Limit: commands at once for a reviewer. Past it: the rest wait.
	maxCommands = 8
	// maxAnswer bounds what is read from a command.
	// Limit (bytes): a reviewer's output. Past it: no verdict.
	maxAnswer = 64 << 10

	// maxEvidence keeps one reading within a modest model's context.
	// Limit (bytes): evidence for a model as the reader. Past it: the most relevant blocks are sent; if none fits, the built-in reader is used.
	maxEvidence = 48 << 10
	// maxFindings is as many candidates as a reviewer can compare at a glance.
	// Limit: candidates for one value. Past it: the best are kept.
	maxFindings = 5

	// MaxExamplesSize bounds a file of examples, and maxExamples the cost of one test.
	// Limit (bytes): a file of examples.
	MaxExamplesSize = 16 << 20
	// Limit: examples for `reviewer test`.
	maxExamples = 10_000
	// testAtOnce is how many examples a reviewer is asked at a time.
	testAtOnce = 4
)

// Limit: facts that a model draws from one call's messages. Past it: an error, and nothing is stored.
const maxFacts = 50
