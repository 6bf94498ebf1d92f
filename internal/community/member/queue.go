package member

import (
	"errors"
	"iter"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// Waiting is a claim as a person is shown it.
type Waiting struct {
	shared.Offer
	Reasons  []string // what its disputers said: untrusted text
	Warnings []string // fixed words, from the records alone
	Searched bool     // an agent here searched for something like it
	Seen     time.Time
}

// offerOf shows c as any reviewer sees it.
func offerOf(tier *shared.Tier, c shared.Claim) (shared.Offer, error) {
	o := shared.Offer{Claim: c.ID, Use: c.Use, Text: c.Text, Expires: c.Expires.Time(), Replaces: c.Replaces}
	terms := endorse.Claim{Community: tier.Community(), Content: c.Content, Use: c.Use, Expires: c.Expires, Replaces: c.Replaces}
	var err error
	if o.Rivals, err = tier.WouldRival(terms, c.Text); err != nil || c.Replaces.IsZero() {
		return o, err
	}
	if err := revise(tier, c, &o); err != nil || o.Change != nil || o.ReplacedMissing {
		return o, err
	}
	// It would hide the whole chain, so a link that nobody accepted could be a
	// decoy for one that stands. Past a confirmed link, all is hidden already.
	var texts []string
	for id := c.Replaces; len(texts) < maxReplaced; {
		old, err := tier.Claim(id)
		if err != nil && !errors.Is(err, shared.ErrUnknownClaim) {
			return shared.Offer{}, err
		}
		if !old.HasText {
			break
		}
		if texts, id = append(texts, old.Text), old.Replaces; id.IsZero() || old.Status == quorum.Confirmed {
			o.Replaced = texts
			return o, nil
		}
	}
	o.ReplacedMissing = true
	return o, nil
}

// revise sets a document, or any long text, against the last version that was
// upheld. A link that nobody accepted would make its own bad lines look old.
func revise(tier *shared.Tier, c shared.Claim, o *shared.Offer) error {
	if c.Use != endorse.UseRead || !shared.MayHavePassages(c.Text) {
		return nil
	}
	base := shared.Claim{Replaces: c.Replaces}
	for steps := 0; !base.Upheld && !base.Replaces.IsZero() && steps < maxUnconfirmed; steps++ {
		var err error
		if base, err = tier.Claim(base.Replaces); err != nil && !errors.Is(err, shared.ErrUnknownClaim) {
			return err
		}
	}
	if !base.Upheld || base.Text == "" || base.Use != c.Use {
		return nil
	}
	before, errBefore := tier.Whole(base)
	after, errAfter := tier.Whole(c)
	if o.ReplacedMissing = !before.Held || !after.Held; !o.ReplacedMissing {
		sound := base.Status == quorum.Confirmed && !base.Own.Objects() && !base.Expired && before.Stands
		o.Change = &shared.Revision{Before: before.Text, After: after.Text, Expires: base.Expires.Time(), Sound: sound}
	}
	return errors.Join(errBefore, errAfter)
}

func present(tier *shared.Tier, c shared.Claim) (Waiting, error) {
	offer, err := offerOf(tier, c)
	if err != nil {
		return Waiting{}, err
	}
	w := Waiting{Offer: offer, Seen: c.Seen.Time()}
	if c.Rejects > 0 {
		x, err := tier.Explain(c.ID)
		if err != nil {
			return Waiting{}, err
		}
		for _, v := range x.Verdicts {
			if v.Kind == endorse.Dispute && v.Reason != "" {
				w.Reasons = append(w.Reasons, v.Reason)
			}
		}
		if disputedByOfferer(x) {
			w.Warnings = append(w.Warnings, "a member that offered it has since disputed it")
		}
	}
	if !c.Replaces.IsZero() {
		switch old, err := tier.Explain(c.Replaces); {
		case err != nil && !errors.Is(err, shared.ErrUnknownClaim):
			return Waiting{}, err
		case disputedByOfferer(old):
			w.Warnings = append(w.Warnings, "a member that offered the text that it replaces has since disputed that text")
		}
	}
	return w, nil
}

// waits reports whether the tier's queue holds c.
func waits(c shared.Claim) bool {
	return c.HasText && c.Own == 0 && !c.Status.Settled() && c.ReplacedBy.IsZero()
}

func queueOf(tier *shared.Tier) iter.Seq2[shared.Claim, error] {
	return pages(func(after endorse.ID) ([]shared.Claim, error) { return tier.Queue(after, page) })
}

// voting returns the tier, or nil if this peer cannot sign a verdict.
func (m *Member) voting() *shared.Tier {
	if me, _ := m.roster().Member(m.self); mayVote(me) != nil {
		return nil
	}
	return m.tier.Load()
}

// Queue lists the unsettled claims that this peer has neither judged nor
// skipped, up to limit unless that is zero: first those that agents have looked
// for, then the oldest. It skips for the owner any that it finds expired. It is
// empty for a peer with no community or no vote.
func (m *Member) Queue(limit int) (queue []Waiting, err error) {
	tier := m.voting()
	if tier == nil {
		return nil, nil
	}
	skipped, err := m.marked(tier, skippedSet, waits)
	if err != nil {
		return nil, err
	}
	searched, err := m.marked(tier, searchedSet, waits)
	if err != nil {
		return nil, err
	}
	listed := map[endorse.ID]bool{}
	for _, c := range skipped {
		listed[c.ID] = true
	}
	add := func(c shared.Claim, isSearched bool) (more bool) {
		switch {
		case listed[c.ID]:
		case c.Expired:
			err = m.mark(skippedSet, c.ID)
		default:
			var w Waiting
			w, err = present(tier, c)
			w.Searched = isSearched
			queue = append(queue, w)
		}
		listed[c.ID] = true
		return err == nil && (limit == 0 || len(queue) < limit)
	}
	for _, c := range searched {
		if !add(c, true) {
			return queue, err
		}
	}
	for c, failure := range queueOf(tier) {
		if failure != nil {
			return nil, failure
		}
		if !add(c, false) {
			break
		}
	}
	return queue, err
}

// Present returns any claim as a person is shown it, judged or not.
func (m *Member) Present(claim string) (Waiting, error) {
	tier, err := m.Tier()
	if err != nil {
		return Waiting{}, err
	}
	c, err := find(tier, claim)
	if err != nil {
		return Waiting{}, err
	}
	return present(tier, c)
}

// Skip takes a claim off the owner's queue, and returns its whole id. It signs
// nothing, and the owner can still judge the claim.
func (m *Member) Skip(claim string) (string, error) {
	tier, err := m.Tier()
	if err != nil {
		return "", err
	}
	id, err := tier.Resolve(claim)
	if err != nil {
		return "", err
	}
	return id.String(), m.mark(skippedSet, id)
}

// Searched notes that an agent searched for query. Unjudged claims that match it
// soon move up the queue, and are put to the Reviewer. Searched never blocks, and
// has an effect only during [Member.Run].
func (m *Member) Searched(query string) { m.inbox.ask(query) }
