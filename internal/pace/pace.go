// Package pace sets how far the heap may grow between collections. Go lets it
// double, which collects a small peer every few calls and doubles a large one.
package pace

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// The heap may grow by leastGrowth bytes or leastPercent, whichever is more.
const (
	leastGrowth  = 24 << 20
	leastPercent = 40
	// smallestHeap is what the runtime takes any smaller heap to be.
	smallestHeap = 4 << 20
)

// Start paces the collector for the life of the process, unless GOGC does.
func Start() {
	if os.Getenv("GOGC") == "" {
		adjust(struct{}{})
	}
}

// adjust runs again after each collection, which frees the object that it leaves.
func adjust(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(percentFor(live[0].Value.Uint64()))
	runtime.AddCleanup(new(*byte), adjust, struct{}{})
}

func percentFor(live uint64) int {
	return max(leastPercent, int(100*leastGrowth/max(live, smallestHeap)))
}
