package keeper

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

const day = 24 * time.Hour

// rawRows returns every key and value in the gate's keyspace.
func (w *world) rawRows() (all []string) {
	must(0, w.db.Space(kv.Local).View(func(tx *kv.Tx) error {
		for key, value := range tx.Scan(kv.Bounds{}) {
			all = append(all, string(key)+"="+string(value))
		}
		return nil
	}))
	return all
}

// servesTicket does a little of everything for one customer.
func (w *world) servesTicket(subject string, n int) {
	scope := tiers.Scope{Subject: subject}
	p := planner{must(w.Conversation(openAgent, gate.Session{ID: fmt.Sprint("ticket-", subject, n), Subject: subject})), w}
	must(p.SetRequest(decide.Owner, gate.Request{Text: "Help " + subject}))
	must(0, w.ReportOutput(openAgent, scope, "s", fmt.Sprint("a page ", n), "web:a.example"))
	must(0, w.ReportRequest(openAgent, scope, "s", fmt.Sprint("a prompt ", n)))
	p.finds("refunds")
	p.reads(fmt.Sprint("Order ", n, " of ", subject))
	for i, verdict := range []gate.Verdict{gate.Accept, gate.Reject} {
		p.do(calling("pay", `{"to":"%s%d"}`, subject, i))
		for _, pane := range must(w.Panes(-1)) {
			if pane.Kind == gate.KindCall {
				must(w.Decide(pane.ID, Answer{Verdict: verdict}))
			}
		}
	}
	must(p.PutItem([]string{"users", subject}, fmt.Sprint(n)))
	must(0, p.DeleteItem([]string{"users", subject}))
}

func newBusyWorld(t *testing.T) *world {
	w := newWorld(t)
	w.Configure(func(s *Setup) {
		s.Retention = Retention{Output: 3 * day, Reports: 3 * day, Handles: day, Requests: 3 * day, Conversations: 5 * day, Ledger: 10 * day}
	})
	return w
}

func (w *world) passDays(n int) {
	for range n {
		w.pass(day)
		must(0, w.Retain(context.Background()))
	}
}

func TestBusyPeersStoreLevelsOff(t *testing.T) {
	w := newBusyWorld(t)
	w.types("Refunds take a week.")
	var sizes []int
	for n := range 90 {
		w.servesTicket("ana", n)
		if w.passDays(1); n%30 == 29 {
			sizes = append(sizes, len(w.rawRows()))
		}
	}
	if t.Log(sizes); sizes[2] > sizes[1] {
		t.Errorf("rows after each 30 days: %v", sizes)
	}
	equal(t, "trusted memory", w.talk(openAgent).finds("refunds"), "Refunds take a week.")
	must(w.VerifyLedger())
}

func TestRetentionKeepsWhatARevocationNeeds(t *testing.T) {
	w := newBusyWorld(t)
	w.reports("a", "a page", "web:forum.example")
	w.inSession("a").writes("Use -race.")
	w.answers(gate.Accept)
	p := w.talk(mediatedAgent)
	p.do(gate.Op{Op: gate.Confirm, Handle: p.reads("Orders ship on Monday.")})
	w.answers(gate.Accept)
	p.reads("Some other output.")
	w.passDays(40)
	equal(t, "texts", w.storedTexts(), "Use -race.", "Use -race.", "Orders ship on Monday.", "Orders ship on Monday.")
	w.revokes("host:web:forum.example")
	w.revokes("tool:read")
	equal(t, "after revoking", w.talk(openAgent).finds("race orders"))
}

func TestWrongClockEmptiesNothingAtOnce(t *testing.T) {
	w := newBusyWorld(t)
	w.talk(mediatedAgent).reads("Some output.")
	must(0, w.Retain(t.Context()))
	w.pass(100 * 365 * day)
	must(0, w.Retain(t.Context()))
	equal(t, "texts", w.storedTexts(), "Some output.")
}

func TestErasedSubjectIsInNoRowAndCanReturn(t *testing.T) {
	const ana, ben = "ana-7731", "ben-4410"
	w := newBusyWorld(t)
	wide := w.types("Refunds take a week, also for " + ana + ".")
	for _, subject := range []string{ana, ben} {
		w.servesTicket(subject, 1)
		p := w.customer(subject)
		p.do(gate.Op{Op: gate.Display, Handle: p.reads("Shown")})
		must(p.PutItem([]string{"diet"}, "none"))
		p.corrects(p.writes("Lives in Berlin."), "Lives in Oslo.")
		must(w.Pin(must(w.Remember(gate.Memory{Text: "Is a gold member.", Subject: subject})).ID, tiers.Scope{}))
		must(w.Import("crm", "", []gate.Piece{{Text: "Has two cards.", Subject: subject}}))
		w.revokes(p.writes("Owes money."))
		w.talkIn(openAgent, gate.Session{Subject: subject}).writes("Waits.")
	}
	bens := func() []string {
		return slices.DeleteFunc(w.rawRows(), func(row string) bool { return !strings.Contains(row, ben) })
	}
	before := bens()
	preview := must(w.EraseSubjects([]string{ana, "nobody"}, "", true))
	erased := must(w.EraseSubjects([]string{ana, "nobody"}, "", false))
	equal(t, "the report", slices.Concat(erased.Subjects, erased.Sources, erased.Mentions), ana, "crm", wide)
	equal(t, "the preview", []int{preview.Blocks, preview.Requests, preview.Entries}, erased.Blocks, erased.Requests, erased.Entries)
	for _, row := range w.rawRows() {
		if strings.Contains(row, ana) && !strings.Contains(row, "Refunds take") {
			t.Errorf("left: %q", row)
		}
	}
	for _, e := range must(w.Audit(AuditFilter{}, -1)) {
		if spelled := string(must(json.Marshal(e))); strings.Contains(spelled, ana) {
			t.Errorf("left: %s", spelled)
		}
	}
	equal(t, "another's rows", bens(), before...)
	equal(t, "what waits", []int{must(w.Waiting()), len(must(w.Displays(0)))}, 1, 1)
	must(w.VerifyLedger())

	w.customer(ana).writes("Owes money.")
	equal(t, "on their return", w.factsOf(ana), "Owes money.")
	w.passDays(12)
	must(w.VerifyLedger())
}
