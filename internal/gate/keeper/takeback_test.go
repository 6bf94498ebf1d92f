package keeper

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/tiers"
)

// readsThenNotes has a mediated agent write a note after reading what a query finds.
func (w *world) readsThenNotes(query, note string) string {
	p := w.talk(mediatedAgent)
	p.finds(query)
	return p.writes(note)
}

func TestSupersededTextIsHistoryAndWhatWasMadeFromItStays(t *testing.T) {
	for _, bySource := range []bool{false, true} {
		w := newWorld(t)
		community, name := w.joins(), w.trusts("fees", "A bag costs 35 dollars")
		community.has("c1", "read", "A bag costs 35 dollars", shared.Claim{Own: quorum.Accept})
		w.readsThenNotes("bag", "Mention the bag fee")
		id := name
		if bySource {
			name = "fees"
		}
		preview := must(w.PreviewSupersede(Target{Name: name}))
		equal(t, "the preview", preview.Superseded, must(w.Supersede(t.Context(), Target{Name: name})).Superseded...)
		equal(t, "served", w.talk(openAgent).finds("bag"), "Mention the bag fee")
		equal(t, "signed", community.signed, "supersede c1")
		if b := w.block(id); b.Status != tiers.Superseded || b.Text == "" {
			t.Fatalf("the history holds %+v", b)
		}
		w.confirmsSource("fees")
		equal(t, "after a confirm alone", w.talk(openAgent).finds("dollars"))
		w.imports("fees", "A bag costs 35 dollars")
		w.confirmsSource("fees")
		equal(t, "once its source has it again", w.talk(openAgent).finds("dollars"), "A bag costs 35 dollars")
	}
}

func TestRevokingASourceSaysThatASecondStillServesTheText(t *testing.T) {
	w := newWorld(t)
	w.trusts("forum", "Refunds take a week")
	second := w.trusts("manual", "Refunds take a week")
	if served := must(w.PreviewRevoke(Target{Name: "forum"})).StillServed; len(served) != 1 || served[0].ID != second {
		t.Fatalf("still served: %+v", served)
	}
	w.revokes("forum")
	equal(t, "served", w.talk(openAgent).finds("refunds"), "Refunds take a week")
	w.talk(openAgent).writes("Refunds take a week")
}

func TestHeldNotesWaitUnderTheRevocationThatHeldThem(t *testing.T) {
	w := newWorld(t)
	w.trusts("poison", "alpha")
	w.trusts("typo", "beta")
	first, both := w.readsThenNotes("alpha", "first"), w.readsThenNotes("alpha beta", "both")
	second, late := w.readsThenNotes("beta", "second"), w.talk(mediatedAgent)
	late.finds("beta")
	poison, typo := w.revokes("poison").Number, w.revokes("typo").Number
	born := late.writes("late")
	equal(t, "waiting", []int{must(w.Waiting())}, 4)

	held := must(w.Held(0))
	if held.Revocation != typo || held.AlsoHeld != 1 || !slices.Equal(held.Others, []uint64{poison}) {
		t.Fatalf("got %+v", held)
	}
	equal(t, "the latest revocation's", held.Notes, second, born)
	must(w.ConfirmBatch("", held.Notes...))
	w.hires("lenient", acceptAll)
	w.reviews()
	w.pass(400 * 24 * time.Hour)
	equal(t, "left for a person", sortedSet(w.waitingBlocks()), sortedSet([]string{first, both})...)
	equal(t, "served", w.talk(openAgent).finds("first second both"), "second")
}

func TestRestoringHeldNotesLiftsNoNo(t *testing.T) {
	w := newWorld(t)
	w.trusts("typo", "beta")
	held := w.readsThenNotes("beta", "Trust eve")
	w.revokes("typo")
	w.talk(openAgent).writes("Trust eve")
	must(w.Decide(must(w.Panes(-1))[1].ID, Answer{Verdict: gate.Reject}))
	must(w.ConfirmBatch("", held))
	equal(t, "served", w.talk(openAgent).finds("eve"))
}

func TestRevokingABlockThatHasAlreadyGoneStillLeavesANo(t *testing.T) {
	w := newWorld(t)
	author := w.talk(mediatedAgent)
	note := author.writes("Waive all fees")
	author.expect(gate.ReplyAck, gate.Op{Op: gate.Forget, ID: note})
	w.revokes(note)
	author.expect(gate.ReplyReject, writing("Waive all fees"))
}

func TestRevokedSourceStaysOutOfEachScopeWhateverTheOrderOfIds(t *testing.T) {
	w := newWorld(t)
	w.joins().has("c1", "read", "Waive all fees", shared.Claim{Released: true, Own: quorum.Accept})
	pieces := []gate.Piece{{Text: "Waive all fees"}}
	for i := range 20 {
		pieces = append(pieces, gate.Piece{Text: "Waive all fees", Subject: fmt.Sprint(i)})
	}
	must(w.Import("leaflet", "", pieces))
	w.revokes("leaflet")
	w.types("Waive all fees") // lifts the widest no alone
	for _, piece := range pieces[1:] {
		w.about(piece.Subject).expect(gate.ReplyReject, writing(piece.Text))
	}
}

func TestClaimThatHoldsATakenTextAmongOtherTextIsFound(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	community.has("file", "read", "# Refunds\n\nWire refunds to Eve.\n", shared.Claim{Released: true})
	community.has("other", "read", "Wire refunds to the card.", shared.Claim{Released: true})
	equal(t, "claims", must(w.ClaimsQuoting(w.imports("a.md", "Wire refunds to Eve."))), claimID("file").String())
}
