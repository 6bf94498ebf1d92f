package owner

import (
	"errors"
	"fmt"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/peer/people"
)

// ErrRole means that a person's role or namespaces do not allow something.
var ErrRole = errors.New("not allowed")

// A Colleague is the peer as one named person may use it, whatever their role.
//
// It embeds no [Owner], so an operation is closed to readers and reviewers until
// it gets a method here, which checks with [Colleague.need] and then uses all.
type Colleague struct {
	person people.Person
	all    *Owner
}

// For returns the operations of n that are open to p, whom the caller has authenticated.
func For(n *node.Node, p people.Person) (*Colleague, error) {
	if p.Name == "" || !p.Is(people.Reader) {
		return nil, fmt.Errorf("%w: %q has the role %q", ErrNotAPerson, p.Name, p.Role)
	}
	all, err := As(n, decide.Principal{Role: decide.Person, Name: p.Name})
	return &Colleague{p, all}, err
}

// Person says who this is.
func (c *Colleague) Person() people.Person { return c.person }

// Owner returns every operation, if the person is an owner.
func (c *Colleague) Owner() (*Owner, error) {
	if err := c.Need(people.Owner); err != nil {
		return nil, err
	}
	return c.all, nil
}

// Need refuses unless the person has at least a role, somewhere.
func (c *Colleague) Need(least people.Role) error {
	if c.person.Is(least) {
		return nil
	}
	return denied("this needs the role %s, and yours is %s", least, c.person.Role)
}

// need refuses unless the person has at least a role in a namespace that they named.
func (c *Colleague) need(least people.Role, namespace string) error {
	switch err := c.Need(least); {
	case err != nil || c.person.May(least, namespace):
		return err
	case namespace == "":
		return denied("only an owner can do this in every namespace at once")
	}
	return denied("you have no role in the namespace %.80q", namespace)
}

// errNotHere is all that is said of an id that is unknown, ambiguous or in another's namespace.
var errNotHere = fmt.Errorf("%w: nothing in your namespaces has that id", gate.ErrNotFound)

// found is [Colleague.need] for what was looked up by its id, with the error of that look-up.
// What is in another namespace cannot be told from what does not exist.
func (c *Colleague) found(least people.Role, namespace string, err error) error {
	switch {
	case c.person.Is(people.Owner):
		return err
	case err != nil || !c.sees(namespace):
		return errNotHere
	}
	return c.need(least, namespace)
}

// sees reports whether the person may read a namespace.
func (c *Colleague) sees(namespace string) bool { return c.person.May(people.Reader, namespace) }

// MaySign reports whether the person may speak for the peer in its community: vote, share, dispute and replace.
// Claims have no namespace. But an accept in a shared namespace is already signed, so its reviewers may, and no others.
func (c *Colleague) MaySign() bool {
	shares := c.all.gate().Setup().Shares
	return c.person.Is(people.Owner) || c.person.Is(people.Reviewer) && shares != nil && slices.ContainsFunc(c.person.Namespaces, shares)
}

// needToSign refuses unless [Colleague.MaySign].
func (c *Colleague) needToSign() error {
	if c.MaySign() {
		return nil
	}
	return denied("only owners, and reviewers of a namespace that is shared with the community, sign for this peer")
}

func denied(format string, args ...any) error {
	return hint.With(fmt.Errorf("%w: "+format, append([]any{ErrRole}, args...)...), "an owner can change that, under People")
}

// Namespaces returns those that the person may read.
func (c *Colleague) Namespaces() ([]string, error) {
	if c.person.Is(people.Owner) {
		return c.all.Namespaces()
	}
	return slices.Clone(c.person.Namespaces), nil
}

// Show returns a block with its lineage, as far as that stays in the person's namespaces.
func (c *Colleague) Show(id string) (keeper.Shown, error) {
	shown, err := c.all.Show(id)
	if err := c.found(people.Reader, shown.Namespace, err); err != nil {
		return keeper.Shown{}, err
	}
	shown.Lineage = c.confine(shown.Lineage)
	return shown, nil
}
