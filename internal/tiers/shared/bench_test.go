package shared

import (
	"bytes"
	"crypto/ed25519"
	"flag"
	"fmt"
	"iter"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/quorum"
)

var benchRecords = flag.Int("records", 100_000, "offers and verdicts in the benchmarks' community")

const benchMembers = 100

var fleet = quorum.Params{Rule: quorum.Margin, Quorum: 14, Weight: 2, Evict: 21, Hostile: 2}

// history signs claims in the order of catch-up. Each has an offer of about 300
// bytes and that many verdicts, one of them by member 1.
func (w *world) history(claims, verdicts int) iter.Seq[[]Item] {
	type note struct {
		text string
		at   locator
	}
	random := rand.New(rand.NewPCG(1, 2))
	notes := make([]note, claims)
	for i := range notes {
		var text []byte
		for len(text) < 300 {
			text = fmt.Appendf(text, "w%d ", random.IntN(1+random.IntN(20_000)))
		}
		notes[i] = note{string(text), locate(w.claim(string(text)).ID())}
	}
	slices.SortFunc(notes, func(a, b note) int { return bytes.Compare(a.at[:], b.at[:]) })
	return func(yield func([]Item) bool) {
		for page := range slices.Chunk(notes, 2000/(verdicts+1)) {
			var batch []Item
			for _, n := range page {
				claim, voters := w.claim(n.text), []int{1}
				for _, other := range random.Perm(benchMembers - 2)[:verdicts-1] {
					voters = append(voters, other+2)
				}
				items := append(w.verdicts(claim.ID(), endorse.Accept, voters...), w.offer(1, claim, n.text))
				slices.SortFunc(items, func(a, b Item) int { return a.Record.ID().Compare(b.Record.ID()) })
				batch = append(batch, items...)
			}
			if !yield(batch) {
				return
			}
		}
	}
}

// onRealDisk returns a peer and its folder. The caller closes its database.
func (w *world) onRealDisk(b *testing.B) (*peer, string) {
	dir := filepath.Join(b.TempDir(), "store")
	p := &peer{world: w, db: must(kv.Create(dir, kv.Options{}))}
	p.open()
	p.onChange = nil
	p.store(w.founding...)
	return p, dir
}

// plainVerify returns how long crypto/ed25519 takes over one record.
func plainVerify(w *world) time.Duration {
	const rounds = 5000
	message, key := make([]byte, 130), w.key(0)
	signature := ed25519.Sign(w.private(0), message)
	start := time.Now()
	for range rounds {
		ed25519.Verify(key[:], message, signature)
	}
	return time.Since(start) / rounds
}

// BenchmarkIngest stores a catch-up, synced, and takes its digest. With -cpu 1
// the time includes Pebble's background work.
func BenchmarkIngest(b *testing.B) {
	w := newWorld(b, fleet, benchMembers)
	batches := slices.Collect(w.history(*benchRecords/24, 23))
	for b.Loop() {
		p, _ := w.onRealDisk(b)
		for _, batch := range batches {
			must(p.Ingest(batch))
		}
		must(p.Summary())
		check(p.db.Close())
	}
	each := float64(b.Elapsed()) / float64(b.N**benchRecords)
	b.ReportMetric(each, "ns/record")
	b.ReportMetric(each/float64(plainVerify(w)), "x-ed25519")
}
