package rangeset

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// numbered returns the SHA-256 of each number below n, as eight big-endian bytes.
func numbered(n int) Sorted {
	keys := make(Sorted, n)
	for i := range keys {
		keys[i] = sha256.Sum256(binary.BigEndian.AppendUint64(nil, uint64(i)))
	}
	slices.SortFunc(keys, Key.Compare)
	return keys
}

// drawKeys returns keys in clusters, which share prefixes of any length.
func drawKeys(t *rapid.T) Sorted {
	source := rand.NewChaCha8([32]byte{rapid.Byte().Draw(t, "seed")})
	var keys Sorted
	for range rapid.IntRange(0, 3).Draw(t, "clusters") {
		var k Key
		_, _ = source.Read(k[:])
		shared := rapid.SampledFrom([]int{0, 1, 8, 30, 31}).Draw(t, "shared bytes")
		for range rapid.SampledFrom([]int{1, listKeys, listKeys + 1, leafKeys, leafKeys + 1, 1500}).Draw(t, "size") {
			_, _ = source.Read(k[shared:])
			keys = append(keys, k)
		}
	}
	slices.SortFunc(keys, Key.Compare)
	return slices.Compact(keys)
}

func drawSubset(t *rapid.T, keys Sorted) Sorted {
	rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	drop := rapid.SampledFrom([]float64{0, 0.002, 0.3, 0.99, 1}).Draw(t, "dropped")
	return slices.DeleteFunc(slices.Clone(keys), func(Key) bool { return rng.Float64() < drop })
}

// summarize is the definition of a fingerprint, with no cache.
func summarize(keys Sorted, r Range) Summary {
	keys = slices.DeleteFunc(slices.Clone(keys), func(k Key) bool { return !r.Contains(k) })
	if len(keys) == 0 {
		return Summary{}
	}
	text := []byte{0}
	for _, k := range keys {
		text = append(text, k[:]...)
	}
	if len(keys) > 512 {
		text = []byte{1}
		for digit := range 16 {
			part := summarize(keys, r.child(digit))
			text = append(binary.BigEndian.AppendUint64(text, part.Count), part.Hash[:]...)
		}
	}
	return Summary{uint64(len(keys)), sha256.Sum256(text)}
}

type fataler interface{ Fatalf(string, ...any) }

func whole(t fataler, x *Index) Summary {
	s, err := x.Summary(Range{})
	if err != nil {
		t.Fatalf("summary: %v", err)
	}
	return s
}

// exchange is what one reconciliation fetched, and what it cost.
type exchange struct {
	fetched        Sorted
	queries, bytes int
}

func reconcile(t fataler, mine, theirs *Index) (e exchange) {
	ask := func(query []byte) ([]byte, error) {
		answer, err := theirs.Answer(query)
		if len(answer) > MaxAnswer {
			t.Fatalf("an answer of %d bytes", len(answer))
		}
		e.queries, e.bytes = e.queries+1, e.bytes+len(query)+len(answer)
		return answer, err
	}
	err := mine.Missing(whole(t, theirs), ask, func(wanted []Range) error {
		request := AppendRanges(nil, wanted...)
		e.bytes += len(request)
		ranges, err := ParseRanges(request)
		for _, r := range ranges {
			_ = theirs.store.Keys(r, func(k Key) bool { e.fetched = append(e.fetched, k); return true })
		}
		return err
	})
	if err != nil {
		t.Fatalf("reconcile: %v", err)
	}
	slices.SortFunc(e.fetched, Key.Compare)
	return e
}

func without(keys, others Sorted) Sorted {
	return slices.DeleteFunc(slices.Clone(keys), func(k Key) bool {
		_, found := slices.BinarySearchFunc(others, k, Key.Compare)
		return found
	})
}

func TestEveryMissingKeyIsFetchedOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := drawKeys(t)
		mine, theirs := drawSubset(t, all), drawSubset(t, all)
		fetched := reconcile(t, NewIndex(mine), NewIndex(theirs)).fetched
		missing := without(theirs, mine)
		if news := without(fetched, mine); !slices.Equal(news, missing) {
			t.Fatalf("fetched %d new keys of the %d missing", len(news), len(missing))
		}
		if held := len(fetched) - len(missing); held > len(fetched)/streamRatio {
			t.Fatalf("%d of the %d fetched were already held", held, len(fetched))
		}
	})
}

func TestCacheEqualsARecount(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		all := drawKeys(t)
		var keys Sorted
		x := NewIndex(&keys)
		for range 4 {
			next := drawSubset(t, all)
			changed := append(without(keys, next), without(next, keys)...)
			keys = next
			x.Touch(changed...)
			var r Range
			for i := range rapid.IntRange(0, maxDigits).Draw(t, "digits") * min(len(all), 1) {
				r = r.child(all[0].digit(i))
			}
			for _, r := range []Range{r, {}} {
				if got, err := x.Summary(r); err != nil || got != summarize(keys, r) {
					t.Fatalf("%v: got %v, %v", r, got, err)
				}
			}
			if rapid.Bool().Draw(t, "restart") {
				saved, err := x.MarshalBinary()
				x = NewIndex(&keys)
				if err := errors.Join(err, x.UnmarshalBinary(saved)); err != nil {
					t.Fatal(err)
				}
			}
		}
	})
}

func TestManyUnreadChangesAreNotLost(t *testing.T) {
	var keys Sorted
	x := NewIndex(&keys)
	whole(t, x)
	keys = numbered(maxChanged + 1)
	x.Touch(keys...)
	if whole(t, x) != summarize(keys, Range{}) {
		t.Fatal("the summary is stale")
	}
}

type countingStore struct {
	Sorted
	read int
}

func (s *countingStore) Keys(r Range, yield func(Key) bool) error {
	return s.Sorted.Keys(r, func(k Key) bool { s.read++; return yield(k) })
}

func TestAMillionKeys(t *testing.T) {
	if testing.Short() {
		t.Skip("it is large")
	}
	store := &countingStore{Sorted: numbered(1_000_000)}
	theirs := NewIndex(store)
	var missing Sorted
	for i := range 10 {
		missing = append(missing, store.Sorted[i*99_991])
	}
	mine := NewIndex(without(store.Sorted, missing))

	t.Run("ten missing cost under 48 KiB, both ways", func(t *testing.T) {
		pull, back := reconcile(t, mine, theirs), reconcile(t, theirs, mine)
		t.Logf("%d bytes in %d queries, and %d the other way", pull.bytes, pull.queries, back.bytes)
		if !slices.Equal(pull.fetched, missing) || len(back.fetched) > 0 || pull.bytes+back.bytes > 48<<10 {
			t.Fail()
		}
	})
	t.Run("a nearly empty set streams everything", func(t *testing.T) {
		if e := reconcile(t, NewIndex(missing), theirs); e.queries > 0 || len(e.fetched) != len(store.Sorted) {
			t.Errorf("%d queries fetched %d", e.queries, len(e.fetched))
		}
	})
	t.Run("a restart and a change read one leaf", func(t *testing.T) {
		saved, err := theirs.MarshalBinary()
		restarted := NewIndex(store)
		if err := errors.Join(err, restarted.UnmarshalBinary(saved)); err != nil {
			t.Fatal(err)
		}
		store.read = 0
		restarted.Touch(missing[0])
		if whole(t, restarted) != whole(t, theirs) || store.read > leafKeys {
			t.Errorf("read %d keys", store.read)
		}
	})
}

// Two pairs with the same sum and the same exclusive or.
func TestKeysChosenToCancelAreToldApart(t *testing.T) {
	mine, theirs := Sorted{{31: 0}, {31: 3}}, Sorted{{31: 1}, {31: 2}}
	if got := reconcile(t, NewIndex(mine), NewIndex(theirs)).fetched; !slices.Equal(got, theirs) {
		t.Fatalf("fetched %x", got)
	}
}

func TestEndlessSplitsEnd(t *testing.T) {
	keys := numbered(2000)
	asked := 0
	lie := func(query []byte) (answer []byte, err error) {
		ranges, err := ParseRanges(query)
		for range ranges {
			asked++
			answer = append(answer, splitMark)
			for range fanout {
				answer = AppendSummary(answer, Summary{Count: 1})
			}
		}
		return answer, err
	}
	err := NewIndex(keys).Missing(Summary{Count: 1}, lie, func([]Range) error { return nil })
	if !errors.Is(err, ErrMalformed) || asked > 10*len(keys) {
		t.Fatalf("after %d ranges: %v", asked, err)
	}
}

func TestOverlappingOrTooManyRangesAreRefused(t *testing.T) {
	var many []Range
	for _, k := range numbered(MaxRanges + 1) {
		many = append(many, Only(k))
	}
	for _, ranges := range [][]Range{{{}, {}}, {{}, many[0]}, {many[1], many[0]}, many} {
		if _, err := ParseRanges(AppendRanges(nil, ranges...)); !errors.Is(err, ErrMalformed) {
			t.Errorf("%d ranges from %v: %v", len(ranges), ranges[0], err)
		}
	}
}

// These are the vectors in docs/protocol.md.
func TestPublishedFingerprints(t *testing.T) {
	for n, want := range map[int]string{
		1:    "aea833068048b82f42271c18e0076a5230cbc7d711c99de16a5917db14a3b044",
		512:  "2868b88609a10c5b3ca58b7c41892eadb532549ad40e4b729124fe5816567bdc",
		513:  "131b6c46d3a3536f8f373b81273121925a7ac5a28529d4be5ac81777eb912295",
		9000: "813d3a63ac28d1351fae45e9cd5c3e48eb9526e3691d6c5f47abaa9cd22756e4",
	} {
		if got := whole(t, NewIndex(numbered(n))).Hash; hex.EncodeToString(got[:]) != want {
			t.Errorf("%d keys: %x", n, got)
		}
	}
}

func FuzzMessages(f *testing.F) {
	x := NewIndex(numbered(600))
	root := AppendRanges(nil, Range{})
	split, _ := x.Answer(root)
	list, _ := NewIndex(numbered(3)).Answer(root)
	saved, _ := x.MarshalBinary()
	for _, seed := range [][]byte{root, split, list, saved, AppendRanges(nil, Range{}.child(3), Only(Key{0: 0xee}))} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, wire []byte) {
		if ranges, err := ParseRanges(wire); err == nil && !bytes.Equal(AppendRanges(nil, ranges...), wire) {
			t.Fatalf("a second spelling was accepted: %x", wire)
		}
		if answer, _ := x.Answer(wire); len(answer) > MaxAnswer {
			t.Fatalf("an answer of %d bytes", len(answer))
		}
		_ = x.Missing(Summary{Count: 1}, func([]byte) ([]byte, error) { return wire, nil }, func(wanted []Range) error {
			if _, err := ParseRanges(AppendRanges(nil, wanted...)); err != nil {
				t.Fatalf("asked for %v", wanted)
			}
			return nil
		})
		_ = NewIndex(Sorted{}).UnmarshalBinary(wire)
	})
}

func BenchmarkSummaryAfterOneChange(b *testing.B) {
	keys := numbered(1_000_000)
	x := NewIndex(keys)
	whole(b, x)
	for b.Loop() {
		x.Touch(keys[rand.N(len(keys))])
		whole(b, x)
	}
}
