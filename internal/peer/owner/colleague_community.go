package owner

import (
	"github.com/witan/witan/internal/community/member"
	"github.com/witan/witan/quorum"
)

// Claims and members belong to no namespace, so everyone may read about them.

// Charters returns the charter in force, and the amendments that wait for signatures.
func (c *Colleague) Charters() (member.Charter, []member.Charter, error) {
	return c.all.node.Community.Charters()
}

// Members is [member.Member.Members].
func (c *Colleague) Members() ([]member.Peer, error) { return c.all.Members() }

// CountClaims is [Owner.CountClaims].
func (c *Colleague) CountClaims() (map[quorum.Status]int, error) { return c.all.CountClaims() }

// Claims is [member.Member.Claims].
func (c *Colleague) Claims(f member.Filter) ([]member.ClaimSummary, error) { return c.all.Claims(f) }

// Claim is [member.Member.Claim].
func (c *Colleague) Claim(id string) (member.ClaimSummary, error) { return c.all.Claim(id) }

// Explain is [member.Member.Explain].
func (c *Colleague) Explain(id string) (member.Explanation, error) { return c.all.Explain(id) }

// Corrections is [member.Member.Corrections].
func (c *Colleague) Corrections(id string, limit int) ([]member.ClaimSummary, error) {
	return c.all.node.Community.Corrections(id, limit)
}

// Dispute is [Owner.Dispute], for those who may sign.
func (c *Colleague) Dispute(claim, reason string) (member.ClaimSummary, error) {
	if err := c.needToSign(); err != nil {
		return member.ClaimSummary{}, err
	}
	return c.all.Dispute(claim, reason)
}

// A Replacement is a text to offer in place of a claim. With no text it only retracts.
type Replacement struct{ Claim, Text, Expires string }

func (r Replacement) request() ShareRequest {
	return ShareRequest{Text: r.Text, Replaces: r.Claim, Expires: r.Expires}
}

// PreviewReplace is [Owner.PreviewShare] for a replacement.
func (c *Colleague) PreviewReplace(r Replacement) (SharePreview, error) {
	if err := c.needToSign(); err != nil {
		return SharePreview{}, err
	}
	return c.all.PreviewShare(r.request())
}

// Replace offers a replacement, with this peer's accept if it has a vote.
func (c *Colleague) Replace(r Replacement) (member.ClaimSummary, error) {
	if err := c.needToSign(); err != nil {
		return member.ClaimSummary{}, err
	}
	return c.all.Share(r.request())
}
