package shared

import (
	"fmt"
	"slices"
	"testing"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/quorum"
)

// The members of these tests. 1 to 3 judge, and 1 offers what [peer.confirm] confirms.
const (
	suspect = 4
	friend  = 5
)

// allow has so many failed offers bar any author, also after a restart.
func (p *peer) allow(failures int) {
	p.guards = new(DefaultGuards())
	p.guards.AuthorLimit = failures
	p.SetGuards(*p.guards)
}

func guarded(t *testing.T) *peer {
	p := newWorld(t, team, 6).peer(0)
	p.allow(2)
	return p
}

// offered has an author offer a text, and some members judge it.
func (p *peer) offered(author int, text string, kind endorse.VerdictKind, judges ...int) endorse.ID {
	p.t.Helper()
	claim := p.claim(text)
	p.store(p.offer(author, claim, text))
	p.store(p.verdicts(claim.ID(), kind, judges...)...)
	return claim.ID()
}

func (p *peer) succeeds(author int, text string) endorse.ID {
	return p.offered(author, text, endorse.Accept, 1, 2, 3)
}

func (p *peer) fails(author, times int) {
	for range times {
		p.offered(author, fmt.Sprint("junk ", p.world.now()), endorse.Reject, 2, 3)
	}
}

func (p *peer) wantFailed(author, want int) {
	p.t.Helper()
	if got := p.Authors()[p.key(author)]; got.Failed != want {
		p.t.Fatalf("its record is %+v, want %d failed", got, want)
	}
}

func TestBarredAuthorKeepsWhatWasReleasedAndGetsNothingNewUntilCleared(t *testing.T) {
	p := guarded(t)
	old := p.succeeds(suspect, "old")
	p.fails(suspect, 1)
	p.settle()
	p.wantGuard(old, "")

	settling := p.succeeds(suspect, "settling")
	p.fails(suspect, 1)
	late, other := p.succeeds(suspect, "late"), p.succeeds(friend, "other")
	p.store(p.verdicts(old, endorse.Dispute, friend)...)
	p.store(p.verdicts(old, endorse.Accept, 0)...)
	for range 2 {
		p.settle()
		for id, want := range map[endorse.ID]Guard{old: "", settling: GuardAuthor, late: GuardAuthor, other: ""} {
			p.wantGuard(id, want)
		}
		p.open()
	}
	p.store(p.amendment(func(c *endorse.Charter) { c.Rule.Hostile = 0 })) // a recount
	p.wantGuard(late, GuardAuthor)
	if held := must(p.HeldBackFor(p.key(suspect))); len(held) != 2 || !slices.Equal(held[0].Barred, []endorse.Key{p.key(suspect)}) {
		t.Fatalf("held back: %+v", held)
	}

	check(p.Clear(p.key(suspect)))
	p.open()
	p.wantGuard(late, "")
	p.fails(suspect, 2)
	again := p.succeeds(suspect, "again")
	p.settle()
	p.wantGuard(again, GuardAuthor)
	p.wantGuard(late, "")
}

func TestAbandonedOfferFailsButNotOneThatWasOnlyOutdatedOrTakenBack(t *testing.T) {
	p := guarded(t)
	p.offered(suspect, "nobody has looked", endorse.Accept)
	p.offered(suspect, "taken back", endorse.Dispute, suspect)
	stale := p.succeeds(suspect, "stale")
	p.store(p.verdicts(stale, endorse.Dispute, 1)...)
	correction := p.claim("correction")
	correction.Replaces = stale
	p.confirm(correction, "correction")
	p.wantFailed(suspect, 0)

	abandoned := p.offered(suspect, "abandoned", endorse.Reject, 2)
	retraction := p.claim("")
	retraction.Replaces = abandoned
	p.confirm(retraction, "")
	p.wantFailed(suspect, 1)
}

func TestFramedAuthorIsFreedByReviewOrByRevokingTheFramer(t *testing.T) {
	for name, mend := range map[string]func(*peer, endorse.ID){
		"review": func(p *peer, id endorse.ID) { p.store(p.verdicts(id, endorse.Accept, 0, 1, 2, 3)...) },
		"revoke": func(p *peer, _ endorse.ID) { p.store(p.revoke(friend)) },
	} {
		t.Run(name, func(t *testing.T) {
			p := guarded(t)
			p.offered(suspect, "first", endorse.Reject, friend)
			framed, good := p.offered(suspect, "second", endorse.Reject, friend), p.succeeds(suspect, "good")
			p.settle()
			p.wantGuard(good, GuardAuthor)
			mend(p, framed)
			p.wantGuard(good, "")
		})
	}
}

func TestVotersKeysShareOneAllowanceAndAHubHasItsOwn(t *testing.T) {
	const laptop, desktop, hub = 6, 7, 8
	p := guarded(t)
	p.store(p.sign(0, endorse.Admission{Member: p.key(laptop), Voter: "dana"}), p.sign(0, endorse.Admission{Member: p.key(desktop), Voter: "dana"}),
		p.sign(0, endorse.Admission{Member: p.key(hub), Hub: true}))
	p.fails(laptop, 1)
	p.fails(desktop, 1)
	p.fails(hub, 2)
	ids := []endorse.ID{p.succeeds(desktop, "by dana"), p.succeeds(hub, "by the hub")}
	p.settle()
	check(p.Clear(p.key(laptop)))
	p.wantGuard(ids[0], "")
	p.wantGuard(ids[1], GuardAuthor)
	p.wantFailed(desktop, 0)
}

func TestSecondOfferNeitherFreesAClaimNorHoldsItBack(t *testing.T) {
	p := guarded(t)
	p.fails(suspect, 2)
	laundered, good := p.succeeds(suspect, "laundered"), p.offered(friend, "good", endorse.Accept)
	backdated := func(member int, text string) Item { return p.signAt(member, 1, endorse.Offer{Claim: p.claim(text)}) }
	p.store(backdated(friend, "laundered"), backdated(suspect, "good"))
	p.store(p.verdicts(good, endorse.Accept, 1, 2, 3)...)
	p.settle()
	p.wantGuard(laundered, GuardAuthor)
	p.wantGuard(good, "")

	// A newcomer cannot tell who came first, whatever it gets before the failures.
	newcomer := p.peer(3)
	newcomer.allow(2)
	all := p.held()
	confirmed := func(item Item) bool { return item.Record.ClaimID() == laundered || item.Record.ClaimID() == good }
	newcomer.store(slices.DeleteFunc(slices.Clone(all), func(item Item) bool { return !confirmed(item) })...)
	newcomer.store(slices.DeleteFunc(all, confirmed)...)
	newcomer.settle()
	newcomer.wantGuard(laundered, GuardAuthor)
	newcomer.wantGuard(good, GuardAuthor)

	revocation := p.revoke(suspect)
	p.store(revocation)
	newcomer.store(revocation)
	p.wantGuard(laundered, GuardAuthor)
	newcomer.wantGuard(good, "")
}

func TestOfferOfAClaimThatWasConfirmedByItsIDIsHeldBack(t *testing.T) {
	p := guarded(t)
	p.fails(suspect, 2)
	claim := p.claim("met elsewhere")
	p.store(p.verdicts(claim.ID(), endorse.Accept, 1, 2, 3)...)
	p.settle()
	p.store(p.offer(suspect, claim, "met elsewhere"))
	p.wantGuard(claim.ID(), GuardAuthor)
}

func TestHeldBackClaimTakesNothingFromWhatIsReleased(t *testing.T) {
	p := guarded(t)
	old := p.succeeds(friend, "bags cost 35")
	p.settle()
	p.fails(suspect, 2)
	replace := func(author int, text string) endorse.ID {
		claim := p.claim(text)
		claim.Replaces = old
		p.store(append(p.verdicts(claim.ID(), endorse.Accept, 1, 2, 3), p.offer(author, claim, text))...)
		p.settle()
		return claim.ID()
	}
	held := replace(suspect, "bags cost 15")
	p.wantGuard(old, "")
	right := replace(friend, "bags cost 50")
	p.wantGuard(held, GuardAuthor)
	p.wantGuard(right, "")
	check(p.Clear(p.key(suspect)))
	p.wantGuard(right, GuardRival)
}

func TestFirstReleasesStoreGainsItsAuthorsRecords(t *testing.T) {
	p := guarded(t)
	old := p.succeeds(suspect, "old")
	p.settle()
	p.fails(suspect, 2)
	check(p.write(func(u *update) { // take out what the first release did not keep
		for key := range u.tx.Scan(kv.Bounds{Prefix: []byte{claimRows}}) {
			row := loadClaim(u.tx, claimOf(key))
			row.Outcome, row.Sponsors = quorum.Neutral, nil
			storeClaim(u.tx, claimOf(key), &row)
		}
		m := u.member(p.key(suspect))
		m.Record = quorum.Record{}
		u.touch(m)
		namedTable.Delete(u.tx, nil)
	}))
	p.open()
	late := p.succeeds(suspect, "late")
	p.settle()
	p.wantGuard(old, "")
	p.wantGuard(late, GuardAuthor)
}
