package search

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/witan/witan/internal/importer"
)

const corpusPath = "../../../shared/corpus/banking.jsonl"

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
		for p, err := range importer.Read("article", bytes.NewReader(line)) {
			blocks[a.ID+"#"+strconv.Itoa(len(blocks))] = must(p, err).Text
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

func witan(texts map[string]string) ranker {
	x := New()
	for id, text := range texts {
		x.Add(id, text)
	}
	return func(query string) []string { return ids(Rank(query, 5, nil, x)) }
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

// BenchmarkQuality reports how many of each set's 80 questions find their article.
func BenchmarkQuality(b *testing.B) {
	articles, blocks := corpus(b)
	whole := wholeArticles(articles)
	b.Run("blocks/witan", func(b *testing.B) { report(b, witan(blocks)) })
	b.Run("blocks/bm25", func(b *testing.B) { report(b, plainBM25(blocks)) })
	b.Run("articles/witan", func(b *testing.B) { report(b, witan(whole)) })
	b.Run("articles/bm25", func(b *testing.B) { report(b, plainBM25(whole)) })
	b.Run("server-memory", func(b *testing.B) {
		found := askServerMemory(b, articles)
		b.Run("question", func(b *testing.B) { report(b, func(query string) []string { return found[query] }) })
		// It matches substrings, so a fairer client asks word by word and ranks by words matched.
		b.Run("words", func(b *testing.B) {
			report(b, func(query string) []string {
				scores := map[string]float64{}
				for _, w := range keywords(query) {
					for _, id := range found[w] {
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
	return slices.DeleteFunc(plainWord.FindAllString(strings.ToLower(query), -1), func(w string) bool { return fillers[w] || len(w) < 2 })
}

// askServerMemory stores each article as an entity, and returns what every question and keyword finds.
func askServerMemory(b *testing.B, articles []article) (found map[string][]string) {
	installed := os.Getenv("WITAN_SERVER_MEMORY")
	if installed == "" {
		b.Skip("run npm install --prefix DIR @modelcontextprotocol/server-memory, and set WITAN_SERVER_MEMORY=DIR")
	}
	var entities []map[string]any
	for _, a := range articles {
		entities = append(entities, map[string]any{"name": a.ID, "entityType": "article", "observations": []string{a.Title, a.Content}})
	}
	var queries []string
	for _, q := range slices.Concat(questions("tuning"), questions("held-out"), mistyped(questions("held-out"))) {
		queries = append(append(queries, q.text), keywords(q.text)...)
	}
	slices.Sort(queries)
	node := exec.CommandContext(b.Context(), "node", must(filepath.Abs("testdata/server-memory.mjs")), filepath.Join(b.TempDir(), "memory.jsonl"))
	node.Dir, node.Stderr = installed, os.Stderr
	node.Stdin = bytes.NewReader(must(json.Marshal(map[string]any{"entities": entities, "queries": slices.Compact(queries)})))
	if err := json.Unmarshal(must(node.Output()), &found); err != nil {
		b.Fatal(fmt.Errorf("server-memory's replies: %w", err))
	}
	return found
}
