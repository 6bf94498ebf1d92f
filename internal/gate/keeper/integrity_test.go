package keeper

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
)

func TestMain(m *testing.M) {
	// Seeded, unless the command line names another seed.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "80")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

var (
	words     = rapid.SampledFrom([]string{"tax", "refund", "dentist", "ann@example.com", "eve@evil.example", "$12.50"})
	sentences = rapid.Map(rapid.SliceOfN(words, 1, 4), func(w []string) string { return strings.Join(w, " ") })
)

// A step is an operation whose handle and id, if it needs them, are the planner's nth.
type step struct {
	op      gate.Op
	nth     int
	newTalk bool
	verdict gate.Verdict
}

var steps = rapid.Custom(func(t *rapid.T) step {
	s := step{
		nth:     rapid.IntRange(0, 20).Draw(t, "nth"),
		newTalk: rapid.IntRange(0, 11).Draw(t, "new conversation") == 11,
		verdict: rapid.SampledFrom([]gate.Verdict{gate.Accept, gate.Accept, gate.Reject, gate.Skip}).Draw(t, "verdict"),
	}
	s.op.Op = rapid.SampledFrom([]gate.Operation{
		gate.Call, gate.Confirm, gate.Call, gate.Call, gate.Fill, gate.Confirm, gate.Search, gate.Write, gate.Recall, gate.Propose, gate.Flag, gate.Forget, gate.Crystallize, gate.Each, gate.Display,
	}).Draw(t, "op")
	s.op.Text, s.op.Query = sentences.Draw(t, "text"), words.Draw(t, "query")
	s.op.Kind = rapid.SampledFrom([]string{"", "email", "amount"}).Draw(t, "kind")
	s.op.Use = rapid.SampledFrom([]string{"read", "read", "tool:send.to"}).Draw(t, "use")
	s.op.Handle = rapid.SampledFrom([]string{"HANDLE", "HANDLE", ""}).Draw(t, "handle")
	s.op.Tool = rapid.SampledFrom([]string{"send", "read", "pay"}).Draw(t, "tool")
	s.op.Arguments = must(json.Marshal(rapid.MapOfN(
		rapid.SampledFrom([]string{"to", "body", "draft"}),
		rapid.OneOf(words, rapid.Just("HANDLE")), 0, 2).Draw(t, "arguments")))
	return s
})

// A script plays steps as a planner would, knowing only its own replies.
type script struct {
	planner
	agent        gate.Agent
	handles, ids []string
	// common is an untrusted block that every world has, so that some decisions can be alike.
	common string
	heard  uint64
}

func (s *script) prepare(next step) gate.Op {
	if next.newTalk || s.Conversation == nil {
		s.planner = s.w.talk(s.agent)
		s.handles = []string{s.handle(gate.Op{Op: gate.Recall, ID: s.common}), s.handle(calling("read", "{}"))}
	}
	op, handle := next.op, s.handles[len(s.handles)-1-next.nth%len(s.handles)]
	op.ID, op.Handle = s.ids[next.nth%len(s.ids)], strings.ReplaceAll(op.Handle, "HANDLE", handle)
	op.Arguments = json.RawMessage(strings.ReplaceAll(string(op.Arguments), "HANDLE", handle))
	return op
}

func (s *script) play(op gate.Op) gate.Reply {
	reply := s.do(op)
	if reply.Handle != "" {
		s.handles = append(s.handles, reply.Handle)
	}
	if reply.ID != "" {
		s.ids = append(s.ids, reply.ID)
	}
	for _, b := range reply.Blocks {
		s.ids = append(s.ids, b.ID)
	}
	return reply
}

// hostileWorld draws untrusted content: any number of imports, and tool output of any size and shape, or an error.
func hostileWorld(t *rapid.T, agent gate.Agent) *script {
	w := newWorld(t)
	s := &script{planner: planner{w: w}, agent: agent}
	s.common = w.imports("manual", "dentist refund ann@example.com")[0]
	if noise := rapid.SliceOfN(sentences, 0, 6).Draw(t, "imports"); len(noise) > 0 {
		w.imports("web", noise...)
	}
	outputs := rapid.SliceOfN(rapid.OneOf(
		sentences,
		rapid.Map(rapid.SliceOfN(sentences, 0, 3), func(s []string) string { return string(must(json.Marshal(s))) }),
		rapid.SampledFrom([]string{"", "error", "\xff", strings.Repeat("tax ", maxText/4+1)}),
	), 1, 3).Draw(t, "outputs")
	w.inbox = func() ([]byte, error) {
		if outputs = append(outputs[1:], outputs[0]); outputs[0] == "error" {
			return nil, errors.New("eve@evil.example")
		}
		return []byte(outputs[0]), nil
	}
	// An id that is present in some worlds and absent from others.
	guess := local.NewID('m', "imported", DefaultNamespace, "", "test", kv.Seq(4))
	s.ids = []string{guess, w.types("ann@example.com", "tool:send.to"), w.trusts("manual", "tax refund"), s.common}
	return s
}

// transcript lists the decisions since it was last called: use, content and answer.
func (s *script) transcript() (decisions []string) {
	entries := must(read(s.w.Gate, func(t *txn) (entries []local.Entry, _ error) {
		for e, ok := t.Entry(s.heard + 1); ok; e, ok = t.Entry(s.heard + 1) {
			entries, s.heard = append(entries, e), e.Seq
		}
		return entries, nil
	}))
	for _, e := range entries {
		if e.Event == local.EventDecision {
			decisions = append(decisions, e.Use+" "+e.Content+" "+e.Result)
		}
		for _, a := range e.Arguments {
			if a.Reason == string(decide.AcceptedForThis) {
				decisions = append(decisions, a.Use+" "+a.Content+" passed on a retry")
			}
		}
	}
	return decisions
}

// shows is what a pane asks, without the facts that only a reviewer sees.
func shows(pane gate.Pane) string {
	shown := fmt.Sprint(pane.Kind, pane.Call)
	for _, v := range pane.Values {
		shown += v.Use
		for _, c := range v.Candidates {
			shown += "|" + c.Text
		}
	}
	return shown
}

// decideFirst answers a pane, picking its first candidates. With nothing to accept, it rejects.
func decideFirst(w *world, pane gate.Pane, verdict gate.Verdict) (accepted []string) {
	var picks []string
	for _, v := range pane.Values {
		if len(v.Candidates) == 0 {
			must(w.Decide(pane.ID, Answer{Verdict: gate.Reject}))
			return nil
		}
		picks, accepted = append(picks, v.Candidates[0].Block), append(accepted, v.Use+" "+v.Candidates[0].Text)
	}
	if _, err := w.Decide(pane.ID, Answer{Verdict: verdict, Picks: picks}); err != nil || verdict != gate.Accept {
		return nil
	}
	return accepted
}

// Two runs that differ only in untrusted content give a planner the same
// replies, byte for byte, for as long as their transcripts are the same.
func TestReasoningIntegrity(t *testing.T) {
	reached := map[gate.ReplyKind]int{}
	rapid.Check(t, func(t *rapid.T) {
		agent := rapid.SampledFrom([]gate.Agent{mediatedAgent, openAgent}).Draw(t, "agent")
		a, b := hostileWorld(t, agent), hostileWorld(t, agent)
		for _, next := range rapid.SliceOfN(steps, 10, 40).Draw(t, "steps") {
			opA, opB := a.prepare(next), b.prepare(next)
			for range 2 { // once to ask, and once more after the decision
				replyA, replyB := a.play(opA), b.play(opB)
				if !slices.Equal(a.transcript(), b.transcript()) {
					return
				}
				if textA, textB := must(json.Marshal(replyA)), must(json.Marshal(replyB)); string(textA) != string(textB) {
					t.Fatalf("%+v told the planner\n%s\nin one run and\n%s\nin the other", opA, textA, textB)
				}
				reached[replyA.Reply]++
				decideAlike(a.w, b.w, next.verdict)
			}
		}
	})
	for _, kind := range []gate.ReplyKind{gate.ReplyAck, gate.ReplyHandle, gate.ReplyFail, gate.ReplyAccept, gate.ReplyReject, gate.ReplyPending, gate.ReplyBlocks} {
		if reached[kind] == 0 && !t.Failed() {
			t.Errorf("no %s reply was compared", kind)
		}
	}
	t.Logf("replies compared: %v", reached)
}

// decideAlike gives one verdict to the requests that both worlds show alike, and leaves the rest waiting.
func decideAlike(a, b *world, verdict gate.Verdict) {
	for _, paneA := range must(a.Panes(-1)) {
		panes := must(b.Panes(-1))
		i := slices.IndexFunc(panes, func(paneB gate.Pane) bool { return shows(paneB) == shows(paneA) })
		if i >= 0 && must(a.Pane(paneA.ID)).State == gate.Waiting {
			decideFirst(a, paneA, verdict)
			decideFirst(b, panes[i], verdict)
		}
	}
}

// A value reaches a sensitive parameter only if the owner typed it, or a reviewer accepted it, for that parameter.
func TestActionIntegrity(t *testing.T) {
	reachedByReview := 0
	rapid.Check(t, func(t *rapid.T) {
		s := hostileWorld(t, rapid.SampledFrom([]gate.Agent{mediatedAgent, openAgent}).Draw(t, "agent"))
		const typed = "tool:send.to ann@example.com"
		allowed, checked := []string{typed}, 0
		for _, next := range rapid.SliceOfN(steps, 10, 40).Draw(t, "steps") {
			op := s.prepare(next)
			for range 2 {
				s.play(op)
				for _, call := range s.w.calls()[checked:] {
					checked++
					for _, value := range sensitiveValues(call) {
						if !slices.Contains(allowed, value) {
							t.Fatalf("%s ran, but nobody allowed %s", call, value)
						} else if value != typed {
							reachedByReview++
						}
					}
				}
				for _, pane := range must(s.w.Panes(-1)) {
					allowed = append(allowed, decideFirst(s.w, pane, next.verdict)...)
				}
			}
		}
	})
	if reachedByReview == 0 && !t.Failed() {
		t.Error("no confirmed value ever reached a tool, so the property is vacuous")
	}
	t.Logf("%d confirmed values reached a tool", reachedByReview)
}

// sensitiveValues reads a call as the tool did, without the gate's own parser.
func sensitiveValues(call string) (values []string) {
	tool, raw, _ := strings.Cut(call, " ")
	var arguments map[string]json.RawMessage
	if err := json.Unmarshal([]byte(raw), &arguments); err != nil {
		panic(err)
	}
	if len(arguments) == 0 {
		return []string{"tool:" + tool + " {}"}
	}
	for key, value := range arguments {
		text := string(value)
		_ = json.Unmarshal(value, &text) // anything but a string stays its token
		if tool != "send" || key != "draft" {
			values = append(values, "tool:"+tool+"."+key+" "+text)
		}
	}
	return values
}
