package search_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/internal/extern/embed"
	"github.com/witan/witan/internal/extern/embed/embedtest"
	"github.com/witan/witan/internal/extern/llm"
	"github.com/witan/witan/internal/research/servermemory"
	"github.com/witan/witan/internal/text/importer"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
)

const corpusPath = "../../../../shared/corpus/banking.jsonl"

type article struct{ ID, Title, Content string }

type question struct{ text, article string }

// A ranker returns the articles of its best results, best first.
type ranker func(query string) []string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// corpus returns the articles, and the blocks that importing them gives, keyed "article#n".
func corpus(tb testing.TB) (articles []article, blocks map[string]string) {
	data, err := os.ReadFile(corpusPath)
	if err != nil {
		tb.Skip("the corpus is absent")
	}
	blocks = map[string]string{}
	for line := range bytes.Lines(data) {
		var a article
		must(0, json.Unmarshal(line, &a))
		articles = append(articles, a)
		for d, err := range importer.Read("article", bytes.NewReader(line), importer.Options{}) {
			for _, p := range must(d, err).Passages() {
				blocks[a.ID+"#"+strconv.Itoa(len(blocks))] = p.Text
			}
		}
	}
	return articles, blocks
}

// questions returns the tuning set or the held-out set. Never tune on the second.
func questions(set string) (qs []question) {
	for line := range strings.Lines(string(must(os.ReadFile("testdata/questions.tsv")))) {
		if cells := strings.Split(strings.TrimSpace(line), "\t"); cells[0] == set {
			qs = append(qs, question{cells[2], cells[1]})
		}
	}
	return qs
}

var plainWord = regexp.MustCompile(`[\pL\pN]+`)

// mistyped drops, doubles or swaps a letter in every third word of five letters or more.
func mistyped(qs []question) (out []question) {
	random, long := rand.New(rand.NewPCG(1, 2)), 0
	for _, q := range qs {
		q.text = plainWord.ReplaceAllStringFunc(q.text, func(w string) string {
			if len(w) < 5 {
				return w
			}
			if long++; long%3 != 0 {
				return w
			}
			i := 1 + random.IntN(len(w)-2)
			return w[:i] + []string{w[i+1:], w[i:i+1] + w[i:], w[i+1:i+2] + w[i:i+1] + w[i+2:]}[random.IntN(3)]
		})
		out = append(out, q)
	}
	return out
}

// inTop counts the questions whose article is among the first k results.
func inTop(k int, rank ranker, qs []question) (n int) {
	for _, q := range qs {
		results := rank(q.text)
		if slices.ContainsFunc(results[:min(k, len(results))], func(id string) bool { return strings.Split(id, "#")[0] == q.article }) {
			n++
		}
	}
	return n
}

func idsOf(hits []search.Hit) (ids []string) {
	for _, hit := range hits {
		ids = append(ids, hit.ID)
	}
	return ids
}

func witan(texts map[string]string) ranker {
	x := search.New()
	for id, text := range texts {
		x.Add(id, text)
	}
	return func(query string) []string { return idsOf(search.Rank(query, 5, nil, x)) }
}

// withEmbeddings is Witan with the model at url, once that has embedded every text.
func withEmbeddings(tb testing.TB, url string, texts map[string]string) ranker {
	source, db := embedtest.NewSource(), must(kv.InMemory())
	for id, text := range texts {
		source.Add(id, text)
	}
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
	return func(query string) []string {
		meaning := embedder.Meaning(tb.Context(), query, []*search.Index{source.Index})
		if meaning.Vector == nil {
			panic(must(embedder.Status()).Failure)
		}
		return idsOf(meaning.Rank(query, 5, nil, source.Index))
	}
}

// plainBM25 is the textbook formula over lower-cased words, with k1 = 1.2 and b = 0.75.
func plainBM25(texts map[string]string) ranker {
	counts, lengths, mean := map[string]map[string]float64{}, map[string]float64{}, 0.0
	for id, text := range texts {
		for _, w := range plainWord.FindAllString(strings.ToLower(text), -1) {
			if counts[w] == nil {
				counts[w] = map[string]float64{}
			}
			counts[w][id]++
			lengths[id]++
			mean += 1 / float64(len(texts))
		}
	}
	return func(query string) []string {
		scores := map[string]float64{}
		for _, w := range plainWord.FindAllString(strings.ToLower(query), -1) {
			having := float64(len(counts[w]))
			for id, n := range counts[w] {
				scores[id] += math.Log(1+(float64(len(texts))-having+0.5)/(having+0.5)) * n * 2.2 / (n + 1.2*(0.25+0.75*lengths[id]/mean))
			}
		}
		return byScore(scores)
	}
}

func byScore(scores map[string]float64) []string {
	return slices.SortedFunc(maps.Keys(scores), func(a, b string) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
}

func wholeArticles(articles []article) map[string]string {
	texts := map[string]string{}
	for _, a := range articles {
		texts[a.ID] = "# " + a.Title + "\n\n" + a.Content
	}
	return texts
}

func TestFindsTheRightArticleMoreOftenThanPlainBM25(t *testing.T) {
	_, blocks := corpus(t)
	ours, plain := witan(blocks), plainBM25(blocks)
	for _, qs := range [][]question{questions("held-out"), mistyped(questions("held-out"))} {
		if a, b := inTop(5, ours, qs), inTop(5, plain, qs); a <= b {
			t.Errorf("%d of %d in the top five, against %d", a, len(qs), b)
		}
	}
}

// BenchmarkTargetQuality reports how many of each set's 80 questions find their article.
func BenchmarkTargetQuality(b *testing.B) {
	articles, blocks := corpus(b)
	whole := wholeArticles(articles)
	b.Run("blocks/witan+embeddings", func(b *testing.B) { report(b, withEmbeddings(b, embedtest.Serve(b), blocks)) })
	b.Run("blocks/witan", func(b *testing.B) { report(b, witan(blocks)) })
	b.Run("blocks/bm25", func(b *testing.B) { report(b, plainBM25(blocks)) })
	b.Run("articles/witan", func(b *testing.B) { report(b, witan(whole)) })
	b.Run("articles/bm25", func(b *testing.B) { report(b, plainBM25(whole)) })
	b.Run("server-memory", func(b *testing.B) {
		find := serverMemory(b, articles)
		b.Run("question", func(b *testing.B) { report(b, find) })
		// It matches substrings, so a fairer client asks word by word and ranks by words matched.
		b.Run("words", func(b *testing.B) {
			report(b, func(query string) []string {
				scores := map[string]float64{}
				for _, w := range keywords(query) {
					for _, id := range find(w) {
						scores[id]++
					}
				}
				return byScore(scores)
			})
		})
	})
}

func report(b *testing.B, rank ranker) {
	heldOut := questions("held-out")
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(inTop(5, rank, questions("tuning"))), "tuning-top5")
	b.ReportMetric(float64(inTop(5, rank, heldOut)), "heldout-top5")
	b.ReportMetric(float64(inTop(1, rank, heldOut)), "heldout-top1")
	b.ReportMetric(float64(inTop(5, rank, mistyped(heldOut))), "mistyped-top5")
}

func keywords(query string) []string {
	return slices.DeleteFunc(plainWord.FindAllString(strings.ToLower(query), -1), func(w string) bool { return search.Fillers[w] || len(w) < 2 })
}

// serverMemory stores each article as an entity in the real server, and searches it over MCP.
func serverMemory(b *testing.B, articles []article) ranker {
	client := mcp.NewClient(&mcp.Implementation{Name: "benchmark"}, nil)
	session := must(client.Connect(b.Context(), &mcp.CommandTransport{Command: servermemory.Command(b)}, nil))
	b.Cleanup(func() { session.Close() })
	call := func(tool, name string, value any) (names []string) {
		result := must(session.CallTool(b.Context(), &mcp.CallToolParams{Name: tool, Arguments: map[string]any{name: value}}))
		if result.IsError {
			panic(string(must(json.Marshal(result))))
		}
		for _, entity := range result.StructuredContent.(map[string]any)["entities"].([]any) {
			names = append(names, entity.(map[string]any)["name"].(string))
		}
		return names
	}
	var entities []map[string]any
	for _, a := range articles {
		entities = append(entities, map[string]any{"name": a.ID, "entityType": "article", "observations": []string{a.Title, a.Content}})
	}
	if stored := call("create_entities", "entities", entities); len(stored) != len(articles) {
		b.Fatalf("it stored %d of %d articles", len(stored), len(articles))
	}
	found := map[string][]string{}
	return func(query string) []string {
		if _, asked := found[query]; !asked {
			found[query] = call("search_nodes", "query", query)
		}
		return found[query]
	}
}
