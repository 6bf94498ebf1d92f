package node

import (
	"context"
	"slices"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/gate/keeper"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/tiers/shared"
)

// openCommunity joins the member to the gate. The member consumes the gate's events and
// borrows its reviewers; the gate reads the shared tier and consumes its changes.
func (n *Node) openCommunity() (err error) {
	n.Community, err = member.Open(member.Config{
		DB: n.Home.Store, Key: n.Home.Key, Settings: new(communitySettings(n.Home.Config)),
		Reviewer: n.Gate, OnJoin: n.joined, OnChange: n.claimsChanged, Now: n.Now, Log: n.Log,
	})
	if err != nil {
		return err
	}
	n.onClose(n.Community.Close)
	n.Gate.Configure(func(s *keeper.Setup) { s.Listener, s.Shares = n.Community, n.shares })
	n.Home.Config.Watch(func() { n.Community.Configure(communitySettings(n.Home.Config)) })
	n.onWake(n.Community.Run)
	n.onWake(n.watchForSleep)
	n.onStart(func(_ context.Context, network Network) error {
		if err := n.Community.Start(mesh.Options{Listen: network.Listen, Announce: network.Announce, OrLoopback: network.OrLoopback}); err != nil {
			return err
		}
		n.catchUp(true)
		return nil
	})
	return nil
}

func communitySettings(c *home.Config) member.Settings {
	return member.Settings{
		Guards: shared.Guards{
			Settle: home.Settle.Get(c), Strict: home.Strict.Get(c),
			ReadSilence: home.MaxSilenceRead.Get(c), ToolSilence: home.MaxSilenceTool.Get(c),
			AuthorLimit: home.AuthorLimit.Get(c),
		},
		Volunteer: home.Volunteer.Get(c), SpotChecks: home.SpotChecks.Get(c), Budget: home.Budget.Get(c),
	}
}

func (n *Node) shares(namespace string) bool {
	return slices.Contains(home.SharedNamespaces.Get(n.Home.Config), namespace)
}

func (n *Node) joined(tier *shared.Tier) {
	n.Gate.Configure(func(s *keeper.Setup) {
		if s.Claims = nil; tier != nil {
			s.Claims = tier
		}
	})
}

func (n *Node) claimsChanged(changes []shared.Change) {
	n.Gate.ClaimsChanged(changes)
	n.Changed()
}
