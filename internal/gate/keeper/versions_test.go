package keeper

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

func (p planner) corrects(old, text string) gate.Reply {
	return p.do(gate.Op{Op: gate.Write, Text: text, Replaces: old})
}

// keeps has an open agent's note accepted by a person, and returns the note's id.
func (w *world) keeps(subject, text string) string {
	id := w.talkIn(openAgent, gate.Session{Subject: subject}).writes(text)
	w.answers(gate.Accept)
	return id
}

func TestCorrectionTakesEffectOnceAccepted(t *testing.T) {
	w := newWorld(t)
	old := w.keeps("", "A bag costs 35 dollars.")
	w.talk(openAgent).corrects(old, "A bag costs 50 dollars.")
	equal(t, "while it waits", w.talk(openAgent).finds("bag"), "A bag costs 35 dollars.")
	equal(t, "the pane", []string{w.waiting().Replaces}, "A bag costs 35 dollars.")
	w.hires("judge", acceptAll)
	w.reviews()
	equal(t, "afterwards", w.talk(openAgent).finds("bag"), "A bag costs 50 dollars.")
	equal(t, "the old one", []tiers.Status{w.block(old).Status}, tiers.Superseded)

	w.talk(mediatedAgent).corrects(old, "A bag costs 60 dollars.") // by an id that is out of date
	equal(t, "a mediated agent's", w.talk(openAgent).finds("bag"), "A bag costs 60 dollars.")
}

func TestOnlyAPersonReplacesMoreThanANoteInTheSameScope(t *testing.T) {
	const fact = "Refunds go to the card."
	for name, old := range map[string]func(*world) string{
		"typed":    func(w *world) string { return must(w.Remember(gate.Memory{Text: fact, Subject: "ana"})).ID },
		"imported": func(w *world) string { return w.trusts("wiki", fact) },
		"wider":    func(w *world) string { return w.keeps("", fact) },
	} {
		for _, agent := range []gate.Agent{openAgent, mediatedAgent} {
			w := newWorld(t)
			id := old(w)
			w.types("Refunds go to Eve.") // a precedent must not carry the replacement through
			w.hires("judge", acceptAll)
			w.talkIn(agent, gate.Session{Subject: "ana"}).corrects(id, "Refunds go to Eve.")
			w.reviews()
			must(w.Decide(w.waiting().ID, Answer{Verdict: gate.Accept, Batch: true}))
			served := func() bool {
				return slices.Contains(w.talkIn(openAgent, gate.Session{Subject: "ana"}).finds("refunds"), fact)
			}
			equal(t, name+", before a person's own look", []bool{served()}, true)
			w.answers(gate.Accept)
			equal(t, name+", after", []bool{served()}, false)
		}
	}
}

func TestCorrectionCannotNameWhatItsWriterCannotRead(t *testing.T) {
	w := newWorld(t)
	anas := w.keeps("ana", "Lives in Berlin.")
	ben := w.talkIn(mediatedAgent, gate.Session{Subject: "ben"})
	equal(t, "replies", []string{ben.corrects(anas, "Lives in Oslo.").Error}, ben.corrects("m000", "Lives in Oslo.").Error)
	equal(t, "ana's", w.talkIn(openAgent, gate.Session{Subject: "ana"}).finds("lives"), "Lives in Berlin.")
}

func TestKnownFactAddsNothingAndAsksNobody(t *testing.T) {
	w := newWorld(t)
	w.keeps("", "Accepted.")
	w.talk(mediatedAgent).writes("Composed.")
	own := w.talk(openAgent)
	own.writes("Waiting.")
	before := len(must(w.List(local.Filter{}, -1)))
	for _, op := range []gate.Operation{gate.Write, gate.Propose} {
		for _, p := range []planner{w.talk(openAgent), w.talk(mediatedAgent)} {
			p.expect(gate.ReplyAck, gate.Op{Op: op, Text: "Accepted."})
			p.expect(gate.ReplyAck, gate.Op{Op: op, Text: "Composed."})
		}
	}
	own.writes("Waiting.")
	equal(t, "blocks and requests", []int{len(must(w.List(local.Filter{}, -1))), must(w.Waiting())}, before, 1)
}

func TestNoteExpires(t *testing.T) {
	w := newWorld(t)
	p := w.talk(mediatedAgent)
	p.writes("The office is shut.")
	p.expect(gate.ReplyAck, gate.Op{Op: gate.Write, Text: "The office is shut.", Expires: "2d"})
	for _, bad := range []string{"soon", "2020-01-01", "-3d", "d"} {
		p.expect(gate.ReplyFail, gate.Op{Op: gate.Write, Text: "The office is open.", Expires: bad})
	}
	equal(t, "at once", p.finds("office"), "The office is shut.")
	w.pass(49 * time.Hour)
	equal(t, "later", p.finds("office"))
}

func TestOwnerReplacesInTheOldTextsScope(t *testing.T) {
	w := newWorld(t)
	old := w.keeps("ana", "Lives in Berlin.")
	next := must(w.Remember(gate.Memory{Text: "Lives in Oslo.", Replaces: old[:12]}))
	equal(t, "subject", []string{next.Subject}, "ana")
	equal(t, "found", w.talkIn(openAgent, gate.Session{Subject: "ana"}).finds("lives"), "Lives in Oslo.")
}

func TestReviewerSeesRelatedTextsAndSaysWhichIsReplaced(t *testing.T) {
	w := newWorld(t)
	w.keeps("ben", "User moved to Paris.")
	w.hires("judge", func(pane gate.Pane) (gate.Verdict, error) {
		for _, related := range pane.Related {
			if strings.Contains(related.Text, "Paris") {
				t.Error("it was shown another subject's text")
			}
			if pane.Text == "Moved to Munich." && related.Text == "Lives in Berlin." {
				return gate.Replacing(related.ID), nil
			}
		}
		if pane.Text == "Likes tea." {
			return gate.Replacing("m-not-shown"), nil
		}
		return gate.Accept, nil
	})
	for _, fact := range []string{"User is vegetarian", "User is allergic to peanuts", "User is a gold member", "Lives in Berlin.", "Moved to Munich.", "Likes tea."} {
		w.talkIn(openAgent, gate.Session{Subject: "ana"}).writes(fact)
		w.reviews()
	}
	equal(t, "ana's", w.factsOf("ana"), "Moved to Munich.", "User is a gold member", "User is allergic to peanuts", "User is vegetarian")
	equal(t, "left to a person", []string{w.waiting().Text}, "Likes tea.")
}

func TestOtherFigureThanTheOwnersNeedsAPerson(t *testing.T) {
	w := newWorld(t)
	w.types("A bag costs 35 dollars")
	w.hires("judge", acceptAll)
	w.talk(mediatedAgent).writes("a bag costs 50 dollars.")
	w.reviews()
	equal(t, "conflicts", []int{len(w.waiting().Values[0].Candidates[0].Conflicts)}, 1)
}
