package keeper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// caller is on whose behalf something is done: a conversation, or the owner.
type caller struct {
	Agent        gate.Agent `json:"agent"`
	Conversation string     `json:"conversation,omitempty"`
	Namespace    string     `json:"namespace"`
	Subject      string     `json:"subject,omitempty"`
}

// Actors and sources that are not agents. No agent's source lacks a colon.
const (
	owner         = "owner"
	theGate       = "gate"
	fromCommunity = "community"
)

// ownerAt is the owner, standing where a planner in that scope would.
func ownerAt(scope tiers.Scope) caller {
	return caller{Agent: gate.Agent{Name: owner, Namespaces: []string{scope.Namespace}}, Namespace: scope.Namespace, Subject: scope.Subject}
}

// scope is where p writes.
func (p caller) scope() tiers.Scope { return tiers.Scope{Namespace: p.Namespace, Subject: p.Subject} }

func (p caller) principal() decide.Principal {
	return decide.Principal{Role: decide.Agent, Name: p.Agent.Name}
}

func (p caller) reach() local.Reach {
	return local.Reach{Namespaces: p.Agent.Namespaces, Subject: p.Subject}
}

func (p caller) source() string { return "agent:" + p.Agent.Name }

// entry starts a ledger entry for something that p did.
func (p caller) entry(event local.Event, result string, sources ...string) local.Entry {
	return local.Entry{
		Event: event, Result: result, Sources: sources,
		Actor: p.Agent.Name, Agent: p.Agent.Name, Conversation: p.Conversation, Namespace: p.Namespace, Subject: p.Subject,
	}
}

// block starts a quarantined block that came about in p's conversation.
func (p caller) block(label tiers.Label, op tiers.Op, kind, text string, sources ...string) tiers.Block {
	return tiers.Block{
		Namespace: p.Namespace, Subject: p.Subject, Type: kind, Text: text, Content: local.ContentID(text),
		Label: label, Status: tiers.Quarantined, Sources: sources,
		Derivation: tiers.Derivation{Op: op, Agent: p.Agent.Name, Conversation: p.Conversation},
	}
}

// A Conversation is one planner's way to the gate. All its state is in the
// store, so it can be opened again by its id, in any process.
type Conversation struct {
	gate *Gate
	caller
}

// conversations pins each conversation to its place, lest it carry one subject's text to another.
const conversations kv.Table[conversationState] = "conversations"

type conversationState struct {
	Namespace string `json:"namespace"`
	// Subject is an alias, or in a conversation of the first format a name.
	Subject string `json:"subject,omitempty"`
	// Active is the day of its last operation.
	Active time.Time `json:"active,omitzero"`
	// Reports is the number of the last of its host's reports that it depends on.
	Reports uint64 `json:"reports,omitempty"`
	// Mediated means that it has read nothing but trusted text. Once false it stays so, whatever its agent becomes.
	Mediated bool `json:"mediated,omitempty"`
	// Shadowed means that shadow mode let it read something from quarantine.
	Shadowed bool `json:"exposed,omitempty"`
	// ReadPrivate means that it has read a private tool's output. It stays so.
	ReadPrivate bool         `json:"read_private,omitempty"`
	Task        task         `json:"task,omitzero"`
	Host        hostState    `json:"host,omitzero"`
	Context     contextState `json:"context,omitzero"`
}

func (t *txn) state(p caller) conversationState {
	state, _ := conversations.Get(t.rows, kv.Key{p.Conversation})
	return state
}

func (t *txn) changeState(p caller, change func(*conversationState)) {
	state := t.state(p)
	change(&state)
	conversations.Put(t.rows, kv.Key{p.Conversation}, state)
}

// Conversation begins or resumes a conversation. The caller has authenticated the agent.
func (g *Gate) Conversation(agent gate.Agent, s gate.Session) (*Conversation, error) {
	p, err := callerOf(agent, s)
	if err != nil {
		return nil, err
	}
	if err := g.enter(p); err != nil {
		return nil, err
	}
	return &Conversation{gate: g, caller: p}, nil
}

// enter stores p's conversation if it is new, and notes that it is in use today.
func (g *Gate) enter(p caller) error {
	today := g.now().UTC().Truncate(24 * time.Hour)
	key, place := kv.Key{p.Conversation}, pin{p.Conversation, p.scope(), p.Agent.Mediated, today}
	if _, pinned := g.pins.get(place); pinned {
		return nil
	}
	err := g.tier.Update(func(tx *local.Tx) error {
		state, ok := conversations.Get(tx.Tx, key)
		switch {
		case !ok:
			state = conversationState{Namespace: p.Namespace, Subject: g.alias(p.Subject), Reports: tx.Count("reports"), Mediated: p.Agent.Mediated}
			(&txn{Tx: tx, rows: tx.Tx, gate: g}).age(keptConversation, p.scope(), p.Conversation)
		case state.Namespace != p.Namespace || state.Subject != g.alias(p.Subject) && state.Subject != p.Subject:
			return invalid("conversation %q began with another namespace or subject; use a new id", strings.TrimPrefix(p.Conversation, p.Agent.Name+"/"))
		case state.Active.Equal(today) && (p.Agent.Mediated || !state.Mediated):
			return nil
		}
		state.Active, state.Mediated = today, state.Mediated && p.Agent.Mediated
		conversations.Put(tx.Tx, key, state)
		return nil
	})
	if err == nil {
		g.pins.put(place, struct{}{})
	}
	return err
}

// A pin is a way of opening a conversation that the store has already noted.
// Remembering it spares each operation a turn at the store.
type pin struct {
	conversation string
	scope        tiers.Scope
	mediated     bool
	day          time.Time
}

// expose has p's later notes reviewed like an open agent's, so that none outlasts shadow mode as trusted.
func (t *txn) expose(p caller) {
	t.changeState(p, func(s *conversationState) { s.Mediated, s.Shadowed = false, true })
}

// exposed reports whether p's planner can have read anything but trusted text.
func (t *txn) exposed(p caller) bool { return !p.Agent.Mediated || !t.state(p).Mediated }

func callerOf(agent gate.Agent, s gate.Session) (caller, error) {
	if len(agent.Namespaces) == 0 {
		agent.Namespaces = []string{DefaultNamespace}
	}
	p := caller{agent, agent.Name + "/" + s.ID, cmp.Or(s.Namespace, agent.Namespaces[0]), s.Subject}
	errs := []error{checkPlain("agent", agent.Name), checkName("conversation id", s.ID), checkName("subject", s.Subject)}
	for _, namespace := range agent.Namespaces {
		errs = append(errs, checkPlain("namespace", namespace))
	}
	switch {
	case agent.Name == owner || agent.Name == theGate:
		errs = append(errs, invalid("an agent cannot be named %q", agent.Name))
	case agent.Mediated && agent.Guarded:
		errs = append(errs, invalid("agent %s cannot be both mediated and guarded", agent.Name))
	case s.ID == "":
		errs = append(errs, invalid("a conversation needs an id"))
	case agent.RequireSubject && strings.TrimSpace(s.Subject) == "":
		errs = append(errs, invalid("agent %s must name a subject in every conversation", agent.Name))
	case !slices.Contains(agent.Namespaces, p.Namespace):
		errs = append(errs, invalid("agent %s has no namespace %.80q", agent.Name, p.Namespace))
	}
	return p, errors.Join(errs...)
}

// Do performs one operation. A planner's mistake is a reply of kind fail. An
// error means that ctx ended or the store failed; its text is for the owner,
// and must not be shown to the planner.
func (c *Conversation) Do(ctx context.Context, op gate.Op) (gate.Reply, error) {
	return asReply(c.do(ctx, op))
}

func asReply(reply gate.Reply, err error) (gate.Reply, error) {
	if mistake, ok := errors.AsType[misuse](err); ok {
		return gate.Reply{Reply: gate.ReplyFail, Error: mistake.Error()}, nil
	}
	return reply, err
}

func (c *Conversation) do(ctx context.Context, op gate.Op) (gate.Reply, error) {
	op.Use = cmp.Or(op.Use, tiers.Read)
	if err := checkOp(op); err != nil {
		return gate.Reply{}, misuse{err}
	}
	if err := errors.Join(ctx.Err(), c.gate.enter(c.caller), c.gate.upkeep()); err != nil {
		return gate.Reply{}, err
	}
	switch op.Op {
	case gate.Write:
		return c.compose(gate.KindNote, gate.Op{Text: op.Text, Use: tiers.Read, Replaces: op.Replaces, Expires: op.Expires, Cites: op.Cites})
	case gate.Propose:
		return c.compose(gate.KindLesson, op)
	case gate.Flag:
		return c.flag(op)
	case gate.Forget:
		return c.forget(op.ID)
	case gate.Recall:
		return c.recall(op)
	case gate.Search:
		return c.search(ctx, op)
	case gate.Fill, gate.Crystallize, gate.Each:
		return c.derive(ctx, op)
	case gate.Display:
		return c.display(op.Handle)
	case gate.Confirm:
		return c.confirm(ctx, op.Handle, op.Use)
	case gate.Call:
		return c.call(ctx, op.Tool, op.Arguments)
	}
	return gate.Reply{}, misuse{fmt.Errorf("there is no operation %.40q", op.Op)}
}

func checkOp(op gate.Op) error {
	for _, short := range []string{op.ID, op.Replaces, op.After, op.Query, op.Reason, op.Handle, op.Use, op.Path, op.Tool} {
		if len(short) > maxQuery {
			return fmt.Errorf("an id, query, reason, handle, use or path is over the limit of %d bytes", maxQuery)
		}
	}
	return cmp.Or(checkCites(op.Cites), endorse.CheckUse(op.Use))
}
