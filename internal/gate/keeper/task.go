package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/target"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/tiers"
)

// A task is what has been allowed and done in a conversation since its latest
// request, or since it began. The next request replaces all of it.
type task struct {
	// ID is the one that its request gave. It outlasts the task, so that a repeat cannot begin it again.
	ID string `json:"id,omitempty"`
	// Request is the block with the user's words.
	Request string `json:"request,omitempty"`
	// Narrowed means that the request listed the Tools that may be used.
	Narrowed bool     `json:"narrowed,omitempty"`
	Tools    []string `json:"tools,omitempty"`
	// Waived holds, by tool, the doubts that a person has put aside.
	Waived map[string][]decide.Reason `json:"waived,omitempty"`
	// Totals holds, by use, the sum that has been sent, as a fraction.
	Totals map[string]string `json:"totals,omitempty"`
	// Permits means that it has rows in permits.
	Permits bool `json:"permits,omitempty"`
}

// permits holds the values that a person has accepted for a conversation's current task.
const permits kv.Table[string] = "permits" // conversation, use, content → the confirmed block

const (
	frontEndPrefix = "front-end:"
	pastedSource   = "host:pasted"
)

// SetRequest begins a task in this conversation, and ends the one before. It
// returns the id of the request's block. Only a person or a front end may, since
// whatever the text names gains authority.
func (c *Conversation) SetRequest(by decide.Principal, r gate.Request) (string, error) {
	source := owner
	if by.Role == decide.FrontEnd {
		source = frontEndPrefix + by.Name
	} else if !by.IsPerson() {
		return "", fmt.Errorf("%w: only the owner or a front end may make a request", gate.ErrDenied)
	}
	if err := c.CheckRequest(r); err != nil {
		return "", err
	}
	return write(c.gate, func(t *txn) (string, error) {
		if current := t.state(c.caller).Task; r.ID != "" && r.ID == current.ID {
			return current.Request, nil
		}
		words := c.block(tiers.Typed, tiers.ByRemember, typeRequest, r.Text, source)
		words.Status = tiers.Active // for no use: it is shown to reviewers, and to nobody else
		if r.Tools != nil {
			words.Derivation.Where = clip("tools: "+strings.Join(r.Tools, ", "), maxName)
		}
		if r.ID != "" {
			words.Type = typePrompt
		}
		next := task{ID: r.ID, Request: t.quarantine(c.caller, words).ID, Narrowed: r.Tools != nil, Tools: sortedSet(slices.Clone(r.Tools))}
		t.replaceTask(c.caller, next)
		if r.Pasted != "" { // the front end may well have shown it to the agent
			t.See(c.Conversation, t.reportedOutput(c.caller, pastedSource, r.Pasted, r.ID == "" || t.KeepOutput).ID)
			t.changeState(c.caller, func(s *conversationState) { s.Mediated = false })
		}
		return next.Request, nil
	})
}

func (t *txn) replaceTask(p caller, next task) {
	permits.DeleteUnder(t.rows, p.Conversation)
	t.changeState(p, func(s *conversationState) { s.Task = next })
}

// endTask ends a task whose request has an id, unless it is this one. A task that
// listed its tools leaves none listed, or ending it would let the others run.
func (t *txn) endTask(p caller, unless string) {
	if current := t.state(p).Task; current.Request != "" && current.ID != "" && current.ID != unless {
		t.replaceTask(p, task{ID: current.ID, Narrowed: current.Narrowed})
	}
}

// CheckRequest says why [Conversation.SetRequest] would refuse a request.
func (c *Conversation) CheckRequest(r gate.Request) error {
	err := errors.Join(checkText(r.Text), checkName("request's id", r.ID))
	if len(r.Pasted) > maxArguments {
		err = errors.Join(err, invalid("the pasted text is over the limit of %d bytes", maxArguments))
	}
	tools := c.gate.Setup().Tools
	for _, name := range r.Tools {
		if _, ok := tools[name]; !ok {
			return errors.Join(err, invalid("there is no tool %.80q; see which there are with: peer tool list", name))
		}
	}
	return err
}

// taskOf loads what the current task of a call's conversation allows its tool.
func (t *txn) taskOf(r *request, state conversationState) decide.Task {
	current := state.Task
	loaded := decide.Task{
		Narrowed: current.Narrowed, Waived: current.Waived[r.Tool], ReadPrivate: state.ReadPrivate,
		Over: r.ID != "" && r.Typed != current.Request,
	}
	if current.Request == "" || r.ID != "" {
		return loaded
	}
	if words, _ := t.Block(current.Request); words.Sound(t.Now) { // one that was taken back still narrows
		loaded.Request, loaded.Listed = words, slices.Contains(current.Tools, r.Tool)
		if slices.ContainsFunc(r.Values, func(v value) bool { return slices.Contains(v.Sources, string(target.InRequest)) }) {
			loaded.Words = target.WordsOf(words.Text)
		}
	}
	loaded.Totals = map[string]*big.Rat{}
	for use, total := range current.Totals {
		loaded.Totals[use], _ = new(big.Rat).SetString(total)
	}
	return loaded
}

func (t *txn) count(p caller, e decide.Count) {
	t.changeState(p, func(s *conversationState) { s.Task.Totals = with(s.Task.Totals, e.Use, e.Total.RatString()) })
}

func (t *txn) permit(d *decision, ref decide.Ref) {
	v := d.Values[ref.Value]
	permits.Put(t.rows, kv.Key{d.For.Conversation, v.Use, d.text(ref).Content}, v.Grant)
	t.changeState(d.For, func(s *conversationState) { s.Task.Permits = true })
}

func (t *txn) permitted(p caller, use, content string) tiers.Block {
	id, ok := permits.Get(t.rows, kv.Key{p.Conversation, use, content})
	if !ok {
		return tiers.Block{}
	}
	b, _ := t.Block(id)
	return b
}

func (t *txn) waive(d *decision, doubts []decide.Reason) {
	t.changeState(d.For, func(s *conversationState) {
		s.Task.Waived = with(s.Task.Waived, d.Tool, slices.Concat(s.Task.Waived[d.Tool], doubts))
	})
}

// ruled holds what a conversation has written to on a rule alone, with nobody asked. A later call can run it, as a
// commit runs an edited script. It outlasts the task, since "now commit it" is often a request of its own.
const ruled kv.Table[string] = "ruled" // conversation, use, content → the value's block

// noteRuled returns the block of a value that passed on a rule. Each has one, or many edits of one file would hide the others.
func (t *txn) noteRuled(p caller, use string, value tiers.Block) tiers.Block {
	if t.Shadow || t.Repeats { // no pane will ask, and each call cites what it had read
		return t.quarantine(p, value)
	}
	key := kv.Key{p.Conversation, use, value.Content}
	if id, ok := ruled.Get(t.rows, key); ok {
		if b, _ := t.Block(id); b.Status == tiers.Quarantined && b.Text != "" {
			return b
		}
	}
	value = t.quarantine(p, value)
	ruled.Put(t.rows, key, value.ID)
	return value
}

// ruledBefore describes what a waiting call's conversation has written to unasked.
func (t *txn) ruledBefore(r *request) (lines []string) {
	var blocks []tiers.Block
	for _, id := range ruled.Under(t.rows, r.For.Conversation) {
		if b, ok := t.Block(id); ok && !b.Erased {
			blocks = append(blocks, b)
		}
	}
	slices.SortFunc(blocks, func(a, b tiers.Block) int { return cmp.Compare(a.Decision, b.Decision) })
	if earlier := len(blocks) - maxRuled; earlier > 0 {
		blocks, lines = blocks[earlier:], []string{fmt.Sprintf("(%d earlier ones are not shown; see: peer audit --event call)", earlier)}
	}
	for _, b := range blocks {
		lines = append(lines, b.Derivation.Where+": "+b.Text)
	}
	return lines
}

// notePrivate marks p's conversation for good if any of the sources that it has read is a private tool.
func (t *txn) notePrivate(p caller, sources ...string) {
	if slices.ContainsFunc(sources, t.isPrivate) {
		t.changeState(p, func(s *conversationState) { s.ReadPrivate = true })
	}
}

func (t *txn) isPrivate(source string) bool {
	name, isTool := strings.CutPrefix(source, toolSource(""))
	return isTool && t.Tools[name].Profile.Private
}

// with adds an entry to a map that may be nil.
func with[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}
