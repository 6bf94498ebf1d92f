// Package scenarios holds only tests: stories in which whole peers meet broken
// networks and hostile members. They run in virtual time, on the lab's network
// in memory. For a longer search:
//
//	go test ./internal/research/lab/scenarios -run Healed -seeds 200
package scenarios
