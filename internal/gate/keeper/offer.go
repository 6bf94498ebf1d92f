package keeper

import (
	"context"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/policy"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/tiers"
)

// An Offer is a member's claim as reviewers see it: blind, with no status, tally or author.
type Offer struct {
	Claim, Use, Text string
	Expires          time.Time
	// Replaces names the claim that this one would hide, and Replaced is the
	// text of all that it would hide, unless ReplacedMissing.
	Replaces, Replaced string
	ReplacedMissing    bool
}

// OfferPanes returns the pane of each offer.
func (g *Gate) OfferPanes(offers ...Offer) ([]gate.Pane, error) {
	return read(g, func(t *txn) ([]gate.Pane, error) {
		panes := make([]gate.Pane, len(offers))
		for i, o := range offers {
			panes[i] = t.offerPane(o)
		}
		return panes, nil
	})
}

// ReviewOffer asks the automatic reviewers. It returns Accept if they all accept
// and Reject if one does. Otherwise, and where policy wants a person, it returns Skip.
func (g *Gate) ReviewOffer(ctx context.Context, o Offer) (gate.Verdict, Identity, error) {
	var reviewers []NamedReviewer
	pane, err := read(g, func(t *txn) (gate.Pane, error) {
		r, b := t.offerRequest(o)
		a := approval{block: b}
		for _, reviewer := range t.Reviewers {
			a.reviewers = append(a.reviewers, reviewer.Identity)
		}
		// Checked before asking: if only rejects were allowed to count, the tally would be biased.
		if !t.Shadow && t.allows(&a.checks, policy.Confirm, t.facts(r, o.Use, b), b) && t.suffice(&a, r, value{Use: o.Use}) {
			reviewers = t.Reviewers
		}
		return t.offerPane(o), nil
	})
	if len(reviewers) == 0 {
		return gate.Skip, Identity{}, err
	}
	for _, reviewer := range reviewers {
		if verdict, err := reviewer.ask(ctx, pane); verdict != gate.Accept {
			return verdict, reviewer.Identity, err
		}
	}
	return gate.Accept, reviewers[0].Identity, nil
}

// offerRequest puts an offer in the terms of policy and the pane. Neither result is stored.
func (t *txn) offerRequest(o Offer) (*request, tiers.Block) {
	r := &request{ID: o.Claim, Kind: gate.KindClaim, For: ownerAt(DefaultNamespace, ""), State: gate.Waiting, Expires: o.Expires}
	t.aim(r, o.Use)
	b := Claim{ID: o.Claim, Use: o.Use, Text: o.Text, Content: local.ContentID(o.Text)}.block(r.For)
	b.Label = tiers.Untrusted
	return r, b
}

func (t *txn) offerPane(o Offer) gate.Pane {
	r, b := t.offerRequest(o)
	pane := t.paneOn(r, value{Use: o.Use}, b)
	pane.Agent, pane.Namespace, pane.Replaces = "", "", o.Replaced
	content := &pane.Values[0].Candidates[0]
	if o.Replaces != "" && o.Text == "" {
		content.Warnings = append(content.Warnings, "it only retracts claim "+o.Replaces)
	}
	if o.ReplacedMissing {
		content.Warnings = append(content.Warnings, "it would hide claim "+o.Replaces+" and all that it replaces, whose text this peer cannot show")
	}
	return pane
}
