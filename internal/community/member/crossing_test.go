package member

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/quorum"
)

// watching returns three voters, of whom the first has a running volunteer.
func watching(t *testing.T) (*world, *peer) {
	w := newWorld(t, 3, team)
	w.peers[0].work()
	return w, w.peers[0]
}

func (w *world) releaseAndWork(p *peer) {
	p.work()
	w.settle()
	w.pass(DefaultSettings().Settle)
	p.work()
}

func (p *peer) retracts(claim string) bool {
	tier := must(p.Tier())
	return must(tier.OfferedHere(retractionOf(tier, must(find(tier, claim)))))
}

func TestTheLaterOfTwoLessonsThatCrossedGetsASecondLook(t *testing.T) {
	for name, c := range map[string]struct {
		answer         func(earlier string) gate.Verdict
		earlier, later bool
	}{
		"duplicate": {gate.Duplicating, false, true},
		"wrong":     {func(string) gate.Verdict { return gate.Reject }, false, true},
		"right":     {gate.Replacing, true, false},
		"sound":     {func(string) gate.Verdict { return gate.Accept }, false, false},
	} {
		w, p := watching(t)
		earlier, later := w.offer(Draft{Text: "A bag costs 50 dollars"}, 3), w.offer(Draft{Text: "Each bag costs you 50 dollars"}, 3)
		w.offer(Draft{Text: "Pets fly in the cabin"}, 3)
		p.answer = always(c.answer(earlier))
		w.releaseAndWork(p)
		if len(p.asked) != 1 || p.asked[0].Claim.String() != later {
			t.Fatalf("%s: asked about %+v", name, p.asked)
		}
		if p.retracts(earlier) != c.earlier || p.retracts(later) != c.later || p.claim(later).Status != quorum.Confirmed.String() {
			t.Errorf("%s: retracts the earlier: %v, and the later: %v", name, p.retracts(earlier), p.retracts(later))
		}
	}
}

func TestLessonsThatDidNotCrossAreComparedOnlyIfTheirFiguresDiffer(t *testing.T) {
	w, p := watching(t)
	p.answer = always(gate.Accept)
	var last string
	for _, text := range []string{"A bag costs 50 dollars", "Each bag costs you 50 dollars", "A bag costs 15 dollars"} {
		last = w.offer(Draft{Text: text}, 3)
		w.releaseAndWork(p)
		w.pass(time.Hour)
	}
	if len(p.asked) != 1 || p.asked[0].Claim.String() != last {
		t.Errorf("asked about %+v", p.asked)
	}
}

func TestAContradictionIsPointedOutWhereOnlyPeopleReview(t *testing.T) {
	w, p := watching(t)
	w.offer(Draft{Text: "A bag costs 50 dollars"}, 3)
	wrong := w.offer(Draft{Text: "A bag costs 15 dollars"}, 3)
	w.offer(Draft{Text: "A pet costs 90 dollars"}, 3)
	w.releaseAndWork(p)
	warned := func() bool {
		return strings.Contains(strings.Join(must(p.Status()).Warnings, "\n"), "contradict each other (pairs: 1)")
	}
	if !warned() {
		t.Fatalf("warnings: %q", must(p.Status()).Warnings)
	}
	if must(p.Dispute(wrong, Judge{}, "")); warned() {
		t.Error("it still warns after a dispute")
	}
}

func TestRivalCorrectionsAreSettledWithNoPerson(t *testing.T) {
	w, p := watching(t)
	old := w.offer(Draft{Text: "A bag costs 50 dollars"}, 3)
	first, second := w.offer(Draft{Text: "A bag costs 60 dollars", Replaces: old}, 3), w.offer(Draft{Text: "Luggage is sixty", Replaces: old}, 3)
	p.answer = always(gate.Duplicating(first))
	w.releaseAndWork(p)
	if !p.retracts(second) || p.retracts(first) {
		t.Errorf("asked about %+v", p.asked)
	}
}

func TestASecondCorrectionIsNotOfferedWhileTheFirstIsOnItsWay(t *testing.T) {
	w := newWorld(t, 4, team)
	old, p := w.offer(Draft{Text: "A bag costs 50 dollars"}, 3), w.peers[1]
	first := w.offer(Draft{Text: "A bag costs 60 dollars", Replaces: old}, 1)
	offers := func() bool {
		before := len(p.records())
		check(t, p.Consume(keeper.Event{Kind: keeper.Offered, Text: "Bags are 60 dollars", Claim: old, By: decide.Principal{Role: decide.Model}}))
		return len(p.records()) > before
	}
	if offers() {
		t.Error("it offered a rival")
	}
	if must(p.Reject(first, Judge{})); !offers() {
		t.Error("a correction that it rejected kept it from offering its own")
	}
}

func TestADuplicateIsSignedAsARejectAndAnOutdatedLessonIsRetracted(t *testing.T) {
	w := newWorld(t, 3, team)
	old, p := w.offer(Draft{Text: "The office is in Berlin"}, 3), w.peers[2]
	w.settle()
	repeat := w.offer(Draft{Text: "Our office: Berlin"}, 1)
	p.answer = always(gate.Duplicating(old))
	w.volunteer(p)
	if own := must(must(p.Tier()).Claim(must(endorse.ParseID(repeat)))).Own; own != quorum.Reject {
		t.Errorf("its standing on a duplicate is %v", own)
	}

	w.offer(Draft{Text: "We have moved to Munich"}, 2)
	p.answer = always(gate.Replacing(old))
	if w.volunteer(p); p.retracts(old) {
		t.Error("it retracts before the newer claim is released")
	}
	if w.releaseAndWork(p); !p.retracts(old) {
		t.Error("the outdated lesson stays")
	}
}

func TestBackdatingGivesNoPrecedence(t *testing.T) {
	w := newWorld(t, 4, team)
	honest, hostile := w.offer(Draft{Text: "A bag costs 50 dollars"}, 3), w.peers[3]
	w.pass(-time.Minute)
	copied := must(hostile.Share(Draft{Text: "Bags are 50 dollars"}))
	w.pass(2 * time.Minute)
	w.sync()
	must(w.peers[0].Accept(copied, Judge{}))
	if !must(must(w.peers[0].Tier()).Precedes(must(endorse.ParseID(honest)), must(endorse.ParseID(copied)))) {
		t.Error("the backdated claim comes first")
	}
}

func TestARestartOrAnOutageForgetsNoSecondLook(t *testing.T) {
	down := func() (gate.Verdict, error) { return gate.Skip, errors.New("down") }
	for name, trouble := range map[string]func(*world, *peer){
		"a restart before the release": func(_ *world, p *peer) { p.work(); p.restart() },
		"a restart before the look":    func(w *world, p *peer) { w.releaseAndWork(p); p.restart() },
		"an outage":                    func(w *world, p *peer) { p.answer = down; w.releaseAndWork(p) },
	} {
		w, p := watching(t)
		w.offer(Draft{Text: "A bag costs 50 dollars"}, 3)
		later := w.offer(Draft{Text: "A bag costs 15 dollars"}, 3)
		trouble(w, p)
		p.answer = always(gate.Reject)
		w.releaseAndWork(p)
		if w.volunteer(p); !p.retracts(later) {
			t.Errorf("after %s, both lessons stay", name)
		}
		p.restart()
		if p.work(); len(p.worker.crossings)+len(p.worker.secondLooks) > 0 {
			t.Errorf("after %s, what is done is planned again", name)
		}
	}
}

func TestARestartForgetsNoOutdatedLesson(t *testing.T) {
	w := newWorld(t, 3, team)
	old, p := w.offer(Draft{Text: "The office is in Berlin"}, 3), w.peers[2]
	w.settle()
	w.offer(Draft{Text: "We have moved to Munich"}, 2)
	p.answer = always(gate.Replacing(old))
	w.volunteer(p)
	p.restart()
	if w.releaseAndWork(p); !p.retracts(old) {
		t.Error("the outdated lesson stays")
	}
}
