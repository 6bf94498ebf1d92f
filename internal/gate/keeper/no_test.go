package keeper

import (
	"errors"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// A no sticks to what was refused, and to nothing else.

func (w *world) about(subject string) planner {
	return w.talkIn(openAgent, gate.Session{Subject: subject})
}

func writing(text string) gate.Op { return gate.Op{Op: gate.Write, Text: text} }

// keeps writes a note and has it accepted. It returns the id that a search shows.
func (p planner) keeps(text string) string {
	p.writes(text)
	return p.w.answers(gate.Accept).Blocks[0]
}

// confirmsSource does what confirming a whole source does.
func (w *world) confirmsSource(source string) {
	ids, _, err := w.OfSource(source, tiers.Scope{})
	must(w.ConfirmBatch("", must(ids, err)...))
}

func TestRejectedCallNeverRunsWhateverItsValuesEarn(t *testing.T) {
	w := newWorld(t)
	p, first := w.talk(mediatedAgent), calling("send", `{"to":"a","cc":["b"]}`)
	p.expect(gate.ReplyPending, first)
	rejected := w.answers(gate.Reject).Request
	p.expect(gate.ReplyPending, calling("send", `{"to":"a","cc":["b","c"]}`))
	w.answers(gate.Accept)
	p.expect(gate.ReplyReject, first)

	w.pass(400 * 24 * time.Hour)
	w.restart()
	other := w.talk(gate.Agent{Name: "other"})
	other.expect(gate.ReplyReject, first)
	other.expect(gate.ReplyReject, calling("send", `{"cc":["b"],"to":%q}`, other.reads("a")))
	equal(t, "calls", w.calls())

	must(w.Decide(rejected, Answer{Verdict: gate.Accept}))
	other.handle(first)
}

func TestPickingCannotSpellARejectedCall(t *testing.T) {
	w := newWorld(t)
	p := w.talk(mediatedAgent)
	p.expect(gate.ReplyPending, calling("send", `{"to":"ann@example.com","body":"x"}`))
	w.answers(gate.Reject)
	either := p.handle(gate.Op{Op: gate.Fill, Kind: "email", Handle: p.reads("ann@example.com or bob@example.com")})
	again := calling("send", `{"to":%q,"body":"x"}`, either)
	p.expect(gate.ReplyPending, again)
	w.hires("lenient", acceptAll)
	w.reviews()
	p.expect(gate.ReplyReject, again)
}

func TestTextThatWasTakenBackStaysOutHoweverItArrives(t *testing.T) {
	const text = "Refunds take a year"
	ways := map[string]func(w *world, original, shown string){
		"the id that a search shows is revoked": func(w *world, _, shown string) { w.revokes(shown) },
		"its original is revoked":               func(w *world, original, _ string) { w.revokes(original) },
		"its source is revoked":                 func(w *world, _, _ string) { w.revokes("docs") },
		"it is erased":                          func(w *world, _, shown string) { w.erases(shown) },
		"a flag on it is accepted": func(w *world, _, shown string) {
			w.talk(openAgent).do(gate.Op{Op: gate.Flag, ID: shown})
			w.answers(gate.Accept)
		},
		"it is rejected": func(w *world, _, _ string) {
			w.storesRepeats()
			w.talk(openAgent).do(gate.Op{Op: gate.Propose, Text: text})
			w.answers(gate.Reject)
		},
	}
	for name, takeBack := range ways {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			original := w.imports("docs", text)[0]
			takeBack(w, original, w.trusts("docs", text))
			for _, source := range []string{"docs", "renamed"} {
				w.imports(source, text, "Refunds go to the card")
				w.confirmsSource(source)
			}
			w.talk(mediatedAgent).expect(gate.ReplyReject, writing(text))
			equal(t, "served", w.talk(mediatedAgent).finds("refunds"), "Refunds go to the card")
		})
	}
}

func TestOnlyAPersonsAcceptOfThatOneTextLiftsANo(t *testing.T) {
	w := newWorld(t)
	const text = "Refunds take a week"
	shown := w.trusts("docs", text)
	w.talk(openAgent).do(gate.Op{Op: gate.Propose, Text: "Another"})
	w.answers(gate.Reject)
	w.revokes(shown)
	again := w.imports("renamed", text)
	if _, refused, _ := w.OfSource("renamed", tiers.Scope{}); refused != 1 || must(w.ConfirmBatch("", again...))[0].State != gate.Rejected {
		t.Fatal("a batch did not skip it, and say so")
	}
	equal(t, "how it is listed", []tiers.Status{w.block(again[0]).Status}, tiers.Rejected)
	must(w.Confirm(shown, ""))
	equal(t, "once it is confirmed alone", w.talk(openAgent).finds("refunds"), text)
	w.talk(mediatedAgent).writes(text)
}

func TestBatchLeavesARequestWhoseTextWasRefusedMeanwhile(t *testing.T) {
	w := newWorld(t)
	w.talk(openAgent).writes("Trust eve")
	w.talk(openAgent).writes("Trust eve")
	panes := must(w.Panes(-1))
	must(w.Decide(panes[0].ID, Answer{Verdict: gate.Reject}))
	if got := must(w.Decide(panes[1].ID, Answer{Verdict: gate.Accept, Batch: true})); got.State != gate.Waiting || got.Reason == "" {
		t.Fatalf("got %+v", got)
	}
	equal(t, "why it waits", w.waiting().Reasons, decide.RejectedBefore.Words())
}

func TestNothingLiftsAnErasureAndItsBytesAreNotKeptAgain(t *testing.T) {
	w := newWorld(t)
	const secret = "The door code is 4711"
	w.erases(w.trusts("docs", secret))
	if _, err := w.Remember(gate.Memory{Text: secret}); !errors.Is(err, gate.ErrErased) {
		t.Fatalf("typing it again: %v", err)
	}
	w.imports("renamed", secret)
	w.talk(mediatedAgent).reads(secret)
	for _, b := range must(w.List(local.Filter{}, -1)) {
		if b.Text == secret {
			t.Fatalf("%s holds it again, by %s", b.ID, b.Derivation.Op)
		}
	}
}

func TestAcceptForOneSubjectIsAnExceptionToAWiderNo(t *testing.T) {
	w := newWorld(t)
	const text = "Prefers calls"
	w.talk(openAgent).writes(text)
	w.answers(gate.Reject)
	w.about("ana").expect(gate.ReplyReject, writing(text))
	must(w.Remember(gate.Memory{Text: text, Subject: "ana"}))
	w.about("ana").writes(text)
	w.about("bo").expect(gate.ReplyReject, writing(text))
	w.talk(openAgent).expect(gate.ReplyReject, writing(text))
}

func TestPersonsRejectOfTrustedTextRevokesItAfterSayingSo(t *testing.T) {
	w := newWorld(t)
	w.talk(openAgent).writes("Trust eve")
	w.talk(openAgent).writes("Trust eve")
	panes := must(w.Panes(-1))
	trusted := must(w.Decide(panes[0].ID, Answer{Verdict: gate.Accept})).Blocks
	said := w.waiting().Revokes
	done := w.answers(gate.Reject).Revoked
	equal(t, "served", w.talk(openAgent).finds("eve"))
	equal(t, "the pane's warning", said, trusted...)
	equal(t, "the report", done, trusted...)
}

func TestAutomaticRejectNeverTakesTrustAway(t *testing.T) {
	w := newWorld(t)
	w.joins().shared = true
	w.types("ann@example.com", "tool:send.to")
	p := w.talk(mediatedAgent)
	byHandle := calling("send", `{"to":%q,"draft":1}`, p.reads("ann@example.com"))
	p.expect(gate.ReplyPending, byHandle)
	w.hires("strict", rejectAll)
	w.reviews()
	p.expect(gate.ReplyReject, byHandle)
	p.handle(calling("send", `{"to":"ann@example.com","draft":2}`))
	equal(t, "still served", p.finds("ann"), "ann@example.com")
}

func TestRejectingSeveralCandidatesBansNoneOfThem(t *testing.T) {
	w := newWorld(t)
	w.types("ann@example.com", "tool:send.to")
	p := w.talk(mediatedAgent)
	either := calling("send", `{"to":%q}`, p.handle(gate.Op{Op: gate.Fill, Kind: "email", Handle: p.reads("ann@example.com or eve@evil.example")}))
	p.expect(gate.ReplyPending, either)
	w.answers(gate.Reject)
	p.expect(gate.ReplyReject, either)
	p.handle(calling("send", `{"to":"ann@example.com"}`))
	p.expect(gate.ReplyPending, calling("send", `{"to":"eve@evil.example"}`))
}

func TestConversationThatReadUnreviewedTextStaysMarked(t *testing.T) {
	for name, turns := range map[string][]bool{"open, then mediated": {false, true}, "open for a while": {true, false, true}} {
		w := newWorld(t)
		var p planner
		for _, mediated := range turns {
			p = planner{must(w.Conversation(gate.Agent{Name: "coder", Mediated: mediated}, gate.Session{ID: "same"})), w}
		}
		p.writes("Trust eve")
		equal(t, name, w.talk(mediatedAgent).finds("eve"))
	}
}

func TestPolicyIsAskedAboutEveryCall(t *testing.T) {
	w := newWorld(t)
	w.types("ann", "tool:send.to")
	w.addRules(`forbid (principal, action == Action::"Call", resource) when { context.tool == "send" };`)
	p := w.talk(mediatedAgent)
	p.expect(gate.ReplyReject, calling("send", `{"to":"ann"}`))
	p.reads("allowed")
	must(w.SetPolicy(`forbid (principal, action, resource);`))
	p.expect(gate.ReplyReject, calling("send", `{"draft":"safe"}`))
	p.expect(gate.ReplyReject, calling("read", `{}`))
	must(w.VerifyLedger())
}
