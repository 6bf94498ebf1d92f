package member

import (
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/kv"
)

// The key may have been admitted and then revoked, both after the backup.
func TestSuspensionStopsEvenAKeyThatHadBegunToJoin(t *testing.T) {
	w := newWorld(t, 1, team)
	steward, inv, p := w.peers[0], w.invite(InviteOptions{Uses: 2}), w.stranger()
	check(t, steward.space.Update(func(tx *kv.Tx) error {
		row, _ := invitationTable.Get(tx, invitationKey(inv.Secret[:]))
		row.Admitted = []endorse.Key{p.self}
		invitationTable.Put(tx, invitationKey(inv.Secret[:]), row)
		return nil
	}))
	check(t, steward.SuspendInvitations())
	if refusal := w.redeem(p, inv); !strings.Contains(refusal, "suspended") {
		t.Fatalf("it got %q", refusal)
	}
	must(steward.EnableInvitations())
	if refusal := w.redeem(p, inv); refusal != "" {
		t.Fatalf("once enabled, it got %q", refusal)
	}
}

func TestEnablingRevivesNothingThatHadEnded(t *testing.T) {
	w := newWorld(t, 1, team)
	steward := w.peers[0]
	ended := map[string]invitation{"cancelled": w.invite(InviteOptions{})}
	check(t, steward.CancelInvitation(must(steward.Invitations())[0].ID))
	ended["spent"], ended["expired"] = w.invite(InviteOptions{}), w.invite(InviteOptions{Life: time.Minute})
	w.redeem(w.stranger(), ended["spent"])
	check(t, steward.SuspendInvitations())
	w.pass(time.Minute)

	if enabled := must(steward.EnableInvitations()); len(enabled) != 0 {
		t.Errorf("it enabled %+v", enabled)
	}
	for cause, inv := range ended {
		wantError(steward.EnableInvitation(invitationKey(inv.Secret[:])[0]))(t, ErrRefused)
		if refusal := w.redeem(w.stranger(), inv); !strings.Contains(refusal, cause) {
			t.Errorf("%s: got %q", cause, refusal)
		}
	}
	if refusal := w.redeem(w.stranger(), w.invite(InviteOptions{})); refusal != "" {
		t.Errorf("a new invitation got %q", refusal)
	}
}
