package keeper

import (
	"cmp"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

func (c *Conversation) compose(kind gate.Kind, text, use string) (gate.Reply, error) {
	return write(c.gate, func(t *txn) (gate.Reply, error) {
		return t.compose(c.caller, kind, c.block(tiers.Composed, tiers.ByWrite, string(kind), text, c.source()), use, true)
	})
}

// compose takes a note or lesson through the gate. With reuse, a text that is
// trusted already is not stored again: the reply names that block.
func (t *txn) compose(p caller, kind gate.Kind, note tiers.Block, use string, reuse bool) (gate.Reply, error) {
	if err := checkText(note.Text); err != nil {
		return gate.Reply{}, misuse{err}
	}
	t.dependOnReports(p)
	d := t.newDecision(t.newRequest(kind, p, use), []tiers.Block{note})
	if !reuse {
		d.values[0].Candidates[0].Trusted = nil
	}
	answer := t.ask(d)
	reply := gate.Reply{Reply: answer.Reply, ID: d.text(decide.Ref{}).ID}
	if len(answer.Passes) > 0 {
		reply.ID = answer.Passes[0].Basis.ID
	}
	return reply, asMisuse(answer.Err)
}

// flag reports something that the planner can read. On anything else it does nothing.
func (c *Conversation) flag(id, reason string) (gate.Reply, error) {
	return write(c.gate, func(t *txn) (_ gate.Reply, err error) {
		if target, ok := t.readable(c.caller, id); ok {
			err = t.askToRemove(c.caller, gate.KindFlag, target.ID, cmp.Or(reason, "No reason was given."))
		}
		return gate.Reply{Reply: gate.ReplyAck}, err
	})
}

// askToRemove takes a flag or a forget through the gate. A repeat adds nothing.
func (t *txn) askToRemove(p caller, kind gate.Kind, target, reason string) error {
	r := t.newRequest(kind, p, tiers.Read)
	r.Target, r.Key = target, removalKey(kind, p, target)
	said := p.block(tiers.Untrusted, tiers.ByArgument, string(kind), reason, p.source())
	return asMisuse(t.ask(t.newDecision(r, []tiers.Block{said})).Err)
}

func removalKey(kind gate.Kind, p caller, target string) string {
	return local.NewID('k', string(kind), p.Agent.Name, p.Namespace, p.Subject, target)
}

// forget drops one of the agent's own notes, if the gate lets it. On anything else it does nothing.
func (c *Conversation) forget(id string) (gate.Reply, error) {
	return write(c.gate, func(t *txn) (_ gate.Reply, err error) {
		note, ok := t.ownNote(c.caller, id)
		// A reviewer is shown the note, so one from a wider scope must be fit to read here.
		if _, readable := t.readable(c.caller, id); ok && (readable || note.Scope() == c.scope()) {
			err = t.askToRemove(c.caller, gate.KindForget, note.ID, "The agent that wrote it asks to forget it.")
		}
		return gate.Reply{Reply: gate.ReplyAck}, err
	})
}

// ownNote returns the note of p's agent that id names, or whose confirmed copy it names.
func (t *txn) ownNote(p caller, id string) (tiers.Block, bool) {
	note, ok := t.Block(id)
	if ok && note.Label == tiers.Confirmed && p.reach().Reaches(note) {
		note, ok = t.Block(note.Derivation.Parents[0])
	}
	return note, ok && note.IsNote() && note.Status != tiers.Invalid && note.Derivation.Agent == p.Agent.Name && p.reach().Reaches(note)
}

// forgetNote forgets a note, and the versions that it replaced, lest one of those come back.
func (t *txn) forgetNote(p caller, note tiers.Block, by decide.Principal) {
	t.forget(p, note.ID, by)
	if note.Status != tiers.Quarantined {
		for _, id := range t.earlierVersions(note) {
			t.forget(p, id, by)
		}
	}
}

// forget invalidates one of p's notes and its confirmed copy. It spares what
// depends on them, or one agent could send another's notes to quarantine.
func (t *txn) forget(p caller, id string, by decide.Principal) {
	note, ok := t.ownNote(p, id)
	if !ok {
		return
	}
	gone := slices.AppendSeq([]tiers.Block{note}, t.Children(note.ID))
	for _, b := range gone {
		t.SetStatus(b, tiers.Invalid)
		t.cancelRequestsOn(b.ID)
	}
	e := p.entry(local.EventRevoke, "forgotten", note.Sources...)
	e.Actor, e.Blocks = by.Name, idsOf(gone)
	t.log(e)
}
