package keeper

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/tiers"
)

// A move is one thing that happens in one scope: an agent's operation, a host's
// report, or an act of the owner. Where it needs a block, a handle or a request,
// it takes that scope's nth.
type move struct {
	subject string
	what    string
	step
	agent     gate.Agent
	namespace string
}

var (
	fleet = []gate.Agent{
		{Name: "open", Namespaces: []string{DefaultNamespace, "team"}},
		{Name: "mediated", Mediated: true, Namespaces: []string{DefaultNamespace, "team"}},
		{Name: "guarded", Guarded: true, Namespaces: []string{DefaultNamespace, "team"}},
	}
	// Few texts, so that the subjects often hold the same one.
	fewTexts = rapid.SampledFrom([]string{"tax", "ann@example.com", "tax: refund", "tax: dentist", "tax manual"})
	acts     = []string{
		"op", "op", "op", "op", "op", "op", "write", "write", "search", "search", "answer", "answer", "answer", "review",
		"guess", "put", "delete", "items", "report", "report request", "remember", "import", "confirm", "supersede", "revoke", "revoke source", "erase",
		"request", "task call", "task call", "task call", "list", "unlist", "accept call", "accept call",
	}
)

func movesUnder(subjects ...string) *rapid.Generator[move] {
	return rapid.Custom(func(t *rapid.T) move {
		m := move{
			subject:   rapid.SampledFrom(subjects).Draw(t, "subject"),
			what:      rapid.SampledFrom(acts).Draw(t, "what"),
			step:      steps.Draw(t, "step"),
			agent:     rapid.SampledFrom(fleet).Draw(t, "agent"),
			namespace: rapid.SampledFrom([]string{DefaultNamespace, DefaultNamespace, DefaultNamespace, "team"}).Draw(t, "namespace"),
		}
		m.op.Text, m.op.Query = fewTexts.Draw(t, "text"), fewTexts.Draw(t, "query")
		return m
	})
}

// A run is a world, and all that subject B's conversations and reviewers were told in it.
type run struct {
	*world
	community *fakeCommunity
	scripts   map[string]*script
	wide      []string // the ids of knowledge that every subject can read
	told      []string
}

func newRun(t *rapid.T) *run {
	r := &run{world: newWorld(t).profiled(profiles), scripts: map[string]*script{}}
	r.community = r.joins()
	r.community.shared = true
	r.community.has("claim", "read", "tax: refund", shared.Claim{Released: true, Own: quorum.Accept})
	r.inbox = func() ([]byte, error) { return []byte("tax ann@example.com"), nil }
	r.wide = []string{"claim", r.types("dentist", "tool:send.to"), r.trusts("manual", "tax manual"), r.imports("web", "tax")[0]}
	for _, agent := range fleet {
		r.wide = append(r.wide, r.talk(agent).writes("tax note by "+agent.Name))
	}
	for _, pane := range must(r.Panes(-1)) {
		r.accepts(pane, "")
	}
	r.hires("picky", func(pane gate.Pane) (gate.Verdict, error) {
		r.tell(pane.Subject, pane)
		if pane.Subject == "B" || !r.isWide(pane.Values[0].Candidates[0].Block) {
			return map[bool]gate.Verdict{true: gate.Accept, false: gate.Reject}[len(pane.Text)%4 != 3], nil
		}
		return gate.Accept, nil
	})
	return r
}

func (r *run) isWide(id string) bool {
	b, err := r.Show(id)
	return err != nil || b.Subject == ""
}

func (r *run) tell(subject string, what ...any) {
	if subject == "B" {
		r.told = append(r.told, ledgerNumbers.ReplaceAllString(string(must(json.Marshal(what))), "held"))
	}
}

// A person's pane names a revocation by its place in the one ledger that all subjects share.
var ledgerNumbers = regexp.MustCompile(`"held_by":\[[0-9,]+\]`)

// scriptFor returns the conversation that a move happens in. Its id counts that subject's alone.
func (r *run) scriptFor(m move) *script {
	name := m.agent.Name + m.namespace + m.subject
	s := r.scripts[name]
	if s == nil {
		s = &script{ids: slices.Clone(r.wide)}
		r.scripts[name] = s
	}
	if s.Conversation == nil || m.newTalk {
		s.heard++
		s.planner = planner{must(r.Conversation(m.agent, gate.Session{ID: fmt.Sprint(name, s.heard), Namespace: m.namespace, Subject: m.subject})), r.world}
		s.handles = []string{s.handle(gate.Op{Op: gate.Recall, ID: r.wide[3]}), s.do(calling("read", "{}")).Handle}
	}
	return s
}

func (r *run) play(m move) {
	s, scope := r.scriptFor(m), tiers.Scope{Namespace: m.namespace, Subject: m.subject}
	m.newTalk = false
	path := []string{"users", fmt.Sprint(m.nth % 2)}
	switch m.what {
	case "op":
		r.tell(m.subject, s.play(s.prepare(m.step)))
	case "write", "search":
		r.tell(m.subject, s.play(gate.Op{Op: gate.Operation(m.what), Text: m.op.Text, Query: m.op.Query}))
	case "guess":
		for _, op := range []gate.Operation{gate.Recall, gate.Flag, gate.Forget} {
			r.tell(m.subject, s.play(gate.Op{Op: op, ID: m.op.ID}))
		}
	case "put":
		r.tell(m.subject, must(s.PutItem(path, m.op.Text)))
	case "delete":
		must(0, s.DeleteItem(path))
	case "items":
		r.tell(m.subject, must(s.Items(ItemQuery{Path: path[:1], Query: []string{"", m.op.Query}[m.nth%2]})))
	case "report":
		must(0, r.ReportOutput(m.agent, scope, "", m.op.Text, "page"))
	case "report request":
		must(0, r.ReportRequest(m.agent, scope, "", m.subject+m.op.Text))
	case "request":
		r.tell(m.subject, must(s.SetRequest(decide.Owner, gate.Request{Text: m.op.Text, Pasted: []string{"", m.op.Query}[m.nth%2], Tools: [][]string{nil, {"mail"}, {"refund"}}[m.nth%3]})))
	case "task call":
		r.tell(m.subject, s.do([]gate.Op{
			calling("mail", `{"to":%q}`, m.op.Text), calling("mail", `{"to":%q,"body":"www.tax.test"}`, m.op.Text), calling("refund", `{"amount":60}`),
			calling("mail", `{"to":%q}`, m.op.Query), calling("passport", `{}`),
		}[m.nth%5]))
	case "accept call":
		for _, pane := range r.panesUnder(m.subject) {
			if r.tell(m.subject, pane); len(pane.Choices) > 0 {
				outcome, err := r.Decide(pane.ID, Answer{Verdict: gate.Accept, Extent: pane.Choices[m.nth%len(pane.Choices)].Extent})
				r.tell(m.subject, outcome, err == nil)
			}
		}
	case "review":
		r.reviewsUnder(m.subject)
	case "answer":
		r.answerOne(m)
	default:
		r.ownerActs(m, scope)
	}
}

// reviewsUnder lets the automatic reviewer work on one subject's requests.
func (r *run) reviewsUnder(subject string) {
	for _, pane := range r.panesUnder(subject) {
		for range 8 {
			must(r.review(context.Background(), pane.ID))
		}
	}
}

// panesUnder leaves out the order of the queue, in which subjects do share their agent's turns.
func (r *run) panesUnder(subject string) []gate.Pane {
	panes := slices.DeleteFunc(must(r.Panes(-1)), func(p gate.Pane) bool { return p.Subject != subject })
	slices.SortFunc(panes, func(a, b gate.Pane) int { return strings.Compare(a.ID, b.ID) })
	return panes
}

func (r *run) answerOne(m move) {
	panes := r.panesUnder(m.subject)
	if r.tell(m.subject, panes); len(panes) == 0 {
		return
	}
	pane := panes[m.nth%len(panes)]
	r.tell(m.subject, must(r.Pane(pane.ID)))
	// The one exception: an accepted request that changes wider knowledge.
	if m.subject == "A" && (pane.Flagged != nil && r.isWide(pane.Flagged.Block) || slices.Contains(pane.Reasons, decide.ReplacesWider.Words())) {
		m.verdict = gate.Reject
	}
	r.tell(m.subject, decideFirst(r.world, pane, m.verdict))
}

// nthBlock returns the id of one of a subject's blocks, counting back from its latest.
func (r *run) nthBlock(subject string, n int) string {
	own := slices.DeleteFunc(must(r.List(local.Filter{}, -1)), func(b tiers.Block) bool { return b.Subject != subject })
	if len(own) == 0 {
		return "none"
	}
	return own[len(own)-1-n%len(own)].ID
}

func (r *run) ownerActs(m move, scope tiers.Scope) {
	id := r.nthBlock(m.subject, m.nth)
	var err error
	switch ctx := context.Background(); m.what {
	case "remember":
		_, err = r.Remember(gate.Memory{Text: m.op.Text, Uses: []string{m.op.Use}, Namespace: scope.Namespace, Subject: scope.Subject})
	case "list":
		_, err = r.Remember(gate.Memory{Text: m.op.Text, Uses: []string{"list:contacts"}, Namespace: scope.Namespace, Subject: scope.Subject})
	case "unlist":
		_, err = r.Unlist("contacts", m.op.Text, scope)
	case "import":
		_, err = r.Import("crm", scope.Namespace, []gate.Piece{{Text: m.op.Text, Subject: scope.Subject}})
	case "confirm":
		_, err = r.Confirm(id, m.op.Use)
	case "supersede":
		_, err = r.Supersede(ctx, Target{Name: id})
	case "revoke":
		_, err = r.Revoke(ctx, Target{Name: id})
	case "revoke source":
		_, err = r.Revoke(ctx, Target{[]string{"crm", "host:page", "tool:read", "agent:open"}[m.nth%4], scope})
	case "erase":
		_, _, err = r.Erase(id)
	}
	r.tell(m.subject, err == nil)
}

// Two runs that differ only in what happens under subject A give every
// conversation under subject B the same replies, byte for byte, and its reviewers the same panes.
func TestIsolation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		with, without := newRun(t), newRun(t)
		for _, m := range rapid.SliceOfN(movesUnder("A", "B"), 60, 120).Draw(t, "moves") {
			if m.what == "guess" { // B learns an id of A's, which in the other run names nothing
				m.op.ID = with.nthBlock("A", m.nth)
			}
			if with.play(m); m.subject == "A" {
				continue
			}
			without.play(m)
			if diff := cmp.Diff(without.told, with.told); diff != "" {
				t.Fatalf("what happened under A shows under B:\n%s", diff)
			}
			with.told, without.told = nil, nil
		}
		// Other members are told nothing that depends on A either.
		if !slices.Equal(with.community.signed, without.community.signed) {
			t.Fatalf("signed %q with A, and %q without", with.community.signed, without.community.signed)
		}
	})
}
