package search

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

// A workload makes notes and queries at random.
type workload struct {
	name        string
	note, query func(random *rand.Rand, n int) string
}

func workloads() []workload {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	random := rand.New(rand.NewPCG(1, 2))
	words := make([]string, 30_000)
	for i := range words {
		for range 4 + random.IntN(6) {
			words[i] += string(letters[random.IntN(len(letters))])
		}
	}
	template := func(random *rand.Rand, n int) string {
		return fmt.Sprintf("Customer %d prefers %s for %s orders", n, words[random.IntN(50)], words[50+random.IntN(50)])
	}
	prose := func(least, most int) func(*rand.Rand, int) string {
		return func(random *rand.Rand, _ int) string {
			zipf, text := rand.NewZipf(random, 1.1, 3, uint64(len(words)-1)), make([]string, least+random.IntN(most-least+1))
			for i := range text {
				text[i] = words[zipf.Uint64()]
			}
			return strings.Join(text, " ")
		}
	}
	return []workload{
		{"ties", template, func(*rand.Rand, int) string { return "customer orders" }},
		{"template", template, template},
		{"prose", prose(8, 40), prose(2, 6)},
	}
}

func (w workload) fill(x *Index, random *rand.Rand, size int) {
	for n := range size {
		x.Add(fmt.Sprintf("%016x", random.Uint64()), w.note(random, n))
	}
}

func heapBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// fastest keeps each of a thousand operations' best time over several rounds,
// which takes out what else the machine was doing.
type fastest [1000]time.Duration

func (f *fastest) round(operation func(i int)) {
	for i := range f {
		start := time.Now()
		operation(i)
		if took := time.Since(start); f[i] == 0 || took < f[i] {
			f[i] = took
		}
	}
}

func (f *fastest) meanMicroseconds() (mean float64) {
	for _, took := range f {
		mean += took.Seconds() * 1e6 / float64(len(f))
	}
	return mean
}

// BenchmarkScale compares an index of 100,000 notes with one of 10,000, in alternating rounds.
func BenchmarkScale(b *testing.B) {
	for _, w := range workloads() {
		b.Run(w.name, func(b *testing.B) {
			random := rand.New(rand.NewPCG(3, 4))
			small, large, before := New(), New(), heapBytes()
			w.fill(large, random, 100_000)
			perNote := (heapBytes() - before) / 100_000
			w.fill(small, random, 10_000)
			var queries, notes [len(fastest{})]string
			for i := range queries {
				queries[i], notes[i] = w.query(random, random.IntN(10_000)), w.note(random, 100_000+i)
			}
			var rank, add [2]fastest
			for b.Loop() {
				for size, x := range []*Index{small, large} {
					rank[size].round(func(i int) { Rank(queries[i], 10, nil, x) })
					add[size].round(func(i int) { x.Add(notes[i], notes[i]) })
					for _, id := range notes {
						x.Remove(id)
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(perNote, "B/note")
			for name, times := range map[string]*[2]fastest{"rank": &rank, "add": &add} {
				b.ReportMetric(times[1].meanMicroseconds(), name+"-µs")
				b.ReportMetric(times[1].meanMicroseconds()/times[0].meanMicroseconds(), name+"-ratio")
			}
		})
	}
}

// BenchmarkMeaning compares a fused ranking of 100,000 notes with one by words, in alternating rounds.
func BenchmarkMeaning(b *testing.B) {
	const notes = 100_000
	prose := workloads()[2]
	for _, dimensions := range []int{384, 1536} {
		b.Run(fmt.Sprint(dimensions), func(b *testing.B) {
			random, x := rand.New(rand.NewPCG(3, 4)), New()
			prose.fill(x, random, notes)
			before := heapBytes()
			for _, id := range x.Unembedded("m", notes) {
				x.SetVector(id, "m", Quantize(direction(random, dimensions)))
			}
			perNote := (heapBytes() - before) / notes

			// Each query means some note that may share no word with it, and should find it.
			var queries [len(fastest{})]string
			var meanings [len(queries)]Meaning
			missed := 0
			for i := range queries {
				queries[i], meanings[i] = prose.query(random, 0), Meaning{"m", direction(random, dimensions)}
				meant := x.vectors.ids[2*i]
				x.SetVector(meant, "m", Quantize(near(random, meanings[i].Vector, 0.9)))
				if !slices.Contains(ids(meanings[i].Rank(queries[i], 10, nil, x)), meant) {
					missed++
				}
			}
			var words, fused fastest
			for b.Loop() {
				words.round(func(i int) { Rank(queries[i], 10, nil, x) })
				fused.round(func(i int) { meanings[i].Rank(queries[i], 10, nil, x) })
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(missed), "missed")
			b.ReportMetric(perNote, "B/vector")
			b.ReportMetric(words.meanMicroseconds(), "words-µs")
			b.ReportMetric(fused.meanMicroseconds(), "fused-µs")
		})
	}
}
