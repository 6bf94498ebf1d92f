package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/internal/hint"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/quorum"
)

func init() {
	const another = "ask a steward for another: peer community invite"
	explain(member.ErrNoCommunity, http.StatusConflict, "no_community", "start one with: peer community create NAME; or join one with: peer community join INVITATION")
	explain(member.ErrOtherCommunity, http.StatusConflict, "other_community", "a home holds one community: give another its own with --home")
	explain(member.ErrOffline, http.StatusConflict, "offline", "start one in another terminal with: peer up")
	explain(member.ErrBadInvitation, http.StatusUnprocessableEntity, "bad_invitation", "copy the whole of it again, or "+another)
	explain(member.ErrInvitationRefused, http.StatusForbidden, "invitation_refused", another)
	explain(member.ErrRemoved, http.StatusForbidden, "removed", "removal is final for a key: join from a new home, with a new invitation")
	explain(member.ErrNoVote, http.StatusForbidden, "no_vote", "judge it on a peer that has one; see: peer community members")
	explain(member.ErrUnknownMember, http.StatusNotFound, "unknown_member", "see: peer community members")
	explain(member.ErrRefused, http.StatusUnprocessableEntity, "refused", "")
	explain(mesh.ErrUnreachable, http.StatusFailedDependency, "unreachable", "")
	explain(mesh.ErrNotCaughtUp, http.StatusFailedDependency, "not_caught_up", "repeat the command to wait for it")
	explain(roster.ErrNotSteward, http.StatusForbidden, "not_steward", "see who is with: peer community members")
	explain(roster.ErrNoProposal, http.StatusNotFound, "unknown_amendment", "see what waits with: peer community charter")
	explain(roster.ErrAlreadySigned, http.StatusConflict, "already_amended", "see what waits with: peer community charter")
	explain(quorum.ErrImpossible, http.StatusUnprocessableEntity, "impossible", "")
	explain(quorum.ErrTooLarge, http.StatusUnprocessableEntity, "too_large", "")
}

// RatedCharter is a charter with its exact risks. Each ceiling comes with what it assumes.
type RatedCharter struct {
	member.Charter
	Risks []member.Risk `json:"risks"`
}

// rated checks the assumed rates first, since what sign does cannot be undone.
func rated(n *node.Node, assumed member.Reviewers, sign func() (member.Charter, error)) (RatedCharter, error) {
	if err := assumed.Validate(); err != nil {
		return RatedCharter{}, err
	}
	charter, err := sign()
	if err != nil {
		return RatedCharter{}, err
	}
	risks, err := n.Community.Risks(charter.Rule, assumed)
	if err != nil {
		charter.Warnings = append(charter.Warnings, "its rates cannot be computed: "+err.Error())
	}
	return RatedCharter{charter, risks}, nil
}

// NewCommunity names a community, its rule, and its creator's seat.
type NewCommunity struct {
	Name string `json:"name"`
	quorum.Change
	member.Seat
	member.Reviewers
}

// CreateCommunity founds a community.
var CreateCommunity = post("create-community", "/v1/community", "Found a community",
	func(_ context.Context, n *node.Node, in NewCommunity) (RatedCharter, error) {
		return rated(n, in.Reviewers, func() (member.Charter, error) {
			rule, err := in.Apply(quorum.Params{})
			if err != nil {
				return member.Charter{}, err
			}
			return n.Community.Create(in.Name, rule, in.Seat)
		})
	})

// Charters are the charter in force and the amendments that lack a majority.
type Charters struct {
	RatedCharter
	Amendments []RatedCharter `json:"amendments"`
}

// ShowCharter describes the charter.
var ShowCharter = get("show-charter", "/v1/community", "The charter, and the amendments that wait",
	func(_ context.Context, n *node.Node, _ None) (out Charters, _ error) {
		current, waiting, err := n.Community.Charters()
		if err != nil {
			return out, err
		}
		all := make([]RatedCharter, 1+len(waiting))
		for i, charter := range append([]member.Charter{current}, waiting...) {
			if all[i], err = rated(n, member.Reviewers{}, func() (member.Charter, error) { return charter, nil }); err != nil {
				return out, err
			}
		}
		return Charters{all[0], all[1:]}, nil
	})

// AmendRequest is a new amendment, or the approval of one that waits.
type AmendRequest struct {
	member.Amendment
	Approve string `json:"approve,omitempty" doc:"The id of an amendment that waits; it takes the place of all changes"`
	member.Reviewers
}

// Amend signs an amendment.
var Amend = post("amend-charter", "/v1/community/amendments", "Sign an amendment",
	func(_ context.Context, n *node.Node, in AmendRequest) (RatedCharter, error) {
		return rated(n, in.Reviewers, func() (member.Charter, error) {
			switch {
			case in.Approve == "":
				return n.Community.Amend(in.Amendment)
			case in.Change != quorum.Change{} || len(in.AddStewards)+len(in.RemoveStewards) > 0:
				return member.Charter{}, invalid(errors.New("an amendment is approved as it stands, with no further changes"))
			}
			return n.Community.Approve(in.Approve)
		})
	})

// Tune proposes parameters.
var Tune = post("tune", "/v1/community/tune", "Propose parameters; it changes nothing",
	func(_ context.Context, n *node.Node, in member.TuneOptions) (member.Tuning, error) {
		tuning, err := n.Community.Tune(in)
		if in.Voters == 0 && len(in.Families) == 0 {
			err = hint.With(err, "say how many voters to tune for with --voters")
		}
		return tuning, err
	})

// InviteRequest says whom an invitation admits.
type InviteRequest struct {
	member.Seat
	Uses      int      `json:"uses,omitempty" doc:"Default: 1"`
	Expires   string   `json:"expires,omitempty" doc:"A duration such as 1h or 7d, which is the default"`
	Addresses []string `json:"addresses,omitempty" doc:"Default: where this peer listens"`
}

// Invite issues an invitation.
var Invite = post("invite", "/v1/community/invitations", "Issue an invitation",
	func(_ context.Context, n *node.Node, in InviteRequest) (member.Invitation, error) {
		life, err := lifetime(in.Expires)
		if err != nil {
			return member.Invitation{}, err
		}
		return n.Community.Invite(member.InviteOptions{Seat: in.Seat, Uses: in.Uses, Life: life, Addresses: in.Addresses})
	})

// lifetime reads a positive duration, or returns 0 for "".
func lifetime(text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	life, err := home.ParseDuration(text)
	if err == nil && life <= 0 {
		err = errors.New("it must be in the future")
	}
	if err != nil {
		return 0, invalid(fmt.Errorf("bad expiry: %w", err))
	}
	return life, nil
}

// Invitations lists the invitations that can still be used.
var Invitations = get("list-invitations", "/v1/community/invitations", "List this steward's open invitations",
	func(_ context.Context, n *node.Node, _ None) ([]member.Invitation, error) {
		return n.Community.Invitations()
	})

// InvitationID names an invitation without its secret.
type InvitationID struct {
	ID string `json:"id"`
}

// CancelInvitation keeps an invitation from admitting anybody else.
var CancelInvitation = post("cancel-invitation", "/v1/community/invitations/cancel", "Cancel an invitation",
	func(_ context.Context, n *node.Node, in InvitationID) (InvitationID, error) {
		return in, n.Community.CancelInvitation(in.ID)
	})

// JoinRequest holds an invitation.
type JoinRequest struct {
	Invitation string `json:"invitation"`
}

// Join returns once the peer is admitted and has caught up.
var Join = post("join", "/v1/community/join", "Join a community; safe to repeat",
	func(ctx context.Context, n *node.Node, in JoinRequest) (member.Charter, error) {
		if _, err := n.Community.Join(ctx, in.Invitation); err != nil {
			return member.Charter{}, err
		}
		charter, _, err := n.Community.Charters()
		return charter, err
	})

// Members lists everyone who was ever admitted.
var Members = get("list-members", "/v1/community/members", "List the members, each with its record",
	func(_ context.Context, n *node.Node, _ None) ([]member.Peer, error) { return n.Community.Members() })

// MemberName names a key by its id, or all keys of a voter.
type MemberName struct {
	Member string `json:"member"`
}

// RevokeMember removes a member and undoes its votes.
var RevokeMember = post("revoke-member", "/v1/community/members/revoke", "Remove a member and undo its votes",
	func(_ context.Context, n *node.Node, in MemberName) (member.Removal, error) {
		return n.Community.Revoke(in.Member)
	})

// RetireMember removes a member and keeps its votes.
var RetireMember = post("retire-member", "/v1/community/members/retire", "Remove a member and keep its votes",
	func(_ context.Context, n *node.Node, in MemberName) (member.Removal, error) {
		return n.Community.Retire(in.Member)
	})
