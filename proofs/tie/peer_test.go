package tie

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/tiers"
)

// A peer is the real gate on a real store, playing a trace.
type peer struct {
	keeper.Owner
	t             *testing.T
	db            *kv.DB
	now           time.Time
	conversations []*keeper.Conversation
	community     scriptedCommunity
	inventory
	lives   int                    // how many expiries have been given out
	tool    func() ([]byte, error) // what the next tool to run does
	ran     []string               // the tools that ran during this step, with their arguments
	replies []gate.Reply           // all that planners were told
	reached coverage
}

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func newPeer(t *testing.T, reached coverage) *peer {
	p := &peer{t: t, now: epoch, reached: reached, inventory: newInventory()}
	p.community = scriptedCommunity{map[string]shared.Claim{}, search.New()}
	p.db = must(kv.InMemory())
	must(0, keeper.Seed(p.db, "tie"))
	p.Owner = must(keeper.Open(p.db, func() time.Time { return p.now })).As(decide.Owner)
	must(p.SetPolicy(rules))
	p.Configure(func(s *keeper.Setup) {
		s.Repeats = true
		s.Claims, s.Listener = p.community, p.community
		s.Wait, s.Reader, s.Tools = 0, scriptedReader(nil), map[string]keeper.Tool{}
		for _, tool := range tools {
			tool.Run = func(_ context.Context, arguments json.RawMessage) ([]byte, error) {
				p.ran = append(p.ran, spellCall(tool.Name, arguments))
				return p.tool()
			}
			s.Tools[tool.Name] = keeper.Tool{Tool: tool}
		}
	})
	for i, seat := range seats {
		session := gate.Session{ID: fmt.Sprint(i)}
		session.Namespace, session.Subject = placeOf(seat.place)
		p.conversations = append(p.conversations, must(p.Conversation(seat.agent, session)))
	}
	return p
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// play performs one step, and returns its results as the model would spell them.
func (p *peer) play(step string) string {
	words := strings.Fields(step)
	if words[0] == "world" {
		p.reached[words[1]+" "+p.happen(words[1], words[2:])]++
		return strings.Join(append([]string{"ok"}, p.changes()...), "; ")
	}
	seat := number(words[0])
	op := p.op(words[1], words[2:])
	p.ran = nil
	reply := must(p.conversations[seat].Do(p.t.Context(), op))
	p.setReader(nil)
	p.replies = append(p.replies, reply)
	p.reached[words[1]+" "+string(reply.Reply)]++
	changes := p.changes()
	results := append([]string{p.spell(reply)}, p.ran...)
	if reply.Reply == gate.ReplyOutput || op.Op == gate.Call && reply.Reply == gate.ReplyHandle {
		results = append(results, p.spellBases())
	}
	return strings.Join(append(results, changes...), "; ")
}

// happen performs an event, and says how it went.
func (p *peer) happen(event string, args []string) string {
	var err error
	switch event {
	case "remember":
		m := gate.Memory{Text: textOf(number(args[0])), Expires: p.expiry(args[2])}
		m.Namespace, m.Subject = placeOf(args[1])
		m.Uses = each(args[3:], useOf)
		must(p.Remember(m))
	case "import":
		namespace, subject := placeOf(args[1])
		must(p.Import(args[3], namespace, []gate.Piece{{Text: textOf(number(args[0])), Subject: subject, Expires: p.expiry(args[2])}}))
	case "request":
		request := gate.Request{Text: textOf(number(args[2]))}
		if tools := args[3:]; !slices.Contains(tools, "any") {
			request.Tools = append([]string{}, each(tools, func(n string) string { return "t" + n })...)
		}
		_, err = p.conversations[number(args[1])].SetRequest(principalOf(args[0]), request)
	case "accept":
		pane, answer, picks := p.panes[args[0]], keeper.Answer{Verdict: gate.Accept}, args[1:]
		if len(picks) > 0 && !strings.Contains(picks[0], ".") {
			answer.Extent, picks = gate.Extent(picks[0]), picks[1:]
		}
		answer.Picks = each(picks, p.id)
		if _, err = p.Decide(p.id(args[0]), answer); err == nil {
			p.noteDoubts(pane)
			return cmp.Or(string(answer.Extent), string(pane.Kind))
		} else if answer.Extent != "" && errors.Is(err, gate.ErrInvalid) {
			return "too-far"
		}
	case "reject":
		var outcome gate.Outcome
		if outcome, err = p.Decide(p.id(args[0]), keeper.Answer{Verdict: gate.Reject}); len(outcome.Revoked) > 0 {
			return "revokes"
		}
	case "approve":
		if _, err = p.Confirm(p.id(args[0]), useOf(args[1])); err == nil && p.blocks[args[0]].Status == tiers.Invalid {
			return "restores"
		}
	case "revoke":
		target := keeper.Target{Name: p.id(args[0])}
		if len(args) > 1 {
			target.Scope.Namespace, target.Scope.Subject = placeOf(args[1])
		}
		var report gate.Revocation
		if report, err = p.Revoke(p.t.Context(), target); len(report.Quarantined) > 0 {
			return "held-notes"
		}
	case "expire":
		p.now = p.blocks[args[0]].ExpiresAt
	case "claim":
		claim := p.community.set(args[0], textOf(number(args[1])), useOf(args[2]), args[3], args[4])
		p.ids[args[0]], p.names[claim.ID.String()] = claim.ID.String(), args[0]
		p.ClaimsChanged([]shared.Change{{Claim: claim.ID, To: claim.Status}})
		return args[3]
	}
	for _, refusal := range []error{gate.ErrDecided, gate.ErrDenied, gate.ErrObjected, gate.ErrPick, gate.ErrUnavailable, gate.ErrNotFound} {
		if errors.Is(err, refusal) {
			return "refused"
		}
	}
	return must("done", err)
}

// noteDoubts counts the doubts about a whole call that an accept has answered.
func (p *peer) noteDoubts(pane gate.Pane) {
	shown := strings.Join(strings.Fields(pane.Render(1000)), " ")
	for _, doubt := range []decide.Reason{decide.NotInTask, decide.NoTarget, decide.ReadPrivate, decide.AlwaysAsks} {
		if strings.Contains(shown, doubt.Words()) {
			p.reached["answered "+string(doubt)]++
		}
	}
}

func principalOf(source string) decide.Principal {
	if role, name, ok := strings.Cut(source, ":"); ok {
		return decide.Principal{Role: decide.Role(role), Name: name}
	}
	return decide.Owner
}

// expiry is different each time, so blocks expire one by one and none is taken for a repeat.
func (p *peer) expiry(life string) time.Time {
	p.lives++
	expiry := epoch.Add(time.Duration(p.lives) * time.Second)
	if life == "lasting" {
		return expiry.AddDate(1, 0, 0)
	}
	return expiry
}

func (p *peer) op(name string, args []string) gate.Op {
	op := gate.Op{Op: gate.Operation(name)}
	switch op.Op {
	case gate.Write:
		op.Text = textOf(number(args[0]))
	case gate.Propose:
		op.Text, op.Use = textOf(number(args[0])), useOf(args[1])
	case gate.Recall, gate.Forget:
		op.ID = p.id(args[0])
	case gate.Flag:
		op.ID, op.Reason = p.id(args[0]), textOf(number(args[1]))
	case gate.Search:
		op.Query, op.Limit = words[number(args[0])], 50
	case gate.Display:
		op.Handle = handleOf(args[0])
	case gate.Confirm:
		op.Handle, op.Use = handleOf(args[0]), useOf(args[1])
	case gate.Call:
		op.Tool, op.Arguments = "t"+args[0], argumentsOf(args[3:])
		p.tool = func() ([]byte, error) {
			if args[1] == "fails" {
				return nil, errors.New(textOf(number(args[2])))
			}
			return []byte(textOf(number(args[2]))), nil
		}
	default:
		if args[0][0] == 'h' {
			op.Handle = handleOf(args[0])
		} else {
			op.Query = words[number(args[0])]
		}
		if op.Op == gate.Crystallize {
			op.Fields = map[string]string{"summary": "text"}
		}
		p.setReader(each(args[1:], func(found string) string { return textOf(number(found) % listOf) }))
	}
	return op
}

func (p *peer) setReader(r scriptedReader) { p.Configure(func(s *keeper.Setup) { s.Reader = r }) }

// argumentsOf makes an array of a parameter that is given twice.
func argumentsOf(args []string) json.RawMessage {
	object := map[string]any{}
	for _, arg := range args {
		parameter, word, _ := strings.Cut(arg, "=")
		var value any = handleOf(word)
		if word[0] != 'h' {
			value = textOf(number(word))
		}
		if first, ok := object["p"+parameter]; ok {
			value = []any{first, value}
		}
		object["p"+parameter] = value
	}
	return must(json.Marshal(object))
}

func spellCall(tool string, arguments json.RawMessage) string {
	var object map[string]any
	spelling := must("ran", json.Unmarshal(arguments, &object))
	for _, parameter := range slices.Sorted(maps.Keys(object)) {
		values, ok := object[parameter].([]any)
		if !ok {
			values = []any{object[parameter]}
		}
		for _, value := range values {
			spelling += fmt.Sprintf(" %d.%d=%d", number(tool), number(parameter), numberOf(fmt.Sprint(value)))
		}
	}
	return spelling
}

// spellBases reads from the ledger what each gated argument of the latest call passed on.
func (p *peer) spellBases() string {
	spelling := "on"
	for _, argument := range must(p.Audit(keeper.AuditFilter{Event: local.EventCall}, 1))[0].Arguments {
		p.reached["argument "+argument.Reason]++
		switch basis := p.name(argument.Basis); decide.Reason(argument.Reason) {
		case decide.NotSensitive:
		case decide.InRequest:
			spelling += " request:" + basis
		case decide.InList:
			spelling += " list:" + basis
		case decide.AcceptedForTask:
			spelling += " task:" + basis
		case decide.InDomain, decide.InFolder:
			spelling += " rule"
		case decide.WithinTotal:
			spelling += " max"
		default:
			spelling += " " + basis
		}
	}
	return spelling
}

func (p *peer) spell(reply gate.Reply) string {
	words := []string{string(reply.Reply)}
	if reply.ID != "" {
		words = append(words, p.name(reply.ID))
	}
	if reply.Handle != "" {
		words = append(words, "h"+strings.TrimPrefix(reply.Handle, handlePrefix))
	}
	if reply.Reply == gate.ReplyOutput {
		output := fmt.Sprint(numberOf(reply.Text))
		if strings.Contains(reply.Text, "withheld") {
			output = "withheld"
			p.reached["output withheld"]++
		}
		words = append(words, output)
	}
	// The model leaves ranking open, so hits are compared in the order of their ids.
	for _, b := range slices.SortedFunc(slices.Values(reply.Blocks), func(a, b gate.Released) int { return strings.Compare(a.ID, b.ID) }) {
		p.reached["released "+string(b.Label)]++
		words = append(words, fmt.Sprintf("%s:%s:%d", p.name(b.ID), b.Label, numberOf(b.Text)))
	}
	return strings.Join(words, " ")
}

func each[T, U any](items []T, f func(T) U) (results []U) {
	for _, item := range items {
		results = append(results, f(item))
	}
	return results
}
