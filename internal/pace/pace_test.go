package pace

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func awaitPercent(t *testing.T, wanted func(uint64) bool) {
	t.Helper()
	deadline := time.Now().Add(time.Minute)
	percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	for metrics.Read(percent); !wanted(percent[0].Value.Uint64()); metrics.Read(percent) {
		if runtime.GC(); time.Now().After(deadline) {
			t.Fatalf("the heap may still grow by %d%%", percent[0].Value.Uint64())
		}
	}
}

func TestThePaceFollowsTheHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	Start()
	large := make([]byte, 128<<20)
	awaitPercent(t, func(percent uint64) bool { return percent == leastPercent })
	runtime.KeepAlive(large)
	awaitPercent(t, func(percent uint64) bool { return percent > 100 })
}
