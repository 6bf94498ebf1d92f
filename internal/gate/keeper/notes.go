package keeper

import (
	"cmp"
	"errors"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

var errQueueFull = misuse{errors.New("too much from this agent already waits for review")}

func (c *Conversation) compose(kind gate.Kind, text, use string) (gate.Reply, error) {
	return write(c.gate, func(t *txn) (gate.Reply, error) { return t.compose(c.caller, kind, text, use, true) })
}

// compose stores a note or lesson. Only a mediated agent's plain note, in
// conflict with nothing, takes effect without a decision. With reuse, a text
// that is trusted already is not stored again: the reply names that block.
func (t *txn) compose(p caller, kind gate.Kind, text, use string, reuse bool) (gate.Reply, error) {
	if err := checkText(text); err != nil {
		return gate.Reply{}, misuse{err}
	}
	note := p.block(tiers.Composed, tiers.ByWrite, string(kind), text, p.source())
	note.Conflicts = t.Conflicts(p.reach(), text)
	r := t.newRequest(kind, p)
	r.Values = []value{{Use: use}}
	t.aim(r, use)
	reviewed := kind == gate.KindLesson || !t.unexposed(p) || len(note.Conflicts) > 0

	verdict := t.screenNote(r, note, reviewed)
	switch {
	case verdict.outcome == passes && reuse:
		return gate.Reply{Reply: gate.ReplyAck, ID: verdict.basis.ID}, nil
	case verdict.outcome == stopped:
		t.logRuling(r, r.Values[0], note, verdict)
		if !t.Shadow {
			return gate.Reply{Reply: gate.ReplyReject}, nil
		}
	case reviewed && t.queueIsFull(r):
		return gate.Reply{}, errQueueFull
	}
	if !reviewed && verdict.outcome != stopped {
		note.Status, note.Uses = tiers.Active, []string{tiers.Read}
	}
	note = t.addNote(p, note, verdict.checks)
	if reviewed && verdict.outcome != stopped && !note.Held {
		r.Values[0].Candidates = []string{note.ID}
		t.enqueue(r)
	}
	return gate.Reply{Reply: gate.ReplyAck, ID: note.ID}, nil
}

func (t *txn) screenNote(r *request, note tiers.Block, reviewed bool) ruling {
	var asked checks
	if !t.allows(&asked, policy.Write, t.facts(r, tiers.Read, note), note) {
		return ruling{outcome: stopped, reason: asked.reason(), checks: asked}
	}
	if !reviewed {
		return ruling{outcome: undecided, checks: asked}
	}
	verdict := t.screen(r, r.Values[0], note)
	verdict.checks = append(asked, verdict.checks...)
	return verdict
}

// addNote numbers notes by agent, since a planner sees their ids.
func (t *txn) addNote(p caller, note tiers.Block, asked checks) tiers.Block {
	t.dependOnReports(p)
	if t.Tainted(p.Conversation) {
		note.Status = tiers.Quarantined
	}
	note.ID = local.NewID('m', "note", p.Agent.Name, kv.Seq(t.Next("notes/"+p.Agent.Name)))
	e := p.entry(local.EventWrite, string(note.Status), note.Sources...)
	e.Reason, e.Blocks, e.Content, e.Checks = asked.reason(), []string{note.ID}, note.Content, asked
	note.Policy, note.Decision = t.policy.Version(), t.log(e)
	return t.Add(note)
}

// flag queues a report on something that the planner can read. On anything else it does nothing.
func (c *Conversation) flag(id, reason string) (gate.Reply, error) {
	return write(c.gate, func(t *txn) (gate.Reply, error) {
		target, ok := t.readable(c.caller, id)
		r := t.newRequest(gate.KindFlag, c.caller)
		r.Target, r.Key = target.ID, local.NewID('k', "flag", c.Agent.Name, target.ID)
		if _, asked := t.requestFor(r.Key); !ok || asked || t.queueIsFull(r) {
			return gate.Reply{Reply: gate.ReplyAck}, nil
		}
		report := c.block(tiers.Untrusted, tiers.ByArgument, string(gate.KindFlag), cmp.Or(reason, "No reason was given."), c.source())
		r.Values = []value{{Use: tiers.Read}}
		if verdict := t.screen(r, r.Values[0], report); verdict.outcome == stopped {
			t.logRuling(r, r.Values[0], report, verdict)
		} else {
			r.Values[0].Candidates = []string{t.quarantine(c.caller, report).ID}
			t.enqueue(r)
		}
		return gate.Reply{Reply: gate.ReplyAck}, nil
	})
}

func (c *Conversation) forget(id string) (gate.Reply, error) {
	return write(c.gate, func(t *txn) (gate.Reply, error) {
		if note, ok := t.forget(c.caller, id); ok && note.Status != tiers.Quarantined {
			t.forgetEarlierVersions(c.caller, note)
		}
		return gate.Reply{Reply: gate.ReplyAck}, nil
	})
}

// forget invalidates one of p's notes and its confirmed copy, and returns the note as it was.
// It spares what depends on them, or one agent could send another's notes to quarantine.
func (t *txn) forget(p caller, id string) (tiers.Block, bool) {
	note, ok := t.Block(id)
	if ok && note.Label == tiers.Confirmed {
		note, ok = t.Block(note.Derivation.Parents[0])
	}
	if !ok || !note.IsNote() || note.Status == tiers.Invalid || note.Derivation.Agent != p.Agent.Name || !p.reach().Reaches(note) {
		return tiers.Block{}, false
	}
	gone := slices.AppendSeq([]tiers.Block{note}, t.Children(note.ID))
	for _, b := range gone {
		t.SetStatus(b, tiers.Invalid)
		t.cancelRequestsOn(b.ID)
	}
	e := p.entry(local.EventRevoke, "forgotten", note.Sources...)
	e.Blocks = idsOf(gone)
	t.log(e)
	return note, true
}
