package keeper

import (
	"context"
	"time"

	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/gate/decide"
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

// OfferPanes returns the pane of each offer, for a person.
func (g *Gate) OfferPanes(offers ...Offer) ([]gate.Pane, error) {
	return read(g, func(t *txn) ([]gate.Pane, error) {
		panes := make([]gate.Pane, len(offers))
		for i, o := range offers {
			d := t.decisionOnOffer(o)
			answer, _ := t.try(decide.Gate, decide.Action{Verb: decide.Advance}, d)
			panes[i] = t.offerPane(o, d)
			panes[i].Reasons = inWords(answer.Reasons)
		}
		return panes, nil
	})
}

// ReviewOffer asks the automatic reviewers. It returns Accept if they all accept
// and Reject if one does. Otherwise, and where it takes a person, it returns Skip.
func (g *Gate) ReviewOffer(ctx context.Context, o Offer) (gate.Verdict, decide.Principal, error) {
	var reviewers []NamedReviewer
	pane, err := read(g, func(t *txn) (gate.Pane, error) {
		d := t.decisionOnOffer(o)
		if answer, _ := t.try(decide.Gate, decide.Action{Verb: decide.Advance}, d); answer.Next != nil {
			reviewers = t.Reviewers
		}
		return t.offerPane(o, d), nil
	})
	if len(reviewers) == 0 {
		return gate.Skip, decide.Principal{}, err
	}
	for _, reviewer := range reviewers {
		if verdict, err := reviewer.ask(ctx, pane); verdict != gate.Accept {
			return verdict, reviewer.Principal, err
		}
	}
	return gate.Accept, reviewers[0].Principal, nil
}

// decisionOnOffer puts an offer in the gate's terms. Nothing of it is stored.
func (t *txn) decisionOnOffer(o Offer) *decision {
	r := t.newRequest(gate.KindClaim, ownerAt(tiers.Scope{Namespace: DefaultNamespace}), o.Use)
	r.ID, r.Created, r.Expires = o.Claim, time.Time{}, o.Expires
	b := Claim{ID: o.Claim, Use: o.Use, Text: o.Text, Content: local.ContentID(o.Text)}.block(r.For)
	b.Label = tiers.Untrusted
	return t.newDecision(r, []tiers.Block{b})
}

func (t *txn) offerPane(o Offer, d *decision) gate.Pane {
	pane := t.paneOn(d, decide.Question{})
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
