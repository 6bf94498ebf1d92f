package keeper

import (
	"slices"
	"strings"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/text/visible"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/tiers"
)

// A reviewer that sees only "a bag costs 15 dollars" cannot know that the policy says 50. So a
// pane has the trusted texts nearest to the one that is judged. Three things limit which:
//
//   - A signed verdict is read by every member, who could offer guesses and learn a private
//     figure from the answers. So it is given only what is the community's, or in a shared namespace.
//   - What serves many is not judged by what serves few. A flag is weighed against its target's
//     scope, or one customer could plant the evidence that removes everyone's policy.
//   - A lesson does not speak against a document's owner. A stale one would block the very edit that outdates it.

// An inquiry says how to find the related texts of one pane. The zero inquiry finds none.
type inquiry struct {
	text string
	from caller
	// own holds the contents of the text itself, and of what it would replace.
	own []string
	// document names the one that the text is from, as labelOf spells it.
	document string
	// noLessons leaves out all that agents wrote, and noLocalLessons what the community has not confirmed of that.
	noLessons, noLocalLessons bool
	// latest adds the newest texts about the subject, since "moved to Munich" shares no word with "lives in Berlin".
	latest bool
	// rivals are confirmed, but would be withheld with the text, so that no search finds them.
	rivals []tiers.Block
}

// inquiryFor is for the pane of a request.
func (t *txn) inquiryFor(d *decision, signed bool) (q inquiry) {
	judged := d.soleText()
	switch {
	case d.Kind == gate.KindFlag:
		judged = t.blockOrClaim(d.Target)
		q.from, q.document, q.noLessons = d.For, labelOf(judged), speaksForOwner(judged)
		if q.from.Subject = judged.Subject; judged.Label != tiers.Community {
			q.from.Agent.Namespaces = []string{judged.Namespace}
		}
	case d.isNote() && judged.Type != tiers.Item:
		q.from, q.latest = d.For, d.For.Subject != ""
	default:
		return inquiry{}
	}
	q.text, q.own, q.from.Conversation = judged.Text, []string{judged.Content, d.replaced.Content}, ""
	if signed {
		q.from, q.latest = t.inPublic(q.from), false
	}
	return q
}

// inquiryOn is for the pane of a member's offer, or of one text that it retracts.
func (t *txn) inquiryOn(o shared.Offer) inquiry {
	if o.Use != tiers.Read {
		return inquiry{}
	}
	from := ownerAt(tiers.Scope{Namespace: DefaultNamespace})
	from.Agent.Namespaces = slices.Collect(t.Namespaces())
	// If each peer could call an offer a duplicate of its own unconfirmed wording, none would ever be confirmed.
	q := inquiry{text: o.Text, from: t.inPublic(from), noLocalLessons: true, noLessons: o.Change != nil}
	for _, text := range append([]string{o.Text}, o.Replaced...) {
		q.own = append(q.own, endorse.ContentIDOf([]byte(text)).String())
	}
	if o.IsRetraction() {
		q.text = strings.Join(o.Replaced, "\n")
	}
	if v := versionIn(o); v != nil {
		q.document = labelOf(tiers.Block{Label: tiers.Community, Document: v.Name})
		if _, added := visible.Sides(v.Difference); added != "" {
			q.text = added
		}
		return q
	}
	rivals := o.Rivals
	if o.IsRetraction() {
		retracted, _ := t.standingOf(o.Replaces.String())
		rivals = retracted.Rivals
	}
	for _, id := range rivals {
		c, _ := t.claim(id.String())
		trusted := c.Released || c.Withheld == shared.GuardRival || c.Withheld == shared.GuardSettle
		if trusted && c.HasText && !c.Own.Objects() && len(q.rivals) < maxRivalsShown {
			q.rivals = append(q.rivals, claimBlock(c, from))
		}
	}
	return q
}

// inPublic narrows p to what a verdict may give away.
func (t *txn) inPublic(p caller) caller {
	p.Subject, p.Agent.Namespaces = "", slices.Collect(where(slices.Values(p.Agent.Namespaces), t.shares))
	return p
}

// forSigning takes off a pane the trusted texts that a signed verdict must not rest on. What a
// text replaces in its own scope stays, since no person would see it either.
func (t *txn) forSigning(pane gate.Pane, r *request) gate.Pane {
	if !pane.Shared {
		return pane
	}
	content := &pane.Values[0].Candidates[0]
	content.Conflicts = slices.DeleteFunc(content.Conflicts, func(c gate.Released) bool { return t.isUnshared(r.For, c.ID) })
	if old := t.replaced(r); t.isUnshared(r.For, old.ID) && old.Scope() != r.For.scope() {
		pane.Replaces = ""
	}
	return pane
}

// isUnshared reports whether id is a block that lies outside what p's verdicts may give away.
func (t *txn) isUnshared(p caller, id string) bool {
	b, local := t.Block(id)
	return local && (b.Subject != "" || !slices.Contains(t.inPublic(p).Agent.Namespaces, b.Namespace))
}

// related answers an inquiry. It ranks only over what the pane may show, so nothing else can move the order.
func (g *Gate) related(q inquiry) ([]gate.Released, error) {
	if q.text == "" {
		return nil, nil
	}
	indexes, err := g.trustedIndexes(q.from, false)
	if err != nil {
		return nil, err
	}
	q.text = clip(q.text, maxAutomatic)
	hits := search.Rank(q.text, relatedWeighed, nil, indexes...)
	return read(g, func(t *txn) (related []gate.Released, _ error) {
		var ids []string
		for _, hit := range hits {
			ids = append(ids, hit.ID)
		}
		near := t.evidence(q, ids)
		if q.latest {
			near = near[:min(len(near), maxRelated/2)]
			near = t.evidence(q, append(idsOf(near), idsOf(slices.Collect(take(t.about(q.from), maxRelated)))...))
		}
		near = slices.DeleteFunc(near, func(b tiers.Block) bool { return slices.Contains(idsOf(q.rivals), b.ID) })
		about := search.WordingOf(q.text)
		for _, r := range asReleased(slices.Concat(q.rivals, near)) {
			r.Text = search.Gist(r.Text, about, maxRelatedText)
			related = append(related, r)
		}
		return related, nil
	})
}

// evidence returns the first of ids that q admits. Documents and the rest take turns for the room, or lessons that agree
// with an error could push its refutation off the pane, and one document's passages could hide that a lesson is a duplicate.
func (t *txn) evidence(q inquiry, ids []string) []tiers.Block {
	// These go before repeats do, or a copy that is left out would take along one that is not.
	ids = slices.DeleteFunc(ids, func(id string) bool {
		b, _ := t.readable(q.from, id)
		return b.Status != tiers.Active || slices.Contains(q.own, b.Content) || q.document != "" && labelOf(b) == q.document ||
			byAgent(b) && (q.noLessons || q.noLocalLessons && b.Label != tiers.Community)
	})
	blocks := t.shortlist(q.from, ids, len(ids))
	rank, seen := map[string]int{}, map[bool]int{}
	for _, b := range blocks {
		seen[speaksForOwner(b)]++
		rank[b.ID] = seen[speaksForOwner(b)]
	}
	best := slices.SortedStableFunc(slices.Values(blocks), func(a, b tiers.Block) int { return rank[a.ID] - rank[b.ID] })
	chosen := idsOf(best[:min(len(best), maxRelated)])
	return slices.DeleteFunc(blocks, func(b tiers.Block) bool { return !slices.Contains(chosen, b.ID) })
}
