package member

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

func TestRepeatingAnActSignsNothingNew(t *testing.T) {
	p := newWorld(t, 1, team).peers[0]
	claim := must(p.Share(Draft{Text: "once"}))
	must(p.Dispute(claim, Judge{}, "on second thoughts"))
	other := must(p.Share(Draft{Text: "once."}))
	before := must(p.Status()).Digest
	must(p.Dispute(claim, Judge{}, "again"))
	must(p.Accept(other, Judge{}))
	if again := must(p.Share(Draft{Text: "once."})); again != other || other == claim || must(p.Status()).Digest != before {
		t.Fatal("a repeat changed the set, or one byte more is not another claim")
	}
}

func TestVerdictCannotBeLowered(t *testing.T) {
	w := newWorld(t, 2, team)
	claim, p := w.offer(Draft{Text: "contested"}, 1), w.peers[1]
	wantError(p.Withdraw(claim))(t, ErrRefused)
	must(p.Reject(claim, Judge{}))
	wantError(p.Accept(claim, Judge{}))(t, shared.ErrBelowStanding)
	wantError(p.Share(Draft{Text: "contested"}))(t, shared.ErrBelowStanding)
	must(p.Withdraw(claim))
	wantError(p.Dispute(claim, Judge{}, ""))(t, shared.ErrBelowStanding)
	if c := p.claim(claim); c.Rejects != 0 || len(p.records()) != 4 {
		t.Fatalf("%+v with %d records", c, len(p.records()))
	}
}

func TestBadOfferSignsNothing(t *testing.T) {
	w := newWorld(t, 1, team)
	p, old := w.peers[0], w.offer(Draft{Text: "old"}, 1)
	for want, offers := range map[error][]Draft{
		ErrRefused: {
			{}, {Text: strings.Repeat("x", endorse.MaxContent+1)}, {Text: "\xff\xfe"}, {Text: "a\x00b"},
			{Text: "stale", Expires: w.now().Add(-time.Second)}, {Text: "new", Replaces: old, Use: "tool:mail.to"},
		},
		endorse.ErrUse:         {{Text: "x", Use: "write"}},
		shared.ErrUnknownClaim: {{Text: "x", Replaces: "bafynothing"}},
		ErrSecrets:             {{Text: "-----BEGIN RSA PRIVATE KEY-----\nMIIE"}},
	} {
		for _, o := range offers {
			wantError(p.Share(o))(t, want)
		}
	}
	wantError(p.Dispute(old, Judge{}, strings.Repeat("x", endorse.MaxReason+1)))(t, ErrRefused)
	if n := len(p.records()); n != 2 {
		t.Fatalf("%d records", n)
	}
}

func TestPreviewPointsOutNearDuplicatesAndTooFewVoters(t *testing.T) {
	w := newWorld(t, 1, team)
	const text = "Refunds of more than 500 dollars need the approval of a supervisor, and are paid to the original card."
	p, old := w.peers[0], w.offer(Draft{Text: text}, 1)
	w.offer(Draft{Text: "Baggage that weighs over 23 kilograms is charged at the counter, whatever the class of the ticket is."}, 1)
	changed := strings.Replace(text, "500", "900", 1)
	preview := must(p.Preview(Draft{Text: changed}))
	if len(preview.Similar) != 1 || preview.Similar[0].Claim != old || !strings.Contains(strings.Join(preview.Warnings, ""), "fewer voters") {
		t.Fatalf("%+v", preview)
	}
	if similar := must(p.Preview(Draft{Text: changed, Replaces: old})).Similar; len(similar) != 0 || len(p.records()) != 4 {
		t.Fatalf("a replacement was said to repeat %v, or a preview signed something", similar)
	}
}

func TestClaimsAreReplacedRetractedAndExpire(t *testing.T) {
	w := newWorld(t, 4, team)
	watcher := w.peers[3]
	withheld := func(claim, want string) {
		t.Helper()
		w.settle()
		if c := watcher.claim(claim); c.Withheld != want || c.Released != (want == "") {
			t.Fatalf("want guard %q: %+v", want, c)
		}
	}
	old := w.offer(Draft{Text: "a@example.com", Use: "tool:mail.to"}, 3)
	next := w.offer(Draft{Text: "b@example.com", Replaces: old, Expires: w.now().Add(time.Hour)}, 2)
	if q := must(watcher.Queue(0)); len(q) != 1 || !slices.Equal(q[0].Replaced, []string{"a@example.com"}) || q[0].Use != "tool:mail.to" {
		t.Fatalf("a reviewer is shown %+v", q)
	}
	withheld(old, "")
	must(w.peers[2].Accept(next, Judge{}))
	withheld(old, "replaced")
	withheld(next, "")
	w.pass(time.Hour)
	withheld(next, "expired")

	wrong := w.offer(Draft{Text: "wrong"}, 3)
	withheld(w.offer(Draft{Replaces: wrong}, 3), "retraction")
	withheld(wrong, "replaced")
}

func TestStuckClaimNamesItsWaysOut(t *testing.T) {
	w := newWorld(t, 4, team)
	claim, objector := w.offer(Draft{Text: "nearly agreed"}, 3), w.peers[3]
	must(objector.Dispute(claim, Judge{}, "out of date"))
	x := must(objector.Explain(claim))
	last := x.Steps[len(x.Steps)-1]
	if !x.Stuck || len(x.Steps) != 4 || last.Reason != "out of date" || last.Member != objector.ID() || last.Status != x.Status {
		t.Fatalf("%+v", x)
	}
	if !slices.ContainsFunc(x.Ways, func(way quorum.WayOut) bool { return way.Action == "withdraw" }) {
		t.Fatalf("the ways out are %+v", x.Ways)
	}
	if must(objector.Withdraw(claim)); objector.claim(claim).Status != "confirmed" {
		t.Fatal("the way out did not work")
	}
}

func TestQueueHoldsWhatIsUnjudgedWithSearchedFirst(t *testing.T) {
	w := newWorld(t, 2, team)
	p := w.peers[1]
	var claims []string
	for _, text := range []string{"seats are assigned at the gate", "pets travel in the hold", "refunds take five days", "meals cost extra"} {
		claims = append(claims, w.offer(Draft{Text: text}, 1))
	}
	must(p.Skip(claims[1]))
	must(p.Reject(claims[3], Judge{}))
	p.Searched("how long do refunds take")
	p.work()
	p.restart()
	var queue []string
	for _, waiting := range must(p.Queue(0)) {
		queue = append(queue, waiting.Claim.String())
	}
	if !slices.Equal(queue, []string{claims[2], claims[0]}) || must(p.Status()).Waiting != 2 || len(must(p.Queue(1))) != 1 {
		t.Fatalf("of %v the queue is %v", claims, queue)
	}
	if c := p.claim(claims[1]); c.Own != "" {
		t.Fatalf("a skip signed %s", c.Own)
	}
}

func TestNobodyIsAskedAboutAReplacedOrExpiredClaim(t *testing.T) {
	w := newWorld(t, 5, team)
	p := w.peers[4]
	draft := w.offer(Draft{Text: "a draft"}, 1)
	correction := w.offer(Draft{Text: "its correction", Replaces: draft}, 3)
	sale := w.offer(Draft{Text: "the sale ends soon", Expires: w.now().Add(time.Minute)}, 1)
	w.pass(time.Minute)
	if queue, waiting := must(p.Queue(0)), must(p.Status()).Waiting; len(queue) != 0 || waiting != 0 || !p.claim(sale).Expired {
		t.Fatalf("%d are waiting: %+v", waiting, queue)
	}

	// Once the correction is evicted, the draft matters again.
	p.answer = always(gate.Accept)
	p.configure(func(s *Settings) { s.SpotChecks = false })
	w.volunteer(p)
	for _, voter := range w.peers[:3] {
		must(voter.Reject(correction, Judge{}))
	}
	w.sync()
	if w.volunteer(p); len(p.asked) != 1 || p.asked[0].Claim.String() != draft {
		t.Fatalf("the reviewer was asked %+v", p.asked)
	}
}

func TestSharingAgainWhatWasEvictedOrReplacedPointsToReplaces(t *testing.T) {
	w := newWorld(t, 4, team)
	w.offer(Draft{Text: "new", Replaces: w.offer(Draft{Text: "replaced"}, 1)}, 3)
	evicted := w.offer(Draft{Text: "evicted"}, 1)
	for _, voter := range w.peers[1:] {
		must(voter.Reject(evicted, Judge{}))
	}
	w.sync()
	for text, want := range map[string]bool{"replaced": true, "evicted": true, "unheard of": false} {
		warnings := must(w.peers[0].Preview(Draft{Text: text})).Warnings
		if strings.Contains(strings.Join(warnings, ""), "--replaces") != want {
			t.Errorf("%s: %q", text, warnings)
		}
	}
}

func TestErasedTextIsNeitherAcceptedNorTakenBack(t *testing.T) {
	w := newWorld(t, 2, team)
	claim, p := w.offer(Draft{Text: "a customer's address"}, 1), w.peers[1]
	must(p.Erase(endorse.ContentIDOf([]byte("a customer's address")).String()))
	w.sync()
	wantError(p.Accept(claim, Judge{}))(t, shared.ErrNoContent)
	if must(p.Share(Draft{Text: "a customer's address"})); !p.claim(claim).HasText {
		t.Fatal("the owner's own sharing did not restore it")
	}
}
