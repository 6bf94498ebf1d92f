package api

import (
	"context"
	"net/http"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/community/mesh"
	"github.com/witan/witan/internal/community/roster"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/quorum"
)

func init() {
	const another = "ask a steward for another: peer community invite"
	explain(member.ErrNoCommunity, http.StatusConflict, "no_community", "start one with: peer community create NAME; or join one with: peer community join INVITATION")
	explain(member.ErrOtherCommunity, http.StatusConflict, "other_community", "a home holds one community: give another its own with --home, or first run: peer community leave")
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

// NewCommunity names a community, its rule, and its creator's seat.
type NewCommunity struct {
	Name string `json:"name"`
	quorum.Change
	member.Seat
	member.Reviewers
}

// CreateCommunity founds a community.
var CreateCommunity = post("create-community", "/v1/community", "Found a community",
	func(_ context.Context, o *owner.Owner, in NewCommunity) (owner.RatedCharter, error) {
		return o.CreateCommunity(in.Name, in.Change, in.Seat, in.Reviewers)
	})

// ShowCharter describes the charter.
var ShowCharter = get("show-charter", "/v1/community", "The charter, and the amendments that wait",
	noInput((*owner.Owner).RatedCharters))

// Amend signs an amendment.
var Amend = post("amend-charter", "/v1/community/amendments", "Sign an amendment",
	direct((*owner.Owner).Amend))

// Tune proposes parameters.
var Tune = post("tune", "/v1/community/tune", "Propose parameters; it changes nothing",
	direct((*owner.Owner).Tune))

// Invite issues an invitation.
var Invite = post("invite", "/v1/community/invitations", "Issue an invitation",
	direct((*owner.Owner).Invite))

// Invitations lists the invitations that can still be used.
var Invitations = get("list-invitations", "/v1/community/invitations", "List this steward's open invitations",
	noInput((*owner.Owner).Invitations))

// InvitationID names an invitation without its secret.
type InvitationID struct {
	ID string `json:"id"`
}

// CancelInvitation keeps an invitation from admitting anybody else.
var CancelInvitation = post("cancel-invitation", "/v1/community/invitations/cancel", "Cancel an invitation",
	func(_ context.Context, o *owner.Owner, in InvitationID) (InvitationID, error) {
		return in, o.CancelInvitation(in.ID)
	})

// InvitationSelection names one invitation, or all.
type InvitationSelection struct {
	ID  string `json:"id,omitempty"`
	All bool   `json:"all,omitempty" doc:"Every suspended one, in place of an id"`
}

// EnableInvitations ends the suspension that a restore put on invitations.
var EnableInvitations = post("enable-invitations", "/v1/community/invitations/enable", "Enable invitations that a restore suspended",
	func(_ context.Context, o *owner.Owner, in InvitationSelection) ([]member.Invitation, error) {
		return o.EnableInvitations(in.ID, in.All)
	})

// JoinRequest holds an invitation.
type JoinRequest struct {
	Invitation string `json:"invitation"`
}

// Join returns once the peer is admitted and has caught up.
var Join = post("join", "/v1/community/join", "Join a community; safe to repeat",
	func(ctx context.Context, o *owner.Owner, in JoinRequest) (member.Charter, error) {
		return o.Join(ctx, in.Invitation)
	})

// PreviewLeave says what leaving would do.
var PreviewLeave = get("preview-leave", "/v1/community/leave", "Say what leaving the community would do",
	noInput((*owner.Owner).PreviewLeave))

// Leave deletes this peer's copy of its community.
var Leave = post("leave", "/v1/community/leave", "Leave the community, and delete this peer's copy of it",
	func(ctx context.Context, o *owner.Owner, _ None) (owner.Departure, error) { return o.Leave(ctx) })

// Members lists everyone who was ever admitted.
var Members = get("list-members", "/v1/community/members", "List the members, each with its record",
	noInput((*owner.Owner).Members))

// MemberName names a key by its id, or all keys of a voter.
type MemberName struct {
	Member string `json:"member"`
}

// PreviewRevokeMember lists the claims that a revocation would bring down.
var PreviewRevokeMember = post("preview-revoke-member", "/v1/community/members/revoke/preview", "List the claims that revoking a member would change; it signs nothing",
	func(_ context.Context, o *owner.Owner, in MemberName) (member.RevocationPreview, error) {
		return o.PreviewRevokeMember(in.Member)
	})

// RevokeMember removes a member and undoes its votes.
var RevokeMember = post("revoke-member", "/v1/community/members/revoke", "Remove a member and undo its votes",
	func(_ context.Context, o *owner.Owner, in MemberName) (member.Removal, error) {
		return o.RevokeMember(in.Member)
	})

// RetireMember removes a member and keeps its votes.
var RetireMember = post("retire-member", "/v1/community/members/retire", "Remove a member and keep its votes",
	func(_ context.Context, o *owner.Owner, in MemberName) (member.Removal, error) {
		return o.RetireMember(in.Member)
	})

// PreviewClearMember lists the claims that clearing a member would release.
var PreviewClearMember = post("preview-clear-member", "/v1/community/members/clear/preview", "List the claims that clearing a member would release; it changes nothing",
	func(_ context.Context, o *owner.Owner, in MemberName) (member.Clearance, error) {
		return o.PreviewClearMember(in.Member)
	})

// ClearMember forgives a member's failed offers.
var ClearMember = post("clear-member", "/v1/community/members/clear", "Forgive a member's failed offers on this peer, and release its claims",
	func(_ context.Context, o *owner.Owner, in MemberName) (member.Clearance, error) {
		return o.ClearMember(in.Member)
	})
