package embed

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/witan/witan/internal/extern/embed/embedtest"
	"github.com/witan/witan/internal/extern/llm"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
)

// A world is an embedder between a source and a mock endpoint.
type world struct {
	*Embedder
	*embedtest.Source
	*embedtest.Mock
	t  *testing.T
	db *kv.DB
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newWorld(t *testing.T) *world {
	w := &world{Source: embedtest.NewSource(), Mock: embedtest.NewMock(t), t: t, db: must(kv.InMemory())}
	t.Cleanup(func() { w.db.Close() })
	w.Add("salary", "salary")
	w.Add("dog", "dog")
	w.restart("m", time.Minute)
	return w
}

func (w *world) restart(model string, wait time.Duration) {
	w.Embedder = New(w.db, w.Source)
	must(0, w.Configure(Settings{llm.Endpoint{Model: model, URL: w.URL}, wait}))
}

func (w *world) run() {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { w.Run(ctx, w.Changed.Next, func(error) {}) })
	w.t.Cleanup(func() { stop(); running.Wait() })
	w.until("it runs", w.running.Load)
}

func (w *world) until(what string, holds func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (w *world) catchesUp() error {
	_, err := w.catchUp(w.t.Context(), w.link.Load(), nil)
	return err
}

func (w *world) search(query string) (ids []string) {
	for _, hit := range w.Meaning(w.t.Context(), query, []*search.Index{w.Index}).Rank(query, 5, nil, w.Index) {
		ids = append(ids, hit.ID)
	}
	return ids
}

func (w *world) finds(query string, want ...string) {
	w.t.Helper()
	if got := w.search(query); !slices.Equal(got, want) {
		w.t.Fatalf("%q finds %q, want %q; %+v", query, got, want, must(w.Status()))
	}
}

func (w *world) refuses(when func(texts []string) int) {
	w.Behave(embedtest.Behaviour{Refuse: func(_ *http.Request, texts []string) int { return when(texts) }})
}

func (w *world) hasVector(id string) bool {
	_, has := must(w.load(w.current, []string{id}))[id]
	return has
}

func TestATextIsEmbeddedOnce(t *testing.T) {
	w := newWorld(t)
	if s := must(w.Status()); s.Behind != 2 {
		t.Errorf("before: %+v", s)
	}
	w.finds("paycheck", "salary")
	w.restart("m", time.Minute)
	w.Index = search.New()
	w.Index.Add("salary", "salary")
	w.finds("paycheck", "salary")
	w.finds("giraffe")
	if s, texts, anchors := must(w.Status()), w.Sent("salary"), w.Sent("violin"); s != (Status{}) || len(texts) != 1 || len(anchors) != 1 {
		t.Errorf("after: %+v, having sent %q and %q", s, texts, anchors)
	}
}

func TestAnotherModelIsNoticedWhateverItsName(t *testing.T) {
	for name, other := range map[string]embedtest.Behaviour{"weights": {Seed: 1}, "dimensions": {Dimensions: 255}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.finds("paycheck", "salary")
			w.run()
			w.Behave(other)
			w.finds("dog", "dog")
			w.until("it has embedded the texts again", func() bool { return slices.Equal(w.search("paycheck"), []string{"salary"}) })
		})
	}
}

func TestRefusedBatchesAreSplitAndTextsShortened(t *testing.T) {
	for _, status := range []int{400, 413, 500} {
		w := newWorld(t)
		w.refuses(func(texts []string) int {
			if len(texts) > 5 || slices.ContainsFunc(texts, func(s string) bool { return len(s) > 400 || s == "poison" }) {
				return status
			}
			return 0
		})
		w.Add("poison", "poison")
		w.Add("long", strings.Repeat("salary ", 9000))
		for i := range 20 {
			w.Add(fmt.Sprint(i), fmt.Sprint("note", i))
		}
		w.finds("poison", "poison")
		if got := w.search("paycheck"); len(got) != 2 || !w.hasVector("19") || must(w.Status()) != (Status{}) {
			t.Errorf("%d: found %q; %+v", status, got, must(w.Status()))
		}
		if got := w.search(strings.Repeat("puppy ", 500)); !slices.Equal(got, []string{"dog"}) {
			t.Errorf("%d: a long query found %q", status, got)
		}
	}
}

func TestAQueryWithoutLettersGoesByItsSymbols(t *testing.T) {
	w := newWorld(t)
	w.Add("urgent", "🔥")
	w.finds("🔥", "urgent")
	w.finds("🎉")
}

func TestAnOutageIsReportedAndLosesNothing(t *testing.T) {
	for _, status := range []int{400, 401, 429, 500} {
		w := newWorld(t)
		must(0, w.catchesUp())
		w.refuses(func([]string) int { return status })
		w.Add("later", "dog")
		w.run()
		w.until("it reports the failure", func() bool {
			s := must(w.Status())
			return s.Behind == 1 && strings.Contains(fmt.Sprint(s.Failure), fmt.Sprint("HTTP ", status))
		})
		w.Behave(embedtest.Behaviour{})
		w.until("it recovers", func() bool { return must(w.Status()) == Status{} })
		w.finds("puppy", "dog", "later")
	}
}

func TestASilentEndpointDelaysOneSearch(t *testing.T) {
	w := newWorld(t)
	must(0, w.catchesUp())
	w.Behave(embedtest.Behaviour{Refuse: func(r *http.Request, _ []string) int {
		<-r.Context().Done()
		return http.StatusRequestTimeout
	}})
	w.restart("m", 10*time.Millisecond)
	before := time.Now()
	w.finds("dog", "dog")
	l := w.link.Load()
	if s := must(w.Status()); !strings.Contains(fmt.Sprint(s.Failure), "no answer within 10ms") || l.restUntil.Before(before.Add(rest)) {
		t.Errorf("%+v, resting until %v", s, l.restUntil)
	}
	l.restUntil = time.Now().Add(time.Hour)
	l.Wait = time.Minute
	w.Behave(embedtest.Behaviour{})
	w.finds("puppy")
	l.restUntil = time.Time{}
	w.finds("puppy", "dog")
	if s := must(w.Status()); s != (Status{}) {
		t.Errorf("afterwards: %+v", s)
	}
}

func TestWhatIsRevokedMeanwhileIsNotSentAgain(t *testing.T) {
	for _, status := range []int{400, 503} {
		w := newWorld(t)
		w.refuses(func(texts []string) int {
			if !slices.Contains(texts, "salary") {
				return 0
			}
			w.Revoke("salary")
			return status
		})
		w.run()
		w.until("it has caught up", func() bool { return must(w.Status()) == Status{} })
		w.finds("puppy", "dog")
		if sent := w.Sent("salary"); len(sent) != 1 {
			t.Errorf("%d: sent %q", status, sent)
		}
	}
}

func TestAVectorThatArrivesAfterErasureIsNotStored(t *testing.T) {
	w := newWorld(t)
	w.refuses(func(texts []string) int {
		if slices.Contains(texts, "salary") {
			w.Revoke("salary")
			must(0, w.Forget("salary"))
		}
		return 0
	})
	must(0, w.catchesUp())
	if w.hasVector("salary") || !w.hasVector("dog") {
		t.Errorf("stored: salary %v, dog %v", w.hasVector("salary"), w.hasVector("dog"))
	}
}

func TestAnIndexGetsWhatTheStoresOrderMissed(t *testing.T) {
	w := newWorld(t)
	w.Revoke("salary")
	must(0, w.catchesUp())
	w.Add("salary", "salary")
	must(0, w.advance(w.current, 3)) // as if it had been passed over while it was held
	w.run()
	w.until("it is found", func() bool { return slices.Equal(w.search("paycheck"), []string{"salary"}) })
}
