package api

import "testing"

// A peer pays this between its start and its first answer.
func BenchmarkNewServer(b *testing.B) {
	s, _ := serve(b)
	b.ReportAllocs()
	for b.Loop() {
		NewServer(s.node, Options{})
	}
}
