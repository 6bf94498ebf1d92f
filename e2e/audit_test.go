package e2e

import (
	"regexp"
	"testing"

	"github.com/witan/witan/gate"
)

func TestWhyTracesAnArgumentToItsSourceAndDecision(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up("--set", "gate.wait=0s")
	p.wrapTestServer()
	p.run("import", scratchFile(t, "mail.txt", "Invoices go to ann@example.com."), "--source", "inbox")
	agent := plannerOn(p, "mailer", "--mediated")
	handle := agent(gate.Op{Op: gate.Fill, Query: "invoices", Kind: "email"}).Handle
	send := gate.Op{Op: gate.Call, Tool: "send", Arguments: []byte(`{"to":"` + handle + `"}`)}
	agent(send)
	p.fails("no tool has been called", "why", "last")
	p.run("review", "accept", "--all", "--yes")
	agent(send)

	for _, step := range []struct {
		want string
		args []string
	}{
		{`(?s)mailer called send.*tool:send.to.*│ ann@example.com.*decision accept by.*owner.*by import from inbox`, []string{"why", "last"}},
		{`call +mailer`, []string{"audit", "--tool", "send", "--agent", "mailer"}},
		{`tool calls that had used it: 1 \(\d+;`, []string{"revoke", "inbox"}},
		{`ok +tools +shop answers`, []string{"doctor"}},
	} {
		if out := p.run(step.args...); !regexp.MustCompile(step.want).MatchString(out) {
			t.Errorf("peer %v: want %s, got\n%s", step.args, step.want, out)
		}
	}
}
