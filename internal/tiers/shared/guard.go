package shared

import (
	"maps"
	"slices"
	"time"

	"github.com/witan/witan/endorse"
	"github.com/witan/witan/quorum"
)

// Guard names a reason to withhold a confirmed claim. The empty Guard is none.
type Guard string

// The guards. [Guard.Advice] describes each.
const (
	GuardFormat      Guard = "format"
	GuardRecount     Guard = "recount"
	GuardClock       Guard = "clock"
	GuardSilence     Guard = "max_silence"
	GuardCatchUp     Guard = "catch_up"
	GuardSettle      Guard = "settle"
	GuardStrict      Guard = "strict"
	GuardNoOffer     Guard = "no_offer"
	GuardReplaced    Guard = "replaced"
	GuardRetraction  Guard = "retraction"
	GuardExpired     Guard = "expired"
	GuardErased      Guard = "erased"
	GuardEvictedRead Guard = "evicted_read"
	GuardAuthor      Guard = "author"
	GuardRival       Guard = "rival"
	GuardIncomplete  Guard = "incomplete"
	GuardPart        Guard = "part"
)

var advice = map[Guard]string{
	GuardFormat:      "the charter needs a later release: upgrade this peer",
	GuardRecount:     "the roster or the rule has changed, and an offered replacement is being counted again: wait a moment",
	GuardClock:       "this peer's clock is over 10 minutes behind other voters': set the clock",
	GuardSilence:     "this peer has heard from no member within community.max_silence: check its connections",
	GuardCatchUp:     "this peer has just started or woken, and is asking the other members what it missed: wait a moment",
	GuardSettle:      "too few other voters have been heard from since community.settle after its confirmation: wait, or check that they are running",
	GuardStrict:      "community.strict waits to hear from every key of all but f of the other voters: check that they are running, and retire keys that are out of use",
	GuardNoOffer:     "no offer has said what the claim is about: a member who holds the text can share it",
	GuardReplaced:    "a confirmed claim replaces it",
	GuardRetraction:  "it is empty, and only retracts the claim that it replaces",
	GuardExpired:     "it has expired: share it again with --replaces and --expires to renew it",
	GuardErased:      "its content was erased on this peer",
	GuardEvictedRead: "the community evicted the same content for reading",
	GuardAuthor:      "too many offers by the member who offered it have failed: read them, and if that member is honest run peer community clear MEMBER",
	GuardRival:       "a rival version is confirmed too: retract the wrong one with peer share --retract, or dispute it",
	GuardIncomplete:  "it is the first part of a document, and another part does not stand: review the rest, or share the document again",
	GuardPart:        "it is a later part of a document, and is served with the first part that lists it",
}

// Advice says in fixed words what the guard means, and what ends it.
func (g Guard) Advice() string { return advice[g] }

// Guards are the owner's settings for release.
type Guards struct {
	// Settle is how long after a confirmation objections have to arrive: other
	// voters must be heard from as of then.
	Settle time.Duration
	// Strict waits for every key of all but f of the other voters, and not only for f+1 voters.
	Strict bool
	// ReadSilence and ToolSilence are how long claims of each use stay released
	// while no member is heard from.
	ReadSilence, ToolSilence time.Duration
	// AuthorLimit, unless it is zero, replaces Most in the rule's [quorum.Allowance].
	AuthorLimit int
}

// DefaultGuards returns the settings that a Tier starts with.
func DefaultGuards() Guards {
	return Guards{Settle: 30 * time.Second, ReadSilence: 72 * time.Hour, ToolSilence: 10 * time.Minute}
}

// SetGuards takes effect at once, also for claims that were released before. A smaller allowance takes none of those back.
func (t *Tier) SetGuards(g Guards) {
	t.mu.Lock()
	old := t.state.guards
	t.state.guards = g
	t.show()
	t.mu.Unlock()
	if g.AuthorLimit != old.AuthorLimit {
		_ = t.rejudge() // a failure stops the tier, and the next call reports it
	}
}

// WithholdForCatchUp withholds every claim until release is called.
func (t *Tier) WithholdForCatchUp() (release func()) {
	add := func(n int) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.state.catchUps += n
		t.show()
	}
	add(1)
	return func() { add(-1) }
}

func span(d time.Duration) endorse.Time { return endorse.Time(d.Microseconds()) }

// always is later than any time plus any duration.
const always endorse.Time = 1 << 62

// contact boils every member's heartbeats down to a few times, so that a
// release costs the same in a community of any size.
type contact struct {
	alone  bool         // this peer is the only voter
	latest endorse.Time // some other member was heard from as of then
	enough endorse.Time // and f+1 other voters as of then
	nearly endorse.Time // and every key of all but f of them as of then
	clocks endorse.Time // the clocks of f+1 other voters have reached this

	heard []endorse.Time // of each other voter, in ascending order
}

// measureContact hears from a voter through any one of its keys, since most of
// them may be asleep. Strict needs them all: any one could have signed a reject.
func (t *Tier) measureContact() (c contact) {
	electorate := t.state.electorate
	heard, wholly, clocks := map[string]endorse.Time{}, map[string]endorse.Time{}, map[string]endorse.Time{}
	for key, seat := range electorate.seats {
		if key == t.self || seat.removed {
			continue
		}
		var p heartbeats
		if m := t.members[key]; m != nil {
			p = m.heartbeats
		}
		c.latest = max(c.latest, p.HeardAt)
		if voter := seat.voter; voter != "" && voter != electorate.ownVoter {
			heard[voter], clocks[voter] = max(heard[voter], p.HeardAt), max(clocks[voter], p.BeatAt, p.Ahead)
			if least, ok := wholly[voter]; !ok || p.HeardAt < least {
				wholly[voter] = p.HeardAt
			}
		}
	}
	others, f := len(heard), electorate.rule.Hostile
	if others == 0 {
		c.alone, c.enough, c.nearly = electorate.ownVoter != "" && electorate.isPresent(t.self), always, always
		return c
	}
	need := min(f+1, others)
	c.heard = slices.Sorted(maps.Values(heard))
	c.enough, c.nearly, c.clocks = c.heard[others-need], reachedBy(max(need, others-f), wholly), reachedBy(need, clocks)
	return c
}

// reachedBy returns the latest time that n of the voters have reached.
func reachedBy(n int, voters map[string]endorse.Time) endorse.Time {
	return slices.Sorted(maps.Values(voters))[len(voters)-n]
}

// OutOfTouch reports whether every claim for reading is withheld because no member has been heard from,
// for too long or since this peer came back.
func (t *Tier) OutOfTouch() bool {
	guard := t.shown.Load().withholdsAll(endorse.UseRead, t.now())
	return guard == GuardSilence || guard == GuardCatchUp
}

// withholdsAll returns the guard that withholds every claim of a use.
func (s *state) withholdsAll(use string, now endorse.Time) Guard {
	silence := s.guards.ToolSilence
	if use == endorse.UseRead {
		silence = s.guards.ReadSilence
	}
	switch {
	case s.electorate.Charter().Format > endorse.Format:
		return GuardFormat
	case s.contact.clocks > now+maxSkew:
		return GuardClock
	case !s.contact.alone && (s.contact.latest == 0 || now-s.contact.latest > span(silence)):
		return GuardSilence
	case !s.contact.alone && s.catchUps > 0:
		return GuardCatchUp
	}
	return ""
}

// settledThrough returns the latest time of confirmation that has settled.
func (s *state) settledThrough() endorse.Time {
	if s.guards.Strict {
		return s.contact.nearly - span(s.guards.Settle)
	}
	return s.contact.enough - span(s.guards.Settle)
}

// withholds returns the guard that withholds a confirmed claim. Those that are
// about the claim come first, since waiting does not end them.
func (v *view) withholds(id endorse.ID, row *claimRow) Guard {
	switch {
	case row.Terms == nil:
		return GuardNoOffer
	case row.replaced() && !v.outlasts(row):
		return GuardReplaced
	case row.Terms.Content.IsEmpty():
		return GuardRetraction
	case row.Terms.expired(v.now):
		return GuardExpired
	case row.Content == contentErased:
		return GuardErased
	case row.Terms.Use != endorse.UseRead && v.evictedForReading(row.Terms.Content):
		return GuardEvictedRead
	case row.HeldBack:
		return GuardAuthor
	case v.mayBeReplaced(id):
		return GuardRecount
	case len(v.rivals(id, row)) > 0:
		return GuardRival
	case row.isLaterPart():
		return GuardPart
	case !v.complete(row):
		return GuardIncomplete
	}
	switch all := v.withholdsAll(row.Terms.Use, v.now); {
	case all != "":
		return all
	case row.ConfirmedAt <= v.settledThrough():
		return ""
	case row.ConfirmedAt <= v.contact.enough-span(v.guards.Settle):
		return GuardStrict
	}
	return GuardSettle
}

func (t *terms) expired(now endorse.Time) bool { return t.Expires != 0 && now >= t.Expires }

func (v *view) evictedForReading(content endorse.ContentID) (evicted bool) {
	for _, row := range v.claimsOn(content, endorse.UseRead) {
		if row.Status == quorum.Confirmed {
			return false
		}
		evicted = evicted || row.Status == quorum.Evicted
	}
	return evicted
}
