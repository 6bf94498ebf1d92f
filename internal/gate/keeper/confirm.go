package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// Confirm is a person's accept of one block for a use ("read" if empty), named by
// any unique prefix of its id. It also restores a held or superseded text, and
// lifts any no but an erasure. Confirming again returns the same block.
func (o Owner) Confirm(id, use string) (gate.Outcome, error) {
	return o.undoably(id, Answer{}, func(t *txn) (gate.Outcome, error) { return t.confirm(o.who, id, use, false) })
}

// ConfirmBatch is [Owner.Confirm] for blocks that the person may not have read,
// in one write. It skips each text against which a no stands: its outcome is Rejected.
func (o Owner) ConfirmBatch(use string, ids ...string) ([]gate.Outcome, error) {
	return change(o, func(t *txn) ([]gate.Outcome, error) {
		outcomes := make([]gate.Outcome, len(ids))
		for i, id := range ids {
			var err error
			if outcomes[i], err = t.confirm(o.who, id, use, true); err != nil {
				return nil, err
			}
		}
		return outcomes, nil
	})
}

func (t *txn) confirm(who decide.Principal, id, use string, batch bool) (gate.Outcome, error) {
	d, err := t.ownersDecision(id, use)
	if batch && errors.Is(err, gate.ErrUnavailable) || err == nil && batch && !d.text(decide.Ref{}).Sound(t.Now) {
		return gate.Outcome{State: gate.Rejected, Blocks: []string{}, Skipped: true, Reason: "it was taken back or rejected, or has expired"}, nil
	}
	if err != nil {
		return gate.Outcome{}, err
	}
	b := d.text(decide.Ref{})
	if done := t.confirmation(d); done != "" {
		return gate.Outcome{State: gate.Accepted, Blocks: []string{done}}, nil
	}
	outcome, err := t.accept(who, d, Answer{Batch: batch})
	if err != nil {
		return outcome, fmt.Errorf("block %s: %w", b.ID, err)
	}
	if b.IsNote() && outcome.State != gate.Rejected {
		t.cancelRequestsOn(b.ID, d.ID)
	}
	return outcome, nil
}

// ownersDecision loads the owner's own request to confirm a block, which need not be sound.
func (t *txn) ownersDecision(id, use string) (*decision, error) {
	use = cmp.Or(use, tiers.Read)
	b, err := t.Resolve(id)
	if err = errors.Join(err, checkUse(use)); err != nil {
		return nil, err
	}
	if b.Label == tiers.Confirmed && !b.Sound(t.Now) { // it is restored from its original
		if original, _ := t.Block(b.Derivation.Parents[0]); original.Scope() == b.Scope() {
			b = original
		}
	}
	switch {
	case b.Erased || expired(b, t.Now):
		return nil, fmt.Errorf("block %s is %w: it was erased, or has expired", b.ID, gate.ErrUnavailable)
	case b.Dropped:
		return nil, fmt.Errorf("block %s is %w: of a host's report only the hash is kept, so import the text itself", b.ID, gate.ErrUnavailable)
	case len(b.Text) > maxText:
		return nil, invalid("block %s is over the %d bytes that one decision can cover", b.ID, maxText)
	}
	if err := checkEntry(use, b.Text); err != nil {
		return nil, fmt.Errorf("block %s: %w", b.ID, err)
	}
	r := t.newRequest(gate.KindConfirm, ownerAt(b.Scope()), use)
	r.Values[0].Candidates, r.Held = []string{b.ID}, b.Held
	return t.newDecision(r, []tiers.Block{b}), nil
}

// Confirmed reports whether an [Owner.Confirm] of the block for this use would change nothing.
func (g *Gate) Confirmed(id, use string) (bool, error) {
	return read(g, func(t *txn) (bool, error) {
		d, err := t.ownersDecision(id, use)
		return err == nil && t.confirmation(d) != "", err
	})
}

// confirmation returns the block that already grants what the owner's request asks, if no no stands in its way.
func (t *txn) confirmation(d *decision) string {
	v := d.values[0]
	c := v.Candidates[0]
	if _, refused := decide.Standing(c.Refusals, c.Scope(), v.Use); refused || c.Objection != "" {
		return ""
	}
	for _, done := range slices.AppendSeq([]tiers.Block{c.Block}, t.Children(c.ID)) {
		if done.Scope() == c.Scope() && done.Label != tiers.Composed && done.Allows(v.Use, t.Now) && !decide.NeedsList(done, v.Use) {
			return done.ID
		}
	}
	return ""
}

// OfSource returns the ids of the blocks in a scope that confirming a whole source
// covers: what was imported from it or returned by it, but for the documents in [Gate.WaitingIn]. It also counts those that it
// leaves out because their text was rejected, revoked or erased.
func (g *Gate) OfSource(source string, scope tiers.Scope) (ids []string, refused int, err error) {
	if err := checkName("source", source); err != nil {
		return nil, 0, err
	}
	err = g.view(func(t *txn) error {
		known, waiting := false, map[string]map[string]bool{}
		var loose map[string]*document
		if !t.sourceState(source).Tidy {
			loose = t.looseRows(source)
		}
		for b := range t.List(local.Filter{Source: source, Namespace: scope.Namespace}) {
			if known = true; !isEvidence(b) || !scope.Covers(b.Scope()) || t.awaitsItsDocument(b, waiting) {
				continue
			}
			if d := loose[b.ID]; d != nil && d.waits() { // the answer on its deletion settles it
				continue
			}
			if _, no := t.standing(b); no || b.Status == tiers.Invalid {
				refused++
			} else if t.confirmable(b) {
				ids = append(ids, b.ID)
			}
		}
		if !known || source == "" {
			return fmt.Errorf("%w: no source is named %q", gate.ErrNotFound, source)
		}
		return nil
	})
	return ids, refused, err
}

func isEvidence(b tiers.Block) bool {
	return b.Derivation.Op == tiers.ByImport || b.Derivation.Op == tiers.ByCall
}

func (t *txn) confirmable(b tiers.Block) bool {
	return isEvidence(b) && b.Sound(t.Now) && len(b.Text) <= maxText
}

// Held is what restoring one revocation's notes covers.
type Held struct {
	// Revocation is its number, or 0 if no note is held.
	Revocation uint64 `json:"revocation"`
	// Notes are those that it alone holds.
	Notes []string `json:"notes"`
	// AlsoHeld counts its notes that another revocation holds too. Each is restored by its id.
	AlsoHeld int `json:"also_held"`
	// Others numbers the other revocations that hold notes.
	Others []uint64 `json:"others"`
}

// Held returns the notes that one revocation holds: the latest that holds any, if the number is 0.
func (g *Gate) Held(revocation uint64) (Held, error) {
	return read(g, func(t *txn) (Held, error) {
		all := t.Holding()
		if revocation == 0 && len(all) > 0 {
			revocation = all[len(all)-1]
		}
		held := Held{Revocation: revocation, Notes: []string{}}
		held.Others = slices.DeleteFunc(append([]uint64{}, all...), func(n uint64) bool { return n == revocation })
		for note := range t.List(local.Filter{Held: true, HeldBy: revocation}) {
			if len(note.HeldBy) > 1 {
				held.AlsoHeld++
			} else {
				held.Notes = append(held.Notes, note.ID)
			}
		}
		return held, nil
	})
}
