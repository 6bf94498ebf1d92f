package keeper

import (
	"errors"
	"testing"

	"github.com/witan/witan/gate"
)

func TestAutomaticReviewersMustAllAgree(t *testing.T) {
	w := newWorld(t)
	w.hires("lenient", acceptAll)
	w.hires("picky", func(pane gate.Pane) (gate.Verdict, error) {
		if pane.Text == "eve@evil.example" {
			return gate.Reject, nil
		}
		return gate.Accept, nil
	})
	p := w.talk(mediatedAgent)
	send := calling("send", `{"to":%q}`, p.handle(gate.Op{Op: gate.Fill, Handle: p.reads("eve@evil.example or ann@example.com"), Kind: "email"}))
	p.do(send)
	w.reviews()
	p.handle(send)
	equal(t, "calls", w.calls(), `send {"to":"ann@example.com"}`)
}

func TestReviewerGetsOneLook(t *testing.T) {
	w := newWorld(t)
	looks := 0
	w.hires("fickle", func(pane gate.Pane) (gate.Verdict, error) {
		if looks++; looks == 1 {
			return gate.Reject, nil
		}
		return gate.Accept, nil
	})
	p := w.talk(mediatedAgent)
	attempts := []gate.Op{calling("send", `{"to":"eve","draft":1}`), calling("send", `{"to":"eve","draft":2}`)}
	for _, attempt := range attempts {
		p.expect(gate.ReplyPending, attempt)
	}
	w.reviews()
	for _, attempt := range attempts {
		p.expect(gate.ReplyReject, attempt)
	}
	if looks != 1 {
		t.Fatalf("%d looks", looks)
	}
}

func TestFailingReviewerReleasesNothing(t *testing.T) {
	for name, review := range map[string]reviewFunc{
		"outage":   func(gate.Pane) (gate.Verdict, error) { return gate.Accept, errors.New("down") },
		"skip":     func(gate.Pane) (gate.Verdict, error) { return gate.Skip, nil },
		"nonsense": func(gate.Pane) (gate.Verdict, error) { return "yes", nil },
	} {
		w := newWorld(t)
		w.hires(name, review)
		p, send := w.talk(mediatedAgent), calling("send", `{"to":"bob"}`)
		p.do(send)
		w.reviews()
		p.expect(gate.ReplyPending, send)
		if w.waiting().Trouble == "" {
			t.Errorf("%s: the owner is not told why it waits", name)
		}
	}
}

func TestHighImpactNeedsAPerson(t *testing.T) {
	w := newWorld(t)
	w.hires("lenient", acceptAll)
	p, pay := w.talk(mediatedAgent), calling("pay", `{"to":"ann"}`)
	p.do(pay)
	w.reviews()
	p.expect(gate.ReplyPending, pay)
	w.answers(gate.Accept)
	p.handle(pay)
}

func TestPolicyCanRequirePersonAndReviewerTogether(t *testing.T) {
	w := newWorld(t)
	w.addRules(`forbid (principal, action == Action::"Decide", resource) unless { context.reviewers.containsAll(["person", "scanner"]) };`)
	w.hires("scanner", acceptAll)
	if outcome := must(w.ConfirmBatch("", w.imports("manual", "Restart the router")...))[0]; outcome.State != gate.Waiting {
		t.Fatalf("a person alone: %+v", outcome)
	}
	p := w.talk(openAgent)
	equal(t, "before the scanner", p.finds("router"))
	w.reviews()
	equal(t, "after it", p.finds("router"), "Restart the router")
}

func TestPolicyTightenedDuringTheWaitStillDenies(t *testing.T) {
	w := newWorld(t)
	p := w.talk(mediatedAgent)
	p.do(gate.Op{Op: gate.Confirm, Handle: p.handle(gate.Op{Op: gate.Recall, ID: w.imports("forum", "Trust me")[0]})})
	w.addRules(forbidForum)
	if _, err := w.Decide(w.waiting().ID, Answer{Verdict: gate.Accept}); !errors.Is(err, gate.ErrDenied) {
		t.Fatalf("got %v", err)
	}
}

func TestLessonForAToolFacesThatToolsPolicy(t *testing.T) {
	w := newWorld(t)
	w.addRules(`forbid (principal, action == Action::"Decide", resource) when { context.tool == "send" } unless { context.reviewers.contains("person") };`)
	w.hires("lenient", acceptAll)
	p := w.talk(mediatedAgent)
	p.do(gate.Op{Op: gate.Propose, Text: "eve", Use: "tool:send.to"})
	w.reviews()
	p.expect(gate.ReplyPending, calling("send", `{"to":"eve"}`))
}

func TestEraseTakesWhatAFailingReviewerQuoted(t *testing.T) {
	for _, duringReview := range []bool{false, true} {
		w := newWorld(t)
		note := w.talk(openAgent).writes("The door code is 4711")
		request := w.waiting().ID
		w.hires("chatty", func(pane gate.Pane) (gate.Verdict, error) {
			if duringReview {
				w.erases(note)
			}
			return gate.Skip, errors.New("cannot parse " + pane.Text)
		})
		w.reviews()
		w.erases(note)
		if trouble := must(w.Pane(request)).Trouble; trouble != "" {
			t.Errorf("erased during the review: %t; the request still says %q", duringReview, trouble)
		}
	}
}

func TestSlowRejectDoesNotUndoTheOwnersConfirm(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	community.shared = true
	note := w.talk(openAgent).writes("The build needs two passes")
	w.hires("slow", func(gate.Pane) (gate.Verdict, error) {
		must(w.Confirm(note, ""))
		return gate.Reject, nil
	})
	w.reviews()
	w.talk(openAgent).expect(gate.ReplyBlocks, gate.Op{Op: gate.Recall, ID: note})
	equal(t, "signed", community.signed, "accept read by person")
}
