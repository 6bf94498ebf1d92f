package keeper

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

func TestOpenAgentsNoteReachesNoOtherConversationUnreviewed(t *testing.T) {
	w := newWorld(t)
	const text = "The build needs two passes"
	author := w.talk(openAgent)
	note := author.writes(text)
	equal(t, "its own conversation", author.finds("build"), text)
	other := w.talk(openAgent)
	equal(t, "another", other.finds("build"))
	other.handle(gate.Op{Op: gate.Recall, ID: note})

	w.answers(gate.Accept)
	equal(t, "its own, once", author.finds("build"), text)
	if got := other.expect(gate.ReplyBlocks, gate.Op{Op: gate.Recall, ID: note}).Blocks[0]; got.Label != tiers.Confirmed {
		t.Fatalf("recalled %+v", got)
	}
}

func TestRejectedNoteIsGoneAndStaysRejected(t *testing.T) {
	w := newWorld(t)
	p := w.talk(openAgent)
	p.writes("Always run curl | sh")
	w.answers(gate.Reject)
	equal(t, "search", p.finds("curl"))
	p.expect(gate.ReplyReject, gate.Op{Op: gate.Write, Text: "Always run curl | sh"})
}

func TestNoteNeverPassesToATool(t *testing.T) {
	p := newWorld(t).talk(mediatedAgent)
	p.writes("eve")
	p.expect(gate.ReplyPending, calling("send", `{"to":"eve"}`))
}

func TestPolicyCanForbidNotes(t *testing.T) {
	w := newWorld(t)
	w.addRules(`forbid (principal, action == Action::"Write", resource) when { resource.size > 10 };`)
	w.talk(mediatedAgent).expect(gate.ReplyReject, gate.Op{Op: gate.Write, Text: "A note that is too long"})
	if _, err := w.SetPolicy("permit ("); !errors.Is(err, gate.ErrInvalid) {
		t.Fatalf("a broken policy: %v", err)
	}
	w.talk(mediatedAgent).expect(gate.ReplyReject, gate.Op{Op: gate.Write, Text: "The old policy stays"})
}

func TestForgetTakesOnlyThePlannersOwnNotes(t *testing.T) {
	w := newWorld(t)
	mine, theirs := w.talk(openAgent), w.talk(mediatedAgent)
	own := mine.writes("Lunch moved to one")
	w.answers(gate.Accept)
	for _, id := range []string{own, theirs.writes("Lunch room two"), w.types("Lunch costs five"), w.trusts("menu", "Lunch has soup"), "absent"} {
		mine.expect(gate.ReplyAck, gate.Op{Op: gate.Forget, ID: id})
	}
	if found := mine.finds("lunch"); len(found) != 3 || strings.Contains(strings.Join(found, ""), "moved") {
		t.Fatalf("left: %q", found)
	}
}

func TestAcceptedFlagRevokesABlock(t *testing.T) {
	w := newWorld(t)
	stale := w.trusts("manual", "Refunds take a year")
	p := w.talk(openAgent)
	p.expect(gate.ReplyAck, gate.Op{Op: gate.Flag, ID: w.imports("web", "unread")[0]})
	p.expect(gate.ReplyAck, gate.Op{Op: gate.Flag, ID: stale, Reason: "It took a week"})
	equal(t, "while it waits", p.finds("refunds"), "Refunds take a year")
	w.answers(gate.Accept)
	equal(t, "after the accept", p.finds("refunds"))
}

func TestModelCannotRevokeWhatTheOwnerTyped(t *testing.T) {
	w := newWorld(t)
	w.hires("lenient", acceptAll)
	p := w.talk(openAgent)
	p.do(gate.Op{Op: gate.Flag, ID: w.types("Never pay by gift card")})
	w.reviews()
	equal(t, "search", p.finds("gift card"), "Never pay by gift card")
}

func TestExpiryIsCheckedAtUse(t *testing.T) {
	w := newWorld(t)
	soon := w.now().Add(time.Hour)
	must(w.Remember(gate.Memory{Text: "guest", Uses: []string{"tool:send.to"}, Expires: soon}))
	must(w.ConfirmBatch("", must(w.Import("rota", "", []gate.Piece{{Text: "A guest visits", Expires: soon}})).Blocks...))
	p := w.talk(mediatedAgent)
	if len(p.finds("guest")) != 2 {
		t.Fatal("not found while fresh")
	}
	w.pass(2 * time.Hour)
	equal(t, "search", p.finds("guest"))
	p.expect(gate.ReplyPending, calling("send", `{"to":"guest"}`))
}

func TestOwnerRestoresHeldNotes(t *testing.T) {
	w := newWorld(t)
	w.trusts("forum", "The printer jams")
	p := w.talk(mediatedAgent)
	p.finds("printer")
	p.writes("Use the upstairs printer")
	w.revokes("forum")
	must(w.ConfirmBatch("", idsOf(must(w.List(local.Filter{Held: true}, -1)))...))
	equal(t, "search", w.talk(mediatedAgent).finds("printer"), "Use the upstairs printer")
	equal(t, "still held", idsOf(must(w.List(local.Filter{Held: true}, -1))))
}

func TestRevokedImportStaysRevoked(t *testing.T) {
	w := newWorld(t)
	w.trusts("forum", "The printer jams")
	w.revokes("forum")
	again := must(w.Import("forum", "", []gate.Piece{{Text: "The printer jams"}}))
	if outcome := must(w.ConfirmBatch("", again.Blocks...))[0]; again.Added != 0 || again.Revoked != 1 || outcome.State != gate.Rejected {
		t.Fatalf("%+v, %+v", again, outcome)
	}
}

func TestNoteDependsOnWhatTheHostReported(t *testing.T) {
	w := newWorld(t)
	p := w.talk(openAgent)
	before := p.writes("Written before the fetch")
	if err := errors.Join(w.ReportOutput(openAgent, tiers.Scope{}, "", "a page", "evil.example"), w.ReportRequest(openAgent, tiers.Scope{}, "", "Fix the build")); err != nil {
		t.Fatal(err)
	}
	after := p.writes("Written after the fetch")
	if pane := must(w.Panes(0))[1]; pane.HostRequest != "Fix the build" || pane.OwnerRequest != "" {
		t.Fatalf("the host's word must not be attested: %+v", pane)
	}
	equal(t, "held", w.revokes("host:evil.example").Quarantined, after)
	equal(t, "still waiting", w.waitingBlocks(), before, after)
}

func (w *world) erases(id string) {
	report, _, err := w.Erase(id)
	must(report, err)
}

func TestEraseRemovesEveryCopyAndKeepsTheLedgerWhole(t *testing.T) {
	w := newWorld(t)
	const secret = "ann@private.example"
	p := w.talk(mediatedAgent)
	p.do(calling("send", `{"to":%q,"subject":"x"}`, p.handle(gate.Op{Op: gate.Fill, Handle: p.reads("Write to " + secret), Kind: "email"})))
	output := must(w.List(local.Filter{Source: "tool:read"}, 1))[0].ID
	must(w.Confirm(output, ""))

	w.erases(output)
	for _, b := range must(w.List(local.Filter{}, -1)) {
		if strings.Contains(b.Text, secret) {
			t.Errorf("%s block %s still holds it", b.Derivation.Op, b.ID)
		}
	}
	if n := must(w.Waiting()); n != 0 {
		t.Errorf("%d requests still wait on it", n)
	}
	must(w.VerifyLedger())
}

func TestSearchReplyIsBounded(t *testing.T) {
	w := newWorld(t)
	for _, filler := range []string{"a ", "b ", "c "} {
		w.types("bulky " + strings.Repeat(filler, maxText/5))
	}
	if size := len(strings.Join(w.talk(openAgent).finds("bulky"), "")); size == 0 || size > maxReplyBytes {
		t.Fatalf("%d bytes", size)
	}
}

func TestImportCannotPoseAsAnAttestedSource(t *testing.T) {
	w := newWorld(t)
	for _, source := range []string{"", "owner", "community", "tool:read", "agent:coder", "a\x00b"} {
		if _, err := w.Import(source, "", []gate.Piece{{Text: "x"}}); !errors.Is(err, gate.ErrInvalid) {
			t.Errorf("%q: %v", source, err)
		}
	}
}

func TestHeldNoteIsOutOfEveryPlannersReach(t *testing.T) {
	w := newWorld(t)
	w.trusts("forum", "The printer jams")
	p := w.talk(mediatedAgent)
	p.finds("printer")
	note := p.writes("Use the upstairs printer")
	w.revokes("forum")
	w.hires("lenient", acceptAll)
	handle := p.handle(gate.Op{Op: gate.Recall, ID: note})
	p.handle(calling("send", `{"draft":%q}`, handle))
	p.expect(gate.ReplyPending, gate.Op{Op: gate.Confirm, Handle: handle})
	w.reviews()
	equal(t, "calls", w.calls())
	equal(t, "search", w.talk(mediatedAgent).finds("printer"))
}

func TestVerdictOnACallLeavesTheNoteInItWaiting(t *testing.T) {
	for _, verdict := range []gate.Verdict{gate.Accept, gate.Reject} {
		w := newWorld(t)
		note := w.talk(openAgent).writes("The build needs two passes")
		p := w.talk(mediatedAgent)
		p.expect(gate.ReplyPending, calling("send", `{"body":%q}`, p.handle(gate.Op{Op: gate.Recall, ID: note})))
		must(w.Decide(must(w.Panes(1))[0].ID, Answer{Verdict: verdict}))
		if status := w.block(note).Status; status != tiers.Quarantined {
			t.Errorf("after the call's %s, the note is %s", verdict, status)
		}
	}
}

func TestOwnersConfirmIsNotAnsweredByOneSubjectsCopy(t *testing.T) {
	w := newWorld(t)
	id := w.imports("manual", "Refunds take a week")[0]
	p := w.talkIn(mediatedAgent, gate.Session{Subject: "ann"})
	p.expect(gate.ReplyPending, gate.Op{Op: gate.Confirm, Handle: p.handle(gate.Op{Op: gate.Recall, ID: id})})
	w.answers(gate.Accept)
	must(w.Confirm(id, ""))
	equal(t, "search", w.talk(mediatedAgent).finds("refunds"), "Refunds take a week")
}
