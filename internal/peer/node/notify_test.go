package node

import (
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
)

func TestARequestThatReplacesAnotherIsNews(t *testing.T) {
	n, heard := soleMember(t, 1), notified{}
	writer := given(n.Gate.Conversation(gate.Agent{Name: "coder", Namespaces: []string{"default"}}, gate.Session{ID: "one"}))
	for _, note := range []string{"first", "second"} {
		given(writer.Do(t.Context(), gate.Op{Op: gate.Write, Text: note}))
		for _, want := range []notice{{Waiting: 1, New: 1}, {Waiting: 1}} {
			if got, fresh, err := heard.news(n); got != want || fresh != (want.New > 0) || err != nil {
				t.Fatalf("after the %s note: %+v, %v, %v; want %+v", note, got, fresh, err, want)
			}
		}
		given(n.Gate.As(decide.Owner).Decide(given(n.Gate.Panes(1))[0].ID, keeper.Answer{Verdict: gate.Reject}))
	}
}
