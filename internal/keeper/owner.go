package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// ownerIn checks a place that the owner named.
func ownerIn(namespace, subject string) (party, error) {
	p := ownerAt(cmp.Or(namespace, DefaultNamespace), subject)
	return p, errors.Join(checkPlain("namespace", p.Namespace), checkName("subject", subject))
}

func checkUse(use string) error {
	if err := endorse.CheckUse(use); err != nil {
		return fmt.Errorf("%w: %w", gate.ErrInvalid, err)
	}
	return nil
}

// Remember stores a typed block, and lifts this peer's earlier rejects of the
// same text for the same uses. Repeating it returns the same block.
func (g *Gate) Remember(m gate.Memory) (tiers.Block, error) {
	p, err := ownerIn(m.Namespace, m.Subject)
	uses := append([]string{tiers.Read}, m.Uses...)
	slices.Sort(uses)
	uses = slices.Compact(uses)
	for _, use := range uses {
		err = errors.Join(err, checkUse(use))
	}
	if err = errors.Join(err, checkText(m.Text), checkExpiry(m.Expires)); err != nil {
		return tiers.Block{}, err
	}
	return write(g, func(t *txn) (tiers.Block, error) {
		b := p.block(tiers.Typed, tiers.ByRemember, "text", m.Text, owner)
		b.Status, b.Uses, b.ExpiresAt = tiers.Active, uses, m.Expires
		if !b.Sound(t.Now) {
			return b, invalid("the expiry is in the past")
		}
		for _, use := range uses {
			rejections.Delete(t.rows, kv.Key{b.Content, use})
		}
		for same := range t.WithContent(b.Content, tiers.Typed) {
			if same.Status == tiers.Active && same.Namespace == b.Namespace && same.Subject == b.Subject &&
				same.ExpiresAt.Equal(b.ExpiresAt) && slices.Equal(same.Uses, uses) {
				return same, nil
			}
		}
		b.ID = local.NewID('m', "typed", p.Namespace, kv.Seq(t.Next("typed/"+p.Namespace)))
		b.Conflicts = t.Conflicts(p.scope(), b.Text)
		return t.store(p, b), nil
	})
}

// CheckPiece says why [Gate.Import] would refuse the piece, and with it the batch.
func CheckPiece(p gate.Piece) error {
	return errors.Join(checkText(p.Text), checkName("subject", p.Subject), checkName("type", p.Type), checkExpiry(p.Expires))
}

// Import puts pieces in quarantine, all or none. A piece that the source already has is not added again.
func (g *Gate) Import(source, namespace string, pieces []gate.Piece) (gate.Imported, error) {
	p, err := ownerIn(namespace, "")
	if err = errors.Join(err, checkSource(source)); err != nil {
		return gate.Imported{}, err
	}
	for i, piece := range pieces {
		if err := CheckPiece(piece); err != nil {
			return gate.Imported{}, fmt.Errorf("piece %d: %w", i+1, err)
		}
	}
	return write(g, func(t *txn) (gate.Imported, error) {
		report, e := gate.Imported{Blocks: []string{}}, p.entry(local.EventWrite, string(tiers.Quarantined), source)
		var fresh []tiers.Block
		seen := map[string]bool{}
		for _, piece := range pieces {
			b := p.block(tiers.Untrusted, tiers.ByImport, cmp.Or(piece.Type, "text"), piece.Text, source)
			b.ID = local.NewID('m', "imported", p.Namespace, piece.Subject, source, b.Content)
			b.Subject, b.ExpiresAt, b.Derivation.Where = piece.Subject, piece.Expires, piece.Where[:min(len(piece.Where), maxName)]
			report.Blocks = append(report.Blocks, b.ID)
			if stored, ok := t.Block(b.ID); stored.Status == tiers.Invalid {
				report.Revoked++
			} else if !ok && !seen[b.ID] {
				seen[b.ID], fresh = true, append(fresh, b)
			}
		}
		if report.Added = len(fresh); report.Added > 0 {
			e.Reason, e.Blocks = string(tiers.ByImport), idsOf(fresh)
			logged := t.log(e)
			for _, b := range fresh {
				b.Policy, b.Decision = t.policy.Version(), logged
				t.Add(b)
			}
		}
		return report, nil
	})
}

// checkSource keeps an import from posing as one of the sources that the peer attests.
func checkSource(source string) error {
	kind, _, prefixed := strings.Cut(source, ":")
	if source == "" || source == owner || source == fromCommunity || prefixed && slices.Contains([]string{"agent", "tool", "host"}, kind) {
		return invalid("a source cannot be named %.80q; choose another name", source)
	}
	return checkName("source", source)
}

// Confirm is the owner's accept of blocks for one use ("read" if empty), all or
// none. Each is named by any unique prefix of its id. It also restores a held
// note and overturns a reject. Confirming again returns the same block.
func (g *Gate) Confirm(use string, ids ...string) ([]gate.Outcome, error) {
	return write(g, func(t *txn) ([]gate.Outcome, error) {
		outcomes := make([]gate.Outcome, len(ids))
		for i, id := range ids {
			var err error
			if outcomes[i], err = t.confirmAsOwner(id, use); err != nil {
				return nil, err
			}
		}
		return outcomes, nil
	})
}

// Unconfirmed returns the ids of the blocks that confirming a whole source covers:
// what was imported from it or returned by it, and is still sound.
func (g *Gate) Unconfirmed(source string) ([]string, error) {
	if err := checkName("source", source); err != nil {
		return nil, err
	}
	return read(g, func(t *txn) (ids []string, _ error) {
		known := false
		for b := range t.List(local.Filter{Source: source}) {
			known = true
			if t.confirmable(b) {
				ids = append(ids, b.ID)
			}
		}
		if !known || source == "" {
			return nil, fmt.Errorf("%w: no source is named %q", gate.ErrNotFound, source)
		}
		return ids, nil
	})
}

// NextUnconfirmed returns the id of a source's first block after the given Seq
// that could be confirmed and has not been. It returns "" if there is none.
func (g *Gate) NextUnconfirmed(source string, after uint64) (string, error) {
	return read(g, func(t *txn) (string, error) {
		for b := range t.List(local.Filter{Source: source, After: after}) {
			confirmed := slices.ContainsFunc(slices.Collect(t.Children(b.ID)), func(child tiers.Block) bool { return child.Allows(tiers.Read, t.Now) })
			if t.confirmable(b) && !confirmed {
				return b.ID, nil
			}
		}
		return "", nil
	})
}

func (t *txn) confirmable(b tiers.Block) bool {
	op := b.Derivation.Op
	return (op == tiers.ByImport || op == tiers.ByCall) && b.Sound(t.Now) && len(b.Text) <= maxText
}

func (t *txn) ownersRequest(id, use string) (*request, tiers.Block, error) {
	use = cmp.Or(use, tiers.Read)
	b, err := t.Resolve(id)
	if err = errors.Join(err, checkUse(use)); err != nil {
		return nil, b, err
	}
	r := t.newRequest(gate.KindConfirm, ownerAt(b.Namespace, b.Subject))
	r.Values = []value{{Use: use, Candidates: []string{b.ID}}}
	t.aim(r, use)
	switch {
	case len(t.candidates(r.Values[0])) == 0:
		return nil, b, fmt.Errorf("block %s is %w: it was revoked or erased, or has expired", b.ID, gate.ErrUnavailable)
	case len(b.Text) > maxText:
		return nil, b, invalid("block %s is over the %d bytes that one decision can cover", b.ID, maxText)
	}
	return r, b, nil
}

// Confirmed reports whether a [Gate.Confirm] of the block for this use would change nothing.
func (g *Gate) Confirmed(id, use string) (bool, error) {
	return read(g, func(t *txn) (bool, error) {
		r, b, err := t.ownersRequest(id, use)
		return err == nil && t.confirmation(r, b) != "", err
	})
}

// confirmation returns the block that already grants what the owner's request asks, if any.
func (t *txn) confirmation(r *request, b tiers.Block) string {
	for _, done := range slices.AppendSeq([]tiers.Block{b}, t.Children(b.ID)) {
		here := done.Namespace == b.Namespace && done.Subject == b.Subject
		if here && done.Label != tiers.Composed && done.Allows(r.Values[0].Use, t.Now) && !t.rejectedFor(r, r.Values[0], b) {
			return done.ID
		}
	}
	return ""
}

func (t *txn) confirmAsOwner(id, use string) (gate.Outcome, error) {
	r, b, err := t.ownersRequest(id, use)
	if err != nil {
		return gate.Outcome{}, err
	}
	if done := t.confirmation(r, b); done != "" {
		return gate.Outcome{State: gate.Accepted, Blocks: []string{done}}, nil
	}
	if b.IsNote() {
		t.cancelRequestsOn(b.ID)
	}
	if err := t.acceptAsOwner(r, nil); err != nil {
		return gate.Outcome{}, fmt.Errorf("block %s: %w", b.ID, err)
	}
	return r.outcome(), nil
}
