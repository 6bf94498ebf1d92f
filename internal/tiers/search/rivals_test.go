package search_test

import (
	"cmp"
	"encoding/gob"
	"encoding/json"
	"flag"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/witan/witan/internal/extern/embed/embedtest"
	"github.com/witan/witan/internal/extern/llm"
	"github.com/witan/witan/internal/research/fts5"
)

// plainBM25 is the textbook formula over lower-cased words, with k1 = 1.2 and b = 0.75.
func plainBM25(texts []text) ranker {
	counts, lengths, mean := map[string]map[string]float64{}, map[string]float64{}, 0.0
	for _, t := range texts {
		for _, w := range plainWord.FindAllString(strings.ToLower(t.body), -1) {
			if counts[w] == nil {
				counts[w] = map[string]float64{}
			}
			counts[w][t.id]++
			lengths[t.id]++
			mean += 1 / float64(len(texts))
		}
	}
	return func(query string, limit int) []string {
		scores := map[string]float64{}
		for _, w := range plainWord.FindAllString(strings.ToLower(query), -1) {
			having := float64(len(counts[w]))
			for id, n := range counts[w] {
				scores[id] += math.Log(1+(float64(len(texts))-having+0.5)/(having+0.5)) * n * 2.2 / (n + 1.2*(0.25+0.75*lengths[id]/mean))
			}
		}
		return best(scores, limit)
	}
}

func best(scores map[string]float64, limit int) []string {
	ids := slices.SortedFunc(maps.Keys(scores), func(a, b string) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })
	return ids[:min(limit, len(ids))]
}

// sqlite stores the texts in the baseline server, and searches it over MCP.
func sqlite(b *testing.B, texts []text, flags ...string) ranker {
	server, file := fts5.Build(b), filepath.Join(b.TempDir(), "memory.db")
	var bodies []string
	for _, t := range texts {
		bodies = append(bodies, t.body)
	}
	server.Load(b, file, bodies)
	client := mcp.NewClient(&mcp.Implementation{Name: "benchmark"}, nil)
	session := must(client.Connect(b.Context(), &mcp.CommandTransport{Command: server.Command(file, flags...)}, nil))
	b.Cleanup(func() { session.Close() })
	return func(query string, limit int) (ids []string) {
		result := must(session.CallTool(b.Context(), &mcp.CallToolParams{Name: "memory_search", Arguments: map[string]any{"query": query, "limit": limit}}))
		if result.IsError {
			panic(string(must(json.Marshal(result))))
		}
		var found struct{ Memories []struct{ ID int } }
		must(0, json.Unmarshal(must(json.Marshal(result.StructuredContent)), &found))
		for _, m := range found.Memories {
			ids = append(ids, texts[m.ID-1].id)
		}
		return ids
	}
}

// byCosine ranks by the model alone, with its vectors at full precision.
func byCosine(m *model, texts []text) ranker {
	vectors := map[string][]float32{}
	for _, t := range texts {
		vectors[t.id] = m.embed(t.body)
	}
	return func(query string, limit int) []string {
		meaning, scores := m.embed(query), map[string]float64{}
		for id, v := range vectors {
			var dot, square float64
			for i, x := range v {
				dot, square = dot+float64(x*meaning[i]), square+float64(x*x)
			}
			scores[id] = dot / math.Sqrt(square)
		}
		return best(scores, limit)
	}
}

// fused is reciprocal rank fusion of each ranker's best hundred, with the usual constant of 60.
func fused(rankers ...ranker) ranker {
	return func(query string, limit int) []string {
		scores := map[string]float64{}
		for _, rank := range rankers {
			for place, id := range rank(query, 100) {
				scores[id] += 1 / float64(60+place+1)
			}
		}
		return best(scores, limit)
	}
}

var keptVectors = flag.String("vectors", "", "a `file` where BenchmarkTargetQuality keeps one model's vectors between runs")

// A model stands before an embedding server, and asks it about each text once.
type model struct {
	url string

	mu      sync.Mutex
	ask     func(text string) []float32
	vectors map[string][]float32
}

func serveModel(b *testing.B) *model {
	client := must(llm.NewEmbedder(llm.Endpoint{Model: embedtest.Model, URL: embedtest.Serve(b), Timeout: time.Minute}))
	m := &model{vectors: map[string][]float32{}}
	m.ask = func(text string) []float32 { return must(client.Embed(b.Context(), []string{text}))[0] }
	if *keptVectors != "" {
		kept := must(os.OpenFile(*keptVectors, os.O_RDWR|os.O_CREATE, 0o600))
		_ = gob.NewDecoder(kept).Decode(&m.vectors) // a new file has none
		b.Cleanup(func() {
			must(kept.Seek(0, 0))
			must(0, cmp.Or(gob.NewEncoder(kept).Encode(m.vectors), kept.Close()))
		})
	}
	server := httptest.NewServer(m)
	b.Cleanup(server.Close)
	m.url = server.URL + "/v1"
	return m
}

func (m *model) embed(text string) []float32 {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.vectors[text] == nil {
		m.vectors[text] = m.ask(text)
	}
	return m.vectors[text]
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Input []string }
	must(0, json.NewDecoder(r.Body).Decode(&request))
	var data []map[string]any
	for i, text := range request.Input {
		data = append(data, map[string]any{"index": i, "embedding": m.embed(text)})
	}
	must(0, json.NewEncoder(w).Encode(map[string]any{"data": data}))
}
