package api

import (
	"context"
	"net/http"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/owner"
	"github.com/witan/witan/internal/tiers/shared"
)

func init() {
	explain(shared.ErrUnknownClaim, http.StatusNotFound, "unknown_claim", "see: peer claims")
	explain(shared.ErrAmbiguous, http.StatusConflict, "ambiguous_claim", "")
	explain(shared.ErrBelowStanding, http.StatusConflict, "below_standing", "")
	explain(shared.ErrNoContent, http.StatusConflict, "no_content", "wait for its offer to arrive, or share the text yourself")
	explain(member.ErrSecrets, http.StatusUnprocessableEntity, "secrets", "take it out, or share with allow_secrets")
	explain(owner.ErrSubject, http.StatusUnprocessableEntity, "subject", "read it, then share with allow_subject")
	explain(endorse.ErrUse, http.StatusUnprocessableEntity, "bad_use", "a use is read, or tool:NAME.PATH such as tool:send_email.to")
}

// PreviewShare points out secrets and near-duplicates.
var PreviewShare = post("preview-share", "/v1/claims/preview", "Check a text before sharing it; it signs nothing",
	direct((*owner.Owner).PreviewShare), cliOnly)

// Share offers exact bytes to the community, with this peer's accept.
var Share = post("share", "/v1/claims", "Offer a text to the community",
	direct((*owner.Owner).Share))

// PreviewShareSource compares a source with the community's copy.
var PreviewShareSource = post("preview-share-source", "/v1/claims/source/preview", "Compare a source with the community's copy; it signs nothing",
	direct((*owner.Owner).PreviewShareSource))

// ShareSource offers what differs.
var ShareSource = post("share-source", "/v1/claims/source", "Offer the documents of a source that differ from the community's copy",
	direct((*owner.Owner).ShareSource))

// HandOver waits for a member to take what this peer has signed.
var HandOver = post("hand-over", "/v1/claims/hand-over", "Wait a while for another member to hold all that this peer has signed",
	func(ctx context.Context, o *owner.Owner, _ None) (bool, error) { return o.HandOver(ctx), nil }, cliOnly)

// ClaimQuery selects a page of claims.
type ClaimQuery struct {
	Status  string `query:"status" doc:"candidate, confirmed, disputed or evicted"`
	Use     string `query:"use"`
	Stalled bool   `query:"stalled" doc:"Only those that nobody has settled for over a day"`
	After   string `query:"after" doc:"The last claim of the page before"`
	Limit   int    `query:"limit" default:"200" minimum:"1" maximum:"1000"`
}

// Claims lists claims.
var Claims = get("list-claims", "/v1/claims", "List claims",
	func(_ context.Context, o *owner.Owner, in ClaimQuery) ([]member.ClaimSummary, error) {
		return o.Claims(member.Filter(in))
	})

// ClaimPath names a claim by any unique prefix of its id.
type ClaimPath struct {
	Claim string `path:"claim"`
}

// ShowClaim explains a claim's status.
var ShowClaim = get("show-claim", "/v1/claims/{claim}", "Explain a claim's status, verdict by verdict",
	func(_ context.Context, o *owner.Owner, in ClaimPath) (member.Explanation, error) {
		return o.Explain(in.Claim)
	})

// DisputeRequest objects to a claim.
type DisputeRequest struct {
	Claim  string `json:"claim"`
	Reason string `json:"reason,omitempty" doc:"Shown to the people who review it, and to no model"`
}

// Dispute suspends a confirmed claim on every peer.
var Dispute = post("dispute", "/v1/claims/dispute", "Dispute a claim",
	func(_ context.Context, o *owner.Owner, in DisputeRequest) (member.ClaimSummary, error) {
		return o.Dispute(in.Claim, in.Reason)
	})

// WithdrawRequest names the claim to withdraw from.
type WithdrawRequest struct {
	Claim string `json:"claim"`
}

// Withdraw makes this peer's verdict count as nothing, for good.
var Withdraw = post("withdraw", "/v1/claims/withdraw", "Withdraw this peer's verdict, for good",
	func(_ context.Context, o *owner.Owner, in WithdrawRequest) (member.ClaimSummary, error) {
		return o.Withdraw(in.Claim)
	})
