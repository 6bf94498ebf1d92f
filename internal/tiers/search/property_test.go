package search

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"
)

// Few words, some of them near each other, so that ties and corrections are common.
var vocabulary = strings.Fields("card cards cart carts fee refund refunds refunded rebund limit the ORD-12 12 年费 \n#")

func randomText(random *rand.Rand, words []string, most int) string {
	var text []string
	for range random.IntN(most + 1) {
		text = append(text, strings.ReplaceAll(words[random.IntN(len(words))], "#", "\n#"))
	}
	return strings.Join(text, " ")
}

// slowRank scores every document on its own. It takes only the terms' weights from an index.
func slowRank(query string, live map[string]string) (hits []Hit) {
	fresh, total := New(), 0.0
	for _, id := range slices.Sorted(maps.Keys(live)) {
		fresh.Add(id, live[id])
		_, length := analyze(live[id])
		total += float64(classOf(length).length())
	}
	terms := pool{fresh}.weigh(parseQuery(query))
	for id, text := range live {
		counts, length := analyze(text)
		var score int64
		for _, t := range terms {
			if n := counts[t.key]; n > 0 {
				score += points(t.weight, uint8(min(n, maxCount)), damping(classOf(length), total/float64(len(live))))
			}
		}
		if score > 0 {
			hits = append(hits, Hit{id, float64(score) / scoreUnit})
		}
	}
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.ID, b.ID)) })
	return hits
}

// Whatever was added, replaced and removed, in whatever order and partition, ids
// and scores are exactly those of scoring each live document in turn.
func TestRankingIsAPureFunctionOfTheLiveDocuments(t *testing.T) {
	for seed := range uint64(36) {
		random := rand.New(rand.NewPCG(seed, 0))
		parts, live := []*Index{New(), New()}, map[string]string{}
		size := []int{3, 30, 600}[seed%3]
		for range 3 * size {
			n := random.IntN(size)
			id, x := fmt.Sprint(n), parts[n%5/4]
			if random.IntN(3) == 0 {
				x.Remove(id)
				delete(live, id)
			} else {
				live[id] = randomText(random, vocabulary, 3+int(seed%4/3)*30)
				x.Add(id, live[id])
			}
		}
		for range 4 {
			query, limit := randomText(random, append(strings.Fields("carst refnud limmit"), vocabulary...), 4), random.IntN(12)
			keep := func(id string) bool { return seed%2 == 0 || strings.HasSuffix(id, "1") }
			want := slices.DeleteFunc(slowRank(query, live), func(h Hit) bool { return !keep(h.ID) })
			if got := Rank(query, limit, keep, parts...); !slices.Equal(got, want[:min(limit, len(want))]) {
				t.Fatalf("seed %d, query %q:\n got %v\nwant %v", seed, query, got, want[:min(limit, len(want))])
			}
		}
		for id := range live {
			parts[0].Remove(id)
		}
		if x := parts[0]; x.Len() != 0 || len(x.lexicon.ids) != 0 || x.length != 0 {
			t.Fatalf("seed %d: an emptied index still has %v", seed, x.lexicon.ids)
		}
	}
}

func TestRankingsInEitherOrderAndWritesDoNotDeadlock(t *testing.T) {
	a, b := New(), New()
	if !slices.Equal(newPool([]*Index{a, b}), newPool([]*Index{b, a})) {
		t.Fatal("the order of locking depends on the caller")
	}
	a.Add("always", "card")
	var wg sync.WaitGroup
	for _, pair := range [][]*Index{{a, b}, {b, a}} {
		wg.Go(func() {
			for i := range 2000 {
				pair[0].Add(fmt.Sprint(i%70), "card fee")
				pair[1].Remove(fmt.Sprint(i % 50))
			}
		})
		wg.Go(func() {
			for range 2000 {
				if got := ids(Rank("card", 1, nil, pair...)); !slices.Equal(got, []string{"always"}) {
					t.Errorf("got %v", got)
					return
				}
			}
		})
	}
	wg.Wait()
}

func FuzzATextFindsItself(f *testing.F) {
	f.Add("getUser_v2 a--b 1,000.00 isn't 年费 \u0301é \xff")
	f.Add(strings.Repeat("я", 200))
	f.Fuzz(func(t *testing.T, text string) {
		text = clip(text, maxQueryBytes)
		x, words := New(), 0
		for token := range tokens(text) {
			if words++; token.text == "" || len(token.text) > maxTermBytes || !utf8.ValidString(token.text) {
				t.Fatalf("token %q", token.text)
			}
		}
		x.Add("id", text)
		if got := Rank(text, math.MaxInt, nil, x); len(got) != min(words, 1) {
			t.Fatalf("%d words, but found %v", words, got)
		}
		Rank("x"+text, 1, nil, x) // corrections must not panic
	})
}
