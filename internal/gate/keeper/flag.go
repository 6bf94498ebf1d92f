package keeper

import (
	"cmp"
	"errors"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/tiers"
)

// A flag that says what is right is first asked as a correction. If that takes the text's place,
// the text was only out of date: nothing is signed against it, and what was written after reading
// it stays. If not, for whatever reason, the flag is asked by itself, so a correction never weakens one.

// flag reports something that the planner can read. On anything else it does nothing.
func (c *Conversation) flag(op gate.Op) (gate.Reply, error) {
	if err := checkText(op.Text); err != nil && op.Text != "" {
		return gate.Reply{}, misuse{err}
	}
	return write(c.gate, func(t *txn) (_ gate.Reply, err error) {
		target, ok := t.readable(c.caller, op.ID)
		reason := cmp.Or(op.Reason, "No reason was given.")
		if ok && op.Text != "" {
			ok, reason = !t.correct(c.caller, target, reason, op), reason+"\nIt should say: "+clip(op.Text, maxQuery)
		}
		if ok {
			err = t.askToRemove(c.caller, gate.KindFlag, target.ID, reason, false)
		}
		return gate.Reply{Reply: gate.ReplyAck}, err
	})
}

// correct reports whether a correction of target has taken effect, or is on its way.
func (t *txn) correct(p caller, target tiers.Block, reason string, op gate.Op) bool {
	kind := gate.KindNote
	if isLesson(target) {
		kind = gate.KindLesson
	}
	r := t.newRequest(kind, p, tiers.Read)
	r.Flags = target.ID
	_, err := t.compose(r, p.block(tiers.Composed, tiers.ByWrite, string(kind), op.Text, p.source()), target.ID)
	if _, mistake := errors.AsType[misuse](err); !mistake {
		t.Fail(err)
	}
	t.keepCites(r, append([]string{reason}, op.Cites...))
	return r.ID != "" || !t.stillNeedsFlag(r)
}

// stillNeedsFlag reports whether what a correction is about is still served, with nothing on its way to replace it.
func (t *txn) stillNeedsFlag(r *request) bool {
	target, ok := t.readable(r.For, r.Flags)
	if claim, isClaim := t.standingOf(target.ID); ok && isClaim {
		correction, err := t.Claims.Correction(claim.ID)
		t.Fail(err)
		return correction.IsZero()
	}
	return ok
}

// flagAlone asks the flag behind a correction that has failed, or that is left to a person. A repeat adds nothing.
func (t *txn) flagAlone(r *request) {
	if r.Flags == "" || !t.stillNeedsFlag(r) {
		return
	}
	// With the queue full, the correction's own entry in the ledger is what is left.
	_ = t.askToRemove(r.For, gate.KindFlag, r.Flags, cmp.Or(t.textOf(r.Cites), "No reason was given."), false)
}
