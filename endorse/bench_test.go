package endorse_test

import (
	"bytes"
	"crypto/ed25519"
	"fmt"
	"slices"
	"testing"
	"time"

	voi "github.com/oasisprotocol/curve25519-voi/primitives/ed25519"
	"github.com/oasisprotocol/curve25519-voi/primitives/ed25519/extra/cache"

	"github.com/witan/witan/endorse"
)

// verdicts returns n verdicts by signers authors in turn, of which bad, evenly spread, are altered.
func verdicts(t testing.TB, n, signers, bad int) (community endorse.ID, records []endorse.Record) {
	community = endorse.ID{1}
	for i := range n {
		verdict := endorse.Verdict{Claim: endorse.ID{1, byte(i), byte(i >> 8)}, Kind: endorse.Accept, Reviewer: "person"}
		records = append(records, sign(t, fmt.Sprint(i%signers), community, verdict).Record())
	}
	for j := range bad {
		i := (2*j + 1) * n / (2 * bad)
		var err error
		if records[i], err = endorse.Parse(bytes.Replace(records[i].Bytes(), []byte("person"), []byte("parson"), 1)); err != nil {
			t.Fatal(err)
		}
	}
	return community, records
}

// signedParts takes a record apart as docs/protocol.md describes.
func signedParts(wire []byte) (key, message, signature []byte) {
	seal := len(wire) - 100
	return wire[seal+2 : seal+34], append([]byte("witan record\x00"), wire[1:seal]...), wire[seal+36:]
}

// BenchmarkBatch reports how many times faster a Verifier is than each rival, on one core.
// Every contender must say which signatures are bad. They take turns, and the fastest turn
// of each counts, so that other work on the machine does not tilt the ratios.
func BenchmarkBatch(b *testing.B) {
	for _, c := range []struct {
		name            string
		n, signers, bad int
		cold            bool
	}{
		{"100 signers", 100, 100, 0, false},
		{"one bad in 100", 100, 100, 1, false},
		{"all bad", 100, 100, 100, false},
		{"keys never seen", 100, 100, 0, true},
		{"1000 by 100 signers", 1000, 100, 0, false},
		{"one alone", 1, 1, 0, false},
	} {
		b.Run(c.name, func(b *testing.B) {
			community, records := verdicts(b, c.n, c.signers, c.bad)
			keys, messages, signatures := make([][]byte, c.n), make([][]byte, c.n), make([][]byte, c.n)
			for i, r := range records {
				keys[i], messages[i], signatures[i] = signedParts(r.Bytes())
			}
			options := &voi.Options{Verify: voi.VerifyOptionsZIP_215}
			voiKeys, voiBatch := cache.NewVerifier(cache.NewLRUCache(c.signers)), voi.NewBatchVerifierWithCapacity(c.n)
			runVoi := func(add func(i int)) int {
				voiBatch.Reset()
				for i := range records {
					add(i)
				}
				_, valid := voiBatch.Verify(nil)
				return len(slices.DeleteFunc(valid, func(ok bool) bool { return ok }))
			}
			verifier := new(endorse.Verifier)

			contenders := []struct {
				name     string
				countBad func() int
			}{
				{"ours", func() int {
					if c.cold {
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
					return runVoi(func(i int) { voiKeys.AddWithOptions(voiBatch, keys[i], messages[i], signatures[i], options) })
				}},
			}
			turns := make([][]time.Duration, len(contenders))
			for b.Loop() {
				for i, contender := range contenders {
					start := time.Now()
					if bad := contender.countBad(); bad != c.bad {
						b.Fatalf("%s found %d bad signatures, want %d", contender.name, bad, c.bad)
					}
					turns[i] = append(turns[i], time.Since(start))
				}
			}
			ours := float64(slices.Min(turns[0]))
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours/float64(c.n), "ns/record")
			for i := 1; i < len(contenders); i++ {
				b.ReportMetric(float64(slices.Min(turns[i]))/ours, "x-"+contenders[i].name)
			}
		})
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
