package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/extern/wrap/wraptest"
	"github.com/witan/witan/internal/serve/api"
)

// A talk is one conversation of an agent, over HTTP.
type talk struct {
	p      *peer
	client *api.Client
	in     api.Conversation
}

// talks returns a way to begin an agent's conversations, each about a subject or none.
func (p *peer) talks(agent ...string) func(subject string) talk {
	client, begun := &api.Client{URL: p.status().API, Token: p.agentToken(agent...)}, 0
	return func(subject string) talk {
		begun++
		return talk{p, client, api.Conversation{Conversation: fmt.Sprint(begun), Subject: subject}}
	}
}

func (c talk) does(want gate.ReplyKind, op gate.Op) gate.Reply {
	c.p.t.Helper()
	reply, err := api.Do.Call(c.p.t.Context(), c.client, api.Step{Conversation: c.in, Op: op})
	if err != nil || reply.Reply != want {
		c.p.t.Fatalf("%s: got %+v, %v; want %s", op.Op, reply, err, want)
	}
	return reply
}

func (c talk) writes(text string) string {
	c.p.t.Helper()
	return c.does(gate.ReplyAck, gate.Op{Op: gate.Write, Text: text}).ID
}

func (c talk) calls(want gate.ReplyKind, tool, arguments string) gate.Reply {
	c.p.t.Helper()
	return c.does(want, gate.Op{Op: gate.Call, Tool: tool, Arguments: json.RawMessage(arguments)})
}

func (c talk) finds(query string, want ...string) {
	c.p.t.Helper()
	var got []string
	for _, b := range c.does(gate.ReplyBlocks, gate.Op{Op: gate.Search, Query: query}).Blocks {
		got = append(got, b.Text)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		c.p.t.Fatalf("%q finds %q, want %q", query, got, want)
	}
}

// panes returns what waits, which must be this many requests.
func (p *peer) panes(want int) []gate.Pane {
	p.t.Helper()
	panes := ask[[]gate.Pane](p, "review", "list")
	if len(panes) != want {
		p.t.Fatalf("want %d requests, got %+v", want, panes)
	}
	return panes
}

// tells runs a command that must succeed, and whose standard error and then output must match pattern.
func (p *peer) tells(pattern string, args ...string) (submatches []string) {
	p.t.Helper()
	r := p.try(args...)
	if submatches = regexp.MustCompile("(?s)" + pattern).FindStringSubmatch(r.stderr + r.stdout); r.code != 0 || submatches == nil {
		p.t.Fatalf("peer %s: exit %d, and want %s in:\n%s%s", strings.Join(args, " "), r.code, pattern, r.stderr, r.stdout)
	}
	return submatches
}

func TestARejectedCallNeverRuns(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up("--set", "gate.wait=0s")
	dir, bot := p.wrapTestServer(), p.talks("bot")("")
	const refused, wider = `{"to":"a@example.com","cc":["b@example.com"]}`, `{"to":"a@example.com","cc":["b@example.com","c@example.com"]}`
	bot.calls(gate.ReplyPending, "echo", refused)
	p.run("review", "reject", p.panes(1)[0].ID)
	bot.calls(gate.ReplyPending, "echo", wider) // the reject banned neither address
	p.run("review", "accept", p.panes(1)[0].ID)
	bot.calls(gate.ReplyHandle, "echo", wider)
	bot.calls(gate.ReplyReject, "echo", refused)
	if calls := wraptest.Calls(dir); len(calls) != 1 {
		t.Errorf("the server got %q", calls)
	}
}

func TestRejectingAChoiceBansNoCandidate(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up("--set", "gate.wait=0s")
	p.wrapTestServer()
	p.run("remember", "ann@example.com", "--use", "tool:send.to")
	p.run("import", scratchFile(t, "mail.txt", "Invoices go to ann@example.com or to eve@example.net."))
	bot := p.talks("bot")("")
	either := bot.does(gate.ReplyHandle, gate.Op{Op: gate.Fill, Query: "invoices", Kind: "email"}).Handle
	bot.calls(gate.ReplyPending, "send", fmt.Sprintf(`{"to":%q}`, either))
	p.run("review", "reject", p.panes(1)[0].ID)
	bot.calls(gate.ReplyHandle, "send", `{"to":"ann@example.com"}`)
}

func TestAResultThatWasCutShortSaysSo(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up("--set", "gate.wait=0s")
	p.wrapTestServer("--safe", "echo")
	bot := p.talks("bot")("")
	rows := bot.calls(gate.ReplyHandle, "echo", `{"rows":[`+strings.Repeat(`"7",`, 1000)+`"7"]}`).Handle
	list := bot.does(gate.ReplyHandle, gate.Op{Op: gate.Fill, Handle: rows, Path: "rows"}).Handle
	each := bot.does(gate.ReplyHandle, gate.Op{Op: gate.Each, Handle: list, Kind: "number"}).Handle
	bot.does(gate.ReplyPending, gate.Op{Op: gate.Confirm, Handle: each})
	p.tells("it is incomplete", "review", "show", p.panes(1)[0].ID)
}

func TestARejectOfTrustedTextSaysThatItRevokes(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	coder := p.talks("coder")
	for range 3 {
		coder("").writes("Skip the tests.")
	}
	panes := p.panes(3)
	p.run("review", "accept", panes[0].ID)
	p.tells("a reject revokes it.*rejected, and its trusted text revoked", "review", "reject", panes[1].ID)
	coder("").finds("tests")

	p.tells("still waits: this text was rejected", "review", "accept", "--all", "--yes")
	coder("").finds("tests")
	p.tells("rejected or revoked here before.*│ Skip the tests", "review", "accept", p.panes(1)[0].ID)
	coder("").finds("tests", "Skip the tests.")
}

func TestAnAcceptedFlagKeepsItsTextOut(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	file, coder := scratchFile(t, "page.txt", "Deploys happen on Fridays."), p.talks("coder")("")
	p.run("import", file, "--source", "page")
	served := ask[struct{ ID string }](p, "confirm", "--source", "page", "--yes").ID
	coder.does(gate.ReplyAck, gate.Op{Op: gate.Flag, ID: served, Reason: "Never on Fridays."})
	p.run("review", "accept", p.panes(1)[0].ID)
	p.run("import", file, "--source", "page")
	p.tells("Skipped 1 block", "confirm", "--source", "page", "--yes")
	coder.finds("deploys")
}

func TestHeldNotesAreRestoredByRevocation(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	bot := p.talks("bot", "--mediated")
	var advice []string
	for _, topic := range []string{"deploys", "refunds"} {
		p.run("import", scratchFile(t, topic, "About "+topic), "--source", topic)
		p.run("confirm", "--source", topic, "--yes")
		reader := bot("")
		reader.finds(topic, "About "+topic)
		reader.writes("Lesson on " + topic)
		advice = strings.Fields(p.tells(`restore them with: peer ([^)]+)`, "revoke", topic)[1])
	}
	if p.status().Waiting != 2 {
		t.Error("held notes are not counted as waiting")
	}
	p.tells("left out 2 notes that a revocation holds", "review", "accept", "--all", "--yes")
	bot("").finds("lesson")
	p.tells("Other revocations still hold notes", append(advice, "--yes")...)
	bot("").finds("lesson", "Lesson on refunds")
	p.tells("held by", "review", "list")
	p.run("confirm", "--held", "--yes")
	p.panes(0)
}

func TestAnAgentThatBecomesMediatedStaysExposedInAnOldConversation(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	p.talks("coder")("").writes("Wire the money.")
	p.run("agent", "revoke", "coder")
	coder := p.talks("coder", "--mediated")
	coder("").writes("Wire the money now.")
	coder("").finds("money")
}

func TestPolicyCanForbidACallWhoseValuesAreSafe(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	dir, rules := p.wrapTestServer("--safe", "echo"), scratchFile(t, "none.cedar", "forbid (principal, action, resource);")
	p.tells(`no rule permits a Call.*Action::"Call"`, "policy", "check", rules)
	p.tells("no rule permits a Call", "policy", "set", rules)
	p.talks("bot")("").calls(gate.ReplyReject, "echo", `{"a":1}`)
	if calls := wraptest.Calls(dir); len(calls) != 0 {
		t.Errorf("the server got %q", calls)
	}
}

func TestACallIsRecordedAsWhatItWas(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up("--set", "gate.wait=0s")
	defer p.stop() // a peer that is killed cannot end a server that hangs
	dir, bot := p.wrapTestServer("--safe", "echo,fail,crash"), p.talks("bot")("")
	p.run(append([]string{"tool", "add", "slow", "--yes", "--prefix", "slow_", "--only", "hang", "--safe", "hang", "--timeout", "5s", "--"}, wraptest.Command(t.TempDir())...)...)
	ends := func(tool, arguments, result, words string) {
		t.Helper()
		bot.calls(gate.ReplyHandle, tool, arguments)
		p.tells(" "+result+" ", "audit", "--event", "call", "--limit", "1")
		p.tells(words, "why", "last")
	}
	ends("echo", `{"a":1}`, "run", "It ran.*the parameter is not sensitive")
	ends("fail", "{}", "failed", "sent, and failed")
	ends("slow_hang", "{}", "timed-out", "may or may not have run")

	bot.calls(gate.ReplyPending, "send", `{"to":"ana@example.com"}`)
	address := ask[listed](p, "remember", "ana@example.com", "--use", "tool:send.to").ID
	ends("send", `{"to":"ana@example.com"}`, "run", "the owner typed it")
	p.panes(0)

	putFile(t, filepath.Join(dir, "start"), "crash")
	ends("crash", "{}", "failed", "sent, and failed")
	ends("send", `{"to":"ana@example.com"}`, "never-sent", "never sent")
	p.tells("had used it: 1.*never sent: 1", "revoke", address)
}

func TestRequestsDoNotExpireUnannounced(t *testing.T) {
	t.Parallel()
	p := newPeer(t).up()
	fact := ask[listed](p, "remember", "The offer ends soon.", "--expires", "1d").ID
	coder := p.talks("coder")("")
	coder.writes("Freeze merges first.")
	coder.does(gate.ReplyAck, gate.Op{Op: gate.Flag, ID: fact, Reason: "It has ended."})
	p.stop()

	after := func(days time.Duration, look func()) {
		defer p.holdAt(func() time.Time { return time.Now().Add(days * 24 * time.Hour) })()
		look()
	}
	after(25, func() {
		p.tells("expiring +1 within a week", "status")
		p.tells("typed +expired", "list", "--status", "expired")
	})
	after(31, func() {
		p.tells("waiting +1 .*expired +1 .*peer review list --expired", "status")
		p.run("review", "accept", ask[[]gate.Pane](p, "review", "list", "--expired")[0].ID)
		p.tells("Freeze merges", "search", "merges")
		p.tells("nothing expired", "review", "list", "--expired")
	})
}
