package lab

import (
	"fmt"
	"testing"
)

// BenchmarkReviewsPerClaim holds the rule and the claims fixed while the community grows.
func BenchmarkReviewsPerClaim(b *testing.B) {
	for _, members := range []int{12, 24, 60, 90} {
		b.Run(fmt.Sprintf("peers=%d", members), func(b *testing.B) {
			t, total := levelTransfer(members, 32), 0.0
			for b.Loop() {
				r, err := t.Run(b.Context())
				must(b, err)
				total, t.Seed = total+r.Community.ReviewsPerClaim, t.Seed+1
			}
			b.ReportMetric(total/float64(b.N), "reviews/claim")
			b.ReportMetric(0, "ns/op")
		})
	}
}
