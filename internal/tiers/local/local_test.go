package local

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// update runs fn on a new tier.
func update(t *testing.T, fn func(*Tx)) {
	t.Helper()
	db, err := kv.InMemory()
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if err := Open(db, time.Now).Update(func(tx *Tx) error { fn(tx); return nil }); err != nil {
		t.Fatal(err)
	}
}

// The numbered releases must find exactly what an edge for every pair would.
func TestCascadeEqualsTheSlowWalk(t *testing.T) {
	for seed := range uint64(40) {
		update(t, func(tx *Tx) {
			rng := rand.New(rand.NewPCG(seed, 0))
			ids, edges, seen := []string{"claim"}, map[string][]string{}, map[string][]string{}
			for i := range 60 {
				earlier, conversation := ids[rng.IntN(len(ids))], fmt.Sprint(rng.IntN(3))
				b, parents := tiers.Block{ID: fmt.Sprint("b", i), Label: tiers.Untrusted}, []string{}
				switch rng.IntN(4) {
				case 0:
					tx.See(conversation, earlier)
					seen[conversation] = append(seen[conversation], earlier)
				case 1:
					b.Derivation.Parents, parents = []string{earlier}, []string{earlier}
				case 2:
					b.Label, b.Derivation.Conversation, parents = tiers.Composed, conversation, seen[conversation]
				}
				ids = append(ids, tx.Add(b).ID)
				for _, parent := range parents {
					edges[parent] = append(edges[parent], b.ID)
				}
			}
			for _, root := range ids {
				want := []string{root}
				for i := 0; i < len(want); i++ {
					for _, child := range edges[want[i]] {
						if !slices.Contains(want, child) {
							want = append(want, child)
						}
					}
				}
				want = slices.DeleteFunc(want, func(id string) bool { return id == "claim" })
				var got []string
				for f, part := CascadeOf(root), (Part{}); !part.Last; {
					part = f.Next(tx, 1+rng.IntN(8))
					for _, b := range part.Blocks {
						got = append(got, b.ID)
					}
				}
				if slices.Sort(want); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
					t.Fatalf("seed %d, from %s: got %v, want %v", seed, root, got, want)
				}
			}
		})
	}
}

func TestTamperedLedgerDoesNotVerify(t *testing.T) {
	key := func(seq uint64) kv.Key { return kv.Key{kv.Seq(seq)} }
	for name, tamper := range map[string]func(*Tx){
		"altered": func(tx *Tx) {
			l, _ := ledger.Get(tx.Tx, key(2))
			l.Entry = []byte(`{"seq":2}`)
			ledger.Put(tx.Tx, key(2), l)
		},
		"removed":   func(tx *Tx) { ledger.Delete(tx.Tx, key(2)) },
		"cut short": func(tx *Tx) { ledger.Delete(tx.Tx, key(3)) },
	} {
		update(t, func(tx *Tx) {
			for range 3 {
				tx.Log(Entry{Event: EventWrite})
			}
			pass := func(Entry) error { return nil }
			if _, err := tx.VerifyLedger(pass); err != nil {
				t.Fatal(err)
			}
			tamper(tx)
			if _, err := tx.VerifyLedger(pass); !errors.Is(err, ErrLedgerBroken) {
				t.Errorf("%s: %v", name, err)
			}
		})
	}
}

func TestListFiltersAndPages(t *testing.T) {
	update(t, func(tx *Tx) {
		for i, source := range []string{"a", "ab", "a", "a"} {
			tx.Add(tiers.Block{ID: fmt.Sprint("m", i), Status: tiers.Quarantined, Sources: []string{source}})
		}
		b, _ := tx.Block("m2")
		tx.SetStatus(b, tiers.Invalid)
		for filter, want := range map[Filter][]string{
			{Source: "a"}:                            {"m0", "m2", "m3"},
			{Source: "a", Status: tiers.Quarantined}: {"m0", "m3"},
			{Source: "a", After: 1}:                  {"m2", "m3"},
			{Source: "a", After: 4, Newest: true}:    {"m2", "m0"},
			{Status: tiers.Invalid}:                  {"m2"},
		} {
			var got []string
			for b := range tx.List(filter) {
				got = append(got, b.ID)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%+v: got %v, want %v", filter, got, want)
			}
		}
		if got := slices.Collect(tx.Sources()); !slices.Equal(got, []string{"a", "ab"}) {
			t.Errorf("sources: %v", got)
		}
		for prefix, want := range map[string]error{"m": gate.ErrAmbiguous, "m1": nil, "x": gate.ErrNotFound, "": gate.ErrNotFound} {
			if _, err := tx.Resolve(prefix); !errors.Is(err, want) {
				t.Errorf("%q: %v", prefix, err)
			}
		}
	})
}

func TestConflictsNeedOneTopicAndTwoValues(t *testing.T) {
	update(t, func(tx *Tx) {
		tx.Add(tiers.Block{ID: "m", Namespace: "n", Label: tiers.Typed, Status: tiers.Active, Uses: []string{tiers.Read}, Text: "The billing address is 1 High St."})
		for i, text := range []string{"User is vegetarian", "Ana Lopez is vegetarian", "A bag costs 35 dollars."} {
			tx.Add(tiers.Block{ID: fmt.Sprint(i), Namespace: "n", Label: tiers.Typed, Status: tiers.Active, Uses: []string{tiers.Read}, Text: text})
		}
		for text, want := range map[string]int{
			"User is allergic to peanuts":      0,
			"Ana Lopez is a gold member":       0,
			"a bag costs 50 dollars":           1,
			"A bag costs 35 dollars":           0,
			"A seat costs 50 dollars":          0,
			"billing  address: 9 Low St":       1,
			"Billing address: 1 high st":       0,
			"Shipping address: 9 Low St":       0,
			"Billing address: 9 Low St\nMore.": 0,
		} {
			if got := tx.Conflicts(Reach{Namespaces: []string{"n"}}, text); len(got) != want {
				t.Errorf("%q conflicts with %v", text, got)
			}
		}
	})
}

// Leaping between indexes must find exactly what a look at every row would.
func TestFiltersEqualTheSlowScan(t *testing.T) {
	for seed := range uint64(10) {
		update(t, func(tx *Tx) {
			rng := rand.New(rand.NewPCG(seed, 0))
			name := func() string { return []string{"", "a", "a", "ab"}[rng.IntN(4)] }
			entry := func() Entry {
				return Entry{Agent: name(), Tool: name() + []string{"", "\x00"}[rng.IntN(2)], Result: name(), Event: Event(name())}
			}
			var stored []tiers.Block
			for i := range 60 {
				tx.Log(entry())
				stored = append(stored, tx.Add(tiers.Block{ID: fmt.Sprint("b", i), Label: tiers.Label(name()), Namespace: name(), Sources: []string{name()}}))
			}
			for range 30 {
				like, before := entry(), rng.Uint64N(61)
				entries := slices.DeleteFunc(slices.Collect(tx.Entries(Entry{}, before)), func(e Entry) bool {
					return slices.ContainsFunc(like.facets(), func(f facet) bool { return !slices.Contains(e.facets(), f) })
				})
				if !slices.EqualFunc(entries, slices.Collect(tx.Entries(like, before)), func(a, b Entry) bool { return a.Seq == b.Seq }) {
					t.Fatalf("seed %d: wrong entries for %+v before %d", seed, like, before)
				}

				f := Filter{Source: name(), Label: tiers.Label(name()), Namespace: name(), Newest: rng.IntN(2) == 0, After: rng.Uint64N(61)}
				blocks := slices.DeleteFunc(slices.Clone(stored), func(b tiers.Block) bool {
					return !f.Matches(b) || f.After > 0 && (b.Seq == f.After || f.Newest == (b.Seq > f.After))
				})
				if f.Newest {
					slices.Reverse(blocks)
				}
				if !slices.EqualFunc(blocks, slices.Collect(tx.List(f)), func(a, b tiers.Block) bool { return a.ID == b.ID }) {
					t.Fatalf("seed %d: wrong blocks for %+v", seed, f)
				}
			}
		})
	}
}
