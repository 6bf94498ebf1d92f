package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/serve/api"
)

// servedElsewhere moves all of p to a new peer, confirms it there, and searches.
func (p *peer) servedElsewhere(t *testing.T, query string) []string {
	file, other := filepath.Join(t.TempDir(), "export.jsonl"), newPeer(t)
	p.run("export", file)
	other.run("import", file, "--source", "old")
	other.run("confirm", "--source", "old", "--yes")
	return textsOf(ask[[]listed](other, "search", query, "--limit", "20"))
}

func TestWhatWasTakenBackIsNotServedByAnImportedExport(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	agent := &api.Client{URL: p.status().API, Token: p.agentToken("bot")}
	do := func(conversation string, op gate.Op) {
		t.Helper()
		if _, err := api.Do.Call(t.Context(), agent, api.Step{Conversation: api.Conversation{Conversation: conversation}, Op: op}); err != nil {
			t.Fatal(err)
		}
	}
	answer := func(verdict string) {
		t.Helper()
		asked := slices.DeleteFunc(ask[[]gate.Pane](p, "review", "list"), func(pane gate.Pane) bool { return pane.HeldBy != nil })
		p.run("review", verdict, asked[0].ID, "--yes")
	}
	confirmed := func(text, source string) string {
		t.Helper()
		id := ask[gate.Imported](p, "import", scratchFile(t, "note.txt", text), "--source", source).Blocks[0]
		p.run("confirm", id, "--yes")
		found := ask[[]listed](p, "search", source)
		return found[0].ID
	}
	confirmed("Parcels: kept.", "kept")

	p.run("revoke", confirmed("Parcels: revoked.", "revoked"), "--yes")
	p.run("erase", confirmed("Parcels: erased.", "erased"), "--yes")

	do("a", gate.Op{Op: gate.Flag, ID: confirmed("Parcels: flagged.", "flagged"), Reason: "Parcels: the reason quotes it."})
	answer("accept")

	p.run("import", scratchFile(t, "note.txt", "Parcels: rejected."), "--source", "twin")
	do("b", gate.Op{Op: gate.Write, Text: "Parcels: rejected."})
	answer("reject")

	confirmed("Parcels: poison.", "poison")
	do("c", gate.Op{Op: gate.Search, Query: "poison"})
	do("c", gate.Op{Op: gate.Write, Text: "Parcels: held."})
	answer("accept")
	p.run("revoke", "poison", "--yes")

	item := api.NewItem{ItemPath: api.ItemPath{Conversation: api.Conversation{Conversation: "d"}, Path: []string{"users", "ana"}}, Text: "Parcels: filed."}
	if _, err := api.PutItem.Call(t.Context(), agent, item); err != nil {
		t.Fatal(err)
	}
	answer("accept")

	if got := p.servedElsewhere(t, "parcels"); !slices.Equal(got, []string{"Parcels: kept."}) {
		t.Errorf("the other peer serves %q", got)
	}
	if exported := p.run("export"); strings.Contains(exported, "Parcels: erased.") {
		t.Error("erased text was exported")
	}
}
