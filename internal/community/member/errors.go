package member

import "errors"

// Errors from this package wrap one of these, or one of packages shared, roster,
// quorum, endorse or mesh.
var (
	ErrNoCommunity    = errors.New("this peer is in no community")
	ErrOtherCommunity = errors.New("this peer is already in a community")
	ErrOffline        = errors.New("no peer is running")
	ErrBadInvitation  = errors.New("that is not a valid invitation")
	// ErrInvitationRefused is for one that is spent, expired, cancelled, suspended or unknown to its steward.
	ErrInvitationRefused = errors.New("the steward refused the invitation")
	ErrRemoved           = errors.New("this peer has been removed from its community")
	ErrNoVote            = errors.New("this peer has no vote")
	ErrUnknownMember     = errors.New("no such member")
	ErrSecrets           = errors.New("the text seems to hold a secret")
	// ErrRefused is for a request that makes no sense. Nothing was signed.
	ErrRefused = errors.New("refused")
)
