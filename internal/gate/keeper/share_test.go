package keeper

import (
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// Keeping and sharing are two decisions.

func TestWhatLeavesThePeerWhenALessonIsKept(t *testing.T) {
	const plain, secret = "Check the booking first", "The key is AKIAIOSFODNN7EXAMPLE"
	accept, share := Answer{Verdict: gate.Accept}, Answer{Verdict: gate.Accept, Share: true}
	shareAll := Answer{Verdict: gate.Accept, Share: true, Batch: true}
	var automatic Answer
	for name, c := range map[string]struct {
		text, subject string
		shared        bool
		answer        Answer
		leaves        bool
	}{
		"an accept":                          {plain, "", false, accept, false},
		"a reviewer's accept":                {plain, "", false, automatic, false},
		"an answer that says share":          {plain, "", false, share, true},
		"a batch that says share":            {plain, "", false, shareAll, true},
		"a shared namespace":                 {plain, "", true, automatic, true},
		"a subject, in a shared namespace":   {plain, "ana", true, automatic, false},
		"a subject there, kept by a person":  {plain, "ana", true, accept, false},
		"a secret, in a shared namespace":    {secret, "", true, accept, false},
		"a subject, in a batch":              {plain, "ana", true, shareAll, false},
		"a secret, in a batch":               {secret, "", false, shareAll, false},
		"a subject and a secret, on its own": {secret, "ana", false, share, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			community, p := w.joins(), w.about(c.subject)
			community.shared = c.shared
			p.do(gate.Op{Op: gate.Propose, Text: c.text})
			pane := w.waiting()
			if c.answer.Verdict == "" {
				w.hires("lenient", acceptAll)
				w.reviews()
			} else if got := must(w.Decide(pane.ID, c.answer)); got.Shared != c.leaves || c.answer.Share && !c.leaves && got.Reason == "" {
				t.Errorf("the person is told %+v", got)
			}
			if !c.answer.Share && pane.Shared != c.leaves || pane.Shared == pane.Shareable {
				t.Errorf("the pane said shared %t, shareable %t", pane.Shared, pane.Shareable)
			}
			equal(t, "kept", w.about(c.subject).finds(c.text), c.text)
			equal(t, "sent", community.signed, map[bool][]string{true: {"offer " + c.text}}[c.leaves]...)
		})
	}
}

func TestNoVerdictOnASubjectsTextIsSigned(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	community.shared = true
	w.about("ana").keeps("Owes 40 dollars")
	w.about("ana").writes("Owes 50 dollars")
	w.answers(gate.Reject)
	equal(t, "signed", community.signed)
}

func TestPolicyCanHandTheSecondQuestionToReviewers(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	w.addRules(`permit (principal, action == Action::"Share", resource);`)
	w.hires("careful", func(pane gate.Pane) (gate.Verdict, error) {
		if strings.Contains(pane.Text, "poison") || pane.Kind == gate.KindShare && strings.Contains(pane.Text, "Ana") {
			return gate.Reject, nil
		}
		return gate.Accept, nil
	})
	for _, text := range []string{"lesson: poison", "lesson about Ana", "lesson for all", "lesson AKIAIOSFODNN7EXAMPLE"} {
		w.about("ana").do(gate.Op{Op: gate.Propose, Text: text})
	}
	w.reviews()
	equal(t, "signed", community.signed, "reject read by model", "offer lesson for all")
	if kept := w.about("ana").finds("lesson"); len(kept) != 3 {
		t.Errorf("kept %q", kept)
	}
}

func TestTakingBackASubjectsSharedLessonTakesBackTheClaim(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	w.about("ana").do(gate.Op{Op: gate.Propose, Text: "Check the booking first"})
	id := must(w.Decide(w.waiting().ID, Answer{Verdict: gate.Accept, Share: true})).Blocks[0]
	community.has("c1", "read", "Check the booking first", shared.Claim{Own: quorum.Accept})
	w.revokes(id)
	equal(t, "signed", community.signed, "offer Check the booking first", "revoke c1 by person")
}

func TestSearchSaysWhenThePeerIsOutOfTouch(t *testing.T) {
	w := newWorld(t)
	community, p, search := w.joins(), w.talk(openAgent), gate.Op{Op: gate.Search, Query: "refunds"}
	before := p.do(search).Notice
	community.silent = true
	equal(t, "notices", []string{before, p.do(search).Notice}, "", gate.NoticeOutOfTouch)
}
