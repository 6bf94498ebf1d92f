package e2e

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/extern/embed/embedtest"
	"github.com/witan/witan/internal/tiers/local"
)

func TestErasedBytesAreInNoFile(t *testing.T) {
	t.Parallel()
	for name, running := range map[string]bool{"running": true, "stopped": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const word = "Zq7xKw9Jv3Yp5Rb8Tn2Hd6"
			secret := "The \"words\" are " + strings.Repeat(word+" ", 3) + "and no more."
			p := newPeer(t)
			p.run("config", "set", "gate.wait", "0s")
			p.run("config", "set", "search.embed_url", embedtest.NewMock(t).URL)
			p.run("config", "set", "search.embed_model", "mock")
			p.up("--log-level", "debug").run("community", "create", "solo", "--preset", "pair")
			imported := func(text string) string {
				return ask[gate.Imported](p, "import", scratchFile(t, "note.txt", text)).Blocks[0]
			}
			block, document := imported(secret), imported("Somebody's mail. "+secret+" Regards.")
			p.run("confirm", block, "--yes")
			p.run("remember", secret)
			claim := p.share(secret)
			p.wrapTestServer("--safe", "echo")
			agent := p.mcp("")
			agent.mustFind("words", secret)
			agent.call("ack", "memory_write", arguments{"text": "I was told: " + secret})
			agent.call("pending", "send", arguments{"to": "ana@example.com", "body": secret})
			agent.call("handle", "echo", arguments{"said": secret})
			output := ask[[]listed](p, "list", "--source", "tool:echo")[0].ID
			_ = agent.Close()
			vector := "vectors\x00" + local.ContentID(secret) // the key of its row
			eventually(t, "the text has a vector", func() bool { return p.holders(vector) != nil })

			// A restart moves it all from the log into a compressed table.
			if p.stop(); running {
				p.up("--log-level", "debug")
			}
			p.run("status")
			if !slices.ContainsFunc(p.holders(secret), func(path string) bool { return strings.HasSuffix(path, ".sst") }) {
				t.Fatal("the test cannot see into tables")
			}

			p.misused("characters of the id", "erase", block[:7], "--yes")
			preview := ask[gate.Revocation](p, "erase", block, "--dry-run")
			report := ask[gate.Revocation](p, "erase", block, "--yes")
			if preview.Number = report.Number; !reflect.DeepEqual(preview, report) {
				t.Errorf("the owner was shown %+v, and then got %+v", preview, report)
			}
			if !slices.Contains(report.Erased, claim) || !slices.Equal(report.Quoting, []string{document, output}) {
				t.Fatalf("want the claim erased, and the document and the output named: %+v", report)
			}
			for _, id := range report.Quoting {
				p.run("erase", id, "--yes")
			}
			if paths := append(p.holders(word), p.holders(vector)...); paths != nil || strings.Contains(p.log.String(), word) {
				t.Errorf("it is still in the log, or in %v", paths)
			}
			if waiting := p.waitingAtGate(); len(waiting) > 0 {
				t.Errorf("still waiting: %v", waiting)
			}
			p.run("audit", "verify")
		})
	}
}
