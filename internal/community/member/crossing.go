package member

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/gate"
	"github.com/witan/witan/internal/tiers/kv"
	"github.com/witan/witan/internal/tiers/search"
	"github.com/witan/witan/internal/tiers/shared"
	"github.com/witan/witan/quorum"
)

// Two lessons that are offered at about the same time cross: neither is on the other's pane,
// so both can be confirmed although they repeat or contradict each other. Once both are released,
// a few voters look again at the later one, as if it had been offered after the earlier.
//
// That second look signs nothing on the claim, so each voter still has one say on it. It can only
// offer a retraction, which needs a quorum of its own and, unlike an eviction, holds nobody's notes.

// A crossing is a newly confirmed claim, to be set beside its neighbours once it is released.
type crossing struct {
	due time.Time
	// Outdates is a claim that this peer's Reviewer found it to have made untrue.
	Outdates endorse.ID `json:"outdates,omitzero"`
	By       Judge      `json:"by,omitzero"`
}

// A secondLook is one that this peer was drawn for.
type secondLook struct {
	due      time.Time
	attempts int
}

const (
	// These two outlast a restart, since nothing else would bring two released lessons together again. Their times are drawn afresh.
	crossingTable kv.Table[crossing] = "member.crossings"
	secondLookSet kv.Set             = "member.second-looks"

	askedAgainSet kv.Set = "member.asked-again" // claims that have had their second look
	// contradictionTable holds the pairs of released lessons that have the same words and other figures.
	contradictionTable kv.Table[endorse.ID] = "member.contradictions" // the later → the earlier
)

// loadCrossings takes up the work that an earlier run left.
func (v *volunteer) loadCrossings(tier *shared.Tier) error {
	v.crossings, v.secondLooks = map[endorse.ID]crossing{}, map[endorse.ID]secondLook{}
	err := v.space.View(func(tx *kv.Tx) error {
		for key, x := range crossingTable.Under(tx) {
			id, _ := endorse.ParseID(key[0]) // saveCrossings wrote it
			v.crossings[id] = x
		}
		for key := range secondLookSet.Under(tx) {
			id, _ := endorse.ParseID(key[0])
			v.secondLooks[id] = secondLook{due: v.crossingTime(id)}
		}
		return nil
	})
	for id := range v.crossings {
		err = errors.Join(err, v.watchForCrossing(tier, id))
	}
	return err
}

// saveCrossings stores, in one write, what has been planned or done since it last ran.
func (v *volunteer) saveCrossings() error {
	if len(v.unsaved) == 0 {
		return nil
	}
	return v.space.Update(func(tx *kv.Tx) error {
		for _, id := range v.unsaved {
			if x, ok := v.crossings[id]; ok {
				crossingTable.Put(tx, claimKey(id), x)
			} else {
				crossingTable.Delete(tx, claimKey(id))
			}
			if _, ok := v.secondLooks[id]; ok {
				secondLookSet.Add(tx, claimKey(id))
			} else {
				secondLookSet.Delete(tx, claimKey(id))
			}
		}
		v.unsaved = nil
		return nil
	})
}

// crossingTime spreads the second looks by lot, so that the first to find a fault spares the rest.
func (v *volunteer) crossingTime(id endorse.ID) time.Time {
	return v.now().Add(v.settings.Load().Settle + time.Duration(v.lots.draw("crossing", id)*float64(v.round())))
}

func (v *volunteer) planCrossing(id endorse.ID, x crossing) {
	v.crossings[id], v.unsaved = x, append(v.unsaved, id)
}

func (v *volunteer) endCrossing(id endorse.ID) {
	if _, planned := v.crossings[id]; planned {
		delete(v.crossings, id)
		v.unsaved = append(v.unsaved, id)
	}
}

func (v *volunteer) watchForCrossing(tier *shared.Tier, id endorse.ID) error {
	c, err := tier.Standing(id)
	x, watched := v.crossings[id]
	switch {
	case err != nil && !errors.Is(err, shared.ErrUnknownClaim):
		return err
	case c.Status == quorum.Evicted || c.Use != endorse.UseRead || c.Content.IsEmpty():
		v.endCrossing(id)
	case c.Status == quorum.Confirmed && x.due.IsZero() && (watched || len(v.crossings) < maxCrossings):
		x.due = v.crossingTime(id)
		v.planCrossing(id, x)
	}
	return nil
}

// nextCrossing returns a claim that is due, or else how long to wait.
func (v *volunteer) nextCrossing(now time.Time) (_ endorse.ID, wait time.Duration) {
	wait = idleRecheck
	for id, x := range v.crossings {
		switch {
		case x.due.IsZero():
		case !x.due.After(now):
			return id, 0
		default:
			wait = min(wait, x.due.Sub(now))
		}
	}
	return endorse.ID{}, wait
}

// nextSecondLook returns the one that has been due longest, if any is.
func (v *volunteer) nextSecondLook(now time.Time) (next endorse.ID) {
	for id, look := range v.secondLooks {
		if !look.due.After(now) {
			next, now = id, look.due
		}
	}
	return next
}

// passing holds the guards that end by themselves.
var passing = []shared.Guard{shared.GuardSettle, shared.GuardStrict, shared.GuardCatchUp, shared.GuardSilence, shared.GuardRecount}

// cross plans a second look at the later claim of each pair that a released one is in.
func (v *volunteer) cross(tier *shared.Tier, id endorse.ID) error {
	planned := v.crossings[id]
	x, err := tier.Explain(id)
	if err == nil && v.sinceJoining(x) && slices.Contains(passing, x.Withheld) {
		planned.due = v.now().Add(v.round())
		v.crossings[id] = planned
		return nil
	}
	switch v.endCrossing(id); {
	case errors.Is(err, shared.ErrUnknownClaim) || err == nil && !v.sinceJoining(x):
		return nil
	case err != nil:
		return err
	case x.Released && !planned.Outdates.IsZero():
		return v.retractLesson(tier, planned.Outdates, planned.By)
	}
	others, err := v.neighbours(tier, x.Claim)
	for _, other := range others {
		earlier, later := other, x.Claim
		first, err := tier.Precedes(x.ID, other.ID)
		if first {
			earlier, later = later, earlier
		}
		if err == nil && search.WordingOf(later.Text).Contradicts(search.WordingOf(earlier.Text)) {
			err = v.space.Update(func(tx *kv.Tx) error { contradictionTable.Put(tx, claimKey(later.ID), earlier.ID); return nil })
		}
		if err != nil {
			return err
		}
		if v.lots.draw("second look", later.ID)*float64(len(tier.Roster().Voters())) < looksPerCrossing {
			v.planSecondLook(later.ID)
		}
	}
	return err
}

// planSecondLook makes room by dropping the oldest, since they pile up on a peer that has no Reviewer.
func (v *volunteer) planSecondLook(id endorse.ID) {
	if _, planned := v.secondLooks[id]; planned {
		return
	}
	if len(v.secondLooks) >= maxCrossings {
		v.endSecondLook(v.nextSecondLook(untilRestart))
	}
	v.secondLooks[id], v.unsaved = secondLook{due: v.now()}, append(v.unsaved, id)
}

func (v *volunteer) endSecondLook(id endorse.ID) {
	delete(v.secondLooks, id)
	v.unsaved = append(v.unsaved, id)
}

func isLesson(c shared.Claim) bool {
	return c.Use == endorse.UseRead && c.Text != "" && !shared.MayHavePassages(c.Text)
}

// neighbours returns a lesson's rivals, and the released lessons that are like it and either crossed it or give other figures.
func (v *volunteer) neighbours(tier *shared.Tier, c shared.Claim) (near []shared.Claim, _ error) {
	if !isLesson(c) || c.Replaced() || !c.Released && c.Withheld != shared.GuardRival {
		return nil, nil
	}
	index, err := tier.Index()
	if err != nil {
		return nil, err
	}
	ids := slices.Clone(c.Rivals)
	isWhole := func(hit string) bool { _, passage, _ := shared.ParsePassageID(hit); return passage == 0 }
	for _, hit := range search.Rank(c.Text, maxSimilar+1, isWhole, index) {
		if id, _ := endorse.ParseID(hit.ID); id != c.ID && c.Released {
			ids = append(ids, id)
		}
	}
	// A claim is released a settle after it is confirmed, once heartbeats have come, which takes up to another.
	lag, ours := endorse.Time(2*v.settings.Load().Settle.Microseconds()), search.WordingOf(c.Text)
	for _, id := range ids {
		other, err := tier.Claim(id)
		if err != nil {
			return nil, err
		}
		theirs := search.WordingOf(other.Text)
		crossed := other.Seen < c.ConfirmedAt+lag && c.Seen < other.ConfirmedAt+lag
		alike := max(ours.Within(theirs), theirs.Within(ours)) >= alikeWords
		if isLesson(other) && !other.Replaced() && (slices.Contains(c.Rivals, id) || crossed && alike || ours.Contradicts(theirs)) {
			near = append(near, other)
		}
	}
	return near, nil
}

// untilRestart is when a second look is due once its attempts are used up.
var untilRestart = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

// lookAgain puts the later of two released lessons to the Reviewer, whose pane now has the earlier.
func (v *volunteer) lookAgain(ctx context.Context, tier *shared.Tier, id endorse.ID) error {
	look := v.secondLooks[id]
	v.endSecondLook(id)
	c, err := tier.Claim(id)
	if errors.Is(err, shared.ErrUnknownClaim) {
		return nil // it was a community's that this peer has left
	}
	if err != nil || c.Status != quorum.Confirmed || c.Replaced() || c.Own.Objects() {
		return err
	}
	if retraction, _ := tier.Standing(retractionOf(tier, c)); retraction.Offered {
		return nil // it is reviewed like any claim
	}
	offer, err := offerOf(tier, c)
	if err != nil || offer.ReplacedMissing {
		return err
	}
	if first, err := v.takeLook(askedAgainSet, id); err != nil || !first {
		return err
	}
	verdict, by, err := v.reviewer.ReviewOffer(ctx, offer)
	if err != nil {
		v.log.Warn("the reviewer gave no answer on a claim", "claim", id, "error", err)
		if look.attempts++; look.attempts >= maxAttempts {
			look.due = untilRestart
		} else {
			look.due = v.now().Add(v.round() << (2 * look.attempts))
		}
		v.secondLooks[id] = look
		return v.unmark(askedAgainSet, id)
	}
	if verdict.Plain() != gate.Reject {
		id = outdatedBy(verdict)
	}
	return v.retractLesson(tier, id, judgeOf(by))
}

// outdatedBy returns the claim that an accept names as no longer true, or zero.
func outdatedBy(verdict gate.Verdict) endorse.ID {
	name, _ := verdict.Replaces()
	id, _ := endorse.ParseID(name) // what is not a claim's id stays zero
	return id
}

// retractLesson does nothing for any other id. Every peer's retraction of a claim is the same claim, so their accepts add up.
func (v *volunteer) retractLesson(tier *shared.Tier, id endorse.ID, by Judge) error {
	c, err := tier.Claim(id)
	if err == nil && isLesson(c) {
		err = v.retract(c, by)
	}
	if errors.Is(err, shared.ErrUnknownClaim) || errors.Is(err, shared.ErrBelowStanding) {
		return nil
	}
	return err
}

// contradictions returns the pairs in contradictionTable that are both still released, and forgets those that are settled for good.
func (m *Member) contradictions(tier *shared.Tier) (pairs [][2]endorse.ID, _ error) {
	var all [][2]endorse.ID
	err := m.space.View(func(tx *kv.Tx) error {
		for key, earlier := range contradictionTable.Under(tx) {
			later, _ := endorse.ParseID(key[0]) // cross wrote it
			all = append(all, [2]endorse.ID{earlier, later})
		}
		return nil
	})
	for _, pair := range all {
		a, _ := tier.Standing(pair[0]) // a failing store shows in the rest of the status
		b, _ := tier.Standing(pair[1])
		if gone(a) || gone(b) {
			err = errors.Join(err, m.space.Update(func(tx *kv.Tx) error { contradictionTable.Delete(tx, claimKey(pair[1])); return nil }))
		} else if a.Released && b.Released {
			pairs = append(pairs, pair)
		}
	}
	return pairs, err
}
