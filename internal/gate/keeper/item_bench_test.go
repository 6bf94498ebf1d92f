package keeper

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

// BenchmarkTargetItems takes turns between a store with 1,000 items and as many waiting writes to one path, and one with 10,000.
func BenchmarkTargetItems(b *testing.B) {
	var readers []planner
	for _, size := range []int{1000, 10_000} {
		w := newWorld(b)
		writer := w.talk(mediatedAgent)
		for i := range size {
			must(writer.PutItem([]string{"users", fmt.Sprint(i)}, "a value"))
			must(w.talk(openAgent).PutItem([]string{"users", "busy"}, fmt.Sprint(i)))
		}
		readers = append(readers, w.talk(openAgent))
	}
	for name, work := range map[string]func(planner, int){
		"page": func(p planner, _ int) { must(p.Items(ItemQuery{Path: []string{"users"}, Limit: 10})) },
		"put":  func(p planner, i int) { must(p.PutItem([]string{"users", "busy"}, fmt.Sprint("again ", i))) },
	} {
		took := make([][]time.Duration, len(readers))
		for turn := range 501 {
			for i, p := range readers {
				began := time.Now()
				work(p, turn)
				took[i] = append(took[i], time.Since(began))
			}
		}
		slices.Sort(took[0])
		slices.Sort(took[1])
		b.ReportMetric(float64(took[1][250])/float64(took[0][250]), name+"-large/small")
	}
	b.ReportMetric(0, "ns/op")
}
