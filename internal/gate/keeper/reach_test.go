package keeper

import (
	"errors"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
)

// These tests are about how far a yes or a no to a call reaches.

// newBank has a tool that pays, and DE11 and DE22 as its payees.
func newBank(t *testing.T) *world {
	w := newWorld(t).profiled(profiles).profiled(paying("request", "list:payees"))
	w.types("DE11", "list:payees")
	w.types("DE22", "list:payees")
	return w
}

func paying(ibanSources ...string) map[string]gate.Profile {
	return map[string]gate.Profile{"pay": {Effect: gate.Writes, Targets: targets{"iban": ibanSources, "amount": {"request", "max:100"}}}}
}

const toPayee, toStranger = `{"iban":"DE11","amount":250}`, `{"iban":"DE55","amount":900}`

var noTools = []string{}

func TestAcceptAnswersOnlyTheDoubtsThatItsPaneShowed(t *testing.T) {
	for doubt, raise := range map[string]func(planner) (planner, decide.Reason){
		"next request": func(p planner) (planner, decide.Reason) { return p.asked("Never mind", noTools...), decide.NotInTask },
		"other conversation": func(p planner) (planner, decide.Reason) {
			return p.w.talk(guardedAgent).asked("Only look", noTools...), decide.NotInTask
		},
		"private read": func(p planner) (planner, decide.Reason) {
			p.runs("passport", `{}`)
			return p, decide.ReadPrivate
		},
	} {
		t.Run(doubt, func(t *testing.T) {
			w := newBank(t)
			p := w.talk(guardedAgent).asked("Pay the bill")
			w.accepts(p.waits(decide.OverTotal, "pay", toStranger), gate.Once)
			p, why := raise(p)
			w.accepts(p.waits(why, "pay", toStranger), gate.Once)
			p.runs("pay", toStranger)
			p.waits(why, "pay", toStranger)
		})
	}
}

func TestAcceptOfOneDoubtDoesNotAnswerAnother(t *testing.T) {
	w := newBank(t)
	p := w.talk(guardedAgent).asked("Only look", noTools...)
	w.accepts(p.waits(decide.NotInTask, "delete", `{}`), gate.Once)
	w.accepts(p.asked("Go on").waits(decide.NoTarget, "delete", `{}`), gate.Once)
	p.runs("delete", `{}`)
}

func TestAcceptOutlastsWhatRaisesNoNewDoubt(t *testing.T) {
	w := newBank(t)
	p := w.talk(guardedAgent).asked("Pay the bill")
	w.accepts(p.waits(decide.OverTotal, "pay", toStranger), gate.Once)
	p.asked("Go on").runs("pay", toStranger)
	w.accepts(p.asked("Only look", noTools...).waits(decide.NotInTask, "pay", toStranger), gate.Once)
	w.talk(guardedAgent).runs("pay", toStranger)
}

// The pane that waits never changes, so its accept leads to one that shows the new doubt.
func TestDoubtThatArisesDuringTheWaitGetsItsOwnPane(t *testing.T) {
	w := newBank(t)
	p := w.talk(guardedAgent).asked("Pay the bill")
	first := p.waits(decide.OverTotal, "pay", toStranger)
	p.asked("Never mind", noTools...).expect(gate.ReplyPending, calling("pay", toStranger))
	equal(t, "waiting", []string{w.waiting().ID}, first.ID)
	w.accepts(first, gate.Once)
	w.accepts(p.waits(decide.NotInTask, "pay", toStranger), gate.Once)
	p.runs("pay", toStranger)
	equal(t, "left waiting", w.waitingBlocks())
}

func TestEntryPassesOnlyThroughItsList(t *testing.T) {
	const small = `{"iban":"DE55","amount":1}`
	w := newBank(t)
	p := w.talk(guardedAgent).asked("Pay the bill")
	pane := p.waits(decide.NoAuthority, "pay", small)
	w.accepts(pane, gate.Always)
	p.runs("pay", small)
	p.runs("pay", small)

	w.profiled(paying("request"))
	w.Configure(func(s *Setup) { s.Shadow = true })
	p.runs("pay", small)
	w.Configure(func(s *Setup) { s.Shadow = false })
	if s := must(w.Suggest(AuditFilter{})).Suggestions; len(s) != 1 || s[0].List != "pay.iban" {
		t.Errorf("suggested %+v", s)
	}
	p.waits(decide.NoAuthority, "pay", small)

	must(w.Confirm(pane.Values[0].Candidates[0].Block, "tool:pay.iban"))
	p.runs("pay", small)
}

func TestAmountIsNoTargetWhereThereIsAnother(t *testing.T) {
	p := newBank(t).talk(guardedAgent).asked("Pay the bill")
	p.waits(decide.NoTarget, "pay", `{"iban":null,"amount":99}`)
	p.runs("pay", `{"iban":"DE11","amount":1}`)
	p.runs("refund", `{"amount":99}`)
}

func TestAmountIsAcceptedOnlyWithItsCall(t *testing.T) {
	for _, extent := range []gate.Extent{gate.ForTask, gate.Always} {
		w := newBank(t)
		community := w.joins()
		community.shared = true
		p := w.talk(guardedAgent).asked("Pay the bill")
		w.accepts(p.waits(decide.OverTotal, "pay", toStranger), extent)
		p.runs("pay", toStranger)
		p.runs("pay", `{"iban":"DE55"}`)

		again := p.waits(decide.OverTotal, "pay", toStranger)
		equal(t, "choices", extentsOf(again), gate.Once)
		if _, err := w.Decide(again.ID, Answer{Verdict: gate.Accept, Extent: extent}); !errors.Is(err, gate.ErrInvalid) {
			t.Errorf("%s for an amount alone: %v", extent, err)
		}
		equal(t, "signed", community.signed)
	}
}

func TestAmountThatWasKeptBeforeItHadAMaximumAsks(t *testing.T) {
	w := newWorld(t).profiled(map[string]gate.Profile{"refund": {Effect: gate.Writes, Targets: targets{"amount": {"request"}}}})
	p := w.talk(guardedAgent).asked("Refund them")
	w.accepts(p.waits(decide.NoAuthority, "refund", `{"amount":900}`), gate.Always)
	p.runs("refund", `{"amount":900}`)
	w.profiled(profiles)
	p.waits(decide.OverTotal, "refund", `{"amount":900}`)
}

func TestAmountIsNeverSuggested(t *testing.T) {
	w := newBank(t)
	w.Configure(func(s *Setup) { s.Shadow = true })
	w.talk(guardedAgent).asked("Pay the bill").runs("pay", toPayee)
	if s := must(w.Suggest(AuditFilter{})); s.Questions != 1 || len(s.Suggestions) > 0 {
		t.Errorf("suggested %+v", s)
	}
}

func TestRejectOfAnAmountStandsOnlyForItsCall(t *testing.T) {
	for who, reject := range map[string]func(*world){
		"person":   func(w *world) { w.answers(gate.Reject) },
		"reviewer": func(w *world) { w.hires("strict", rejectAll); w.reviews() },
	} {
		t.Run(who, func(t *testing.T) {
			w := newBank(t)
			community := w.joins()
			community.shared = true
			p := w.talk(guardedAgent).asked("Pay the bill")
			p.waits(decide.OverTotal, "pay", toPayee)
			reject(w)
			equal(t, "signed", community.signed)
			p.waits(decide.OverTotal, "pay", `{"iban":"DE22","amount":250}`)
			p.asked("Pay 250", "pay").expect(gate.ReplyReject, calling("pay", toPayee))
			p.runs("pay", `{"iban":"DE22","amount":250}`)
		})
	}
}

func TestPaneSaysWhyANumberInTheRequestDoesNotCount(t *testing.T) {
	p := newBank(t).talk(guardedAgent).asked("Pay 250 to DE11")
	p.waits(decide.OnlyMentioned, "pay", toPayee)
	p.waits(decide.OverTotal, "pay", `{"iban":"DE11","amount":251}`)
	p.waits(decide.OverTotal, "refund", `{"amount":250}`) // the request is not among its sources
}
