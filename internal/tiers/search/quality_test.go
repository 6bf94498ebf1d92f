package search_test

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/internal/extern/embed"
	"github.com/witan/witan/internal/extern/embed/embedtest"
	"github.com/witan/witan/internal/extern/llm"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
)

// A ranker returns the ids of its best results, best first.
type ranker func(query string, limit int) []string

// indexOf adds each file's texts in the order that they came.
func indexOf(files [][]text) *search.Index {
	x := search.New()
	for _, file := range files {
		for i, t := range file {
			x.Put(search.Document{ID: t.id, Text: t.body, Thread: file[0].id, Place: uint64(i)})
		}
	}
	return x
}

func idsOf(hits []search.Hit) (ids []string) {
	for _, hit := range hits {
		ids = append(ids, hit.ID)
	}
	return ids
}

func witan(z quiz) ranker {
	x := indexOf(z.files)
	return func(query string, limit int) []string { return idsOf(search.Meaning{}.Answer(query, limit, nil, x)) }
}

// withEmbeddings is Witan with the model at url, once that has embedded every text.
func withEmbeddings(tb testing.TB, url string, z quiz) ranker {
	source, db := embedtest.NewSource(), must(kv.InMemory())
	for _, t := range z.texts() {
		source.Add(t.id, t.body)
	}
	x := indexOf(z.files)
	embedder, caughtUp, stopped := embed.New(db, source), make(chan error, 1), make(chan struct{})
	must(0, embedder.Configure(embed.Settings{Endpoint: llm.Endpoint{Model: embedtest.Model, URL: url}, Wait: time.Minute}))
	go func() {
		defer close(stopped)
		embedder.Run(tb.Context(), source.Changed.Next, func(err error) { caughtUp <- err })
	}()
	tb.Cleanup(func() {
		<-stopped
		db.Close()
	})
	must(0, <-caughtUp)
	return func(query string, limit int) []string {
		meaning := embedder.Meaning(tb.Context(), query, []*search.Index{x})
		if meaning.Vector == nil {
			panic(must(embedder.Status()).Failure)
		}
		return idsOf(meaning.Answer(query, limit, nil, x))
	}
}

// recall returns the percentage of a question's answers that are among the first k results, on average.
// An article is one answer, whichever of its blocks is found.
func recall(k int, rank ranker, qs []question) (percent float64) {
	for _, q := range qs {
		results, found := rank(q.text, k), 0
		for _, answer := range q.answers {
			if slices.ContainsFunc(results, func(id string) bool { return strings.Split(id, "#")[0] == answer }) {
				found++
			}
		}
		percent += 100 * float64(found) / float64(min(k, len(q.answers))*len(qs))
	}
	return percent
}

func TestFindsTheAnswerMoreOftenThanPlainBM25(t *testing.T) {
	for name, read := range map[string]func(testing.TB) quiz{"articles": articles, "conversations": conversations} {
		t.Run(name, func(t *testing.T) {
			z := read(t)
			ours, plain := witan(z), plainBM25(z.texts())
			for _, qs := range [][]question{z.questions[heldOut], mistyped(z.questions[heldOut])} {
				if a, b := recall(5, ours, qs), recall(5, plain, qs); a <= b {
					t.Errorf("%.0f%% in the top five, against %.0f%%", a, b)
				}
			}
		})
	}
}

var otherServer = flag.String("embed-url", "", "the `URL` of another embedding server for BenchmarkTargetQuality to try")

// BenchmarkTargetQuality reports each ranker's recall in percent, under the name QUIZ/MEANS/RANKER/HALF.
func BenchmarkTargetQuality(b *testing.B) {
	b.Run("articles", func(b *testing.B) { compareRankers(b, articles(b)) })
	b.Run("conversations", func(b *testing.B) { compareRankers(b, conversations(b)) })
}

func compareRankers(b *testing.B, z quiz) {
	texts := z.texts()
	b.Run("words", func(b *testing.B) {
		b.Run("witan", func(b *testing.B) { report(b, z, witan(z)) })
		b.Run("fts5", func(b *testing.B) { report(b, z, sqlite(b, texts)) })
		b.Run("fts5-every-word", func(b *testing.B) { report(b, z, sqlite(b, texts, "-every-word")) })
	})
	b.Run("model", func(b *testing.B) {
		m := serveModel(b)
		b.Run("witan", func(b *testing.B) { report(b, z, withEmbeddings(b, m.url, z)) })
		b.Run("alone", func(b *testing.B) { report(b, z, byCosine(m, texts)) })
		b.Run("fused", func(b *testing.B) { report(b, z, fused(sqlite(b, texts), byCosine(m, texts))) })
	})
	if *otherServer != "" {
		b.Run("server", func(b *testing.B) { report(b, z, withEmbeddings(b, *otherServer, z)) })
	}
}

func report(b *testing.B, z quiz, rank ranker) {
	for _, half := range []string{tuning, heldOut} {
		b.Run(half, func(b *testing.B) {
			qs := z.questions[half]
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(recall(1, rank, qs), "first")
			b.ReportMetric(recall(5, rank, qs), "top5")
			b.ReportMetric(recall(10, rank, qs), "top10")
			b.ReportMetric(recall(10, rank, mistyped(qs)), "top10-mistyped")
			kinds := map[string][]question{}
			for _, q := range qs {
				if q.kind != "" {
					kinds[q.kind] = append(kinds[q.kind], q)
				}
			}
			for kind, qs := range kinds {
				b.ReportMetric(recall(10, rank, qs), "top10/"+kind)
			}
		})
	}
}
