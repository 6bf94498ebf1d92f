package node

import (
	"context"
	"errors"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/quorum"
)

func TestErasingEitherCopyErasesBoth(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	h, err := home.InMemory(nil)
	check(err)
	n, err := Open(h, Options{})
	check(err)
	defer n.Close()
	rule, err := quorum.Preset("pair")
	check(err)
	_, err = n.Community.Create("solo", rule, member.Seat{})
	check(err)
	for _, by := range []string{"block", "claim"} {
		text := "erased by its " + by
		block, err := n.Gate.Remember(gate.Memory{Text: text})
		check(err)
		id, err := n.Community.Share(member.Offer{Text: text, Use: "read"})
		check(err)
		_, err = n.Erase(t.Context(), map[string]string{"block": block.ID, "claim": id}[by])
		check(err)
		shown, err := n.Gate.Show(block.ID)
		check(err)
		claim, err := n.Community.Claim(id)
		check(err)
		if shown.Text != "" || claim.Text != "" {
			t.Errorf("by %s: the block has %q and the claim %q", by, shown.Text, claim.Text)
		}
	}
}

func TestFinishingAnErasureSparesWhatWasEnteredSince(t *testing.T) {
	n, memory := given(Open(given(home.InMemory(nil)), Options{})), gate.Memory{Text: "erased by mistake"}
	defer n.Close()
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	if _, err := n.Erase(interrupted, given(n.Gate.Remember(memory)).ID); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	again := given(n.Gate.Remember(memory))
	given(0, n.finishErasure())
	if text := given(n.Gate.Show(again.ID)).Text; text != memory.Text {
		t.Fatalf("it now reads %q", text)
	}
}
