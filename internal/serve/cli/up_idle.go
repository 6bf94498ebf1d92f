package cli

import (
	"runtime/debug"
	"runtime/metrics"
)

// idleTrimmer hands memory back to the system once a burst of work is over.
// The runtime would take minutes to, since an idle heap starts no collection.
type idleTrimmer struct{ atLastLook, atLastTrim uint64 }

// look is called every few seconds.
func (t *idleTrimmer) look() {
	const quiet, burst = 1 << 20, 16 << 20
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	allocated := sample[0].Value.Uint64()
	if allocated-t.atLastLook < quiet && allocated-t.atLastTrim > burst {
		debug.FreeOSMemory()
		t.atLastTrim = allocated
	}
	t.atLastLook = allocated
}
