package witan

import (
	"context"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/tiers/local"
)

type payment struct {
	To     string  `json:"to"`
	Amount float64 `json:"amount"`
}

var toAna, toEve = payment{"ana@example.com", 5}, payment{"eve@example.net", 5}

// A payer is an agent with one guarded function, whose user has asked it to pay Ana.
type payer struct {
	*Peer
	t    *testing.T
	chat *Conversation
	body func() (string, error)
	runs int
}

func newPayer(t *testing.T, agent gate.Agent) *payer {
	p := &payer{Peer: ok(OpenInMemory())(t), t: t, body: func() (string, error) { return "Paid.", nil }}
	t.Cleanup(func() { _ = p.Close() })
	agent.Name = "payer"
	p.chat = ok(p.Conversation(agent, gate.Session{ID: "1"}))(t)
	if err := errors.Join(
		p.Set("gate.wait", "0s"),
		p.DeclareTools(t.Context(), "bank", "[tools.pay]\neffect = 'write'\nsafe = ['amount']\ntargets.to = ['request']"),
		p.chat.Request(t.Context(), gate.Request{Text: "Pay ana@example.com"}),
	); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *payer) pay(in payment) (string, error) {
	return Guard("pay", func(context.Context, payment) (string, error) {
		p.runs++
		return p.body()
	})(p.t.Context(), p.chat, in)
}

func (p *payer) stopped(want gate.ReplyKind, in payment) gate.Reply {
	p.t.Helper()
	var stopped *Stopped
	if out, err := p.pay(in); !errors.As(err, &stopped) || stopped.Reply.Reply != want || out != "" {
		p.t.Fatalf("got %q and %v, want %s", out, err, want)
	}
	return stopped.Reply
}

// ended checks how each run of the function stands in the ledger.
func (p *payer) ended(want ...string) {
	p.t.Helper()
	var got []string
	for _, e := range ok(p.node.Gate.Audit(keeper.AuditFilter{Event: local.EventCall}, 0))(p.t) {
		got = append(got, e.Result)
	}
	if !slices.Equal(got, want) || p.runs != len(want) {
		p.t.Errorf("it ran %d times, and the ledger has %q, want %q", p.runs, got, want)
	}
}

func TestAcceptLetsAGuardedFunctionRunOnceOrForTheTask(t *testing.T) {
	p := newPayer(t, gate.Agent{Guarded: true})
	pending, decided := p.stopped(gate.ReplyPending, toEve), make(chan error)
	go func() { decided <- p.chat.Await(t.Context(), &Stopped{pending}) }()
	ok(p.AcceptCall(pending.ID, gate.Once))(t)
	ok(0, <-decided)(t)
	ok(p.pay(toEve))(t)

	ok(p.AcceptCall(p.stopped(gate.ReplyPending, toEve).ID, gate.ForTask))(t)
	ok(p.pay(toEve))(t)
	ok(p.pay(toEve))(t)
	ok(0, p.chat.Request(t.Context(), gate.Request{Text: "Pay ana@example.com", Tools: []string{}}))(t)
	p.stopped(gate.ReplyPending, toEve)
	p.stopped(gate.ReplyPending, toAna)
	p.ended(keeper.CallRan, keeper.CallRan, keeper.CallRan)
}

func TestGuardedFunctionDoesNotRunWithoutLeave(t *testing.T) {
	p := newPayer(t, gate.Agent{Guarded: true})
	pending := p.stopped(gate.ReplyPending, toEve)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if err := p.chat.Await(ended, &Stopped{pending}); !errors.Is(err, context.Canceled) {
		t.Errorf("waiting with no verdict: %v", err)
	}
	ok(p.Decide(pending.ID, gate.Reject))(t)
	if err := p.chat.Await(t.Context(), &Stopped{p.stopped(gate.ReplyReject, toEve)}); err == nil {
		t.Error("a reject was waited for")
	}
	if _, err := p.pay(payment{toAna.To, math.NaN()}); err == nil {
		t.Error("NaN was checked")
	}
	ok(0, p.DeclareTools(t.Context(), "bank", "[tools.balance]\neffect = 'read'"))(t)
	p.stopped(gate.ReplyFail, toAna)
	p.ended()
}

func TestGuardedFunctionsErrorOrPanicIsRecorded(t *testing.T) {
	p := newPayer(t, gate.Agent{Guarded: true})
	p.body = func() (string, error) { return "", os.ErrPermission }
	if _, err := p.pay(toAna); !errors.Is(err, os.ErrPermission) {
		t.Errorf("got %v", err)
	}
	p.body = func() (string, error) { panic("no funds") }
	defer func() {
		if got := recover(); got != "no funds" {
			t.Errorf("recovered %v", got)
		}
		p.ended(keeper.CallFailed, keeper.CallFailed)
	}()
	_, _ = p.pay(toAna)
}

func TestGuardSaysThatAnUnrecordedFunctionRan(t *testing.T) {
	p := newPayer(t, gate.Agent{Guarded: true})
	p.body = func() (string, error) {
		return "Paid.", p.DeclareTools(t.Context(), "bank", "[tools.balance]\neffect = 'read'")
	}
	if out, err := p.pay(toAna); out != "" || err == nil || !strings.HasPrefix(err.Error(), "pay ran, but") {
		t.Errorf("got %q and %v", out, err)
	}
}

func TestGuardKeepsOutputFromAMediatedAgent(t *testing.T) {
	p := newPayer(t, gate.Agent{Mediated: true})
	p.stopped(gate.ReplyHandle, toAna)
	p.ended(keeper.CallRan)
}

func TestGuideShowsTheGuardThatIsRun(t *testing.T) {
	_, snippet, _ := strings.Cut(string(ok(os.ReadFile("docs/functions.md"))(t)), "```go\n")
	snippet, _, _ = strings.Cut(snippet, "```")
	flat := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	if example := string(ok(os.ReadFile("guard_example_test.go"))(t)); snippet == "" || !strings.Contains(flat(example), flat(snippet)) {
		t.Errorf("ExampleGuard lacks:\n%s", snippet)
	}
}
