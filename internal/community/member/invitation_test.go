package member

import (
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/multiformats/go-multiaddr"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/internal/tiers/kv"
)

var sample = invitation{
	ticket{Community: endorse.ID{1}, Charter: endorse.ID{2}, Steward: endorse.Key{3}, Secret: [16]byte{4}, Expires: 5},
	[]multiaddr.Multiaddr{multiaddr.StringCast("/ip4/192.0.2.7/udp/7420/quic-v1"), multiaddr.StringCast("/dns4/hub.example/tcp/7420")},
}

func TestInvitationReadsAsPeopleSaveIt(t *testing.T) {
	text := sample.String()
	for how, saved := range map[string]string{
		"as printed":      text + "\n",
		"by Notepad":      "\ufeff" + text + "\r\n",
		"by PowerShell":   "\xff\xfe" + strings.Join(strings.Split(text+"\r\n", ""), "\x00") + "\x00",
		"wrapped in mail": "> " + text[:70] + "\r\n> " + text[70:140] + "\r\n> " + text[140:],
		"in quotes":       "“" + text + "”",
		"as code":         "`" + text + "`",
		"capitalised":     "W" + text[1:] + "\u200b",
	} {
		if inv, err := parseInvitation(saved); err != nil || inv.String() != text {
			t.Errorf("%s: %v", how, err)
		}
	}
}

func TestEveryTypingMistakeIsCaught(t *testing.T) {
	text := sample.String()
	for i := range text {
		mistakes := []string{text[:i], text[:i] + text[i+1:], text[:i] + "x" + text[i:]}
		for _, r := range "a7q0" {
			mistakes = append(mistakes, text[:i]+string(r)+text[i+1:])
		}
		for _, mistake := range mistakes {
			_, err := parseInvitation(mistake)
			if mistake != text && !errors.Is(err, ErrBadInvitation) {
				t.Fatalf("a mistake at %d gave %v", i, err)
			}
		}
	}
}

func FuzzInvitation(f *testing.F) {
	raw := must(invitationAlphabet.DecodeString(strings.TrimPrefix(sample.String(), "witan1")))
	f.Add(sample.String(), raw[:len(raw)-checksumSize])
	f.Add("witan2", []byte{})
	f.Fuzz(func(t *testing.T, text string, payload []byte) {
		// The second has a good checksum, so that the fuzzer gets past it.
		for _, text := range []string{text, "witan1" + invitationAlphabet.EncodeToString(append(payload[:len(payload):len(payload)], checksum(payload)...))} {
			inv, err := parseInvitation(text)
			if err == nil && inv.String() != unwrap(text) || err != nil && !errors.Is(err, ErrBadInvitation) {
				t.Fatalf("%q: a second spelling, or an error of another sort: %v", text, err)
			}
		}
	})
}

func TestInvitationAdmitsExactlyItsUsesInARace(t *testing.T) {
	w := newWorld(t, 1, team)
	inv := w.invite(InviteOptions{Uses: 3})
	var admitted atomic.Int32
	var racers sync.WaitGroup
	for range 12 {
		p := w.stranger()
		steward := replica{w.peers[0].Member}
		racers.Go(func() {
			if refusal := steward.Redeem(p.self[:], inv.Secret[:]); refusal == "" {
				admitted.Add(1)
			} else if !strings.Contains(refusal, "spent") {
				t.Errorf("refused with %q", refusal)
			}
		})
	}
	racers.Wait()
	if members := len(must(w.peers[0].Members())); admitted.Load() != 3 || members != 4 {
		t.Fatalf("3 uses admitted %d, and there are %d members", admitted.Load(), members)
	}
}

func TestRetryingTakesNoSecondUse(t *testing.T) {
	w := newWorld(t, 1, team)
	inv, first, second := w.invite(InviteOptions{Uses: 2}), w.stranger(), w.stranger()
	for _, p := range []*peer{first, first, second, first, second} {
		if refusal := w.redeem(p, inv); refusal != "" {
			t.Fatal(refusal)
		}
		w.peers[0].restart()
	}
	if refusal := w.redeem(w.stranger(), inv); !strings.Contains(refusal, "spent") {
		t.Fatalf("a third key got %q", refusal)
	}
}

func TestMemberWhoComesBackSpendsItsInvitation(t *testing.T) {
	w := newWorld(t, 2, team)
	inv := w.invite(InviteOptions{Uses: 1})
	if back, other := w.redeem(w.peers[1], inv), w.redeem(w.stranger(), inv); back != "" || other == "" {
		t.Errorf("the member was told %q, and then a stranger %q", back, other)
	}
}

func TestUseTakenJustBeforeACrashIsKeptForItsKey(t *testing.T) {
	w := newWorld(t, 1, team)
	inv, p := w.invite(InviteOptions{}), w.stranger()
	check(t, w.peers[0].space.Update(func(tx *kv.Tx) error {
		row, _ := invitationTable.Get(tx, invitationKey(inv.Secret[:]))
		row.Admitted = []endorse.Key{p.self}
		invitationTable.Put(tx, invitationKey(inv.Secret[:]), row)
		return nil
	}))
	if other, own := w.redeem(w.stranger(), inv), w.redeem(p, inv); other == "" || own != "" {
		t.Fatalf("another key got %q, and its own %q", other, own)
	}
}

func TestRefusalNamesItsCause(t *testing.T) {
	for cause, spoil := range map[string]func(*world, *invitation, *peer){
		"expired":         func(w *world, _ *invitation, _ *peer) { w.pass(DefaultInvitationLife) },
		"not one":         func(_ *world, inv *invitation, _ *peer) { inv.Secret[0]++ },
		"cannot identify": func(_ *world, _ *invitation, p *peer) { p.self = endorse.Key{1} }, // of small order
		"cancelled": func(w *world, _ *invitation, _ *peer) {
			check(t, w.peers[0].CancelInvitation(must(w.peers[0].Invitations())[0].ID))
		},
		"removed": func(w *world, _ *invitation, p *peer) { must(w.peers[0].Retire(w.admit(p, Seat{}).ID())) },
		"no longer a steward": func(w *world, _ *invitation, _ *peer) {
			must(w.peers[0].Amend(Amendment{AddStewards: []string{w.peers[1].ID()}, RemoveStewards: []string{w.peers[0].ID()}}))
		},
	} {
		w := newWorld(t, 2, team)
		inv, p := w.invite(InviteOptions{}), w.stranger()
		spoil(w, &inv, p)
		if refusal := w.redeem(p, inv); !strings.Contains(refusal, cause) || (replica{w.peers[0].Member}).IsMember(p.self[:]) {
			t.Errorf("%s: got %q", cause, refusal)
		}
	}
}

func TestRevokedMemberCannotReturnWithTheSameInvitation(t *testing.T) {
	w := newWorld(t, 1, team)
	inv, p := w.invite(InviteOptions{Uses: 10}), w.stranger()
	w.redeem(p, inv)
	must(w.peers[0].Revoke(p.ID()))
	if refusal := w.redeem(w.stranger(), inv); !strings.Contains(refusal, "cancelled") {
		t.Fatalf("its new key got %q", refusal)
	}
}

func TestSenselessInvitationIsRefused(t *testing.T) {
	w := newWorld(t, 2, team)
	here := []string{"/ip4/127.0.0.1/tcp/1"}
	for _, o := range []InviteOptions{
		{Uses: -1, Addresses: here},
		{Uses: maxUses + 1, Addresses: here},
		{Life: -time.Hour, Addresses: here},
		{Seat: Seat{Hub: true, Voter: "dana"}, Addresses: here},
		{Seat: Seat{Voter: "da\x1b[2Jna"}, Addresses: here},
		{Addresses: []string{"hub:7420"}},
		{Addresses: []string{"/ip4/192.0.2.7/udp/7420"}},
		{Addresses: []string{"/ip4/0.0.0.0/tcp/7420"}},
	} {
		wantError(w.peers[0].Invite(o))(t, ErrRefused)
	}
	wantError(w.peers[0].Invite(InviteOptions{}))(t, ErrOffline)
	wantError(w.peers[1].Invite(InviteOptions{Addresses: here}))(t, roster.ErrNotSteward)
}

func TestNewcomerAdoptsOnlyWhatTheInvitationNames(t *testing.T) {
	w, elsewhere := newWorld(t, 2, team), newWorld(t, 1, quorumOf(4))
	inv, p := w.invite(InviteOptions{}), w.stranger()
	w.redeem(p, inv)
	elsewhere.redeem(p, elsewhere.invite(InviteOptions{}))
	own, otherCharter := replica{w.peers[0].Member}.Credentials(p.self[:]), inv
	otherCharter.Charter[0]++
	for what, err := range map[string]error{
		"another community":        p.adopt(inv, replica{elsewhere.peers[0].Member}.Credentials(p.self[:])),
		"another key's":            p.adopt(inv, replica{w.peers[0].Member}.Credentials(w.peers[1].self[:])),
		"another chain":            p.adopt(otherCharter, own),
		"nothing":                  p.adopt(inv, nil),
		"bytes that are no record": p.adopt(inv, [][]byte{{1}}),
	} {
		if err == nil {
			t.Errorf("it adopted %s", what)
		}
	}
	wantError(p.Tier())(t, ErrNoCommunity)
	check(t, p.adopt(inv, own))
}
