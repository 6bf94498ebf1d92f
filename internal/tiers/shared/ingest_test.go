package shared

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/quorum"
)

func TestRefusedRecordsChangeNothing(t *testing.T) {
	p := newWorld(t, team, 4).peer(0)
	p.store(p.revoke(3), p.sign(0, endorse.Admission{Member: p.key(4), Hub: true}))
	claim, before := p.claim("text"), must(p.Summary())
	elsewhere := newWorld(t, quorum.Params{Rule: quorum.Margin, Quorum: 1, Weight: 1, Evict: 1}, 2)

	p.expect(Invalid, Item{}, p.offer(1, claim, "other text"), elsewhere.verdicts(claim.ID(), endorse.Accept, 1)[0], elsewhere.founding[0])
	p.expect(Early, p.verdicts(claim.ID(), endorse.Accept, 9)[0], p.offer(9, claim, "text"), p.offer(3, claim, "text"), p.heartbeat(9, nil))
	p.expect(Ignored, append(p.verdicts(claim.ID(), endorse.Accept, 3, 4), p.heartbeat(3, nil))...)
	p.expect(Duplicate, p.founding...)
	if after := must(p.Summary()); after.Digest != before.Digest || len(must(p.Claims(Filter{}))) > 0 {
		t.Fatalf("%+v became %+v", before, after)
	}
	if _, err := p.Content(claim.Content); !errors.Is(err, ErrNoContent) {
		t.Fatalf("a refused offer left its content: %v", err)
	}
}

func TestRecordFromTheFutureWaitsItsTurn(t *testing.T) {
	p := newWorld(t, team, 4).peer(0)
	at := p.world.now() + span(endorse.MaxSkew) + 1
	items := []Item{
		p.signAt(1, at, endorse.Verdict{Claim: p.claim("x").ID(), Kind: endorse.Accept}),
		p.signAt(0, at, endorse.Admission{Member: p.key(7)}),
	}
	p.expect(Early, items...)
	p.wait(time.Microsecond)
	p.store(items...)
}

func TestRevokedMembersOfferStaysOnlyWhileAVerdictNamesIt(t *testing.T) {
	p := newWorld(t, team, 4).peer(0)
	claim := p.claim("text")
	p.store(append(p.verdicts(claim.ID(), endorse.Accept, 1, 2), p.offer(1, claim, "text"))...)
	p.store(p.revoke(1))
	if c := must(p.Claim(claim.ID())); len(p.held()) != 2 || c.Accepts != 1 || c.Text != "text" {
		t.Fatalf("%d records, and %+v", len(p.held()), c)
	}
	p.store(p.revoke(2))
	if _, err := p.Claim(claim.ID()); !errors.Is(err, ErrUnknownClaim) || len(p.held()) != 0 {
		t.Fatalf("%d records, and %v", len(p.held()), err)
	}
	p.store(p.verdicts(claim.ID(), endorse.Reject, 3)...)
	if len(p.held()) != 2 {
		t.Fatalf("%d records, want the reject and the offer", len(p.held()))
	}
}

func TestAdmittingAndRetiringNeedNoRecount(t *testing.T) {
	p, id := released(t)
	next, _ := p.Roster().With(
		p.sign(0, endorse.Admission{Member: p.key(9)}).Record,
		p.sign(0, endorse.Removal{Member: p.key(3), Cutoff: p.world.now()}).Record)
	if len((&update{Tier: p.Tier}).affectedBy(newElectorate(next, p.self))) > 0 {
		t.Fatal("every claim would be counted again")
	}
	p.store(p.sign(0, endorse.Removal{Member: p.key(3), Cutoff: endorse.TimeOf(epoch)}))
	p.wantStatus(id, quorum.Candidate)
}

func TestStatusFollowsTheCharter(t *testing.T) {
	p, id := released(t)
	p.store(p.amendment(func(c *endorse.Charter) { c.Rule.Quorum, c.Stewards = 4, []endorse.Key{p.key(0), p.key(5)} }))
	p.wantStatus(id, quorum.Candidate)
	p.store(p.verdicts(id, endorse.Accept, 4)...)
	p.wantStatus(id, quorum.Confirmed)

	// Dropping a steward undoes its revocation, and the votes are still here.
	p.store(p.sign(5, endorse.Removal{Member: p.key(4)}))
	p.wantStatus(id, quorum.Candidate)
	drop := p.amendment(func(c *endorse.Charter) { c.Stewards = c.Stewards[:1] })
	p.store(drop, Item{Record: must(endorse.Cosign(p.private(5), drop.Record.Record()))})
	p.open()
	p.wantStatus(id, quorum.Confirmed)
}

func TestPeerKeepsTheCharterThatItAdoptedOrWasInvitedTo(t *testing.T) {
	w := newWorld(t, team, 2)
	first := w.peer(0)
	rivals := []Item{
		first.amendment(func(c *endorse.Charter) { c.Rule.Quorum = 4 }),
		first.amendment(func(c *endorse.Charter) { c.Rule.Quorum = 5 }),
	}
	for i, own := range rivals {
		p := w.peer(0)
		p.store(own)
		p.store(rivals[1-i])
		p.open()
		joiner := w.emptyPeer(1, must(kv.InMemory()))
		joiner.Tier = must(Open(joiner.db, Options{Community: w.id, Charter: own.Record.CharterID(), Now: p.Tier.clock}))
		joiner.expect(Early, w.founding[0], rivals[1-i])
		joiner.store(slices.Concat(w.founding, rivals)...)
		for _, r := range []*peer{p, joiner} {
			if got := r.Roster(); got.CharterID() != own.Record.CharterID() || len(got.Rivals()) != 1 {
				t.Fatalf("member %d follows quorum %d, with %d rivals", r.member, got.Rule().Quorum, len(got.Rivals()))
			}
		}
	}
	if _, err := Open(first.db, Options{Community: endorse.ID{1}}); err == nil {
		t.Fatal("one community's store was opened as another's")
	}
}

func TestMissingContentIsWantedThenReviewable(t *testing.T) {
	p := newWorld(t, team, 4).peer(0)
	read, tool := p.claim("text"), p.claim("text")
	tool.Use = toolUse
	p.store(p.offer(1, read, ""), p.offer(1, tool, ""))
	check(p.AddContent([]byte("unasked")))
	if got := must(p.MissingContent(endorse.ContentID{}, 9)); !slices.Equal(got, []endorse.ContentID{read.Content}) || p.changes != nil {
		t.Fatalf("missing %v, changes %v", got, p.changes)
	}
	p.expect(Stored, p.offer(2, read, "text"))
	if len(must(p.Queue(endorse.ID{}, 0))) != 2 || len(p.changes) != 2 || must(p.MissingContent(endorse.ContentID{}, 9)) != nil {
		t.Fatalf("changes %+v", p.changes)
	}
	if _, err := p.Content(endorse.ContentIDOf([]byte("unasked"))); !errors.Is(err, ErrNoContent) {
		t.Fatalf("content without an offer was kept: %v", err)
	}
}

func ids(claims []Claim) (all []endorse.ID) {
	for _, c := range claims {
		all = append(all, c.ID)
	}
	return all
}

func TestQueueHoldsWhatIsUnsettledAndUnjudgedOldestFirst(t *testing.T) {
	p := newWorld(t, team, 5).peer(0)
	var all []endorse.ID
	for _, text := range []string{"a", "b", "c", "d", "e"} {
		p.store(p.offer(1, p.claim(text), text))
		all = append(all, p.claim(text).ID())
	}
	page := ids(must(p.Queue(endorse.ID{}, 2)))
	p.store(p.verdicts(all[1], endorse.Reject, 0)...)
	p.store(p.verdicts(all[2], endorse.Accept, 1, 2, 3)...)
	if rest := ids(must(p.Queue(page[1], 0))); !slices.Equal(page, all[:2]) || !slices.Equal(rest, all[3:]) {
		t.Fatalf("pages %v and %v of %v", page, rest, all)
	}
	p.store(p.verdicts(all[2], endorse.Dispute, 4)...)
	if got := must(p.Summary()).Waiting; got != 4 {
		t.Fatalf("%d are waiting, want 4", got)
	}
}

func TestKeyAdmittedUnderAVoterTakesOnItsStandings(t *testing.T) {
	w := newWorld(t, team, 3)
	p := w.peer(7)
	p.store(append(w.verdicts(w.claim("a").ID(), endorse.Accept, 1), w.offer(2, w.claim("a"), "a"))...)
	p.store(w.sign(0, endorse.Admission{Member: w.key(7), Voter: w.key(1).String()}))
	if got := must(p.Queue(endorse.ID{}, 0)); got != nil {
		t.Fatalf("its voter would get a second look at %+v", got)
	}
}

func TestClaimsArePagedFilteredAndFoundByPrefix(t *testing.T) {
	p := newWorld(t, team, 4).peer(0)
	for i := range 40 {
		claim := p.claim(fmt.Sprint(i))
		if i%4 == 0 {
			claim.Use = toolUse
		}
		p.store(p.offer(1, claim, fmt.Sprint(i)))
		if i%2 == 0 {
			p.store(p.verdicts(claim.ID(), endorse.Reject, 1, 2)...)
		}
	}
	filter, found := Filter{Status: []quorum.Status{quorum.Evicted}, Use: endorse.UseRead, Limit: 3}, 0
	for page := must(p.Claims(filter)); page != nil; page = must(p.Claims(filter)) {
		found, filter.After = found+len(page), page[len(page)-1].ID
	}
	if found != 10 {
		t.Fatalf("paged through %d claims, want 10", found)
	}
	all := ids(must(p.Claims(Filter{})))
	for _, id := range all {
		for n := 1; n <= len(id.String()); n++ {
			prefix := id.String()[:n]
			shared := slices.ContainsFunc(all, func(other endorse.ID) bool { return other != id && other.String()[:n] == prefix })
			if got, err := p.Resolve(prefix); shared != errors.Is(err, ErrAmbiguous) || !shared && got != id {
				t.Fatalf("%s: %s, %v", prefix, got, err)
			}
		}
	}
	for _, prefix := range []string{"", "x", "bafyreiB", "\x00", p.claim("absent").ID().String(), all[0].String() + "a"} {
		if _, err := p.Resolve(prefix); !errors.Is(err, ErrUnknownClaim) {
			t.Errorf("%q: %v", prefix, err)
		}
	}
}

func TestStuckClaimIsExplainedWithItsWaysOut(t *testing.T) {
	p := newWorld(t, team, 4).peer(0)
	id := p.confirm(p.claim("text"), "text")
	p.store(p.sign(0, endorse.Verdict{Claim: id, Kind: endorse.Dispute, Reason: "out of date"}))
	x := must(p.Explain(id))
	if !x.Stuck || len(x.Ways) == 0 || len(x.Decision.Steps) != 4 || x.Decision.Status != quorum.Disputed ||
		len(x.Offers) != 1 || x.Verdicts[3].Reason != "out of date" {
		t.Fatalf("%+v", x)
	}
	p.store(p.sign(0, endorse.Admission{Member: p.key(4)}))
	if must(p.Claim(id)).Stuck {
		t.Fatal("still stuck with a new voter")
	}
}

func TestNextVerdictFollowsEveryHeldOneAndNeverLowers(t *testing.T) {
	p := newWorld(t, team, 4).peer(0)
	id, ahead := p.claim("x").ID(), p.world.now()+span(time.Minute)
	if got := must(p.NextVerdictTime(id, endorse.Accept)); got != p.world.now() {
		t.Fatalf("on a new claim: %s", got)
	}
	p.store(p.signAt(1, ahead, endorse.Verdict{Claim: id, Kind: endorse.Accept}))
	p.store(p.sign(0, endorse.Admission{Member: p.key(5), Voter: p.key(0).String()}), p.verdicts(id, endorse.Reject, 5)[0])
	if got := must(p.NextVerdictTime(id, endorse.Dispute)); got != ahead+1 {
		t.Fatalf("got %s, want just after %s", got, ahead)
	}
	for kind, want := range map[endorse.VerdictKind]error{endorse.Accept: ErrBelowStanding, endorse.Reject: ErrAlreadySigned} {
		if _, err := p.NextVerdictTime(id, kind); !errors.Is(err, want) {
			t.Errorf("%s after its voter's reject: %v", kind, err)
		}
	}
}
