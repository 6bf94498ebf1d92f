package owner

import (
	"context"

	"github.com/witan/witan/internal/community/member"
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
	return o.Charter()
}

// RevokeMember removes a key, or all keys of a voter, and undoes its votes.
func (o *Owner) RevokeMember(name string) (member.Removal, error) {
	return o.node.Community.Revoke(name)
}

// RetireMember is [Owner.RevokeMember], but keeps the votes.
func (o *Owner) RetireMember(name string) (member.Removal, error) {
	return o.node.Community.Retire(name)
}
