package owner

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/internal/peer/home"
	"github.com/witan/witan/tiers"
)

// ErrSubject means that a block is about one subject, and nobody has said to share that very text.
var ErrSubject = errors.New("the block is about one subject, and every member would get its text")

// ShareRequest offers a text, or a block's.
type ShareRequest struct {
	Text         string `json:"text,omitempty" doc:"Exact bytes. With replaces it may be empty, and then only retracts"`
	Block        string `json:"block,omitempty" doc:"A block whose text to share instead"`
	Use          string `json:"use,omitempty" doc:"Default: that of the claim that it replaces, or read"`
	Replaces     string `json:"replaces,omitempty"`
	Expires      string `json:"expires,omitempty" doc:"A duration such as 12h or 30d, or never. Default: with the block, or with the claim that it replaces, or never"`
	AllowSecrets bool   `json:"allow_secrets,omitempty"`
	AllowSubject bool   `json:"allow_subject,omitempty" doc:"Needed for a block that is about one subject. Set it only once a person has read the text"`
}

// SharePreview is what the owner should see before sharing.
type SharePreview struct {
	member.Preview
	Text       string `json:"text"`
	Unreviewed bool   `json:"unreviewed" doc:"The block was neither typed nor confirmed here"`
	Subject    string `json:"subject,omitempty" doc:"The block is limited to this subject, and the claim will not be"`
}

func (o *Owner) draftOffer(in ShareRequest) (offer member.Draft, p SharePreview, _ error) {
	offer = member.Draft{Text: in.Text, Use: in.Use, Replaces: in.Replaces, AllowSecrets: in.AllowSecrets}
	if in.Block != "" {
		if in.Text != "" {
			return offer, p, invalid("share a text or a block, not both")
		}
		shown, err := o.Show(in.Block)
		if err != nil {
			return offer, p, err
		}
		b, now := shown.Block, o.node.Now()
		if !b.Sound(now) {
			return offer, p, invalid(fmt.Sprintf("block %s was rejected, revoked or erased, or has expired, so it cannot be shared", b.ID))
		}
		vouches := func(twin tiers.Block) bool {
			return twin.Content == b.Content && twin.Sound(now) && (twin.Label == tiers.Typed || twin.Label == tiers.Confirmed)
		}
		offer.Text, offer.Expires = b.Text, b.ExpiresAt
		p.Subject, p.Unreviewed = b.Subject, !vouches(b) && !slices.ContainsFunc(shown.Lineage.Nodes, vouches)
	}
	var err error
	if p.Text = offer.Text; in.Expires != "" {
		offer.Expires, err = o.expiry(in.Expires)
		offer.Forever = in.Expires == Never
	}
	return offer, p, err
}

// Never is the expiry of an offer that has none, whatever it replaces.
const Never = "never"

// expiry returns the end of a lifetime that starts now, or zero for none.
func (o *Owner) expiry(text string) (time.Time, error) {
	if text == "" || text == Never {
		return time.Time{}, nil
	}
	life, err := lifetime(text)
	return o.node.Now().Add(life), err
}

// PreviewShare points out secrets and near-duplicates. It signs nothing.
func (o *Owner) PreviewShare(in ShareRequest) (SharePreview, error) {
	offer, preview, err := o.draftOffer(in)
	if err == nil {
		preview.Preview, err = o.node.Community.Preview(offer)
	}
	return preview, err
}

// Share offers exact bytes to the community, with this peer's accept.
func (o *Owner) Share(in ShareRequest) (member.ClaimSummary, error) {
	offer, preview, err := o.draftOffer(in)
	if err != nil {
		return member.ClaimSummary{}, err
	}
	if preview.Subject != "" && !in.AllowSubject {
		return member.ClaimSummary{}, ErrSubject
	}
	claim, err := o.node.Community.Share(offer)
	if err == nil && in.Block != "" {
		err = o.gate().NoteShared(in.Block)
	}
	return o.signed(claim, err)
}

// Dispute suspends a confirmed claim on every peer.
func (o *Owner) Dispute(claim, reason string) (member.ClaimSummary, error) {
	return o.signed(o.node.Community.Dispute(claim, member.Judge{}, reason))
}

// Withdraw makes this peer's verdict count as nothing, for good.
func (o *Owner) Withdraw(claim string) (member.ClaimSummary, error) {
	return o.signed(o.node.Community.Withdraw(claim))
}

// signed describes the claim that an act has just named, and records who acted.
func (o *Owner) signed(id string, err error) (member.ClaimSummary, error) {
	if err != nil {
		return member.ClaimSummary{}, err
	}
	claim, err := o.Claim(id)
	if err != nil {
		return claim, err
	}
	return claim, o.gate().NoteVote(cmp.Or(claim.Own, "offer"), claim.ID)
}

// voted is [Owner.signed] for a caller that wants only the id.
func (o *Owner) voted(id string, err error) (string, error) {
	claim, err := o.signed(id, err)
	return claim.ID, err
}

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
		return 0, invalid("bad expiry: " + err.Error())
	}
	return life, nil
}
