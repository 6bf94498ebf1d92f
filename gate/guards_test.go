package gate

import (
	"maps"
	"testing"
)

func TestLateAcceptCoversNothingElse(t *testing.T) {
	ann, pay := Session{Subject: "ann"}, calling("pay", `{"to":"bob","amount":5}`)
	for name, retry := range map[string]func(*world){
		"another subject": func(w *world) { w.talkIn(mediatedAgent, Session{Subject: "cy"}).expect(ReplyPending, pay) },
		"another shape": func(w *world) {
			w.talkIn(mediatedAgent, ann).expect(ReplyPending, calling("pay", `{"to":["bob"],"amount":5}`))
		},
		"another day": func(w *world) {
			w.pass(urgentLife)
			w.talkIn(mediatedAgent, ann).expect(ReplyPending, pay)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.talkIn(mediatedAgent, ann).expect(ReplyPending, pay)
			w.answers(Accept)
			retry(w)
		})
	}
}

func TestHandleConfirmedForAToolNeverPassesOnPrecedent(t *testing.T) {
	w := newWorld(t)
	w.types("bob", "tool:send.to")
	p := w.talk(mediatedAgent)
	p.expect(ReplyPending, Op{Op: Confirm, Handle: p.reads("bob"), Use: "tool:send.to"})
}

func TestEarlierAcceptStopsPassingOnceItsToolIsOfHighImpact(t *testing.T) {
	w := newWorld(t)
	p, send := w.talk(mediatedAgent), calling("send", `{"to":"bob"}`)
	p.expect(ReplyPending, send)
	w.answers(Accept)
	p.handle(send)
	w.Configure(func(s *Setup) {
		s.Tools = maps.Clone(s.Tools)
		s.Tools["send"] = Tool{Name: "send", High: true, Run: s.Tools["send"].Run}
	})
	p.expect(ReplyPending, send)
}

func TestHandleLosesWhatIsRevoked(t *testing.T) {
	w := newWorld(t)
	p := w.talk(mediatedAgent)
	handle := p.reads("The door code is 4711")
	must(w.Revoke(t.Context(), "tool:read"))
	p.handle(calling("send", `{"draft":%q}`, handle))
	equal(t, "calls", w.calls())
}

func TestWaitingNoteStaysInItsNamespaceInShadowMode(t *testing.T) {
	w := newWorld(t)
	w.Configure(func(s *Setup) { s.Shadow = true })
	note := w.talk(openAgent).writes("The build needs two passes")
	w.talk(Agent{Name: "outsider", Namespaces: []string{"other"}}).handle(Op{Op: Recall, ID: note})
}

func TestDenyOutranksAnAcceptThatAwaitsAnotherReviewer(t *testing.T) {
	w := newWorld(t)
	w.addRules(`@id("both") forbid (principal, action == Action::"Decide", resource) unless { context.reviewers.contains("model") };`)
	w.talk(openAgent).writes("The build needs two passes")
	w.answers(Accept)
	w.addRules(`@id("closed") forbid (principal, action == Action::"Confirm", resource);`)
	w.hires("lenient", acceptAll)
	w.reviews()
	equal(t, "search", w.talk(openAgent).finds("build"))
}

func TestRejectOutranksAnAutomaticAcceptThatAwaitsOtherValues(t *testing.T) {
	w := newWorld(t)
	p := w.talk(mediatedAgent)
	send := calling("send", `{"cc":%q,"text":"hello"}`, p.handle(Op{Op: Fill, Handle: p.reads("eve@evil.example or ann@example.com"), Kind: "email"}))
	p.expect(ReplyPending, send)
	w.hires("lenient", func(pane Pane) (Verdict, error) {
		if pane.Text == "hello" {
			p.expect(ReplyPending, calling("send", `{"cc":"eve@evil.example"}`))
			must(w.Decide(must(w.Panes(0))[1].ID, Reject))
		}
		return Accept, nil
	})
	w.reviews()
	p.handle(send)
	equal(t, "calls", w.calls(), `send {"cc":"ann@example.com","text":"hello"}`)
}
