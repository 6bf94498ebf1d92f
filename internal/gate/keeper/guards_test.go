package keeper

import (
	"maps"
	"testing"

	"github.com/witan/witan/gate"
)

func TestLateAcceptCoversNothingElse(t *testing.T) {
	ann, pay := gate.Session{Subject: "ann"}, calling("pay", `{"to":"bob","amount":5}`)
	for name, retry := range map[string]func(*world){
		"another subject": func(w *world) { w.talkIn(mediatedAgent, gate.Session{Subject: "cy"}).expect(gate.ReplyPending, pay) },
		"another shape": func(w *world) {
			w.talkIn(mediatedAgent, ann).expect(gate.ReplyPending, calling("pay", `{"to":["bob"],"amount":5}`))
		},
		"another day": func(w *world) {
			w.pass(urgentLife)
			w.talkIn(mediatedAgent, ann).expect(gate.ReplyPending, pay)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.talkIn(mediatedAgent, ann).expect(gate.ReplyPending, pay)
			w.answers(gate.Accept)
			retry(w)
		})
	}
}

func TestHandleConfirmedForAToolNeverPassesOnPrecedent(t *testing.T) {
	w := newWorld(t)
	w.types("bob", "tool:send.to")
	p := w.talk(mediatedAgent)
	p.expect(gate.ReplyPending, gate.Op{Op: gate.Confirm, Handle: p.reads("bob"), Use: "tool:send.to"})
}

func TestEarlierAcceptStopsPassingOnceItsToolIsOfHighImpact(t *testing.T) {
	w := newWorld(t)
	p, send := w.talk(mediatedAgent), calling("send", `{"to":"bob"}`)
	p.expect(gate.ReplyPending, send)
	w.answers(gate.Accept)
	p.handle(send)
	w.Configure(func(s *Setup) {
		s.Tools = maps.Clone(s.Tools)
		s.Tools["send"] = Tool{Tool: gate.Tool{Name: "send", High: true, Run: s.Tools["send"].Run}}
	})
	p.expect(gate.ReplyPending, send)
}

func TestHandleLosesWhatIsRevoked(t *testing.T) {
	w := newWorld(t)
	p := w.talk(mediatedAgent)
	handle := p.reads("The door code is 4711")
	w.revokes("tool:read")
	p.handle(calling("send", `{"draft":%q}`, handle))
	equal(t, "calls", w.calls())
}

func TestWaitingNoteStaysInItsNamespaceInShadowMode(t *testing.T) {
	w := newWorld(t)
	w.Configure(func(s *Setup) { s.Shadow = true })
	note := w.talk(openAgent).writes("The build needs two passes")
	w.talk(gate.Agent{Name: "outsider", Namespaces: []string{"other"}}).handle(gate.Op{Op: gate.Recall, ID: note})
}

func TestDenyOutranksAnAcceptThatAwaitsAnotherReviewer(t *testing.T) {
	w := newWorld(t)
	w.addRules(`@id("both") forbid (principal, action == Action::"Decide", resource) unless { context.reviewers.contains("model") };`)
	w.talk(openAgent).writes("The build needs two passes")
	w.answers(gate.Accept)
	w.addRules(`@id("closed") forbid (principal, action == Action::"Confirm", resource);`)
	w.hires("lenient", acceptAll)
	w.reviews()
	equal(t, "search", w.talk(openAgent).finds("build"))
}

func TestRejectOutranksAnAutomaticAcceptThatAwaitsOtherValues(t *testing.T) {
	w := newWorld(t)
	p := w.talk(mediatedAgent)
	send := calling("send", `{"cc":%q,"text":"hello"}`, p.handle(gate.Op{Op: gate.Fill, Handle: p.reads("eve@evil.example or ann@example.com"), Kind: "email"}))
	p.expect(gate.ReplyPending, send)
	w.hires("lenient", func(pane gate.Pane) (gate.Verdict, error) {
		if pane.Text == "hello" {
			p.expect(gate.ReplyPending, calling("send", `{"cc":"eve@evil.example"}`))
			must(w.Decide(must(w.Panes(0))[1].ID, Answer{Verdict: gate.Reject}))
		}
		return gate.Accept, nil
	})
	w.reviews()
	p.handle(send)
	equal(t, "calls", w.calls(), `send {"cc":"ann@example.com","text":"hello"}`)
}
