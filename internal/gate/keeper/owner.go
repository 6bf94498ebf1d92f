package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// ownerIn checks a place that the owner named.
func ownerIn(namespace, subject string) (caller, error) {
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
		b.Conflicts = t.Conflicts(p.reach(), b.Text)
		return t.store(p, b), nil
	})
}
