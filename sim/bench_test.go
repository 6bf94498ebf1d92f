package sim

import (
	"math/rand/v2"
	"testing"
	"time"
)

var sink int

// bare draws the same numbers as a trial of these two strategies under margin, and only adds up a score.
func bare(trials int, floor int) {
	pcg := rand.NewPCG(1, 2)
	catch, falseReject := thresholdOf(0.6), thresholdOf(0.13)
	for range trials {
		score := 2
		for left := DefaultReach; score < 14 && score > floor && score+left >= 14; left-- {
			score += 1 - 3*int(catch.draw(pcg.Uint64()))
		}
		sink += score
		for score = 0; score < 14 && score > -14; {
			score += 1 - 3*int(falseReject.draw(pcg.Uint64()))
		}
		sink += score
	}
}

// fastest times two jobs in turn and returns the best time of each, which other load disturbs least.
func fastest(b *testing.B, first, second func()) (a, c float64) {
	best := [2]time.Duration{time.Hour, time.Hour}
	for b.Loop() {
		for i, job := range []func(){first, second} {
			start := time.Now()
			job()
			best[i] = min(best[i], time.Since(start))
		}
	}
	return best[0].Seconds(), best[1].Seconds()
}

func sampler(b *testing.B, strategy string, trials, workers int) func() {
	e := Experiment{Params: fleet, Population: alike(0, 0.6, 0), Strategy: strategy}
	return func() { must(Run(b.Context(), e, Sampling{Trials: int64(trials), Workers: workers})) }
}

func BenchmarkAgainstABareLoop(b *testing.B) {
	for _, c := range []struct {
		strategy      string
		trials, floor int
	}{{"target-and-stop", 2_000_000, -14}, {"patient", 400_000, -1 << 30}} {
		b.Run(c.strategy, func(b *testing.B) {
			loop, sampled := fastest(b, func() { bare(c.trials, c.floor) }, sampler(b, c.strategy, c.trials, 1))
			b.ReportMetric(sampled/loop, "x-bare")
			b.ReportMetric(float64(c.trials)/sampled, "trials/s")
		})
	}
}

func BenchmarkTwoCores(b *testing.B) {
	one, two := fastest(b, sampler(b, "target-and-stop", 5_000_000, 1), sampler(b, "target-and-stop", 5_000_000, 2))
	b.ReportMetric(one/two, "x-one-core")
}
