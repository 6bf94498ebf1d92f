package keeper

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	edition "github.com/witan/witan/internal/community/document"
	"github.com/witan/witan/internal/gate/decide"
	"github.com/witan/witan/internal/text/passage"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/local"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/tiers"
)

// OfferPanes returns the pane of each offer, for a person.
func (g *Gate) OfferPanes(offers ...shared.Offer) ([]gate.Pane, error) {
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

// ReviewsOffers reports whether there are automatic reviewers whose answers count, as none does in shadow mode.
func (g *Gate) ReviewsOffers() bool {
	setup := g.Setup()
	return len(setup.Reviewers) > 0 && !setup.Shadow
}

// RelatedTo returns the related texts for the pane of an offer. A person is shown those that an automatic reviewer is.
func (g *Gate) RelatedTo(o shared.Offer) ([]gate.Released, error) {
	sought, err := read(g, func(t *txn) (inquiry, error) { return t.inquiryOn(o), nil })
	if err != nil {
		return nil, err
	}
	return g.related(sought)
}

// ReviewOffer asks the automatic reviewers. It returns the first answer that is no accept, or else an
// accept, which names any text that all of them found outdated. Where it takes a person, it returns Skip.
func (g *Gate) ReviewOffer(ctx context.Context, o shared.Offer) (gate.Verdict, decide.Principal, error) {
	var reviewers []NamedReviewer
	panes, err := read(g, func(t *txn) ([]gate.Pane, error) {
		d := t.decisionOnOffer(o)
		if answer, _ := t.try(decide.Gate, decide.Action{Verb: decide.Advance}, d); answer.Next != nil {
			reviewers = t.Reviewers
		}
		return append([]gate.Pane{ForAutomaticReview(t.forSigning(t.offerPane(o, d), d.request), o)}, t.retractedPanes(o)...), nil
	})
	if len(reviewers) == 0 {
		return gate.Skip, decide.Principal{}, err
	}
	related, err := g.RelatedTo(o)
	if err != nil {
		return gate.Skip, decide.Principal{}, err
	}
	for i := range panes {
		panes[i].Related = related
	}
	var agreed gate.Verdict
	for _, reviewer := range reviewers {
		switch verdict, err := g.askOfOffer(ctx, reviewer, panes[0], panes[1:]); {
		case verdict.Plain() != gate.Accept:
			return verdict, reviewer.Principal, err
		case agreed == "":
			agreed = verdict
		case agreed != verdict:
			agreed = gate.Accept
		}
	}
	return agreed, reviewers[0].Principal, nil
}

// askOfOffer keeps a reviewer from voting to keep a text that it would reject. One that
// rejects any pane with poison on it would otherwise defeat the poison's retraction.
// It must reject every retracted text, or poison could be a decoy for a sound one.
func (g *Gate) askOfOffer(ctx context.Context, r NamedReviewer, offer gate.Pane, retracted []gate.Pane) (gate.Verdict, error) {
	if len(retracted) == 0 {
		return g.askOfClaim(ctx, r, offer)
	}
	if verdict, err := r.ask(ctx, offer); verdict == gate.Accept || verdict == gate.Skip {
		return verdict, err
	}
	for _, text := range retracted {
		switch verdict, err := g.askOfClaim(ctx, r, text); verdict.Plain() {
		case gate.Accept:
			return gate.Reject, nil
		case gate.Skip:
			return gate.Skip, err
		}
	}
	return gate.Accept, nil
}

// askOfClaim lets a confirmed claim be the duplicate only of an earlier one. Otherwise each of two could go in favour of the other.
func (g *Gate) askOfClaim(ctx context.Context, r NamedReviewer, pane gate.Pane) (gate.Verdict, error) {
	verdict, err := r.ask(ctx, pane)
	other, repeats := verdict.Duplicates()
	if !repeats {
		return verdict, err
	}
	earlier, err := read(g, func(t *txn) (bool, error) {
		judged, _ := t.standingOf(pane.ID)
		named, isClaim := t.standingOf(other)
		if !judged.Upheld || !isClaim {
			return false, nil
		}
		return t.Claims.Precedes(judged.ID, named.ID)
	})
	switch {
	case err != nil:
		return gate.Skip, err
	case earlier:
		return gate.Accept, nil
	}
	return verdict, nil
}

// retractedPanes shows each text that o would retract as if it were offered anew.
func (t *txn) retractedPanes(o shared.Offer) (panes []gate.Pane) {
	for _, text := range o.Replaced {
		if o.IsRetraction() && text != "" {
			alone := shared.Offer{Claim: o.Replaces, Use: o.Use, Text: text}
			d := t.decisionOnOffer(alone)
			panes = append(panes, t.forSigning(t.offerPane(alone, d), d.request))
		}
	}
	return panes
}

// decisionOnOffer puts an offer in the gate's terms. Nothing of it is stored.
func (t *txn) decisionOnOffer(o shared.Offer) *decision {
	r := t.newRequest(gate.KindClaim, ownerAt(tiers.Scope{Namespace: DefaultNamespace}), o.Use)
	r.ID, r.Created, r.Expires = o.Claim.String(), time.Time{}, o.Expires
	b := claimBlock(shared.Claim{ID: o.Claim, Use: o.Use, Text: o.Text, Content: endorse.ContentIDOf([]byte(o.Text))}, r.For)
	b.Label = tiers.Untrusted
	d := t.newDecision(r, []tiers.Block{b})
	c := &d.values[0].Candidates[0]
	// If a private text could hold back an accept, the one guess that is accepted would give its figure away.
	c.Conflict = slices.ContainsFunc(t.conflicts(r, b), func(id string) bool { return !t.isUnshared(r.For, id) })
	c.Long = o.Use == tiers.Read && toRead(o, versionIn(o)) > maxAutomatic
	if part, named := edition.Parse(o.Text); named {
		for _, p := range passage.Cut(part.Text) {
			c.Refusals = append(c.Refusals, t.refusalsOf(local.ContentID(p.Text), r.For.reach())...)
		}
	}
	return d
}

func (t *txn) offerPane(o shared.Offer, d *decision) gate.Pane {
	pane := t.paneOn(d, decide.Question{})
	pane.Agent, pane.Namespace, pane.Replaces = "", "", strings.Join(o.Replaced, "\n\n")
	content := &pane.Values[0].Candidates[0]
	if pane.Document = versionIn(o); pane.ShowsDifference() && o.Change != nil {
		_, added := visible.Sides(pane.Document.Difference)
		pane.Question, content.Warnings = "A member offers this change. May it take the place of the version that agents read?", visible.Cautions(added)
	} else if o.Change != nil && !o.Change.Sound {
		content.Warnings = append(content.Warnings, "the version that it replaces is in doubt or has expired, so judge all of it")
	}
	for _, rival := range o.Rivals[:min(len(o.Rivals), maxRivalsShown)] {
		content.Warnings = append(content.Warnings, "claim "+rival.String()+" is a rival version, and while both are confirmed neither is served")
		pane.Rivals = append(pane.Rivals, rival.String())
	}
	if o.IsRetraction() {
		pane.Retracts = o.Replaces.String()
		pane.Question = "A member retracts the text that this replaces. Should the community stop trusting that text?"
		content.Warnings = append(content.Warnings, "it only retracts claim "+o.Replaces.String())
	}
	if o.ReplacedMissing {
		content.Warnings = append(content.Warnings, "it would hide claim "+o.Replaces.String()+" and all that it replaces, whose text this peer cannot show")
	}
	return pane
}
