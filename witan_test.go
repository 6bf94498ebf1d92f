package witan

import (
	"errors"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/attach"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/serve/api"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/tiers"
)

func ok[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func TestEmbeddedPeerHoldsItsHomeAndServesCommands(t *testing.T) {
	dir := t.TempDir()
	peer := ok(Open(t.Context(), dir))(t)
	ok(peer.Remember(gate.Memory{Text: "The office is on the third floor"}))(t)
	if _, err := Open(t.Context(), dir); !errors.Is(err, attach.ErrAlreadyUp) {
		t.Fatalf("a second peer on the home: %v", err)
	}
	command := &attach.Session{Dir: home.Dir(dir)}
	ok(api.Status.Call(t.Context(), command.Owner(), api.None{}))(t)
	if err := errors.Join(command.Detach(), peer.Close()); err != nil {
		t.Fatal(err)
	}

	peer = ok(Open(t.Context(), dir))(t)
	defer peer.Close()
	if found := ok(peer.Search(t.Context(), gate.Query{Text: "office"}))(t); len(found) != 1 {
		t.Fatalf("after reopening: %v", found)
	}
}

func TestEmbeddedPeerJoinsAndShares(t *testing.T) {
	steward, joiner := ok(OpenInMemory())(t), ok(OpenInMemory())(t)
	for _, peer := range []*Peer{steward, joiner} {
		defer peer.Close()
		if err := peer.Listen(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	ok(steward.node.Community.Create("team", ok(quorum.Preset("pair"))(t), member.Seat{}))(t)
	claim := ok(steward.Share("Deploys freeze on Fridays"))(t)
	ok(joiner.Join(t.Context(), ok(steward.node.Community.Invite(member.InviteOptions{Uses: 1}))(t).Text))(t)
	if got := ok(joiner.node.Community.Claim(claim))(t); got.Text != "Deploys freeze on Fridays" {
		t.Fatalf("the new member holds %+v", got)
	}
}

func TestOnlyConfirmOneLiftsANo(t *testing.T) {
	peer := ok(OpenInMemory())(t)
	defer peer.Close()
	ids := ok(peer.Import("crm", "", []gate.Piece{{Text: "Gold tier", Subject: "ana"}, {Text: "Gold tier", Subject: "bo"}}))(t).Blocks
	served := func(ana, bo int) {
		t.Helper()
		for subject, want := range map[string]int{"ana": ana, "bo": bo} {
			if found := ok(peer.Search(t.Context(), gate.Query{Text: "gold", Subject: subject}))(t); len(found) != want {
				t.Fatalf("%s finds %v", subject, found)
			}
		}
	}
	ok(peer.Confirm("", ids...))(t)
	ok(peer.RevokeIn(t.Context(), tiers.Scope{Subject: "ana"}, "crm"))(t)
	if got := ok(peer.Confirm("", ids[0]))(t)[0]; !got.Skipped {
		t.Errorf("a batch of one: %+v", got)
	}
	served(0, 1)
	ok(peer.ConfirmOne("", ids[0]))(t)
	served(1, 1)
	ok(peer.Supersede(t.Context(), "crm"))(t)
	served(0, 0)
}

func TestALessonLeavesThePeerOnlyByAcceptAndShare(t *testing.T) {
	peer := ok(OpenInMemory())(t)
	defer peer.Close()
	ok(peer.node.Community.Create("team", ok(quorum.Preset("pair"))(t), member.Seat{}))(t)
	agent := ok(peer.Conversation(gate.Agent{Name: "coder"}, gate.Session{ID: "1"}))(t)
	for _, lesson := range []string{"Freeze merges", "Warn the desk"} {
		ok(agent.Do(t.Context(), gate.Op{Op: gate.Propose, Text: lesson}))(t)
	}
	panes := ok(peer.Waiting(2))(t)
	kept, shared := ok(peer.AcceptInBatch(panes[0].ID))(t), ok(peer.AcceptAndShare(panes[1].ID))(t)
	if kept.State != gate.Accepted || kept.Shared || !shared.Shared {
		t.Errorf("kept %+v, shared %+v", kept, shared)
	}
}

func TestBadToolsAndReviewersAreRefused(t *testing.T) {
	peer := ok(OpenInMemory())(t)
	defer peer.Close()
	for name, err := range map[string]error{
		"a tool that cannot run":        peer.AddTool(gate.Tool{Name: "send"}),
		"a reviewer posing as a person": peer.AddReviewer("person", nil),
	} {
		if !errors.Is(err, gate.ErrInvalid) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
