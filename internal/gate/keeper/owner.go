package keeper

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/target"
	"github.com/witan/witan/tiers"
)

// An Owner is the gate as one person may change it. The ledger names that person.
type Owner struct {
	*Gate
	who decide.Principal
}

// As returns the gate's operations for a principal that the caller has authenticated.
func (g *Gate) As(who decide.Principal) Owner { return Owner{g, who} }

func (o Owner) check() error {
	if !o.who.IsPerson() {
		return fmt.Errorf("%w: only a person may do this", gate.ErrDenied)
	}
	return nil
}

// update is [Gate.update], for a person alone.
func (o Owner) update(fn func(*txn) error) error {
	if err := o.check(); err != nil {
		return err
	}
	return o.Gate.update(fn)
}

// change runs one of the owner's changes and returns its result.
func change[T any](o Owner, fn func(*txn) (T, error)) (T, error) { return result(o.update, fn) }

// ownerIn checks a place that the owner named.
func ownerIn(namespace, subject string) (caller, error) {
	p := ownerAt(tiers.Scope{Namespace: cmp.Or(namespace, DefaultNamespace), Subject: subject})
	return p, errors.Join(checkPlain("namespace", p.Namespace), checkName("subject", subject))
}

func checkUse(use string) error {
	check := endorse.CheckUse
	if target.IsList(use) { // which never leaves this peer
		check = target.Check
	}
	if err := check(use); err != nil {
		return fmt.Errorf("%w: %w", gate.ErrInvalid, err)
	}
	return nil
}

// Remember stores a typed block, and lifts any no but an erasure to the same
// text, for the same uses and scope. Repeating it returns the same block.
func (o Owner) Remember(m gate.Memory) (tiers.Block, error) {
	p, err := ownerIn(m.Namespace, m.Subject)
	uses := append([]string{tiers.Read}, m.Uses...)
	slices.Sort(uses)
	uses = slices.Compact(uses)
	for _, use := range uses {
		err = errors.Join(err, checkUse(use), checkEntry(use, m.Text))
	}
	if err = errors.Join(err, checkText(m.Text), checkExpiry(m.Expires)); err != nil {
		return tiers.Block{}, err
	}
	return change(o, func(t *txn) (tiers.Block, error) {
		if m.Replaces == "" {
			return t.remember(o.who, p, m.Text, uses, m.Expires, "")
		}
		named, err := t.Resolve(m.Replaces)
		if err != nil {
			return named, fmt.Errorf("%w; to replace a community's claim, use: peer share --replaces", err)
		}
		old, ok := t.current(ownerAt(named.Scope()), named.ID)
		if !ok || old.Type == tiers.Item {
			return old, fmt.Errorf("block %s is %w: it is not served, so there is nothing to replace", named.ID, gate.ErrUnavailable)
		}
		if !(tiers.Scope{Namespace: m.Namespace, Subject: m.Subject}).Covers(old.Scope()) {
			return old, invalid("block %s is in %s, where its replacement must be too", old.ID, old.Scope())
		}
		return t.remember(o.who, ownerAt(old.Scope()), m.Text, uses, m.Expires, old.ID)
	})
}

func (t *txn) remember(who decide.Principal, p caller, text string, uses []string, expires time.Time, replaces string) (tiers.Block, error) {
	b := p.block(tiers.Typed, tiers.ByRemember, "text", text, owner)
	if b.ExpiresAt = expires; !b.Sound(t.Now) {
		return b, invalid("the expiry is in the past")
	}
	for same := range t.TrustedAt(b.Content, b.Scope()) {
		if same.Label == tiers.Typed && same.ExpiresAt.Equal(b.ExpiresAt) && slices.Equal(same.Uses, uses) {
			b = same
		}
	}
	r := t.newRequest(gate.KindNote, p, uses...)
	r.Replaces = replaces
	d := t.newDecision(r, slices.Repeat([][]tiers.Block{{b}}, len(uses))...)
	err := t.step(who, decide.Action{Verb: decide.Type}, d).Err
	return d.text(decide.Ref{}), err
}
