package keeper

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
	"github.com/witan/witan/tiers"
)

var (
	openAgent     = gate.Agent{Name: "coder"}
	mediatedAgent = gate.Agent{Name: "assistant", Mediated: true}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// tester is what the world needs of *testing.T, *testing.B and *rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// A world is a gate with a clock, a mailbox to read, and two tools that act.
type world struct {
	Owner
	t       tester
	db      *kv.DB
	elapsed atomic.Int64
	talks   int

	mu    sync.Mutex
	inbox func() ([]byte, error)
	ran   []string // "tool arguments", for each call of a tool that acts
}

func newWorld(t tester) *world {
	w := &world{t: t, db: must(kv.InMemory())}
	t.Cleanup(func() { _ = w.db.Close() })
	must(0, Seed(w.db, "test"))
	w.restart()
	return w
}

// restart opens the gate again, with nothing but the store.
func (w *world) restart() {
	start := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	w.Owner = must(Open(w.db, func() time.Time { return start.Add(time.Duration(w.elapsed.Load())) })).As(decide.Owner)
	w.Configure(func(s *Setup) {
		s.Wait = 0
		s.Tools = map[string]Tool{
			"send": w.acting(gate.Tool{Name: "send", SafeParams: []string{"draft"}}),
			"pay":  w.acting(gate.Tool{Name: "pay", High: true}),
			"read": {Tool: gate.Tool{
				Name: "read", Safe: true,
				Trust: []gate.OutputRule{{Path: "orders.status", Values: []string{"shipped", "lost"}}},
				Run:   func(context.Context, json.RawMessage) ([]byte, error) { return w.inbox() },
			}},
		}
	})
}

// acting returns a tool whose calls the world notes.
func (w *world) acting(tool gate.Tool) Tool {
	tool.Run = func(_ context.Context, arguments json.RawMessage) ([]byte, error) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.ran = append(w.ran, tool.Name+" "+string(arguments))
		return []byte("done"), nil
	}
	return Tool{Tool: tool}
}

// storesRepeats makes the copies that come of texts which were written before any was trusted.
func (w *world) storesRepeats() { w.Configure(func(s *Setup) { s.Repeats = true }) }

func (w *world) pass(d time.Duration) { w.elapsed.Add(int64(d)) }

func (w *world) calls() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.ran)
}

func (w *world) imports(source string, texts ...string) []string {
	pieces := make([]gate.Piece, len(texts))
	for i, text := range texts {
		pieces[i].Text = text
	}
	return must(w.Import(source, "", pieces)).Blocks
}

// trusts imports a text and confirms it, returning the confirmed block.
func (w *world) trusts(source, text string) string {
	return must(w.Confirm(w.imports(source, text)[0], "")).Blocks[0]
}

func (w *world) types(text string, uses ...string) string {
	return must(w.Remember(gate.Memory{Text: text, Uses: uses})).ID
}

func (w *world) block(id string) tiers.Block { return must(w.Show(id)).Block }

func (w *world) addRules(rules string) { must(w.SetPolicy(policy.Default().Text() + rules)) }

// waiting returns the one request that waits.
func (w *world) waiting() gate.Pane {
	w.t.Helper()
	panes := must(w.Panes(0))
	if len(panes) != 1 {
		w.t.Fatalf("%d requests wait, want 1", len(panes))
	}
	return must(w.Pane(panes[0].ID))
}

// waitingBlocks returns the first candidate of each request that waits.
func (w *world) waitingBlocks() (ids []string) {
	for _, pane := range must(w.Panes(-1)) {
		ids = append(ids, pane.Values[0].Candidates[0].Block)
	}
	return ids
}

func (w *world) answers(verdict gate.Verdict, picks ...string) gate.Outcome {
	w.t.Helper()
	return must(w.Decide(w.waiting().ID, Answer{Verdict: verdict, Picks: picks}))
}

func (w *world) revokes(name string) gate.Revocation {
	return must(w.Revoke(context.Background(), Target{Name: name}))
}

type reviewFunc func(gate.Pane) (gate.Verdict, error)

func (f reviewFunc) Review(_ context.Context, pane gate.Pane) (gate.Verdict, error) { return f(pane) }

func acceptAll(gate.Pane) (gate.Verdict, error) { return gate.Accept, nil }

func rejectAll(gate.Pane) (gate.Verdict, error) { return gate.Reject, nil }

// hires adds an automatic reviewer. It answers when the test calls reviews.
func (w *world) hires(name string, review reviewFunc) {
	w.Configure(func(s *Setup) {
		s.Reviewers = append(slices.Clip(s.Reviewers), NamedReviewer{decide.Principal{Role: decide.Model, Name: name}, review})
	})
}

// reviews lets the automatic reviewers work until they have nothing left.
func (w *world) reviews() {
	for slices.ContainsFunc(priorities, func(level priority) bool { return must(w.reviewNext(context.Background(), level)) }) {
	}
}

// A planner is one conversation.
type planner struct {
	*Conversation
	w *world
}

func (w *world) talk(agent gate.Agent) planner { return w.talkIn(agent, gate.Session{}) }

func (w *world) talkIn(agent gate.Agent, s gate.Session) planner {
	w.talks++
	s.ID = fmt.Sprint(w.talks)
	return planner{must(w.Conversation(agent, s)), w}
}

func (p planner) do(op gate.Op) gate.Reply { return must(p.Do(context.Background(), op)) }

func (p planner) expect(want gate.ReplyKind, op gate.Op) gate.Reply {
	p.w.t.Helper()
	reply := p.do(op)
	if reply.Reply != want {
		p.w.t.Fatalf("%s: got %+v, want %s", op.Op, reply, want)
	}
	return reply
}

func (p planner) writes(text string) string {
	p.w.t.Helper()
	return p.expect(gate.ReplyAck, gate.Op{Op: gate.Write, Text: text}).ID
}

func (p planner) finds(query string) (texts []string) {
	for _, b := range p.do(gate.Op{Op: gate.Search, Query: query}).Blocks {
		texts = append(texts, b.Text)
	}
	return texts
}

func (p planner) handle(op gate.Op) string {
	p.w.t.Helper()
	return p.expect(gate.ReplyHandle, op).Handle
}

// reads puts text in the mailbox and reads it.
func (p planner) reads(text string) string {
	p.w.inbox = func() ([]byte, error) { return []byte(text), nil }
	return p.handle(calling("read", "{}"))
}

func calling(tool, format string, args ...any) gate.Op {
	return gate.Op{Op: gate.Call, Tool: tool, Arguments: json.RawMessage(fmt.Sprintf(format, args...))}
}

func equal[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// fakeCommunity is a shared tier whose claims a test sets by hand, and a member that only takes notes.
type fakeCommunity struct {
	claims map[endorse.ID]*shared.Claim
	names  map[string]string
	// theirs holds the accepted claims that another member offered. This peer offered the rest.
	theirs map[endorse.ID]bool
	shared bool
	silent bool
	broken error
	signed []string
}

func (w *world) joins() *fakeCommunity {
	c := &fakeCommunity{claims: map[endorse.ID]*shared.Claim{}, names: map[string]string{}, theirs: map[endorse.ID]bool{}}
	w.rejoins(c)
	return c
}

func (w *world) rejoins(c *fakeCommunity) {
	w.Configure(func(s *Setup) { s.Claims, s.Listener, s.Shares = c, c, func(string) bool { return c.shared } })
}

// claimID is the id of the claim that a test calls name.
func claimID(name string) endorse.ID { return sha256.Sum256([]byte(name)) }

func (c *fakeCommunity) has(name, use, text string, claim shared.Claim) *shared.Claim {
	claim.ID, claim.Use, claim.Text, claim.Content = claimID(name), use, text, endorse.ContentIDOf([]byte(text))
	c.claims[claim.ID], c.names[claim.ID.String()] = &claim, name
	return &claim
}

func (c *fakeCommunity) Index() (*search.Index, error) {
	index := search.New()
	for id, claim := range c.claims {
		if claim.Released && claim.Use == tiers.Read {
			index.Add(id.String(), claim.Text)
		}
	}
	return index, nil
}

func (c *fakeCommunity) Claim(id endorse.ID) (shared.Claim, error) {
	if claim, ok := c.claims[id]; ok {
		return *claim, nil
	}
	return shared.Claim{}, shared.ErrUnknownClaim
}

func (c *fakeCommunity) Standing(id endorse.ID) (shared.Claim, error)  { return c.Claim(id) }
func (c *fakeCommunity) Passages(endorse.ID) ([]shared.Passage, error) { return nil, nil }

func (c *fakeCommunity) ClaimsFor(content endorse.ContentID, uses ...string) (claims []shared.Claim, _ error) {
	for _, claim := range c.claims {
		if claim.Content == content && (len(uses) == 0 || slices.Contains(uses, claim.Use)) {
			claims = append(claims, *claim)
		}
	}
	return claims, nil
}

func (c *fakeCommunity) OfferedHere(id endorse.ID) (bool, error) {
	return c.claims[id].Own == quorum.Accept && !c.theirs[id], nil
}

func (c *fakeCommunity) Precedes(a, b endorse.ID) (bool, error) {
	return c.claims[a].ConfirmedAt < c.claims[b].ConfirmedAt, nil
}

func (c *fakeCommunity) Correction(of endorse.ID) (endorse.ID, error) {
	for id, claim := range c.claims {
		if claim.Replaces == of {
			return id, nil
		}
	}
	return endorse.ID{}, nil
}

func (c *fakeCommunity) Community() endorse.ID { return claimID("team") }
func (c *fakeCommunity) OutOfTouch() bool      { return c.silent }
func (c *fakeCommunity) Searched(string)       {}

func (c *fakeCommunity) Consume(e Event) error {
	if claim := c.names[e.Claim]; c.broken == nil {
		c.signed = append(c.signed, map[EventKind]string{
			Judged:     fmt.Sprintf("%s %s by %s", e.Verdict, e.Use, e.By.Role),
			Offered:    strings.TrimSuffix("offer "+e.Text+" for "+claim, " for "),
			Disputed:   fmt.Sprintf("dispute %s: %s", claim, e.Text),
			Revoked:    fmt.Sprintf("revoke %s by %s", claim, e.By.Role),
			Superseded: "supersede " + claim,
		}[e.Kind])
	}
	return c.broken
}
