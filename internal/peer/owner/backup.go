package owner

import (
	"context"
	"fmt"
	"slices"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/registry"
)

// Backup copies the home, private key included, while it stays in use. Close the result.
func (o *Owner) Backup(ctx context.Context) (*home.Snapshot, error) {
	return o.node.Home.Snapshot(ctx, o.node.Now())
}

// EnableAgents lets tokens work that a restore suspended: one agent's, or all.
func (o *Owner) EnableAgents(name string, all bool) ([]registry.Agent, error) {
	enabled, err := oneOrAll(name, all, o.node.Registry.EnableAgent, o.node.Registry.EnableAgents)
	for _, a := range enabled {
		o.log("agent's token enabled", "agent", a.Name)
	}
	return enabled, err
}

// EnableInvitations does the same for invitations. Each has the uses left that it had in the backup.
func (o *Owner) EnableInvitations(id string, all bool) ([]member.Invitation, error) {
	enabled, err := oneOrAll(id, all, o.node.Community.EnableInvitation, o.node.Community.EnableInvitations)
	for _, i := range enabled {
		o.log("invitation enabled", "invitation", i.ID)
	}
	return enabled, err
}

// oneOrAll never takes a missing name to mean all.
func oneOrAll[T any](name string, all bool, one func(string) (T, error), every func() ([]T, error)) (done []T, err error) {
	switch {
	case all == (name != ""):
		return nil, invalid("either name one to enable, or ask for all")
	case all:
		done, err = every()
	default:
		done = make([]T, 1)
		done[0], err = one(name)
	}
	if err != nil {
		return nil, err
	}
	return done, nil
}

func (o *Owner) reportSuspended(s *Status) error {
	agents, err := o.Agents()
	if err != nil {
		return err
	}
	invitations, err := o.Invitations()
	if err != nil {
		return err
	}
	s.SuspendedTokens = len(slices.DeleteFunc(agents, func(a registry.Agent) bool { return !a.Suspended }))
	s.SuspendedInvitations = len(slices.DeleteFunc(invitations, func(i member.Invitation) bool { return !i.Suspended }))
	if s.SuspendedTokens > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("tokens suspended since a restore: %d; see them with peer agent list, "+
			"revoke or rotate those that should not work, then run: peer agent enable --all", s.SuspendedTokens))
	}
	if s.SuspendedInvitations > 0 {
		s.Warnings = append(s.Warnings, fmt.Sprintf("invitations suspended since a restore: %d; see them with peer community invitations, "+
			"cancel those that were used or cancelled after the backup, then run: peer community invitations enable --all", s.SuspendedInvitations))
	}
	return nil
}
