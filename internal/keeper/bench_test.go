package keeper

import (
	"fmt"
	"testing"
)

// BenchmarkRevoke reports the cost for each descendant, which is level if revocation is linear.
func BenchmarkRevoke(b *testing.B) {
	for _, size := range []int{1000, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				w := newWorld(b)
				texts := make([]string, size/2)
				for i := range texts {
					texts[i] = fmt.Sprintf("Article %d.\nIt has a body.", i)
				}
				must(w.Confirm("", w.imports("manual", texts...)...))
				b.StartTimer()
				must(w.Revoke(b.Context(), "manual"))
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*size), "µs/block")
		})
	}
}
