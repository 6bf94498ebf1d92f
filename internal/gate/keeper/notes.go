package keeper

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

func (c *Conversation) compose(kind gate.Kind, op gate.Op) (gate.Reply, error) {
	return write(c.gate, func(t *txn) (_ gate.Reply, err error) {
		note := c.block(tiers.Composed, tiers.ByWrite, string(kind), op.Text, c.source())
		if note.ExpiresAt, err = parseExpiry(op.Expires, t.Now); err != nil {
			return gate.Reply{}, misuse{err}
		}
		r := t.newRequest(kind, c.caller, op.Use)
		reply, err := t.compose(r, note, op.Replaces)
		t.keepCites(r, op.Cites)
		return reply, err
	})
}

func parseExpiry(text string, now time.Time) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly} {
		if at, err := time.Parse(layout, text); err == nil && !at.IsZero() { // which would mean never
			return at.UTC(), checkExpiry(at)
		}
	}
	unit := map[byte]time.Duration{'h': time.Hour, 'd': 24 * time.Hour}[text[len(text)-1]]
	if n, err := strconv.ParseUint(text[:len(text)-1], 10, 16); err == nil && unit != 0 {
		return now.Add(time.Duration(n) * unit).Truncate(time.Second), nil
	}
	return time.Time{}, errors.New("expires is a date such as 2030-01-31, a time as in RFC 3339, or a number of hours or days such as 12h or 30d")
}

// compose takes a note or lesson through the gate, as the correction of another if one is named.
// A text that is known already is not stored again: the reply names that block.
func (t *txn) compose(r *request, note tiers.Block, replaces string) (gate.Reply, error) {
	p, use := r.For, r.Values[0].Use
	if err := checkText(note.Text); err != nil {
		return gate.Reply{}, misuse{err}
	}
	if expired(note, t.Now) {
		return gate.Reply{}, misuse{errors.New("the expiry is in the past")}
	}
	var old, known tiers.Block
	if replaces != "" {
		var err error
		if old, err = t.replaceable(p, replaces); err != nil {
			return gate.Reply{}, err
		}
	}
	if !t.Repeats {
		known = t.known(p, note, use)
	}
	if newExpiry := (!note.ExpiresAt.IsZero() || old.ID != "") && !note.ExpiresAt.Equal(known.ExpiresAt); newExpiry && old.ID == "" && decide.MayReplace(known, p.scope()) {
		old, known = known, tiers.Block{}
	} else if old.ID != "" && (newExpiry || old.ID != known.ID) {
		known = tiers.Block{}
	}
	r.Replaces = old.ID
	// A note that still waits is simply withdrawn, and the new one corrects whatever that did.
	withdrawn := t.waitingOn(old.ID)
	if withdrawn != nil && old.Status == tiers.Quarantined && known.ID == "" {
		r.Replaces = withdrawn.Replaces
	} else {
		withdrawn = nil
	}
	reply, err := t.askToKeep(r, note, func(c *decide.Candidate) { c.Known = known })
	if withdrawn != nil && reply.Reply == gate.ReplyAck {
		t.forget(p, old.ID, p.principal())
	}
	return reply, err
}

// askToKeep puts a note to the gate, once prepare has said what else is known of it.
func (t *txn) askToKeep(r *request, note tiers.Block, prepare func(*decide.Candidate)) (gate.Reply, error) {
	t.dependOnReports(r.For)
	d := t.newDecision(r, []tiers.Block{note})
	prepare(&d.values[0].Candidates[0])
	answer := t.ask(d)
	reply := gate.Reply{Reply: answer.Reply, ID: d.text(decide.Ref{}).ID}
	if len(answer.Passes) > 0 {
		reply.ID = answer.Passes[0].Basis.ID
	}
	return reply, asMisuse(answer.Err)
}

// askToRemove takes a flag or a forget through the gate. A repeat adds nothing. With keep, what is forgotten stays in the history.
func (t *txn) askToRemove(p caller, kind gate.Kind, target, reason string, keep bool) error {
	r := t.newRequest(kind, p, tiers.Read)
	r.Target, r.Key, r.Keep = target, removalKey(kind, p, target), keep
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
			err = t.askToRemove(c.caller, gate.KindForget, note.ID, "The agent that wrote it asks to forget it.", false)
		}
		return gate.Reply{Reply: gate.ReplyAck}, err
	})
}

// ownNote returns the note of p's agent that id names, or whose confirmed copy it names. An item
// belongs to every agent that writes in its scope, since those are often replicas of one program.
func (t *txn) ownNote(p caller, id string) (tiers.Block, bool) {
	note, ok := t.Block(id)
	if ok && note.Label == tiers.Confirmed && p.reach().Reaches(note) {
		note, ok = t.Block(note.Derivation.Parents[0])
	}
	own := note.Derivation.Agent == p.Agent.Name || note.Type == tiers.Item && note.Scope() == p.scope()
	return note, ok && note.IsNote() && note.Status != tiers.Invalid && own && p.reach().Reaches(note)
}

// forgetNote forgets a note, and the versions that it replaced, lest one of those come back.
func (t *txn) forgetNote(p caller, note tiers.Block, by decide.Principal) {
	gone := []string{note.ID}
	if note.Status != tiers.Quarantined {
		gone = append(gone, t.earlierVersions(note)...)
	}
	for _, id := range gone {
		t.forget(p, id, by)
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
		t.age(keptStub, b.Scope(), b.ID)
	}
	t.unfile(note)
	e := p.entry(local.EventRevoke, "forgotten", note.Sources...)
	e.Actor, e.Blocks = by.Name, idsOf(gone)
	t.log(e)
}
