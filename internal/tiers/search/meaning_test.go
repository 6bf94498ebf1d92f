package search

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func direction(random *rand.Rand, dimensions int) []float32 {
	v, square := make([]float32, dimensions), 0.0
	for i := range v {
		v[i] = float32(random.NormFloat64())
		square += float64(v[i] * v[i])
	}
	for i := range v {
		v[i] /= float32(math.Sqrt(square))
	}
	return v
}

// near returns a direction at about that cosine from v.
func near(random *rand.Rand, v []float32, cosine float64) []float32 {
	w := direction(random, len(v))
	for i := range w {
		w[i] = float32(cosine)*v[i] + float32(math.Sqrt(1-cosine*cosine))*w[i]
	}
	return w
}

func embedded(x *Index, id, text string, v []float32) {
	x.Add(id, text)
	x.Unembedded("m", math.MaxInt)
	x.SetVector(id, "m", Quantize(v))
}

func TestQuantizingKeepsCosines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, dimensions := range []int{255, 384, 1536} {
		for range 100 {
			query := direction(random, dimensions)
			v := near(random, query, random.Float64())
			var dot, square float64
			for i, x := range v {
				dot, square = dot+float64(x*query[i]), square+float64(x*x)
			}
			if got, want := Quantize(v).cosine(query), dot/math.Sqrt(square); math.Abs(got-want) > 0.03 {
				t.Fatalf("%d dimensions: %f, want %f", dimensions, got, want)
			}
		}
	}
	for _, none := range [][]float32{nil, {0, 0}, {1, float32(math.NaN())}, {float32(math.Inf(1))}} {
		if v := Quantize(none); v != nil {
			t.Errorf("%v has the direction %v", none, v)
		}
	}
}

func TestMeaningJoinsWordsAndNeverBeatsAnExactMatch(t *testing.T) {
	type doc struct {
		text   string
		cosine float64
	}
	for _, c := range []struct {
		name, query string
		docs        []doc // as they must be ranked
	}{
		{"no word in common", "paycheck", []doc{{"salary", 0.7}, {"wages", 0.5}}},
		{"meaning settles a tie", "card paycheck", []doc{{"card one", 0.6}, {"card two", 0.1}}},
		{"identifier", "where is ORD-77123 now", []doc{{"a long note on a parcel, ORD-77123", 0}, {"ORD-77124", 0.9}}},
		{"typing mistake", "elligibilty", []doc{{"eligibility", 0}, {"illegible", 0.8}}},
		{"Chinese", "年费", []doc{{"信用卡的年费", 0.2}, {"今年的天气", 0.9}}},
	} {
		random, x := rand.New(rand.NewPCG(1, 2)), New()
		m := Meaning{"m", direction(random, 384)}
		for i := range 500 {
			embedded(x, fmt.Sprint("unrelated", i), "lorem ipsum", direction(random, 384))
		}
		var want []string
		for i, d := range c.docs {
			want = append(want, fmt.Sprint(9-i)) // against the order of ties
			embedded(x, want[i], d.text, near(random, m.Vector, d.cosine))
		}
		if got := ids(m.Rank(c.query, 5, nil, x)); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", c.name, got, want)
		}
	}
}

func TestADocumentWithoutAVectorKeepsItsPlace(t *testing.T) {
	random, x := rand.New(rand.NewPCG(1, 2)), New()
	m := Meaning{"m", direction(random, 384)}
	embedded(x, "old", "card", near(random, m.Vector, 0.8))
	x.Add("new", "card fee")
	if got := ids(m.Rank("card fee waived", 5, nil, x)); !slices.Equal(got, []string{"new", "old"}) {
		t.Errorf("got %v", got)
	}
}

func TestVectorsOfAnotherModelAreIgnored(t *testing.T) {
	x, v := New(), direction(rand.New(rand.NewPCG(1, 2)), 64)
	embedded(x, "a", "salary", v)
	if got := (Meaning{"other", v}).Rank("paycheck", 5, nil, x); got != nil {
		t.Errorf("found %v", got)
	}
	if got := x.Unembedded("other", 5); !slices.Equal(got, []string{"a"}) || x.Unembedded("other", 5) != nil {
		t.Errorf("after a change of model, %v need vectors", got)
	}
	x.SetVector("a", "m", Quantize(v)) // arrives late
	if got := (Meaning{"other", v}).Rank("paycheck", 5, nil, x); got != nil {
		t.Errorf("found %v", got)
	}
}

// Neither removed documents nor the order of writes can be read from a fused ranking.
func TestAFusedRankingDependsOnLiveDocumentsAlone(t *testing.T) {
	type doc struct {
		text   string
		vector []float32
	}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		m := Meaning{"m", direction(random, 24)} // few dimensions, for many ties
		parts, live := []*Index{New(), New()}, map[string]doc{}
		for range 2000 {
			n := random.IntN(800)
			id, d := fmt.Sprint(n), doc{fmt.Sprint("card ", random.IntN(40)), direction(random, 24)}
			if live[id] = d; random.IntN(3) > 0 {
				embedded(parts[n%2], id, d.text, d.vector)
			} else {
				parts[n%2].Remove(id)
				parts[n%2].SetVector(id, "m", Quantize(m.Vector)) // arrives late
				delete(live, id)
			}
		}
		fresh := New()
		for id, d := range live {
			embedded(fresh, id, d.text, d.vector)
		}
		for _, query := range []string{"paycheck", "card paycheck", "7 paycheck"} {
			if got, want := m.Rank(query, 50, nil, parts...), m.Rank(query, 50, nil, fresh); len(want) < 10 || !slices.Equal(got, want) {
				t.Fatalf("seed %d, query %q:\n got %v\nwant %v", seed, query, got, want)
			}
		}
	}
}
