package node

import (
	"context"
	"errors"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/peer/home"
)

func TestFinishingAnErasureSparesWhatWasEnteredSince(t *testing.T) {
	n, memory := given(Open(given(home.InMemory(nil)), Options{})), gate.Memory{Text: "entered twice"}
	defer n.Close()
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	block := given(n.Gate.As(decide.Owner).Remember(memory))
	if _, err := n.Erase(interrupted, func() (Erasure, error) { return Erasure{Blocks: []string{block.ID}}, nil }); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	memory.Namespace = "other"
	again := given(n.Gate.As(decide.Owner).Remember(memory))
	given(0, n.finishErasure())
	if text := given(n.Gate.Show(again.ID)).Text; text != memory.Text {
		t.Fatalf("it now reads %q", text)
	}
}
