// Package soak holds one test: whole peers, on real sockets and disks, live through
// restarts, partitions and changes of membership, and must end with one digest and no leak.
//
// A short form runs by default. The full one has 20 peers:
//
//	go test ./internal/research/lab/soak -v -timeout 20m -soak 10m
package soak
