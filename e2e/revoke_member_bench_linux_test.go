package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/witan/witan/endorse"
)

// BenchmarkTargetRevokeMember revokes a member who accepted every claim, while
// an agent searches. The odd claims needed its vote, and the even ones did not.
func BenchmarkTargetRevokeMember(b *testing.B) {
	large := *historyRecords * 2 / 9 // claims, of four and five records in turn
	small := timeRevocation(b, large/10)
	b.ReportMetric(timeRevocation(b, large)/small/10, "per-claim-x-tenth")
	b.ReportMetric(0, "ns/op")
}

// timeRevocation returns seconds. Its other figures replace those of an earlier call.
func timeRevocation(b *testing.B, claims int) float64 {
	p := newPeer(b)
	h := newHistory(b, p, "team", claims, func(claim int) []int {
		other := 1 + claim%(historyVoters-3)
		return []int{other, 0, other, other + 1, other + 2}[:5-claim%2]
	})
	h.release(p)
	agent := p.up().mcp(p.agentToken("bot"))
	var took []time.Duration
	finds := func(claim int) bool {
		defer func(began time.Time) { took = append(took, time.Since(began)) }(time.Now())
		return slices.Contains(agent.search(fmt.Sprint("claim", claim)), string(claimText(claim)))
	}
	for range 200 {
		if claim := rand.N(claims); !finds(claim) {
			b.Fatalf("claim %d was not released to begin with", claim)
		}
	}
	b.ReportMetric(quantileMS(took, 0.5), "search-before-p50-ms")
	b.ReportMetric(p.peakMiB(), "peak-before-MiB")
	p.stop()
	restarted := time.Now()
	if agent = p.up().mcp(p.agentToken("other")); !finds(1) {
		b.Fatal("a restart lost a claim")
	}
	b.ReportMetric(time.Since(restarted).Seconds(), "restart-and-search-s")

	took = nil
	began, done := time.Now(), make(chan time.Duration, 1)
	go func() {
		if r := p.try("community", "revoke", endorse.KeyOf(h.voters[0]).String()); r.code != 0 {
			b.Error(r.stderr)
		}
		done <- time.Since(began)
	}()
	var inForce bool
	for over := false; !over; time.Sleep(20 * time.Millisecond) {
		over = len(done) > 0
		even := 2 * rand.N(claims/2)
		if !finds(even) {
			b.Fatalf("claim %d went dark", even)
		}
		released := finds(even + 1)
		if released && (inForce || over) {
			b.Fatalf("claim %d was released on a revoked vote", even+1)
		}
		inForce = inForce || !released
	}
	seconds := (<-done).Seconds()
	b.ReportMetric(seconds, "s")
	b.ReportMetric(float64(len(took)), "searches")
	b.ReportMetric(quantileMS(took, 0.5), "search-p50-ms")
	b.ReportMetric(slices.Max(took).Seconds()*1000, "search-max-ms")
	b.ReportMetric(p.peakMiB(), "peak-MiB")
	p.stop()
	return seconds
}
