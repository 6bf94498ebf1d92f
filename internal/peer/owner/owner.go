// Package owner holds every operation of a peer's owner, once. The HTTP API, the
// console and package witan only translate to and from it.
//
// Each operation is a method of [Owner], and [As] is the only way to get one, so
// none runs without a principal.
package owner

import (
	"errors"
	"fmt"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/node"
)

// ErrNotAPerson means that an agent, a reviewer or the peer tried to act as the owner.
var ErrNotAPerson = errors.New("only a person can act as the peer's owner")

// An Owner acts on one peer for one principal. It is cheap to make, and safe for
// concurrent use.
type Owner struct {
	// What one part of the peer answers alone, changing nothing, needs no method here.
	gateViews
	communityViews
	registryViews

	node *node.Node
	who  decide.Principal
}

// As returns the operations of n on behalf of who, whom the caller has authenticated.
func As(n *node.Node, who decide.Principal) (*Owner, error) {
	if who.Role != decide.Person {
		return nil, fmt.Errorf("%w: %q has the role %q", ErrNotAPerson, who.Name, who.Role)
	}
	o := &Owner{node: n, who: who}
	o.gateViews, o.communityViews, o.registryViews = o.gate(), n.Community, n.Registry
	return o, nil
}

// gate is this package's one way to the keeper.
func (o *Owner) gate() keeper.Owner { return o.node.Gate.As(o.who) }

// log records an act, and who did it.
func (o *Owner) log(event string, args ...any) {
	o.node.Log.Info(event, append(args, "by", o.who.Name)...)
}

// logged logs an act unless it failed, and returns err.
func (o *Owner) logged(err error, event string, args ...any) error {
	if err == nil {
		o.log(event, args...)
	}
	return err
}

// invalid is a [gate.ErrInvalid] whose text says all there is to say.
type invalid string

func (e invalid) Error() string        { return string(e) }
func (e invalid) Is(target error) bool { return target == gate.ErrInvalid }
