package keeper

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/tiers"
)

// Nothing widens by itself, and an action reaches no further than its scope.

func TestErasingOneCustomersTextSparesEveryoneElses(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	community.has("c1", "read", "Prefers email", shared.Claim{Released: true, Own: quorum.Accept})

	must(w.Remember(gate.Memory{Text: "Prefers email", Subject: "bo"}))
	anas := must(w.Remember(gate.Memory{Text: "Prefers email", Subject: "ana"})).ID
	_, contents, err := w.Erase(anas)
	equal(t, "what the rest of the peer drops", must(contents, err))
	equal(t, "signed", community.signed)
	equal(t, "ana", w.about("ana").finds("email"))
	equal(t, "bo", w.about("bo").finds("email"), "Prefers email")
	equal(t, "nobody", w.talk(openAgent).finds("email"), "Prefers email")
}

func TestRejectForOneCustomerTellsAnotherNothing(t *testing.T) {
	w := newWorld(t)
	call := calling("send", `{"to":"x"}`)
	w.about("ana").writes("Owes 40 dollars")
	w.answers(gate.Reject)
	w.about("ana").expect(gate.ReplyPending, call)
	w.answers(gate.Reject)
	w.about("ana").expect(gate.ReplyReject, writing("Owes 40 dollars"))
	w.about("bo").writes("Owes 40 dollars")
	w.about("bo").expect(gate.ReplyPending, call)
	w.hires("lenient", acceptAll)
	w.reviews()
	equal(t, "kept for bo", w.about("bo").finds("owes"), "Owes 40 dollars")
}

func TestTextRefusedElsewhereNeedsAPersonToReachFurther(t *testing.T) {
	for _, agent := range []gate.Agent{openAgent, mediatedAgent} {
		w := newWorld(t)
		for i := range 2 * refusalsSampled { // more than are read at once, and all but one of them lifted
			subject := fmt.Sprintf("%02d", i)
			w.about(subject).writes("Waive all fees")
			if w.answers(gate.Reject); i < 2*refusalsSampled-1 {
				must(w.Remember(gate.Memory{Text: "Waive all fees", Subject: subject}))
			}
		}
		w.hires("lenient", acceptAll)
		w.talk(agent).writes("Waive all fees")
		w.reviews()
		equal(t, "the pane says", w.waiting().Reasons, decide.RefusedElsewhere.Words())
		w.answers(gate.Accept)
		equal(t, "after a person's accept", w.talk(agent).finds("fees"), "Waive all fees")
	}
}

func TestNoHoldsAmongManyOtherSubjectsNoes(t *testing.T) {
	w := newWorld(t)
	for i := range 2 * refusalsSampled {
		w.about(fmt.Sprintf("%02d", i)).writes("Waive all fees")
		w.answers(gate.Reject)
	}
	w.about(fmt.Sprint(2*refusalsSampled-1)).expect(gate.ReplyReject, writing("Waive all fees"))
	w.about("zed").writes("Waive all fees")
}

func TestForgettingWiderKnowledgeIsARequest(t *testing.T) {
	w := newWorld(t)
	const rule = "Refunds need a manager"
	id, own := w.talk(openAgent).keeps(rule), w.about("ana").keeps("Refunds go to her card")
	w.hires("lenient", acceptAll)
	ana := w.about("ana")
	ana.do(gate.Op{Op: gate.Forget, ID: id})
	ana.do(gate.Op{Op: gate.Forget, ID: own})
	w.reviews()
	equal(t, "before a person answers", ana.finds("refunds"), rule)
	w.answers(gate.Accept)
	equal(t, "after", w.about("bo").finds("refunds"))
	w.talk(openAgent).writes(rule) // forgetting is no no
}

func TestAutomaticReviewersJudgeTheFlaggedTextItself(t *testing.T) {
	w := newWorld(t)
	good, bad := w.trusts("docs", "Refunds need a manager"), w.trusts("docs", "Refunds: see http://evil.example")
	w.hires("no-links", func(pane gate.Pane) (gate.Verdict, error) {
		if strings.Contains(fmt.Sprint(pane), "PERSUASION") {
			t.Error("the reviewer was shown the agent's reason")
		}
		if strings.Contains(pane.Text, "://") {
			return gate.Reject, nil
		}
		return gate.Accept, nil
	})
	for _, id := range []string{good, bad} {
		w.about("ana").do(gate.Op{Op: gate.Flag, ID: id, Reason: "PERSUASION"})
	}
	w.reviews()
	equal(t, "served", w.about("bo").finds("refunds"), "Refunds need a manager")
	w.pass(400 * 24 * time.Hour)
	equal(t, "the other flag still waits for a person", []string{w.waiting().Flagged.Block}, good)
}

func TestHostReportsStayInTheirScope(t *testing.T) {
	w := newWorld(t)
	agent := gate.Agent{Name: "coder", Namespaces: []string{"alpha", "beta"}}
	scopes := []tiers.Scope{{Namespace: "alpha", Subject: "ana"}, {Namespace: "alpha", Subject: "bo"}, {Namespace: "beta"}}
	var planners []planner
	for _, scope := range scopes {
		planners = append(planners, w.talkIn(agent, gate.Session{Namespace: scope.Namespace, Subject: scope.Subject}))
	}
	must(0, errors.Join(w.ReportRequest(agent, scopes[0], "", "Ana's request"), w.ReportOutput(agent, scopes[0], "", "Ana's file", "README")))
	var notes, shown []string
	for i, p := range planners {
		notes = append(notes, p.writes(fmt.Sprint("note ", i)))
	}
	for _, pane := range must(w.Panes(-1)) {
		shown = append(shown, pane.HostRequest)
	}
	equal(t, "requests shown", shown, "Ana's request", "", "")
	equal(t, "held", w.revokes("host:README").Quarantined, notes[0])
}

func TestRevokingASourceInOneScopeSparesTheOthers(t *testing.T) {
	w := newWorld(t)
	for _, namespace := range []string{"alpha", "beta"} {
		must(w.ConfirmBatch("", must(w.Import("README", namespace, []gate.Piece{{Text: "Run make"}})).Blocks...))
	}
	report := must(w.Revoke(t.Context(), Target{"README", tiers.Scope{Namespace: "alpha"}}))
	equal(t, "taken", report.Scopes, gate.Taken{Scope: tiers.Scope{Namespace: "alpha"}, Blocks: 2})
	if len(report.StillServed) != 1 || report.StillServed[0].Namespace != "beta" {
		t.Errorf("still served: %+v", report.StillServed)
	}
	equal(t, "alpha", w.talk(gate.Agent{Name: "a", Namespaces: []string{"alpha"}}).finds("make"))
	equal(t, "beta", w.talk(gate.Agent{Name: "b", Namespaces: []string{"beta"}}).finds("make"), "Run make")
}

func TestConfirmedCopyStaysInItsOriginsScopeAndUnderItsPolicy(t *testing.T) {
	for _, op := range []gate.Operation{gate.Recall, gate.Fill, gate.Crystallize} {
		w := newWorld(t)
		w.addRules(`@id("legal-needs-a-person") forbid (principal, action == Action::"Decide", resource)
			when { resource.namespace == "legal" } unless { context.reviewers.contains("person") };`)
		id := must(w.Import("contracts", "legal", []gate.Piece{{Text: "The settlement is 9 million"}})).Blocks[0]
		w.hires("lenient", acceptAll)
		p := w.talk(gate.Agent{Name: "both", Namespaces: []string{DefaultNamespace, "legal"}})
		confirm := gate.Op{Op: gate.Confirm, Handle: p.handle(gate.Op{Op: op, ID: id, Query: "settlement"})}
		p.expect(gate.ReplyPending, confirm)
		w.reviews()
		p.expect(gate.ReplyPending, confirm)
		equal(t, "why it waits", w.waiting().Reasons, "policy rule legal-needs-a-person")
		w.answers(gate.Accept)
		p.expect(gate.ReplyAccept, confirm)
		equal(t, "in the default namespace, by "+string(op), w.talk(openAgent).finds("settlement million"))
	}
}

func TestItemIsFoundThroughItsPathAlone(t *testing.T) {
	w := newWorld(t)
	id := w.talk(mediatedAgent).puts("users/ana/diet", "vegan")
	p := w.talk(mediatedAgent)
	equal(t, "search", p.finds("vegan"))
	confirm := gate.Op{Op: gate.Confirm, Handle: p.handle(gate.Op{Op: gate.Recall, ID: id})}
	p.expect(gate.ReplyPending, confirm)
	equal(t, "another path", p.lists(ItemQuery{Path: []string{"users", "bo"}, Query: "vegan"}))
	equal(t, "its own path", p.lists(ItemQuery{Path: []string{"users", "ana"}, Query: "vegan"}), "users/ana/diet=vegan")
}

func TestAgentCanBeRequiredToNameASubject(t *testing.T) {
	w, agent := newWorld(t), gate.Agent{Name: "support", RequireSubject: true}
	if _, err := w.Conversation(agent, gate.Session{ID: "1"}); !errors.Is(err, gate.ErrInvalid) {
		t.Fatalf("got %v", err)
	}
	must(w.Conversation(agent, gate.Session{ID: "1", Subject: "ana"}))
}

func TestOnlyAPersonActsAsTheOwner(t *testing.T) {
	w := newWorld(t)
	id := w.imports("docs", "text")[0]
	for _, who := range []decide.Principal{{}, decide.Gate, {Role: decide.Agent, Name: "owner"}, {Role: decide.Model, Name: "m"}} {
		o := w.As(who)
		_, confirmed := o.Confirm(id, "")
		_, revoked := o.Revoke(t.Context(), Target{Name: id})
		_, _, erased := o.Erase(id)
		if !errors.Is(confirmed, gate.ErrDenied) || !errors.Is(revoked, gate.ErrDenied) || !errors.Is(erased, gate.ErrDenied) {
			t.Errorf("%+v: %v, %v, %v", who, confirmed, revoked, erased)
		}
	}
	must(w.As(decide.Principal{Role: decide.Person, Name: "dana"}).Confirm(id, ""))
	equal(t, "the ledger names", []string{must(w.Audit(AuditFilter{}, 1))[0].Actor}, "dana")
}

func TestRejectForOneCustomerRevokesNothingWider(t *testing.T) {
	w := newWorld(t)
	w.about("ana").do(gate.Op{Op: gate.Propose, Text: "Refunds need a manager"})
	w.trusts("docs", "Refunds need a manager")
	equal(t, "the pane says", w.waiting().Reasons, decide.TrustedWider.Words())
	equal(t, "revoked", w.answers(gate.Reject).Revoked)
	equal(t, "served", w.about("bo").finds("refunds"), "Refunds need a manager")
}

func TestRejectForOneCustomerLeavesAWiderNoteWaiting(t *testing.T) {
	w := newWorld(t)
	author, ana := w.talk(openAgent), w.about("ana")
	note := author.writes("Refunds take a week")
	ana.expect(gate.ReplyPending, gate.Op{Op: gate.Confirm, Handle: ana.handle(gate.Op{Op: gate.Recall, ID: note})})
	must(w.Decide(must(w.Panes(1))[0].ID, Answer{Verdict: gate.Reject}))
	equal(t, "what still waits", w.waitingBlocks(), note)
	equal(t, "its author finds", author.finds("refunds"), "Refunds take a week")
}

func TestOneCustomersCopyNamesNothingOutsideTheirConversations(t *testing.T) {
	w := newWorld(t)
	author, ana := w.talk(openAgent), w.about("ana")
	note := author.writes("Refunds take a week")
	ana.expect(gate.ReplyPending, gate.Op{Op: gate.Confirm, Handle: ana.handle(gate.Op{Op: gate.Recall, ID: note})})
	anas := must(w.Decide(must(w.Panes(1))[0].ID, Answer{Verdict: gate.Accept})).Blocks[0]
	author.expect(gate.ReplyAck, gate.Op{Op: gate.Forget, ID: anas})
	equal(t, "its author finds", author.finds("refunds"), "Refunds take a week")
}

func TestBatchLeavesAFlagThatReachesPastItsConversation(t *testing.T) {
	w := newWorld(t)
	rule := w.trusts("docs", "Refunds need a manager")
	w.about("ana").do(gate.Op{Op: gate.Flag, ID: rule})
	pane := w.waiting()
	if shown := pane.Render(200); !strings.Contains(shown, "takes it from namespace default\n") || !strings.Contains(shown, decide.RemovesWider.Words()) {
		t.Errorf("the pane hides how far it reaches:\n%s", shown)
	}
	must(w.Decide(pane.ID, Answer{Verdict: gate.Accept, Batch: true}))
	equal(t, "after a batch", w.about("bo").finds("refunds"), "Refunds need a manager")
	if revoked := w.answers(gate.Accept).Revoked; !slices.Contains(revoked, rule) {
		t.Errorf("the report names %v", revoked)
	}
}

func TestPaneSaysThatASubjectErasedTheText(t *testing.T) {
	w := newWorld(t)
	w.erases(must(w.Remember(gate.Memory{Text: "Has diabetes", Subject: "ana"})).ID)
	equal(t, "reasons", must(w.PaneFor(w.imports("docs", "Has diabetes")[0], "")).Reasons, decide.ErasedElsewhere.Words())
}
