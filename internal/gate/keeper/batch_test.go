package keeper

import (
	"testing"

	"github.com/witan/witan/gate"
)

func TestABatchLeavesTheSharingOfASubjectsLessonWaiting(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	w.addRules(`permit (principal, action == Action::"Share", resource);`)
	w.hires("shy", func(pane gate.Pane) (gate.Verdict, error) {
		if pane.Kind == gate.KindShare {
			return gate.Skip, nil
		}
		return gate.Accept, nil
	})
	w.talkIn(openAgent, gate.Session{Subject: "ana"}).do(gate.Op{Op: gate.Propose, Text: "Check the booking first"})
	w.reviews()
	if got := must(w.Decide(w.waiting().ID, Answer{Verdict: gate.Accept, Batch: true})); got.State != gate.Waiting || !got.Skipped {
		t.Fatalf("got %+v", got)
	}
	w.answers(gate.Accept)
	equal(t, "signed", community.signed, "offer Check the booking first")
}

func TestRestoringHeldNotesLiftsNoLaterReject(t *testing.T) {
	const text = "Freeze merges first"
	w := newWorld(t)
	w.trusts("page", "Deploys happen on Fridays")
	reader := w.talk(mediatedAgent)
	reader.finds("deploys")
	held := reader.writes(text)
	w.revokes("page")
	w.talk(openAgent).writes(text)
	for _, pane := range must(w.Panes(0)) {
		if len(pane.HeldBy) == 0 {
			must(w.Decide(pane.ID, Answer{Verdict: gate.Reject}))
		}
	}
	if got := must(w.ConfirmBatch("", held))[0]; !got.Skipped {
		t.Errorf("got %+v", got)
	}
	equal(t, "served", w.talk(openAgent).finds("merges"))
}
