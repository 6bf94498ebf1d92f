package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/node"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/tiers"
)

func init() {
	explain(shared.ErrUnknownClaim, http.StatusNotFound, "unknown_claim", "see: peer claims")
	explain(shared.ErrAmbiguous, http.StatusConflict, "ambiguous_claim", "")
	explain(shared.ErrBelowStanding, http.StatusConflict, "below_standing", "")
	explain(shared.ErrNoContent, http.StatusConflict, "no_content", "wait for its offer to arrive, or share the text yourself")
	explain(member.ErrSecrets, http.StatusUnprocessableEntity, "secrets", "take it out, or share with allow_secrets")
	explain(endorse.ErrUse, http.StatusUnprocessableEntity, "bad_use", "a use is read, or tool:NAME.PATH such as tool:send_email.to")
}

// ShareRequest offers a text, or a block's.
type ShareRequest struct {
	Text         string `json:"text,omitempty" doc:"Exact bytes. With replaces it may be empty, and then only retracts"`
	Block        string `json:"block,omitempty" doc:"A block whose text to share instead"`
	Use          string `json:"use,omitempty" doc:"Default: that of the claim that it replaces, or read"`
	Replaces     string `json:"replaces,omitempty"`
	Expires      string `json:"expires,omitempty" doc:"A duration such as 12h or 30d. Default: with the block, or never"`
	AllowSecrets bool   `json:"allow_secrets,omitempty"`
}

// SharePreview is what the owner should see before sharing.
type SharePreview struct {
	member.Preview
	Text       string `json:"text"`
	Unreviewed bool   `json:"unreviewed" doc:"The block was neither typed nor confirmed here"`
	Subject    string `json:"subject,omitempty" doc:"The block is limited to this subject, and the claim will not be"`
}

func (in ShareRequest) offer(n *node.Node) (o member.Offer, p SharePreview, _ error) {
	o = member.Offer{Text: in.Text, Use: in.Use, Replaces: in.Replaces, AllowSecrets: in.AllowSecrets}
	if in.Block != "" {
		if in.Text != "" {
			return o, p, invalid(errors.New("share a text or a block, not both"))
		}
		shown, err := n.Gate.Show(in.Block)
		if err != nil {
			return o, p, err
		}
		b, now := shown.Block, n.Now()
		if !b.Sound(now) {
			return o, p, invalid(fmt.Errorf("block %s was rejected, revoked or erased, or has expired, so it cannot be shared", b.ID))
		}
		vouches := func(twin tiers.Block) bool {
			return twin.Content == b.Content && twin.Sound(now) && (twin.Label == tiers.Typed || twin.Label == tiers.Confirmed)
		}
		o.Text, o.Expires = b.Text, b.ExpiresAt
		p.Subject, p.Unreviewed = b.Subject, !vouches(b) && !slices.ContainsFunc(shown.Lineage.Nodes, vouches)
	}
	life, err := lifetime(in.Expires)
	if life > 0 {
		o.Expires = n.Now().Add(life)
	}
	p.Text = o.Text
	return o, p, err
}

// PreviewShare points out secrets and near-duplicates.
var PreviewShare = post("preview-share", "/v1/claims/preview", "Check a text before sharing it; it signs nothing",
	func(_ context.Context, n *node.Node, in ShareRequest) (SharePreview, error) {
		offer, preview, err := in.offer(n)
		if err == nil {
			preview.Preview, err = n.Community.Preview(offer)
		}
		return preview, err
	}, cliOnly)

// Share offers exact bytes to the community, with this peer's accept.
var Share = post("share", "/v1/claims", "Offer a text to the community",
	func(_ context.Context, n *node.Node, in ShareRequest) (member.Claim, error) {
		offer, _, err := in.offer(n)
		if err != nil {
			return member.Claim{}, err
		}
		return signed(n)(n.Community.Share(offer))
	})

// signed describes the claim that an act has just named.
func signed(n *node.Node) func(id string, err error) (member.Claim, error) {
	return func(id string, err error) (member.Claim, error) {
		if err != nil {
			return member.Claim{}, err
		}
		return n.Community.Claim(id)
	}
}

// ClaimQuery selects a page of claims.
type ClaimQuery struct {
	Status string `query:"status" doc:"candidate, confirmed, disputed or evicted"`
	Use    string `query:"use"`
	After  string `query:"after" doc:"The last claim of the page before"`
	Limit  int    `query:"limit" default:"200" minimum:"1" maximum:"1000"`
}

// Claims lists claims.
var Claims = get("list-claims", "/v1/claims", "List claims",
	func(_ context.Context, n *node.Node, in ClaimQuery) ([]member.Claim, error) {
		return n.Community.Claims(member.Filter(in))
	})

// ClaimPath names a claim by any unique prefix of its id.
type ClaimPath struct {
	Claim string `path:"claim"`
}

// ShowClaim explains a claim's status.
var ShowClaim = get("show-claim", "/v1/claims/{claim}", "Explain a claim's status, verdict by verdict",
	func(_ context.Context, n *node.Node, in ClaimPath) (member.Explanation, error) {
		return n.Community.Explain(in.Claim)
	})

// DisputeRequest objects to a claim.
type DisputeRequest struct {
	Claim  string `json:"claim"`
	Reason string `json:"reason,omitempty" doc:"Shown to the people who review it, and to no model"`
}

// Dispute suspends a confirmed claim on every peer.
var Dispute = post("dispute", "/v1/claims/dispute", "Dispute a claim",
	func(_ context.Context, n *node.Node, in DisputeRequest) (member.Claim, error) {
		return signed(n)(n.Community.Dispute(in.Claim, member.Judge{}, in.Reason))
	})

// WithdrawRequest names the claim to withdraw from.
type WithdrawRequest struct {
	Claim string `json:"claim"`
}

// Withdraw makes this peer's verdict count as nothing, for good.
var Withdraw = post("withdraw", "/v1/claims/withdraw", "Withdraw this peer's verdict, for good",
	func(_ context.Context, n *node.Node, in WithdrawRequest) (member.Claim, error) {
		return signed(n)(n.Community.Withdraw(in.Claim))
	})
