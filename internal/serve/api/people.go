package api

import (
	"context"

	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/peer/people"
	"github.com/witan/witan/internal/serve/console"
)

// People lists who may use the console.
var People = get("list-people", "/v1/people", "List who may use the console, and their sign-ins",
	noInput((*owner.Owner).People))

// InvitePerson lets a colleague use the console.
var InvitePerson = post("invite-person", "/v1/people", "Invite a colleague to the console",
	func(ctx context.Context, o *owner.Owner, in people.Person) (console.Invitation, error) {
		return serverOf(ctx).console.Invite(func() (people.Link, error) { return o.InvitePerson(in) })
	})

// ReinvitePerson makes a colleague a new link.
var ReinvitePerson = post("link-person", "/v1/people/link", "Make a colleague a new sign-in link, in place of any unused one",
	func(ctx context.Context, o *owner.Owner, in Named) (console.Invitation, error) {
		return serverOf(ctx).console.Invite(func() (people.Link, error) { return o.ReinvitePerson(in.Name) })
	})

// ChangePerson sets a colleague's role and namespaces.
var ChangePerson = post("change-person", "/v1/people/change", "Set a colleague's role and namespaces",
	direct((*owner.Owner).ChangePerson))

// RemovePerson ends a colleague's access.
var RemovePerson = post("remove-person", "/v1/people/remove", "End a colleague's access",
	func(_ context.Context, o *owner.Owner, in Named) (people.Person, error) {
		return o.RemovePerson(in.Name)
	})

// SignOutPerson ends a person's sign-ins.
var SignOutPerson = post("sign-out-person", "/v1/people/sign-out", "End all of a person's sign-ins and unused links",
	func(_ context.Context, o *owner.Owner, in Named) (people.Person, error) {
		return o.SignOutPerson(in.Name, "")
	})
