package people

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/lazy"
	"github.com/witan/witan/internal/peer/registry"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/kv"
)

// A Book holds the people whom an owner has invited, and everyone's sign-ins. It is safe for concurrent use.
type Book struct {
	space *kv.Space
	now   func() time.Time
	// epoch is a hash of the owner's token. A restore makes a new token, and so ends every sign-in in the backup.
	epoch string
}

// Open returns the book that a store holds.
func Open(store *kv.DB, ownerToken string, now func() time.Time) *Book {
	return &Book{store.Space(kv.Node), now, hash("people " + ownerToken)}
}

const persons kv.Table[Person] = "people" // by keyOf

// keyOf makes names that differ only in case the same.
func keyOf(name string) kv.Key { return kv.Key{strconv.Quote(strings.ToLower(name))} }

var plainName = lazy.Regexp(`^[\pL\pN][\pL\pM\pN_.@'’-]*( [\pL\pN][\pL\pM\pN_.@'’-]*)*$`)

// checked returns p as it is stored.
func (p Person) checked() (Person, error) {
	var problem string
	switch {
	case len(p.Name) > maxName || !plainName.MatchString(p.Name):
		problem = fmt.Sprintf("a name is up to %d bytes of letters, digits, single spaces and _ . @ ' -", maxName)
	case visible.Line(p.Name, 0) != p.Name:
		problem = "that name has a hidden character, or mixes alphabets so that it could pass for another"
	case !p.Is(Reader):
		problem = "a role is reader, reviewer or owner"
	case p.Role == Owner && len(p.Namespaces) > 0:
		problem = "an owner has every namespace, so name none"
	case p.Role != Owner && len(p.Namespaces) == 0:
		problem = fmt.Sprintf("a %s needs at least one namespace", p.Role)
	}
	if problem != "" {
		return p, fmt.Errorf("%w: %s", gate.ErrInvalid, problem)
	}
	for _, namespace := range p.Namespaces {
		if err := registry.CheckNamespace(namespace); err != nil {
			return p, err
		}
	}
	p.Namespaces = slices.Compact(slices.Sorted(slices.Values(p.Namespaces)))
	return p, nil
}

func find(tx *kv.Tx, name string) (Person, error) {
	if name == Holder.Name {
		return Holder, nil
	}
	if p, ok := persons.Get(tx, keyOf(name)); ok {
		return p, nil
	}
	return Person{}, hint.With(fmt.Errorf("person %.80q is %w", name, registry.ErrUnregistered), "see who is with: peer people list")
}

// findInvited refuses the holder, whom nobody can change.
func findInvited(tx *kv.Tx, name string) (Person, error) {
	if name == Holder.Name {
		return Person{}, fmt.Errorf("%w: %q is whoever holds the peer's home, and cannot be changed, removed or invited", gate.ErrInvalid, name)
	}
	return find(tx, name)
}

// Has reports whether an invited person has a name, in any case.
func (b *Book) Has(name string) (has bool, err error) {
	err = b.space.View(func(tx *kv.Tx) error {
		has = persons.Has(tx, keyOf(name))
		return nil
	})
	return has, err
}

// Add enters a new person, and returns the link that signs them in. By is who invites them.
func (b *Book) Add(p Person, by string) (link Link, err error) {
	if p, err = p.checked(); err != nil {
		return link, err
	}
	err = b.space.Update(func(tx *kv.Tx) error {
		if old, err := find(tx, strings.ToLower(p.Name)); !errors.Is(err, registry.ErrUnregistered) {
			return hint.With(fmt.Errorf("%s is %w", old.Name, registry.ErrRegistered), "change their role, or make them a new link")
		}
		persons.Put(tx, keyOf(p.Name), p)
		link = b.issue(tx, p, by, InvitationLife)
		return nil
	})
	return link, err
}

// Change gives a person another role or other namespaces, from their next request on.
func (b *Book) Change(p Person) (_ Person, err error) {
	err = b.space.Update(func(tx *kv.Tx) error {
		old, err := findInvited(tx, p.Name)
		if err != nil {
			return err
		}
		p.Name = old.Name
		if p, err = p.checked(); err != nil {
			return err
		}
		if persons.Put(tx, keyOf(p.Name), p); p.Role != Owner {
			// Or a former owner could come back by a link that they had made for another.
			end(tx, func(s pass) bool { return s.IsLink && s.By == p.Name && s.Name != p.Name })
		}
		return nil
	})
	return p, err
}

// Remove ends a person's access, and every unused link that they made.
func (b *Book) Remove(name string) (p Person, err error) {
	err = b.space.Update(func(tx *kv.Tx) error {
		if p, err = findInvited(tx, name); err == nil {
			persons.Delete(tx, keyOf(name))
			end(tx, func(s pass) bool { return s.Name == p.Name || s.IsLink && s.By == p.Name })
		}
		return err
	})
	return p, err
}

// Listed is a person with their ways in.
type Listed struct {
	Person
	SignIns []SignIn  `json:"sign_ins"`
	Invited time.Time `json:"link_expires,omitzero" doc:"When their unused link expires, if they have one"`
}

// List returns the holder, and then everyone else by name.
func (b *Book) List() (list []Listed, err error) {
	err = b.space.View(func(tx *kv.Tx) error {
		list = []Listed{{Person: Holder}}
		for _, p := range persons.Under(tx) {
			list = append(list, Listed{Person: p})
		}
		for key, s := range passes.Under(tx) {
			i := slices.IndexFunc(list, func(l Listed) bool { return l.Name == s.Name })
			switch {
			case i < 0 || !b.valid(s):
			case !s.IsLink:
				list[i].SignIns = append(list[i].SignIns, s.signIn(key))
			case s.Expires.After(list[i].Invited):
				list[i].Invited = s.Expires
			}
		}
		return nil
	})
	for _, l := range list {
		slices.SortFunc(l.SignIns, func(a, b SignIn) int { return b.Seen.Compare(a.Seen) })
	}
	return list, err
}
