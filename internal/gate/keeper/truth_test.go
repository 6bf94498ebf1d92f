package keeper

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// Nothing is dropped in silence, and nothing is said that is not so.

func (w *world) callResults() (results []string) {
	for _, e := range slices.Backward(must(w.Audit(AuditFilter{Event: local.EventCall}, -1))) {
		results = append(results, e.Result)
	}
	return results
}

func TestCallIsRecordedAsWhatItWas(t *testing.T) {
	w := newWorld(t)
	p := w.talk(mediatedAgent)
	for _, err := range []error{nil, errors.New("no"), context.DeadlineExceeded, gate.ErrNotSent} {
		w.inbox = func() ([]byte, error) { return nil, err }
		p.handle(calling("read", "{}"))
	}
	p.handle(calling("send", `{"draft":%q}`, p.handle(gate.Op{Op: gate.Recall, ID: "nothing"})))
	equal(t, "results", w.callResults(), "run", "failed", "timed-out", "never-sent", "never-sent")
}

func TestCallUnderWayAtACrashIsRecorded(t *testing.T) {
	w := newWorld(t)
	w.inbox = func() ([]byte, error) {
		w.restart()
		equal(t, "after the restart", w.callResults(), "interrupted")
		return nil, nil
	}
	w.talk(mediatedAgent).handle(calling("read", "{}"))
	equal(t, "it is recorded once", w.callResults(), "interrupted")
}

func TestNoPaneAsksAboutACallThatHasRun(t *testing.T) {
	w := newWorld(t)
	p, send := w.talk(mediatedAgent), calling("send", `{"to":"ann"}`)
	p.expect(gate.ReplyPending, send)
	w.types("ann", "tool:send.to")
	p.handle(send)
	equal(t, "waiting", w.waitingBlocks())
}

func TestBlockIsListedByWhatIsTrueOfIt(t *testing.T) {
	w := newWorld(t)
	imported := must(w.Import("rota", "", []gate.Piece{{Text: "Ann is on call", Expires: w.now().Add(time.Hour)}})).Blocks[0]
	confirmed := must(w.Confirm(imported, "")).Blocks[0]
	with := func(status tiers.Status) []string { return idsOf(must(w.List(local.Filter{Status: status}, -1))) }
	equal(t, "quarantined", with("quarantined"))
	equal(t, "accepted", with("accepted"), imported)
	w.pass(2 * time.Hour)
	equal(t, "active", with("active"))
	equal(t, "expired", with("expired"), imported, confirmed)
}

func TestResultThatWasCutShortSaysSoInItsPane(t *testing.T) {
	for size, cut := range map[int]bool{maxElements: false, maxElements + 1: true} {
		w := newWorld(t)
		p := w.talk(mediatedAgent)
		list := p.reads(string(must(json.Marshal(slices.Repeat([]int{7}, size)))))
		p.do(gate.Op{Op: gate.Confirm, Handle: p.handle(gate.Op{Op: gate.Each, Handle: list, Kind: "number"})})
		if shown := w.waiting().Render(200); strings.Contains(shown, "cut short") != cut {
			t.Errorf("%d elements:\n%.900s", size, shown)
		}
	}
}

func TestExpiryIsAnnouncedAndCanBeUndone(t *testing.T) {
	w := newWorld(t)
	w.talk(openAgent).writes("Refunds take a week")
	id := w.waiting().ID
	var seen []Expiries
	for _, days := range []time.Duration{0, 25, 6, 8} {
		w.pass(days * 24 * time.Hour)
		seen = append(seen, must(w.Expiries()))
	}
	equal(t, "as time passes", seen, Expiries{}, Expiries{Soon: 1}, Expiries{Lately: 1}, Expiries{})
	must(w.Decide(id, Answer{Verdict: gate.Accept}))
	equal(t, "served", w.talk(openAgent).finds("refunds"), "Refunds take a week")
}

func TestCallsAndFlagsGoFirstAndAgentsTakeTurns(t *testing.T) {
	w := newWorld(t)
	flood, quiet := w.talk(openAgent), w.talk(gate.Agent{Name: "quiet"})
	for i := range 4 {
		flood.writes(fmt.Sprint("flood ", i))
	}
	quiet.writes("quiet 0")
	quiet.writes("quiet 1")
	quiet.do(gate.Op{Op: gate.Flag, ID: w.types("typed"), Reason: "flag"})
	quiet.do(calling("send", `{"to":"call"}`))
	want := []string{"call", "flag", "flood 0", "quiet 0", "flood 1", "quiet 1", "flood 2", "flood 3"}
	var listed, answered []string
	for _, pane := range must(w.Panes(-1)) {
		listed = append(listed, pane.Text)
	}
	for range want {
		first := must(w.Panes(1))[0]
		answered = append(answered, first.Text)
		must(w.Decide(first.ID, Answer{Verdict: gate.Reject}))
	}
	equal(t, "listed", listed, want...)
	equal(t, "answered one at a time", answered, want...)
}

func TestTwoHomesShareNoID(t *testing.T) {
	seen := map[string]bool{}
	for range 2 {
		db := must(kv.InMemory())
		defer db.Close()
		w := &world{t: t, db: db}
		w.restart()
		p := w.talk(mediatedAgent)
		p.reads("output")
		for _, id := range []string{w.types("typed"), w.trusts("docs", "imported"), p.writes("note")} {
			if seen[id] {
				t.Errorf("both homes have %s", id)
			}
			seen[id] = true
		}
	}
}
