package member

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/tiers/kv"
)

// online returns a peer on loopback, with the real clock.
func online(w *world, adjust ...func(*Config)) *peer {
	p := w.stranger(append(adjust, func(c *Config) { c.Now = nil })...)
	check(w.t, p.Start(mesh.Options{}))
	return p
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestUnreachableStewardDoesNotSpendTheInvitation(t *testing.T) {
	w := &world{t: t}
	steward, newcomer := online(w), online(w)
	must(steward.Create("test", team, Seat{}))
	claim := must(steward.Share(Draft{Text: "from before"}))
	steward.restart()
	inv := must(steward.Invite(InviteOptions{})) // at the address that it last had
	impatient, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	wantError(newcomer.Join(impatient, inv.Text))(t, context.DeadlineExceeded)

	check(t, steward.Start(mesh.Options{}))
	for range 2 {
		must(newcomer.Join(t.Context(), inv.Text))
	}
	if newcomer.claim(claim).Text != "from before" {
		t.Fatal("join returned before it had caught up")
	}
	wantError(online(w).Join(t.Context(), inv.Text))(t, ErrInvitationRefused)
}

func TestNothingIsSentBeforeItIsOnDisk(t *testing.T) {
	w, broken := &world{t: t}, new(atomic.Bool)
	author, witness := online(w, breakableDisk(t, broken)), online(w)
	must(author.Create("test", team, Seat{}))
	must(witness.Join(t.Context(), must(author.Invite(InviteOptions{})).Text))
	claim := must(author.Share(Draft{Text: "stored"}))
	gossiped := func() bool { // once one gets through, gossip is flowing
		before := witness.Mesh().Stats().Gossiped
		must(author.Share(Draft{Text: time.Now().String()}))
		time.Sleep(50 * time.Millisecond)
		return witness.Mesh().Stats().Gossiped > before
	}
	eventually(t, "gossip flows", gossiped)
	eventually(t, "the witness has the claim", func() bool { c, _ := witness.Claim(claim); return c.Accepts == 1 })

	broken.Store(true)
	wantError(author.Dispute(claim, Judge{}, ""))(t, kv.ErrFailed)
	time.Sleep(500 * time.Millisecond) // nothing marks the end of what does not happen
	if c := witness.claim(claim); c.Rejects != 0 {
		t.Fatalf("a dispute that was never stored was sent: %+v", c)
	}
}
