//go:build linux || darwin

package endorse_test

import (
	"crypto/ed25519"
	"runtime"
	"slices"
	"testing"
	"time"

	voi "github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519/extra/cache"
	"golang.org/x/sys/unix"

	"github.com/witan/witan/endorse"
)

// A load is a batch of n records by so many signers, of which bad are altered.
type load struct {
	n, signers, bad int
	unseen          bool // no contender has met the keys before
}

func BenchmarkTargetBatch(b *testing.B) {
	b.Run("100 signers", load{n: 100, signers: 100}.compare)
	b.Run("one bad in 100", load{n: 100, signers: 100, bad: 1}.compare)
	b.Run("keys never seen", load{n: 100, signers: 100, unseen: true}.compare) // no target: the price of the first two
}

func BenchmarkBatch(b *testing.B) {
	b.Run("all bad", load{n: 100, signers: 100, bad: 100}.compare)
	b.Run("1000 by 100 signers", load{n: 1000, signers: 100}.compare)
	b.Run("one alone", load{n: 1, signers: 1}.compare)
}

// compare reports how many times faster a Verifier is than each rival, on one core.
// Every contender must say which signatures are bad. They take turns, and the median
// turn of each counts.
func (l load) compare(b *testing.B) {
	const recordsInAll = 20_000
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	contenders := l.contenders(b)
	turns := make([][]time.Duration, len(contenders))
	for b.Loop() {
		for range recordsInAll / l.n {
			for i, c := range contenders {
				start := cpuTime(b)
				if bad := c.countBad(); bad != l.bad {
					b.Fatalf("%s found %d bad signatures, want %d", c.name, bad, l.bad)
				}
				turns[i] = append(turns[i], cpuTime(b)-start)
			}
		}
	}
	ours := float64(median(turns[0]))
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours/float64(l.n), "ns/record")
	for i := 1; i < len(contenders); i++ {
		b.ReportMetric(float64(median(turns[i]))/ours, "x-"+contenders[i].name)
	}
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

type contender struct {
	name     string
	countBad func() int
}

// contenders returns a Verifier, and then its rivals.
func (l load) contenders(b *testing.B) []contender {
	community, records := verdicts(b, l.n, l.signers, l.bad)
	keys, messages, signatures := make([][]byte, l.n), make([][]byte, l.n), make([][]byte, l.n)
	for i, r := range records {
		keys[i], messages[i], signatures[i] = signedParts(r.Bytes())
	}
	options := &voi.Options{Verify: voi.VerifyOptionsZIP_215}
	voiBatch := voi.NewBatchVerifierWithCapacity(l.n)
	runVoi := func(add func(i int)) int {
		voiBatch.Reset()
		for i := range records {
			add(i)
		}
		_, valid := voiBatch.Verify(nil)
		return len(slices.DeleteFunc(valid, func(ok bool) bool { return ok }))
	}
	var (
		verifier *endorse.Verifier
		voiKeys  *cache.Verifier
	)
	return []contender{
		{"ours", func() int {
			if verifier == nil || l.unseen {
				verifier = new(endorse.Verifier)
			}
			_, errs := verifier.Verify(records, community)
			return len(slices.DeleteFunc(errs, func(err error) bool { return err == nil }))
		}},
		{"stdlib", func() (bad int) {
			for i := range records {
				if !ed25519.Verify(keys[i], messages[i], signatures[i]) {
					bad++
				}
			}
			return bad
		}},
		{"voi", func() int {
			return runVoi(func(i int) { voiBatch.AddWithOptions(keys[i], messages[i], signatures[i], options) })
		}},
		{"voi-cached", func() int {
			if voiKeys == nil || l.unseen {
				voiKeys = cache.NewVerifier(cache.NewLRUCache(l.signers))
			}
			return runVoi(func(i int) { voiKeys.AddWithOptions(voiBatch, keys[i], messages[i], signatures[i], options) })
		}},
	}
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
