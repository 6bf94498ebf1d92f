package keeper

import (
	"errors"
	"testing"
	"time"

	"github.com/witan/witan/gate"
)

func TestAnExpiryThatCannotBeStoredIsRefused(t *testing.T) {
	w := newWorld(t)
	for _, expires := range []time.Time{
		time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC),
		time.Date(2999, 1, 1, 0, 0, 0, 0, time.FixedZone("", 24*60*60)), // which JSON reads, and cannot write
	} {
		_, remembered := w.Remember(gate.Memory{Text: "a", Expires: expires})
		_, imported := w.Import("a", "", []gate.Piece{{Text: "a", Expires: expires}})
		if !errors.Is(remembered, gate.ErrInvalid) || !errors.Is(imported, gate.ErrInvalid) {
			t.Errorf("%v: %v, %v", expires, remembered, imported)
		}
	}
}

func TestAnExpiredRequestIsListedUntilItIsRevived(t *testing.T) {
	w := newWorld(t)
	w.talk(openAgent).writes("Refunds take a week")
	w.pass(noteLife + time.Hour)
	expired := must(w.ExpiredPanes(0))
	if len(expired) != 1 || expired[0].State != gate.Expired || expired[0].Text != "Refunds take a week" {
		t.Fatalf("expired: %+v", expired)
	}
	must(w.Decide(expired[0].ID, Answer{Verdict: gate.Accept}))
	if left, counted := must(w.ExpiredPanes(0)), must(w.Expiries()); len(left) != 0 || counted.Lately != 0 {
		t.Errorf("still listed: %v, and counted: %+v", left, counted)
	}
}
