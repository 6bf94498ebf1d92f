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
	"time"
	"unicode/utf8"
)

// Few words, some of them near each other, so that ties and corrections are common.
var vocabulary = strings.Fields("card cards cart carts fee refund refunds refunded rebund limit the ORD-12 12 年费 ? \n#")

func randomText(random *rand.Rand, words []string, most int) string {
	var text []string
	for range random.IntN(most + 1) {
		text = append(text, strings.ReplaceAll(words[random.IntN(len(words))], "#", "\n#"))
	}
	return strings.Join(text, " ")
}

func indexOf(live map[string]Document) *Index {
	x := New()
	for _, id := range slices.Sorted(maps.Keys(live)) {
		x.Put(live[id])
	}
	return x
}

// slowRank scores every document on its own. It takes only the terms' weights from an index.
func slowRank(query string, live map[string]Document) (hits []Hit) {
	total := 0.0
	for _, d := range live {
		_, length := analyze(d.Text)
		total += float64(lengthOf(classOf(length)))
	}
	terms := newPool(indexOf(live)).weigh(parseQuery(query))
	for id, d := range live {
		counts, length := analyze(d.Text)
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
	slices.SortFunc(hits, func(a, b Hit) int {
		x, y := live[a.ID], live[b.ID]
		return cmp.Or(cmp.Compare(b.Score, a.Score), y.Time.Compare(x.Time), cmp.Compare(y.Place, x.Place), cmp.Compare(a.ID, b.ID))
	})
	return hits
}

// Whatever was added, replaced, removed, searched and stored, in whatever order and partition, ids and
// scores are exactly those of scoring each live document in turn. So is an answer that of the live ones alone.
func TestRankingIsAPureFunctionOfTheLiveDocuments(t *testing.T) {
	for seed := range uint64(36) {
		random := rand.New(rand.NewPCG(seed, 0))
		parts, live := []*Index{New(), New()}, map[string]Document{}
		size := []int{3, 30, 600}[seed%3]
		for range 3 * size {
			n := random.IntN(size)
			id, x := fmt.Sprint(n), &parts[n%5/4]
			switch step := random.IntN(30); {
			case step < 9:
				if _, had := live[id]; (*x).Remove(id) != had {
					t.Fatalf("seed %d: removing %s did not report %t", seed, id, had)
				}
				delete(live, id)
			case step < 12:
				Rank("card", 1, nil, *x)
			case step == 12:
				var err error
				if *x, err = Restore((*x).Segments(func(string) bool { return random.IntN(2) == 0 })); err != nil {
					t.Fatal(err)
				}
			default:
				live[id] = Document{
					ID: id, Text: randomText(random, vocabulary, 3+int(seed%4/3)*30), Time: time.Unix(random.Int64N(3)-1, 0),
					Thread: strings.Repeat(fmt.Sprint(n%5), random.IntN(2)), Place: random.Uint64N(uint64(size)),
				}
				(*x).Put(live[id])
			}
		}
		for range 4 {
			query, limit := randomText(random, append(strings.Fields("carst refnud limmit"), vocabulary...), 4), random.IntN(12)
			keep := func(id string) bool { return seed%2 == 0 || strings.HasSuffix(id, "1") }
			want := slices.DeleteFunc(slowRank(query, live), func(h Hit) bool { return !keep(h.ID) })
			if got := Rank(query, limit, keep, parts...); !slices.Equal(got, want[:min(limit, len(want))]) {
				t.Fatalf("seed %d, query %q:\n got %v\nwant %v", seed, query, got, want[:min(limit, len(want))])
			}
			if got, want := (Meaning{}).Answer(query, limit, keep, parts...), (Meaning{}).Answer(query, limit, keep, indexOf(live)); !slices.Equal(got, want) {
				t.Fatalf("seed %d, question %q:\n got %v\nwant %v", seed, query, got, want)
			}
		}
		for id := range live {
			parts[0].Remove(id)
		}
		if left := parts[0].Segments(func(string) bool { return true }); parts[0].Len() != 0 || len(left) != 0 {
			t.Fatalf("seed %d: an emptied index still has %d segments", seed, len(left))
		}
	}
}

func TestRankingsInEitherOrderAndWritesDoNotDeadlock(t *testing.T) {
	a, b := New(), New()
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
