//go:build linux || darwin

package endorse_test

import (
	"crypto/ed25519"
	"runtime"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/witan/witan/endorse"
)

// A load is a batch of n records by so many signers, of which bad are altered.
type load struct{ n, signers, bad int }

func BenchmarkTargetBatch(b *testing.B) {
	b.Run("100 signers", load{n: 100, signers: 100}.compare)
	b.Run("one bad in 100", load{n: 100, signers: 100, bad: 1}.compare)
}

func BenchmarkBatch(b *testing.B) {
	b.Run("all bad", load{n: 100, signers: 100, bad: 100}.compare)
	b.Run("1000 by 100 signers", load{n: 1000, signers: 100}.compare)
	b.Run("one alone", load{n: 1, signers: 1}.compare)
}

// compare reports how many times faster a Verifier is than crypto/ed25519, on one core.
// Both must say which signatures are bad. They take turns, and the median turn of each counts.
func (l load) compare(b *testing.B) {
	const recordsInAll = 20_000
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	countOurs, countStdlib := l.badCounters(b)
	turn := func(countBad func() int) time.Duration {
		start := cpuTime(b)
		if bad := countBad(); bad != l.bad {
			b.Fatalf("found %d bad signatures, want %d", bad, l.bad)
		}
		return cpuTime(b) - start
	}
	var ours, stdlib []time.Duration
	for b.Loop() {
		for range recordsInAll / l.n {
			ours, stdlib = append(ours, turn(countOurs)), append(stdlib, turn(countStdlib))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(median(ours))/float64(l.n), "ns/record")
	b.ReportMetric(float64(median(stdlib))/float64(median(ours)), "x-stdlib")
}

// cpuTime is the clock here, since a busy machine interrupts long turns more often than short ones.
func cpuTime(b *testing.B) time.Duration {
	var t unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &t); err != nil {
		b.Fatal(err)
	}
	return time.Duration(t.Nano())
}

func median(turns []time.Duration) time.Duration {
	slices.Sort(turns)
	return turns[len(turns)/2]
}

// badCounters returns two ways to count the bad signatures of the same records.
func (l load) badCounters(b *testing.B) (ours, stdlib func() int) {
	community, records := verdicts(b, l.n, l.signers, l.bad)
	keys, messages, signatures := make([][]byte, l.n), make([][]byte, l.n), make([][]byte, l.n)
	for i, r := range records {
		keys[i], messages[i], signatures[i] = signedParts(r.Bytes())
	}
	ours = func() int {
		_, errs := new(endorse.Verifier).Verify(records, community)
		return len(slices.DeleteFunc(errs, func(err error) bool { return err == nil }))
	}
	stdlib = func() (bad int) {
		for i := range records {
			if !ed25519.Verify(keys[i], messages[i], signatures[i]) {
				bad++
			}
		}
		return bad
	}
	return ours, stdlib
}

func BenchmarkParseVerdict(b *testing.B) {
	_, records := verdicts(b, 1, 1, 0)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := endorse.Parse(records[0].Bytes()); err != nil {
			b.Fatal(err)
		}
	}
}
