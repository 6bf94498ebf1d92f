package member

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/internal/tiers/shared"

	"github.com/witan/witan/quorum"
)

func nothing() error { return nil }

func TestRevocationPreviewSaysWhatTheRevocationDoes(t *testing.T) {
	w := newWorld(t, 5, team)
	steward, member := w.peers[0], w.peers[2]
	falls, stays := w.offer(Draft{Text: "rests on it"}, 3), w.offer(Draft{Text: "has a spare"}, 4)
	rises := w.offer(Draft{Text: "held back by it"}, 2)
	must(member.Reject(rises, Judge{}))
	must(w.peers[3].Accept(rises, Judge{}))
	w.sync()

	before := must(steward.Status()).Digest
	p := must(steward.PreviewRevoke(member.ID()))
	if p.Confirmed != 2 || p.Falling != 1 || p.Rising != 1 || len(p.Claims) != 2 || must(steward.Status()).Digest != before {
		t.Fatalf("%+v", p)
	}
	must(steward.Revoke(member.ID()))
	for _, c := range p.Claims {
		if got := steward.claim(c.ID).Status; got != c.Becomes || c.ID == stays {
			t.Errorf("%q was to become %s, and is %s", c.Text, c.Becomes, got)
		}
	}
	if once := must(steward.Explain(falls)).Once; !once.From.Before(once.Until) || !strings.Contains(once.Ended, "revocation") {
		t.Errorf("the fallen claim's timeline has %+v", once)
	}
}

func TestRevocationPreviewNamesWhatWouldBeServedAgain(t *testing.T) {
	w := newWorld(t, 5, team)
	steward := w.peers[0]
	old := w.offer(Draft{Text: "a pet costs 120"}, 4)
	w.offer(Draft{Text: "a pet costs 130", Replaces: old}, 3)
	if p := must(steward.PreviewRevoke(w.peers[2].ID())); !strings.Contains(strings.Join(p.Warnings, " "), "would fall: "+old) {
		t.Errorf("the warnings are %q", p.Warnings)
	}
	if must(steward.Revoke(w.peers[2].ID())); steward.claim(old).ReplacedBy != "" {
		t.Error("it stayed replaced")
	}
}

func TestTuneSaysWhenTheRuleInForceIsSafer(t *testing.T) {
	pop, unanimous := quorum.Population{Families: []quorum.Family{{Voters: 5, Catch: 0.6, FalseReject: 0.13}}}, quorumOf(5)
	if notes := must(TuneOptions{}.Propose(pop, &unanimous)).Notes; !strings.Contains(strings.Join(notes, " "), "in force is safer") {
		t.Errorf("the notes are %q", notes)
	}
}

func TestTimelineShowsAConfirmationThatItsAccepterDisputed(t *testing.T) {
	w := newWorld(t, 3, team)
	claim, never := w.offer(Draft{Text: "bags cost 35"}, 3), w.offer(Draft{Text: "bags are free"}, 2)
	must(w.peers[1].Dispute(claim, Judge{}, "50 now"))
	newcomer := w.admit(w.stranger(), Seat{})
	w.sync()
	x := must(newcomer.Explain(claim))
	if slices.ContainsFunc(x.Steps, func(s Step) bool { return s.Status == "confirmed" }) {
		t.Fatal("the steps show it, so this tests nothing")
	}
	if !x.Once.From.Equal(x.Steps[1].Time) || !x.Once.Until.Equal(x.Steps[2].Time) || must(newcomer.Explain(never)).Once != (Spell{}) {
		t.Fatalf("confirmed %+v, with the steps %+v", x.Once, x.Steps)
	}
}

func TestClaimThatNobodySettlesIsStalled(t *testing.T) {
	w := newWorld(t, 4, team)
	p := w.peers[0]
	waits, confirmed := w.offer(Draft{Text: "waits"}, 2), w.offer(Draft{Text: "confirmed"}, 3)
	w.offer(Draft{Text: "expires", Expires: w.now().Add(time.Hour)}, 1)
	w.offer(Draft{Text: "correction", Replaces: w.offer(Draft{Text: "replaced"}, 1)}, 3)
	want := func(ids ...string) {
		t.Helper()
		var got []string
		for _, c := range must(p.Claims(Filter{Stalled: true})) {
			got = append(got, c.ID)
		}
		if n := must(p.Status()).Stalled; !slices.Equal(got, ids) || n != len(ids) {
			t.Fatalf("%d are stalled: %v; want %v", n, got, ids)
		}
	}
	want()
	w.pass(shared.StallAfter)
	must(p.Dispute(confirmed, Judge{}, "")) // its wait starts only now
	p.restart()
	want(waits)
	silent := slices.Sorted(slices.Values([]string{w.peers[2].ID(), w.peers[3].ID()}))
	if ways := must(p.Explain(waits)).Ways; len(ways) == 0 || !slices.Equal(ways[0].Voters, silent) {
		t.Fatalf("the ways out are %+v", ways)
	}
	must(w.peers[2].Accept(waits, Judge{}))
	w.sync()
	want()
}

func TestInvitingUnderANameInUseWarnsOfOneVote(t *testing.T) {
	w := newWorld(t, 1, team)
	w.admit(w.stranger(), Seat{Voter: "dana"})
	for i, c := range []struct {
		voter  string
		shares bool
	}{{"dana", true}, {"lee", false}, {"lee", true}, {"", false}, {"", false}} {
		invitation := must(w.peers[0].Invite(InviteOptions{Seat: Seat{Voter: c.voter}, Addresses: []string{"/ip4/127.0.0.1/tcp/1"}}))
		if strings.Contains(strings.Join(invitation.Warnings, ""), "share one vote") != c.shares {
			t.Errorf("invitation %d: %q", i, invitation.Warnings)
		}
	}
}

func TestHomeThatRunsTwiceIsNoticed(t *testing.T) {
	w := newWorld(t, 2, team)
	p := w.peers[1]
	twin := w.admit(w.stranger(func(c *Config) { c.Key = p.key }), Seat{})
	beats := func(from *peer, want bool) {
		t.Helper()
		check(t, from.beat())
		w.sync()
		if warns(p, "runs twice") != want {
			t.Fatalf("it is told %q", must(p.Status()).Warnings)
		}
	}
	beats(p, false)
	beats(p, false)
	beats(twin, false) // as after a restore
	beats(twin, true)
	w.pass(twinMemory)
	beats(p, false)
}

// Copies that started together beat together, and members may only ever pass on the earlier one's heartbeats.
func TestHomeThatRunsTwiceIsNoticedByHeartbeatsThatAreNoNews(t *testing.T) {
	w := newWorld(t, 2, team)
	steward, p := w.peers[0], w.peers[1]
	twin := w.admit(w.stranger(func(c *Config) { c.Key = p.key }), Seat{})
	for _, from := range []*peer{p, twin} {
		for range 2 {
			check(t, from.beat())
			steward.pull(from)
			check(t, p.beat())
			p.pull(steward)
		}
		if warns(p, "runs twice") != (from == twin) {
			t.Fatalf("it is told %q", must(p.Status()).Warnings)
		}
	}
}

func TestLeavingFreesTheHomeAndKeepsErasures(t *testing.T) {
	w := newWorld(t, 3, team)
	steward, p := w.peers[0], w.peers[1]
	kept, erased := w.offer(Draft{Text: "kept"}, 3), w.offer(Draft{Text: "erased"}, 3)
	content, _, err := p.ContentOf(erased)
	check(t, err)
	must(p.Erase(content))
	wantError(steward.Leave(t.Context(), nothing))(t, ErrRefused)

	if d := must(p.Leave(t.Context(), nothing)); d.Confirmed != 2 || d.Retire != p.ID() {
		t.Fatalf("%+v", d)
	}
	wantError(p.Claim(kept))(t, ErrNoCommunity)
	must(p.Create("another", team, Seat{}))
	p.restart()
	if claims := must(p.Claims(Filter{})); len(claims) != 0 || len(must(p.Members())) != 1 {
		t.Fatalf("the new community has %+v", claims)
	}

	check(t, write(p.Member, membershipTable, membership{Leaving: true})) // as a crash leaves it
	p.restart()
	w.admit(p, Seat{})
	w.sync()
	if !p.claim(kept).HasText || p.claim(erased).HasText || must(p.Status()).Digest != must(steward.Status()).Digest {
		t.Fatalf("back again, it has %+v", must(p.Claims(Filter{})))
	}
}
