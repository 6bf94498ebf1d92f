package keeper

import (
	"fmt"
	"testing"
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
