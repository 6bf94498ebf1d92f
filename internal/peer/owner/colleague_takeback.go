package owner

import (
	"context"
	"errors"
	"slices"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/people"
)

// PreviewSupersede is [Owner.PreviewSupersede], within the person's namespaces.
func (c *Colleague) PreviewSupersede(target keeper.Target) (gate.Revocation, error) {
	return c.takeBack(target, c.all.PreviewSupersede, nil)
}

// Supersede is [Owner.Supersede], within the person's namespaces.
func (c *Colleague) Supersede(ctx context.Context, target keeper.Target) (gate.Revocation, error) {
	return c.takeBack(target, c.all.PreviewSupersede, func(t keeper.Target) (gate.Revocation, error) { return c.all.Supersede(ctx, t) })
}

// PreviewRevoke is [Owner.PreviewRevoke], within the person's namespaces.
func (c *Colleague) PreviewRevoke(target keeper.Target) (gate.Revocation, error) {
	return c.takeBack(target, c.all.PreviewRevoke, nil)
}

// Revoke is [Owner.Revoke], within the person's namespaces. What was made from the text falls wherever it is, and is not reported.
func (c *Colleague) Revoke(ctx context.Context, target keeper.Target) (gate.Revocation, error) {
	return c.takeBack(target, c.all.PreviewRevoke, func(t keeper.Target) (gate.Revocation, error) { return c.all.Revoke(ctx, t) })
}

// takeBack checks a target, and then only foresees what would go unless it is given something to do.
func (c *Colleague) takeBack(target keeper.Target, foresee, do func(keeper.Target) (gate.Revocation, error)) (gate.Revocation, error) {
	switch {
	case c.person.Is(people.Owner) && do != nil:
		return do(target)
	case c.person.Is(people.Owner):
		return foresee(target)
	case target.Scope.Namespace == "":
		text, err := c.ownText(target.Name)
		if err != nil {
			return gate.Revocation{}, err
		}
		target.Scope.Namespace = text.Namespace
	}
	if err := c.need(people.Reviewer, target.Scope.Namespace); err != nil {
		return gate.Revocation{}, err
	}
	report, err := foresee(target)
	switch {
	case err != nil:
		return gate.Revocation{}, errNotHere // which would otherwise say where a block is
	case len(report.Claims) > 0 && !c.MaySign():
		return gate.Revocation{}, c.needToSign()
	case do != nil:
		if report, err = do(target); err != nil {
			return gate.Revocation{}, err
		}
	}
	return c.confined(report)
}

// confined takes from a report all that is in other namespaces.
func (c *Colleague) confined(r gate.Revocation) (_ gate.Revocation, err error) {
	var failure error
	for _, ids := range []*[]string{&r.Invalidated, &r.Superseded, &r.Quarantined, &r.Rebuilt} {
		*ids, failure = c.view().Visible(*ids)
		err = errors.Join(err, failure)
	}
	for _, calls := range []*[]uint64{&r.Calls, &r.Unsent} {
		*calls, failure = c.view().VisibleCalls(*calls)
		err = errors.Join(err, failure)
	}
	r.Scopes = slices.DeleteFunc(r.Scopes, func(taken gate.Taken) bool { return !c.sees(taken.Namespace) })
	r.StillServed = slices.DeleteFunc(r.StillServed, func(s gate.Served) bool { return !IsClaim(s.ID) && !c.sees(s.Namespace) })
	return r, err
}
