package owner

import (
	"context"
	"slices"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/quorum"
)

// communityViews are the member's, and are documented there.
type communityViews interface {
	Joined() (bool, error)
	Members() ([]member.Peer, error)
	Invitations() ([]member.Invitation, error)
	Claims(f member.Filter) ([]member.ClaimSummary, error)
	Claim(id string) (member.ClaimSummary, error)
	Explain(claim string) (member.Explanation, error)
}

// CountClaims returns how many claims have each status.
func (o *Owner) CountClaims() (map[quorum.Status]int, error) {
	s, err := o.node.Community.Status()
	return s.Claims, err
}

// InviteRequest says whom an invitation admits.
type InviteRequest struct {
	member.Seat
	Uses      int      `json:"uses,omitempty" doc:"Default: 1"`
	Expires   string   `json:"expires,omitempty" doc:"A duration such as 1h or 7d, which is the default"`
	Addresses []string `json:"addresses,omitempty" doc:"Default: where this peer listens"`
}

// Invite issues an invitation.
func (o *Owner) Invite(in InviteRequest) (member.Invitation, error) {
	life, err := lifetime(in.Expires)
	if err != nil {
		return member.Invitation{}, err
	}
	return o.node.Community.Invite(member.InviteOptions{Seat: in.Seat, Uses: in.Uses, Life: life, Addresses: in.Addresses})
}

// CancelInvitation keeps an invitation from admitting anybody else.
func (o *Owner) CancelInvitation(id string) error { return o.node.Community.CancelInvitation(id) }

// Join redeems an invitation, and returns once the peer has caught up. It is safe to repeat.
func (o *Owner) Join(ctx context.Context, invitation string) (member.Charter, error) {
	if _, err := o.node.Community.Join(ctx, invitation); err != nil {
		return member.Charter{}, err
	}
	charter, err := o.Charter()
	charter.Warnings = append(charter.Warnings, o.sharingWarnings()...)
	return charter, err
}

// Departure is what leaving a community does.
type Departure struct {
	member.Departure
	Superseded []string `json:"superseded" doc:"This peer's own copies of claims that are disputed, evicted or out of date"`
}

// PreviewLeave returns what [Owner.Leave] would, and changes nothing.
func (o *Owner) PreviewLeave() (d Departure, err error) {
	if d.Departure, err = o.node.Community.PreviewLeave(); err == nil {
		d.Superseded, err = o.gate().Suspended()
	}
	return d, err
}

// Leave deletes this peer's copy of its community, after which it can join or found another. Its own memory stays.
func (o *Owner) Leave(ctx context.Context) (Departure, error) {
	var superseded []string
	d, err := o.node.Community.Leave(ctx, func() (err error) {
		superseded, err = o.gate().LetGoOfCommunity()
		return err
	})
	return Departure{d, superseded}, o.logged(err, "left a community", "community", d.Community)
}

// sharingWarnings says so if no lesson would ever reach the community unless a person sent it.
// A hub seldom has agents.
func (o *Owner) sharingWarnings() []string {
	members, _ := o.Members() // a failing store is reported by whatever this is a warning on
	text, _, _ := o.gate().Policy()
	rules, err := policy.Parse(text)
	if err != nil || rules.MayPermit(policy.Share) || len(home.SharedNamespaces.Get(o.node.Home.Config)) > 0 ||
		!slices.ContainsFunc(members, func(m member.Peer) bool { return m.Self && !m.Hub }) {
		return nil
	}
	return []string{"no namespace is shared, so what this peer's agents learn never leaves it unless you share each lesson yourself; " +
		"to share a namespace: peer config set community.namespaces default"}
}

// PreviewClearMember returns what [Owner.ClearMember] would release, and changes nothing.
func (o *Owner) PreviewClearMember(name string) (member.Clearance, error) {
	return o.node.Community.PreviewClear(name)
}

// ClearMember forgives a member's failed offers on this peer, and so releases the claims that wait for it.
func (o *Owner) ClearMember(name string) (member.Clearance, error) {
	c, err := o.node.Community.Clear(name)
	return c, o.logged(err, "cleared a member's failed offers", "member", c.Member, "failed", c.Failed, "claims", len(c.Claims))
}

// PreviewRevokeMember returns the claims that [Owner.RevokeMember] would bring down, and changes nothing.
func (o *Owner) PreviewRevokeMember(name string) (member.RevocationPreview, error) {
	return o.node.Community.PreviewRevoke(name)
}

// RevokeMember removes a key, or all keys of a voter, and undoes its votes.
func (o *Owner) RevokeMember(name string) (member.Removal, error) {
	return o.node.Community.Revoke(name)
}

// RetireMember is [Owner.RevokeMember], but keeps the votes.
func (o *Owner) RetireMember(name string) (member.Removal, error) {
	return o.node.Community.Retire(name)
}
