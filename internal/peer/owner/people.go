package owner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/peer/registry"
)

// People lists everyone who may use the console.
func (o *Owner) People() ([]people.Listed, error) { return o.node.People.List() }

// InvitePerson lets a colleague use the console, and returns the link to send them.
func (o *Owner) InvitePerson(p people.Person) (people.Link, error) {
	if err := o.checkNotAProgram(p.Name); err != nil {
		return people.Link{}, err
	}
	link, err := o.node.People.Add(p, o.who.Name)
	return link, o.noteAccess(err, "invited", link.Person)
}

// ReinvitePerson returns a new link to send to a colleague. Their unused ones stop working.
func (o *Owner) ReinvitePerson(name string) (people.Link, error) {
	link, err := o.node.People.Reinvite(name, o.who.Name)
	return link, o.noteAccess(err, "invited", link.Person)
}

// ChangePerson sets a colleague's role and namespaces.
func (o *Owner) ChangePerson(p people.Person) (people.Person, error) {
	p, err := o.node.People.Change(p)
	return p, o.noteAccess(err, "changed", p)
}

// RemovePerson ends a colleague's access. What they decided stands.
func (o *Owner) RemovePerson(name string) (people.Person, error) {
	p, err := o.node.People.Remove(name)
	return p, o.noteAccess(err, "removed", p)
}

// SignOutPerson ends one of a person's sign-ins or, with no id, all of them and their unused links.
func (o *Owner) SignOutPerson(name, id string) (people.Person, error) {
	p, err := o.node.People.SignOut(name, id)
	return p, o.noteAccess(err, "signed-out", p)
}

// OwnLink returns a link that signs in another browser as the same person.
func (o *Owner) OwnLink() (people.Link, error) { return o.node.People.OwnLink(o.who.Name) }

func (o *Owner) noteAccess(err error, result string, p people.Person) error {
	if o.logged(err, "person "+result, "person", p.Name, "role", p.Role) != nil {
		return err
	}
	return o.gate().NoteAccess(result, p.String())
}

// The ledger and policy tell people from programs only by name, so no name may be both's.

func (o *Owner) checkNotAProgram(name string) error {
	taken := append([]string{registry.LocalAgent}, keeper.ReservedNames...)
	for _, reviewer := range o.gate().Setup().Reviewers {
		taken = append(taken, reviewer.Name)
	}
	for _, list := range []func() ([]registry.Agent, error){o.Agents, o.FrontEnds} {
		agents, err := list()
		if err != nil {
			return err
		}
		for _, a := range agents {
			taken = append(taken, a.Name)
		}
	}
	if slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, name) }) {
		return fmt.Errorf("%q %w: an agent, a reviewer or the peer itself has that name", name, registry.ErrRegistration)
	}
	return nil
}

func (o *Owner) checkNotAPerson(name string) error {
	has, err := o.node.People.Has(name)
	if has {
		return fmt.Errorf("%q %w: a person has that name", name, registry.ErrRegistration)
	}
	return err
}

// A Door is all that a browser can do before it is known to be anyone's.
type Door struct{ node *node.Node }

// DoorOf returns the door of n.
func DoorOf(n *node.Node) Door { return Door{n} }

// Whose says whom a link would sign in.
func (d Door) Whose(code string) (people.Person, error) { return d.node.People.Whose(code) }

// Redeem spends a link on a sign-in.
func (d Door) Redeem(code, browser string) (people.Key, error) {
	key, p, err := d.node.People.Redeem(code, browser)
	if err == nil {
		d.node.Log.Info("signed in to the console", "person", p.Name)
	}
	return key, err
}

// Admit returns the operations of whoever signed in with a key, or [people.ErrSignedOut].
func (d Door) Admit(key people.Key) (*Colleague, error) {
	p, err := d.node.People.Admit(key)
	if err != nil {
		return nil, err
	}
	return For(d.node, p)
}

// SignIns returns the person's own.
func (c *Colleague) SignIns() ([]people.SignIn, error) {
	everyone, err := c.all.People()
	for _, p := range everyone {
		if p.Name == c.person.Name {
			return p.SignIns, err
		}
	}
	return nil, err
}

// OwnLink is [Owner.OwnLink].
func (c *Colleague) OwnLink() (people.Link, error) { return c.all.OwnLink() }

// SignOut ends one of the person's own sign-ins or, with no id, all of them.
func (c *Colleague) SignOut(id string) error {
	_, err := c.all.node.People.SignOut(c.person.Name, id)
	return err
}

// NamespacesInUse returns those that hold a text, that an agent or a person has, or that are shared, with the default and any more.
func (o *Owner) NamespacesInUse(more ...string) ([]string, error) {
	names, err := o.Namespaces()
	agents, agentsErr := o.node.Registry.Agents()
	everyone, peopleErr := o.People()
	for _, agent := range agents {
		names = append(names, agent.Namespaces...)
	}
	for _, p := range everyone {
		names = append(names, p.Namespaces...)
	}
	names = slices.Concat(names, more, o.SharedNamespaces(), []string{keeper.DefaultNamespace})
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || keeper.CheckNamespace(name) != nil })
	return slices.Compact(slices.Sorted(slices.Values(names))), cmp.Or(err, agentsErr, peopleErr)
}
