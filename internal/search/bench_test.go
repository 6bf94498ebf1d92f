package search

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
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

// BenchmarkScale is to be read as ratios between its two sizes.
func BenchmarkScale(b *testing.B) {
	for _, w := range workloads() {
		for _, size := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(w.name, "/", size), func(b *testing.B) {
				random, x, before := rand.New(rand.NewPCG(3, 4)), New(), heapBytes()
				w.fill(x, random, size)
				perNote := (heapBytes() - before) / float64(size)
				var queries, notes [1000]string
				for i := range queries {
					queries[i], notes[i] = w.query(random, random.IntN(size)), w.note(random, size+i)
				}
				b.Run("rank", func(b *testing.B) {
					for i := 0; b.Loop(); i++ {
						Rank(queries[i%len(queries)], 10, nil, x)
					}
					b.ReportMetric(perNote, "B/note")
				})
				b.Run("add", func(b *testing.B) {
					for i := 0; b.Loop(); i++ {
						x.Add(fmt.Sprint(i%len(notes)), notes[i%len(notes)]) // replaces, so that the size holds
					}
				})
			})
		}
	}
}
