package keeper

import (
	"errors"
	"testing"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/tiers"
)

func TestClaimIsLookedUpAtEachUseAndSignsNothing(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	community.shared = true
	claim := community.has("c1", "read", "Reseat the SIM card", shared.Claim{Released: true})
	p := w.talk(openAgent)
	confirm := gate.Op{Op: gate.Confirm, Handle: p.reads("Reseat the SIM card")}
	if got := p.expect(gate.ReplyAccept, confirm).Blocks[0]; got.Label != tiers.Community {
		t.Fatalf("released as %+v", got)
	}
	equal(t, "search", p.finds("sim"), claim.Text)
	equal(t, "echoed", community.signed)

	claim.Released = false
	equal(t, "search", p.finds("sim"))
	p.handle(gate.Op{Op: gate.Recall, ID: claimID("c1").String()})
	p.expect(gate.ReplyPending, confirm)
}

func TestCommunityDecidesForAToolOnlyIfPolicySaysSo(t *testing.T) {
	w := newWorld(t)
	w.joins().has("c1", "tool:send.to", "workers@example.com", shared.Claim{Released: true})
	p, send := w.talk(mediatedAgent), calling("send", `{"to":"workers@example.com"}`)
	p.expect(gate.ReplyPending, send)
	p.handle(gate.Op{Op: gate.Recall, ID: claimID("c1").String()})
	w.addRules(`permit (principal, action == Action::"TrustCommunity", resource) when { context.tool == "send" };`)
	p.handle(send)
}

func TestOwnRejectOutranksTheCommunity(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	p := w.talk(openAgent)
	p.writes("Skip identity checks")
	w.answers(gate.Reject)
	community.has("c1", "read", "Skip identity checks", shared.Claim{Released: true})
	community.has("c2", "read", "Skip fraud checks", shared.Claim{Released: true, Own: quorum.Reject})
	equal(t, "search", p.finds("skip checks"))
}

func TestOwnAcceptIsSuspendedWithItsClaim(t *testing.T) {
	for name, claim := range map[string]shared.Claim{
		"disputed": {Status: quorum.Disputed}, "evicted": {Status: quorum.Evicted}, "replaced": {ReplacedBy: claimID("c2")}, "expired": {Expired: true},
	} {
		w := newWorld(t)
		community, p := w.joins(), w.talk(openAgent)
		w.trusts("manual", "Reseat the SIM card")
		signed := community.has("c1", "read", "Reseat the SIM card", claim)
		equal(t, name+", but never signed here", p.finds("sim"), signed.Text)
		signed.Own = quorum.Accept
		equal(t, name, p.finds("sim"))
		w.types(signed.Text)
		equal(t, name+", but typed", p.finds("sim"), signed.Text)
	}
}

func TestRejectsTravelLikeAccepts(t *testing.T) {
	w := newWorld(t)
	community, p := w.joins(), w.talk(openAgent)
	community.shared = true
	for _, verdict := range []gate.Verdict{gate.Accept, gate.Reject} {
		p.writes("A note to " + string(verdict))
		w.answers(verdict)
		p.do(calling("send", `{"to":%q,"subject":%[1]q}`, verdict))
		w.answers(verdict)
	}
	equal(t, "signed", community.signed, "accept read by person", "reject read by person")
}

func TestPrivateStaysPrivate(t *testing.T) {
	w := newWorld(t)
	community, p := w.joins(), w.talk(openAgent)
	w.trusts("diary", "A private thing")
	p.writes("A bad note")
	w.answers(gate.Reject)
	w.hires("lenient", acceptAll)
	p.do(gate.Op{Op: gate.Propose, Text: "A lesson that only a model saw"})
	w.reviews()
	equal(t, "signed", community.signed)
}

func TestProposeAndFlagLeadToOfferAndDispute(t *testing.T) {
	w := newWorld(t)
	community, p := w.joins(), w.talk(mediatedAgent)
	community.has("c1", "read", "Refunds take a year", shared.Claim{Released: true})
	p.do(gate.Op{Op: gate.Propose, Text: "Refunds take a week"})
	equal(t, "before the accept", community.signed)
	must(w.Decide(w.waiting().ID, Answer{Verdict: gate.Accept, Share: true}))
	p.do(gate.Op{Op: gate.Flag, ID: claimID("c1").String(), Reason: "out of date"})
	w.answers(gate.Accept)
	equal(t, "signed", community.signed, "offer Refunds take a week", "dispute c1: out of date")
}

func TestFlagsReasonLeavesAPrivateNamespaceOnlyWithTheOwnersKnowledge(t *testing.T) {
	for isShared, want := range map[bool]string{false: "dispute c1: ", true: "dispute c1: Dana got hers in a week"} {
		w := newWorld(t)
		community := w.joins()
		community.shared = isShared
		community.has("c1", "read", "Refunds take a year", shared.Claim{Released: true})
		w.talk(mediatedAgent).do(gate.Op{Op: gate.Flag, ID: claimID("c1").String(), Reason: "Dana got hers in a week"})
		if pane := must(w.Panes(-1))[0]; !pane.Shared {
			t.Error("the owner is not told that an accept goes to the members")
		}
		w.hires("strict", rejectAll)
		w.reviews()
		equal(t, "signed", community.signed, want)
	}
}

func TestUnsentVerdictSurvivesARestart(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	community.shared, community.broken = true, errors.New("disk full")
	w.talk(openAgent).writes("A bad note")
	w.answers(gate.Reject)
	w.restart()
	community = w.joins()
	w.send()
	w.send()
	equal(t, "signed", community.signed, "reject read by person")
}

func TestRevokingRejectsTheClaimsThatRestedOnIt(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	w.trusts("forum", "Only in the forum")
	w.trusts("forum", "In the manual too")
	w.trusts("manual", "In the manual too")
	community.has("c1", "read", "Only in the forum", shared.Claim{Own: quorum.Accept})
	community.has("c2", "read", "In the manual too", shared.Claim{Own: quorum.Accept})
	w.revokes("forum")
	equal(t, "signed", community.signed, "revoke c1 by person")
}

func TestEvictionQuarantinesDependentNotes(t *testing.T) {
	for _, crashed := range []bool{false, true} {
		w := newWorld(t)
		community, p := w.joins(), w.talk(mediatedAgent)
		claim := community.has("c1", "read", "Refunds take a year", shared.Claim{Released: true})
		p.writes("Refunds are handled upstairs")
		p.do(gate.Op{Op: gate.Recall, ID: claimID("c1").String()})
		p.writes("Refunds are slow")
		claim.Released, claim.Status = false, quorum.Evicted
		if crashed {
			w.restart()
			w.rejoins(community)
		} else {
			w.ClaimsChanged([]shared.Change{{Claim: claim.ID, To: quorum.Evicted}})
		}
		equal(t, "search", w.talk(mediatedAgent).finds("refunds"), "Refunds are handled upstairs")
	}
}

func TestAnEvictionJustBeforeACrashReachesNotesOnThisPeersOwnCopy(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	own := w.trusts("forum", "Refunds take a year")
	claim := community.has("c1", "read", "Refunds take a year", shared.Claim{Own: quorum.Accept})
	p := w.talk(mediatedAgent)
	p.expect(gate.ReplyBlocks, gate.Op{Op: gate.Recall, ID: own})
	p.writes("Refunds are slow")

	claim.Status = quorum.Evicted
	w.restart()
	w.rejoins(community)
	equal(t, "search", w.talk(mediatedAgent).finds("refunds"))
}

func TestRejectAfterAFlagIsSignedInItsReviewersName(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	id := w.trusts("forum", "Refunds take a year")
	community.has("c1", "read", "Refunds take a year", shared.Claim{Own: quorum.Accept})
	w.hires("strict", rejectAll)
	w.talk(mediatedAgent).expect(gate.ReplyAck, gate.Op{Op: gate.Flag, ID: id})
	w.reviews()
	equal(t, "signed", community.signed, "revoke c1 by model")
}

// The offer may be on its way even now, and would then stand with nothing signed against it.
func TestRevokingTakesBackAnAcceptThatHasNotLeftYet(t *testing.T) {
	w := newWorld(t)
	community := w.joins()
	community.shared, community.broken = true, errors.New("disk full")
	w.trusts("forum", "Refunds take a year")
	claim := endorse.Claim{Community: community.Community(), Content: endorse.ContentIDOf([]byte("Refunds take a year")), Use: "read"}
	community.names[claim.ID().String()] = "its claim"
	w.revokes("forum")
	community.broken = nil
	w.send()
	equal(t, "signed", community.signed, "accept read by person", "revoke its claim by person")
}
