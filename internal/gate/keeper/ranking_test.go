package keeper

import (
	"fmt"
	"testing"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/shared"
)

// A common word weighs less, so if untrusted text were counted, flooding either word would put the other first.
func TestUntrustedTextCannotReorderASearch(t *testing.T) {
	floods := map[string]func(w *world, text string){
		"imports":                      func(w *world, text string) { w.imports("web", text) },
		"another conversation's notes": func(w *world, text string) { w.talk(openAgent).writes(text) },
	}
	for name, flood := range floods {
		for _, word := range []string{"tax", "refund"} {
			w := newWorld(t)
			w.types("tax rules")
			w.types("refund rules")
			p := w.talk(mediatedAgent)
			before := p.finds("tax refund")
			if len(before) != 2 {
				t.Fatalf("found %q", before)
			}
			for i := range 5 {
				flood(w, fmt.Sprint(word, " ", i))
			}
			equal(t, name+" about "+word, p.finds("tax refund"), before...)
		}
	}
}

// However many of the best matches repeat one another, a search looks past them.
func TestASearchLooksPastRepeats(t *testing.T) {
	w := newWorld(t)
	p := w.talk(mediatedAgent)
	for range 3 * defaultHits {
		p.writes("Parcels")
	}
	p.writes("Parcels go on Friday, by road.")
	equal(t, "found", p.finds("parcels"), "Parcels", "Parcels go on Friday, by road.")
}

// watchedClaims is a community that tells of each block that a search checks.
type watchedClaims struct {
	*fakeCommunity
	checked func()
}

func (c watchedClaims) ClaimsFor(endorse.ContentID, ...string) ([]shared.Claim, error) {
	c.checked()
	return nil, nil
}

func TestASearchThatLooksFarHoldsUpNoWriter(t *testing.T) {
	w := newWorld(t)
	w.storesRepeats()
	p := w.talk(mediatedAgent)
	for range 6 * defaultHits {
		p.writes("Parcels")
	}
	checks, written := 0, make(chan string, 1)
	community := watchedClaims{w.joins(), func() {
		if checks++; checks != 5*defaultHits {
			return
		}
		go func() { written <- w.types("Meanwhile") }()
		select {
		case id := <-written:
			written <- id
		case <-time.After(time.Minute):
			t.Error("the write waits for the search")
		}
	}}
	w.Configure(func(s *Setup) { s.Claims = community })
	equal(t, "found", p.finds("parcels"), "Parcels")
	if checks < 5*defaultHits {
		t.Fatalf("the search checked only %d blocks", checks)
	}
	<-written
}
