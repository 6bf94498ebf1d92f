package shared

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/quorum"
)

// released returns member 0 of six, and a claim that it has released.
func released(t *testing.T) (*peer, endorse.ID) {
	t.Helper()
	p := newWorld(t, team, 6).peer(0)
	id := p.confirm(p.claim("refunds take five days"), "refunds take five days")
	p.settle()
	p.wantGuard(id, "")
	return p, id
}

func (p *peer) replace(old endorse.ID, text string) endorse.Claim {
	claim := p.claim(text)
	claim.Replaces = old
	return claim
}

func TestReleaseWaitsForEnoughVotersAfterSettle(t *testing.T) {
	p := newWorld(t, team, 6).peer(0)
	p.store(p.sign(0, endorse.Admission{Member: p.key(6), Hub: true}),
		p.sign(0, endorse.Admission{Member: p.key(7), Voter: p.key(1).String()}),
		p.sign(0, endorse.Admission{Member: p.key(8), Voter: p.key(0).String()}))
	id := p.confirm(p.claim("refunds"), "refunds")
	p.wait(29 * time.Second)
	p.hearFrom(1, 2, 3, 4, 5)
	p.wait(time.Minute)
	p.wantGuard(id, GuardSettle)
	p.hearFrom(0, 1, 6, 7, 8) // itself, a hub and second keys add no other voter
	p.wantGuard(id, GuardSettle)
	p.hearFrom(2)
	p.wantGuard(id, "")
	p.open()
	p.wantGuard(id, "")
}

func TestRemovedMembersHeartbeatsStopCounting(t *testing.T) {
	p := newWorld(t, team, 6).peer(0)
	id := p.confirm(p.claim("refunds"), "refunds")
	p.wait(time.Minute)
	p.hearFrom(4, 5)
	p.wantGuard(id, "")
	p.store(p.revoke(5))
	p.wantGuard(id, GuardSettle)
}

func TestHeartbeatFarBehindItsAuthorsVerdictsWaitsForTheNext(t *testing.T) {
	p := newWorld(t, team, 6).peer(0)
	id := p.confirm(p.claim("refunds"), "refunds")
	p.wait(time.Minute)
	p.hearFrom(1)
	overtaken := p.heartbeat(2, p.held())
	for i := range 2 * recentRecords {
		p.store(p.verdicts(endorse.ID{1, byte(i)}, endorse.Accept, 2)...)
	}
	p.store(overtaken)
	p.wantGuard(id, GuardSettle)
	p.hearFrom(2)
	p.wantGuard(id, "")
}

func TestRelayCannotHideARejectBehindAHeartbeat(t *testing.T) {
	p := newWorld(t, team, 6).peer(0)
	id := p.confirm(p.claim("refunds"), "refunds")
	hidden := p.verdicts(p.claim("something else").ID(), endorse.Reject, 4)
	p.wait(time.Minute)
	p.hearFrom(1)
	p.store(p.heartbeat(4, hidden))
	p.wantGuard(id, GuardSettle)
	p.open()
	p.store(hidden...)
	p.wantGuard(id, "")
}

func TestHeartbeatCountsThoughLaterVerdictsOvertookIt(t *testing.T) {
	p := newWorld(t, team, 6).peer(0)
	id := p.confirm(p.claim("refunds"), "refunds")
	p.wait(time.Minute)
	first, second := p.heartbeat(1, p.held()), p.heartbeat(2, p.held())
	p.store(p.verdicts(p.claim("later").ID(), endorse.Accept, 1, 2)...)
	p.store(first, second)
	p.wantGuard(id, "")
	p.expect(Duplicate, first)
	if got := must(p.Heartbeats()); len(got) != 2 {
		t.Fatalf("%d heartbeats to pass on, want 2", len(got))
	}
}

func TestPostdatedHeartbeatCountsOnlyAsOfItsArrival(t *testing.T) {
	p := newWorld(t, team, 6).peer(0)
	id := p.confirm(p.claim("refunds"), "refunds")
	p.wait(5 * time.Minute)
	beats := []Item{p.heartbeat(1, p.held()), p.heartbeat(2, p.held())}
	p.wait(-5 * time.Minute)
	p.store(beats...)
	p.wait(6 * time.Minute)
	p.expect(Duplicate, beats...)
	p.wantGuard(id, GuardSettle)
}

func TestOwnHeartbeatsConvinceOthersWhileItsVerdictsRunAhead(t *testing.T) {
	w := newWorld(t, team, 4)
	author, listener := w.peer(1), w.peer(0)
	ahead := w.signAt(1, w.now()+span(9*time.Minute), endorse.Verdict{Claim: w.claim("x").ID(), Kind: endorse.Reject})
	author.store(ahead)
	listener.store(ahead)
	for range 2 {
		w.wait(time.Minute)
		at, body, err := author.NextHeartbeat()
		check(err)
		author.store(w.signAt(1, at, body))
		listener.store(w.signAt(1, at, body))
		if got := must(listener.Activity())[w.key(1)].HeardAt; got != w.now() {
			t.Fatalf("heard as of %s, want %s", got, w.now())
		}
	}
}

func TestHeartbeatCountsOnceTheRosterThatItOvertookArrives(t *testing.T) {
	w := newWorld(t, team, 4)
	author, listener := w.peer(1), w.peer(0)
	removal := w.revoke(3)
	author.store(removal)
	listener.store(author.heartbeat(1, nil))
	if got := must(listener.Activity())[w.key(1)].HeardAt; got != 0 {
		t.Fatalf("heard as of %s, under another roster", got)
	}
	listener.store(removal)
	listener.open()
	if got := must(listener.Activity())[w.key(1)].HeardAt; got != w.now() {
		t.Fatalf("heard as of %s, want %s", got, w.now())
	}
}

func TestPeersThatFollowRivalChartersHaveDifferentDigests(t *testing.T) {
	w := newWorld(t, team, 4)
	one, other := w.peer(1), w.peer(2)
	lax := one.amendment(func(c *endorse.Charter) { c.Rule.Quorum = 2 })
	stern := one.amendment(func(c *endorse.Charter) { c.Rule.Quorum = 4 })
	one.store(lax)
	one.store(stern)
	other.store(stern)
	other.store(lax)
	if a, b := must(one.Summary()), must(other.Summary()); a.Records != b.Records || a.Digest == b.Digest {
		t.Fatalf("they hold %d and %d records, with the digests %s and %s", a.Records, b.Records, a.Digest, b.Digest)
	}
}

func TestStrictWaitsForAllButF(t *testing.T) {
	p, id := released(t)
	guards := DefaultGuards()
	guards.Strict = true
	p.SetGuards(guards)
	p.hearFrom(3)
	p.wantGuard(id, GuardStrict)
	p.hearFrom(4)
	p.wantGuard(id, "")
}

func TestSilenceWithholdsToolUsesFirst(t *testing.T) {
	p, read := released(t)
	claim := p.claim("DE89")
	claim.Use = toolUse
	tool := p.confirm(claim, "DE89")
	p.settle()
	p.wantGuard(tool, "")
	p.wait(11 * time.Minute)
	p.wantGuard(tool, GuardSilence)
	p.wantGuard(read, "")
	p.wait(72 * time.Hour)
	p.hearFrom(0)
	p.wantGuard(read, GuardSilence)
	p.hearFrom(5)
	p.wantGuard(read, "")
	p.wantGuard(tool, "")
}

func TestSoleVoterNeedsToHearFromNobody(t *testing.T) {
	p := newWorld(t, quorum.Params{Rule: quorum.Margin, Quorum: 1, Weight: 1, Evict: 1}, 1).peer(0)
	claim := p.claim("refunds")
	p.store(append(p.verdicts(claim.ID(), endorse.Accept, 0), p.offer(0, claim, "refunds"))...)
	p.wantGuard(claim.ID(), "")
	p.store(p.sign(0, endorse.Admission{Member: p.key(1)}))
	p.wantGuard(claim.ID(), GuardSilence)
}

func TestClockBehindEnoughVotersReleasesNothing(t *testing.T) {
	p, id := released(t)
	p.offset = -11 * time.Minute
	p.wait(11 * time.Minute)
	p.expect(Early, p.heartbeat(1, nil))
	p.wantGuard(id, "") // f voters can lie about the time
	p.expect(Early, p.heartbeat(2, nil))
	p.wantGuard(id, GuardClock)
	p.open()
	p.wantGuard(id, GuardClock)
	p.offset = 0
	p.wantGuard(id, "")
}

func TestClockPutBackDoesNotSkipSettle(t *testing.T) {
	p, _ := released(t)
	p.offset = -5 * time.Minute
	p.wantGuard(p.confirm(p.claim("transfers"), "transfers"), GuardSettle)
}

func TestClaimConfirmedUnderAFastClockSettlesOnceItIsMended(t *testing.T) {
	p := newWorld(t, team, 6).peer(0)
	p.offset = 365 * 24 * time.Hour
	id := p.confirm(p.claim("refunds"), "refunds")
	p.offset = 0
	p.settle()
	p.wantGuard(id, GuardSettle)
	p.settle()
	p.wantGuard(id, "")
}

func TestUnknownFormatReleasesNothing(t *testing.T) {
	p, id := released(t)
	p.store(p.amendment(func(c *endorse.Charter) { c.Format++ }))
	p.wantGuard(id, GuardFormat)
	if got := must(p.Summary()).Withheld; got != GuardFormat {
		t.Fatalf("the summary names %q", got)
	}
}

func TestOneDisputeSuspendsAndRestoringSettlesAgain(t *testing.T) {
	p, id := released(t)
	p.store(p.verdicts(id, endorse.Accept, 0)...)
	p.changes = nil
	p.store(p.verdicts(id, endorse.Dispute, 4)...)
	if c := must(p.Claim(id)); c.Released || p.finds("refunds", id) {
		t.Fatalf("still served: %+v", c)
	}
	if want := []Change{{Claim: id, From: quorum.Confirmed, To: quorum.Disputed, Own: quorum.Accept}}; !slices.Equal(p.changes, want) {
		t.Fatalf("told of %+v", p.changes)
	}
	p.store(p.verdicts(id, endorse.Accept, 5)...)
	p.wantGuard(id, GuardSettle)
	p.settle()
	p.wantGuard(id, "")
}

func TestExpiredClaimIsWithheld(t *testing.T) {
	p, _ := released(t)
	claim := p.claim("summer rates")
	claim.Expires = p.world.now() + span(time.Hour)
	id := p.confirm(claim, "summer rates")
	p.settle()
	p.wantGuard(id, "")
	p.wait(time.Hour)
	p.wantGuard(id, GuardExpired)
}

func TestEvictedReadBlocksOtherUsesUntilAnAppeal(t *testing.T) {
	p, _ := released(t)
	read, claim := p.claim("DE89").ID(), p.claim("DE89")
	claim.Use = toolUse
	tool := p.confirm(claim, "DE89")
	p.settle()
	p.wantGuard(tool, "")
	p.store(p.verdicts(read, endorse.Reject, 4, 5)...) // nobody offers what they reject
	p.wantGuard(tool, GuardEvictedRead)
	p.confirm(p.replace(read, "DE89"), "DE89")
	p.wantGuard(tool, "")
}

func TestReplacementHidesTheWholeChain(t *testing.T) {
	p, first := released(t)
	second := p.replace(first, "refunds take four days")
	third := p.confirm(p.replace(second.ID(), "refunds take two days"), "refunds take two days")
	p.wantGuard(first, "") // the link between them has not come
	p.store(p.offer(2, second, "refunds take four days"))
	p.settle()
	p.wantGuard(first, GuardReplaced)
	p.wantGuard(third, "")

	p.store(p.verdicts(third, endorse.Dispute, 1)...)
	p.open()
	p.wantGuard(first, GuardReplaced)
	p.store(p.verdicts(third, endorse.Reject, 2, 3)...)
	p.wantStatus(third, quorum.Evicted)
	p.wantGuard(first, "")
}

// Short of an eviction no verdict undoes a replacement, or one voter could bring
// back what the community has retracted.
func TestOneVoterCannotBringBackAReplacedClaim(t *testing.T) {
	for _, kind := range []endorse.VerdictKind{endorse.Reject, endorse.Dispute, endorse.Withdraw} {
		p, old := released(t)
		renewal := p.confirm(p.replace(old, "refunds take two days"), "refunds take two days")
		p.store(p.verdicts(renewal, kind, 2)...)
		if c := must(p.Claim(renewal)); c.Status.Settled() {
			t.Fatalf("the %s left it %s", kind, c.Status)
		}
		p.wantGuard(old, GuardReplaced)
	}
}

func TestReplacementThatIsFirstMetSuspendedHidesTheOldText(t *testing.T) {
	for accepters, want := range map[int]Guard{2: "", 3: GuardReplaced} {
		p, old := released(t)
		renewal := p.replace(old, "refunds take two days")
		missed := append(p.verdicts(renewal.ID(), endorse.Accept, []int{1, 2, 3}[:accepters]...), p.offer(1, renewal, "refunds take two days"))
		p.store(append(missed, p.verdicts(renewal.ID(), endorse.Dispute, 4)...)...)
		p.wantStatus(renewal.ID(), quorum.Disputed)
		p.wantGuard(old, want)
	}
}

func TestRevokingAReplacementsVoterBringsBackTheClaim(t *testing.T) {
	p, old := released(t)
	p.store(p.verdicts(old, endorse.Accept, 0, 4)...)
	p.confirm(p.replace(old, "refunds take a year"), "refunds take a year")
	p.store(p.sign(0, endorse.Removal{Member: p.key(2)}))
	if c := must(p.Claim(old)); c.Status != quorum.Confirmed || !c.ReplacedBy.IsZero() {
		t.Fatalf("%+v", c)
	}
}

func TestOnlyAConfirmedClaimOfTheSameUseReplaces(t *testing.T) {
	p, id := released(t)
	unconfirmed := p.replace(id, "never")
	p.store(append(p.verdicts(unconfirmed.ID(), endorse.Dispute, 4), p.offer(4, unconfirmed, "never"))...)
	p.wantStatus(unconfirmed.ID(), quorum.Disputed)
	otherUse := p.replace(id, "DE89")
	otherUse.Use = toolUse
	p.confirm(otherUse, "DE89")
	p.wantGuard(id, "")
}

func TestErasedContentIsWithheldAndStaysAway(t *testing.T) {
	p, id := released(t)
	const text = "refunds take five days"
	claim, before := p.claim(text), must(p.Summary()).Digest
	must(p.Erase(claim.Content))
	check(p.AddContent([]byte(text)))
	if p.finds(text, id) || must(p.Summary()).Digest != before {
		t.Fatal("erasing must take the text and leave the records")
	}
	p.store(p.offer(2, claim, text))
	p.wantGuard(id, GuardErased)
	if _, err := p.Content(claim.Content); !errors.Is(err, ErrNoContent) || len(must(p.MissingContent(endorse.ContentID{}, 9))) > 0 {
		t.Fatalf("it came back, or is wanted back: %v", err)
	}
	check(p.Unerase([]byte(text)))
	p.wantGuard(id, "")
}

func TestUnofferedClaimServesOnlyThoseWhoHoldItsContent(t *testing.T) {
	p, _ := released(t)
	claim := p.claim("met by all")
	p.store(p.verdicts(claim.ID(), endorse.Accept, 1, 2, 3)...)
	p.settle()
	p.wantGuard(claim.ID(), GuardNoOffer)
	if got := must(p.ClaimsFor(claim.Content, endorse.UseRead)); len(got) != 1 || !got[0].Released || got[0].HasText {
		t.Fatalf("got %+v", got)
	}
	if got := must(p.ClaimsFor(claim.Content, toolUse)); got != nil {
		t.Fatalf("another use got %+v", got)
	}
}
